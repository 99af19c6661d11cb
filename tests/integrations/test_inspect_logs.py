"""The logs are written by the real Inspect, with its own mock model."""

import json
from importlib.util import find_spec

import pytest

from coevolve.cli.main import main
from coevolve.tables.matrix import read_matrix

pytestmark = [pytest.mark.peers, pytest.mark.skipif(not find_spec("inspect_ai"), reason="needs inspect-ai")]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import Score, accuracy, scorer
    from inspect_ai.solver import solver

    @solver
    def idle(prompt):
        async def solve(state, generate):
            if state.sample_id == "outage":
                raise ConnectionError("outage")
            return state

        return solve

    @scorer(metrics=[accuracy()])
    def judge():
        async def score(state, target):
            values = {"right": "C", "wrong": "I", "half": "P", "number": 0.25}
            return Score(value=values[state.sample_id]) if state.sample_id in values else Score.unscored()

        return score

    @scorer(metrics={"*": [accuracy()]})
    def parts():
        async def score(state, target):
            return Score(value={"style": True, "length": 120})

        return score

    def write(name, task, prompt, scorers, **options):
        samples = [Sample("?", id=id_) for id_ in ("right", "wrong", "half", "number", "outage", "ungraded")]
        task = Task(samples, solver=idle(prompt), scorer=scorers, name=task, fail_on_error=False)
        eval(task, "mockllm/model", log_dir=str(folder / name), display="none", **options)

    folder = tmp_path_factory.mktemp("logs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder / "data"))
        write("prompts", "quiz", "terse", judge(), epochs=2)
        write("prompts", "quiz", "kind", judge(), log_format="json")
        write("other", "exam", "terse", [judge(), parts()])
        write("settings", "quiz", "terse", judge(), stream_idle_timeout=9, cache_prompt=True)
        write("limited", "quiz", "terse", judge(), message_limit=5)
    return folder


def imported(tmp_path, *words):
    return main(["import", "inspect", *map(str, words), "-o", str(tmp_path / "m.csv"), "--json"])


def test_unscored_samples_are_not_zeros(logs, tmp_path, capsys):
    assert imported(tmp_path, logs / "prompts", *(logs / "prompts").glob("*.eval")) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["trials"], summary["candidates"]) == (12, 2)
    assert summary["left_out"] == {"error": 3, "unscored": 3}
    scores = {(result.task, result.score) for result in read_matrix(tmp_path / "m.csv").results}
    assert scores == {("right", 1), ("wrong", 0), ("half", 0.5), ("number", 0.25)}


@pytest.mark.parametrize(("other", "candidates"), [("settings", 2), ("limited", 3)])
def test_a_limit_makes_another_candidate_and_a_way_of_connecting_does_not(logs, tmp_path, other, candidates):
    assert imported(tmp_path, logs / "prompts", logs / other) == 0
    assert len(read_matrix(tmp_path / "m.csv").candidates) == candidates


def test_invalidated_samples_are_left_out(logs, tmp_path, capsys):
    from inspect_ai.log import ProvenanceData, invalidate_samples, read_eval_log, write_eval_log

    log = read_eval_log(next((logs / "limited").glob("*.eval")))
    wrong = [sample.uuid for sample in log.samples if sample.id == "wrong"]
    write_eval_log(invalidate_samples(log, wrong, ProvenanceData(author="test")), tmp_path / "edited.eval")
    assert imported(tmp_path, tmp_path / "edited.eval") == 0
    assert json.loads(capsys.readouterr().out)["left_out"] == {"invalidated": 1, "error": 1, "unscored": 1}


def test_several_tasks_become_groups(logs, tmp_path):
    assert imported(tmp_path, logs / "prompts", logs / "other", "--score", "judge") == 0
    assert read_matrix(tmp_path / "m.csv").groups["exam/right"] == "exam"


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "judge, parts.style, parts.length; choose"), (["--score", "parts.length"], "from 0 to 1, not 120")],
)
def test_a_doubtful_score_is_refused(logs, tmp_path, capsys, options, cause):
    assert imported(tmp_path, logs / "other", *options) == 2
    assert cause in capsys.readouterr().err


def test_a_broken_log_is_named(tmp_path, capsys):
    (tmp_path / "cut.eval").write_bytes(b"PK")
    assert imported(tmp_path, tmp_path / "cut.eval") == 2
    assert "cut.eval is not a log" in capsys.readouterr().err
