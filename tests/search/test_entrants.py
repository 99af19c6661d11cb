"""A project whose own folder is the baseline."""

import pytest

import coevolve
from coevolve.candidates import File, write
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
