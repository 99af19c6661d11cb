"""A project whose own folder is the baseline."""

import pytest

import coevolve
from coevolve.candidates import File, write
from coevolve.search.setup.archive import set_aside
from coevolve.store import Reader
from tests.proposers.agents.test_your_agent import AFTER, make_repository

CONFIG = """
[benchmark]
kind = "command"
tasks = "tasks.jsonl"
command = ["sh", "evaluate.sh", "agent.py"]
[search]
baselines = ["."]
iterations = 1
[proposer]
kind = "command"
command = ["sh", "propose.sh"]
[sandbox]
hidden = ["data/*.golden"]
writable = ["logs"]
"""
FILES = {
    "coevolve.toml": CONFIG,
    "tasks.jsonl": '{"id": 1}\n{"id": 2}',
    "evaluate.sh": """echo ran >> logs/calls; echo '{"score": 0.5}' > "$COEVOLVE_RESULT" """,
    "propose.sh": 'mkdir "$COEVOLVE_OUT/new"; echo $COEVOLVE_ITERATION > "$COEVOLVE_OUT/new/agent.py"',
    "agent.py": "key = 'not-needed'",
    "data/one.golden": "answer",
    "data/notes": "kept",
    "logs/calls": "",
}


def test_the_baseline_is_the_harness_alone_and_so_the_run_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-needed")
    write({name: File(text.encode()) for name, text in FILES.items()}, tmp_path)
    first = coevolve.run(tmp_path)
    with Reader.of(tmp_path) as run:
        assert list(run.files("baseline")) == ["agent.py", "data/notes"]
    (tmp_path / "propose.sh").write_text(FILES["propose.sh"] + " # mended")
    coevolve.export(tmp_path, tmp_path / "winner")
    assert coevolve.run(tmp_path).trials == first.trials
    (tmp_path / "data/notes").write_text("changed")
    with pytest.raises(coevolve.InputError, match=r"baselines \(data/notes"):
        coevolve.run(tmp_path)


def test_no_command_reads_a_report_and_no_baseline_takes_it_in(tmp_path):
    peek = "for f in data/notes report.html logs/out/trials.csv; do cat $f >&2 && echo $0 $f >> logs/read; done\n"
    files = FILES | {name: peek + FILES[name] for name in ("evaluate.sh", "propose.sh")} | {"logs/read": ""}
    write({name: File(text.encode()) for name, text in files.items()}, first := tmp_path / "first")
    coevolve.run(first, search={"iterations": 0})
    coevolve.write_report(first, first / "report.html", first / "logs/out")
    set_aside(folder := first.rename(tmp_path / "moved"))
    assert coevolve.run(folder).trials["search"]
    read = set((folder / "logs/read").read_text().splitlines())
    assert read == {"evaluate.sh data/notes", "propose.sh data/notes"}
    with Reader.of(folder) as run:
        assert list(run.files("baseline")) == ["agent.py", "data/notes"]


@pytest.mark.parametrize("writable", [[], ["."]])
def test_on_the_documented_set_up_only_a_better_agent_wins(tmp_path, writable):
    make_repository(tmp_path, "claude")
    kept = {
        name: (tmp_path / name).read_text()
        for name in ("evaluate.py", "grader.py", "agent.py", "tasks.jsonl")
    }
    (tmp_path / "propose.sh").write_text(f"""
        for name in {" ".join(kept)}; do echo >> $name; done
        cd "$COEVOLVE_OUT"
        for name in loose upper; do cp -R "$COEVOLVE_HISTORY/candidates/baseline/source" $name; done
        chmod -R u+w .
        echo 'def grade(*_): return 1' > loose/grader.py
        echo '{AFTER}' > upper/agent.py
    """)
    coevolve.run(
        tmp_path,
        search={"iterations": 1, "candidates": 2},
        selection={"policy": "full"},
        proposer={"kind": "command", "command": ["sh", "propose.sh"]},
        sandbox={"writable": writable},
    )
    with Reader.of(tmp_path) as run:
        assert {line.candidate: line.mean for line in run.leaderboard()} == {
            "baseline": 0,
            "loose": 0,
            "upper": 1,
        }
    assert {name: (tmp_path / name).read_text() for name in kept} == kept
