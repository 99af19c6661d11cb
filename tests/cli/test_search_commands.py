import json
import os
import pty
import subprocess

import pytest

from coevolve.cli.main import main
from tests.support.toy import Toy


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    toy = Toy(tmp_path_factory.mktemp("cli") / "toy", cost=0.01)
    return toy, toy.cli("run", "--json")


def test_run_prints_its_plan_first_and_one_json_object(searched):
    _, done = searched
    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert done.stderr.startswith("Plan: up to 68 trials (20 baseline + 30 search + 18 test) in 3 iterations")
    assert "leader c2 90.0% (new tasks" in done.stderr
    assert "\x1b" not in done.stderr
    assert set(result["best"]) == {"candidate", "mean", "low", "high", "fresh"}
    assert (result["stopped"], result["cost"], set(result["test"]["baselines"])) == (
        "iterations",
        0.68,
        {"a", "b"},
    )


def test_status_and_show(searched, capsys):
    folder = str(searched[0].folder)
    assert main(["status", folder]) == 0
    shown = capsys.readouterr().out
    assert "Winner: c2" in shown
    assert shown.index("\nc2 ") < shown.index("\nc1 ") < shown.index("\na ")
    assert main(["show", folder]) == 0
    shown = capsys.readouterr().out
    assert all(part in shown for part in ("Hypothesis: try 0.9", "Against c1", "-0.45", "+0.9", "trying v10"))
    assert main(["show", folder, "c22"]) == 2
    assert "did you mean 'c2'" in capsys.readouterr().err


def test_export_writes_any_candidate_and_overwrites_nothing(searched, tmp_path):
    folder = str(searched[0].folder)
    assert main(["export", folder, str(tmp_path / "best")]) == 0
    assert main(["export", folder, str(tmp_path / "best"), "--candidate", "c1"]) == 2
    assert main(["export", folder, str(tmp_path / "other"), "--candidate", "c1"]) == 0
    assert [(tmp_path / name / "skill").read_text() for name in ("best", "other")] == ["0.9", "0.45"]


def test_a_patch_applies_to_the_repository_that_holds_the_baseline(tmp_path):
    toy = Toy(tmp_path, [{"c1": 0.5}, {"c2": 0.9}], tests=0)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / "harnesses/b/.gitignore").write_text(".env")
    (tmp_path / "harnesses/b/notes").write_text("which no candidate has")
    assert main(["run", str(tmp_path)]) == 0
    exported = toy.cli("export", "--patch")
    subprocess.run(["git", "apply"], input=exported.stdout, text=True, cwd=tmp_path, check=True)
    assert exported.stderr.endswith("DELETES what c2 was scored without: harnesses/b/notes\n")
    assert sorted(path.name for path in (tmp_path / "harnesses/b").iterdir()) == [".gitignore", "skill"]
    assert (tmp_path / "harnesses/b/skill").read_text() == "0.9"


@pytest.mark.parametrize(
    ("path", "old", "new", "cause"),
    [
        ("coevolve.toml", "iterations", "iteratons", "no key 'iteratons'; did you mean 'iterations'?"),
        ("coevolve.toml", "[selection]", "[selektion]", "no section [selektion]"),
        ("coevolve.toml", "workers = 2", "workers = 0", "workers = 0"),
        ("coevolve.toml", "workers = 2", "workers = true", "workers = True"),
        ("coevolve.toml", "workers = 2", "workers 2", "not valid TOML"),
        ("coevolve.toml", "workers = 2", "workers =\xa02", r"'workers =\xa02'"),
        ("coevolve.toml", '"full"', '"fool"', "unknown policy 'fool'"),
        ("coevolve.toml", "tasks.jsonl", "absent.jsonl", "absent.jsonl"),
        ("coevolve.toml", "harnesses/a", "harnesses/z", "harnesses/z is not a folder"),
        ("coevolve.toml", "workers = 2", "max_trials = 10", "over max_trials"),
        ("coevolve.toml", '["harnesses/a", "harnesses/b"]', '"a"', 'write baselines = ["a"]'),
        (
            "coevolve.toml",
            'kind = "command"',
            'kind = "json:loads"',
            "subclass of coevolve.benchmarks.Benchmark",
        ),
        ("tasks.jsonl", '"v2"', '"v1"', "v1"),
    ],
)
def test_bad_input_is_one_line_and_status_2(tmp_path, capsys, path, old, new, cause):
    toy = Toy(tmp_path)
    (tmp_path / path).write_text((tmp_path / path).read_text().replace(old, new))
    assert main(["run", str(tmp_path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not toy.log()


def test_a_configuration_as_windows_saves_it_reads_the_same(tmp_path, capsys):
    Toy(tmp_path)
    text = (
        (tmp_path / "coevolve.toml").read_text().replace("[search]", "[Search]").replace("workers", "Workers")
    )
    (tmp_path / "coevolve.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert main(["run", str(tmp_path), "--dry-run", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["trials"] == {"baseline": 20, "search": 30, "test": 18}


def run_on_a_terminal(toy):
    """All that it shows. Any question gets a yes."""
    ours, theirs = pty.openpty()
    running = subprocess.Popen(
        toy.argv("run"), stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    os.close(theirs)
    screen = b""
    with os.fdopen(ours, "r+b", buffering=0) as terminal, pytest.raises(OSError, match="Input/output"):
        while chunk := terminal.read(4096):
            screen += chunk
            if screen.endswith(b"[y/N] "):
                terminal.write(b"y\n")
    assert running.wait() == 0
    return screen


def test_on_a_terminal_progress_moves_and_a_candidate_cannot_send_it_codes(tmp_path):
    screen = run_on_a_terminal(Toy(tmp_path, [{"c": "\x1b]0;title\x07[bold]"}], tasks=3, tests=0))
    assert b"\x1b[2K" in screen
    assert rb"\x1b]0;title\x07[bold]" in screen
    assert b"\x1b]0;" not in screen


def test_on_a_terminal_dear_trials_are_asked_about_once_and_a_yes_goes_on(tmp_path):
    toy = Toy(tmp_path, [{"c": 0.9}], tasks=3, tests=0, cost=5.0)
    assert (run_on_a_terminal(toy).count(b"[y/N]"), len(toy.log())) == (1, 9)


def test_init_command_writes_a_search_that_runs_as_it_is(tmp_path, capsys):
    assert main(["init", "command", str(tmp_path / "new")]) == 0
    assert main(["init", "command", str(tmp_path / "new")]) == 2
    capsys.readouterr()
    assert main(["run", str(tmp_path / "new"), "--json", "--iterations", "1"]) == 0
    assert json.loads(capsys.readouterr().out)["trials"]["search"] > 0
