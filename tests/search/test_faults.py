import math
import shutil
import sqlite3
from contextlib import closing

import pytest

import coevolve
from coevolve.benchmarks import Benchmark, Outcome, Task
from coevolve.search.setup.archive import set_aside
from coevolve.store import Reader
from tests.support.toy import Toy


def test_a_crashing_candidate_scores_zero_and_the_search_goes_on(tmp_path):
    toy = Toy(tmp_path, [{"broken": "crash"}, {"good": 0.9}], tests=0)
    assert coevolve.run(toy.folder).best.candidate == "good"
    crashes = [outcome for outcome in toy.outcomes() if outcome.candidate == "broken"]
    assert [(outcome.score, bool(outcome.crash)) for outcome in crashes] == [(0, True)] * 10
    assert "fell over" in (toy.folder / ".coevolve/history/candidates/broken/traces/v1.txt").read_text()


def test_two_crashing_candidates_in_a_row_are_told_from_a_broken_set_up(tmp_path):
    toy = Toy(tmp_path, [{"broken": "crash", "also": "nonsense"}], tests=0, search={"candidates": 2})
    result = coevolve.run(toy.folder)
    assert result.trials["search"] == 20
    assert 1 <= result.trials["probe"] == len(toy.log()) - 40 <= 3


def test_one_crashing_baseline_does_not_stop_the_other(tmp_path):
    toy = Toy(tmp_path, [{"c": 0.9}], tests=0)
    (toy.folder / "harnesses/a/skill").write_text("crash")
    assert coevolve.run(toy.folder).best.candidate == "c"


@pytest.mark.parametrize("tasks", [1, 20])
def test_a_set_up_that_is_broken_from_the_start_keeps_nothing(tmp_path, tasks):
    toy = Toy(tmp_path, tasks=tasks)
    toy.switch("crash-from", 1)
    with pytest.raises(coevolve.InputError, match="the evaluator fell over"):
        coevolve.run(toy.folder)
    assert not toy.outcomes()
    assert len(toy.log()) <= 8
    toy.switch("crash-from", None)
    (toy.folder / "evaluate.py").write_text((toy.folder / "evaluate.py").read_text() + "# mended\n")
    assert coevolve.run(toy.folder).trials["baseline"] == 2 * tasks
    assert not [outcome for outcome in toy.outcomes() if outcome.crash]


@pytest.mark.parametrize("fault", ["crash-from", "outage-from"])
@pytest.mark.parametrize("moment", [25, 55])
def test_an_outage_is_never_recorded_as_a_bad_candidate(tmp_path, fault, moment):
    toy = Toy(tmp_path, search={"retries": 1})
    toy.switch(fault, moment)
    with pytest.raises(coevolve.CoevolveError, match="set-up seems broken"):
        coevolve.run(toy.folder)
    assert not [outcome for outcome in toy.outcomes() if outcome.crash]
    with Reader.of(toy.folder) as run:
        assert not [line for line in run.leaderboard() if line.crashes]
    toy.switch(fault, None)
    result = coevolve.run(toy.folder)
    assert (result.best.candidate, result.best.mean) == ("c2", pytest.approx(0.9))
    assert result.trials == {"baseline": 20, "search": 30, "test": 18}


def test_a_trial_that_keeps_faulting_stays_missing_until_it_is_retried(tmp_path):
    toy = Toy(tmp_path, [{"c": 0.9}], tests=0)
    toy.switch("fault-task", 1)
    assert coevolve.run(toy.folder).trials == {"baseline": 18, "search": 9, "test": 0}
    assert toy.calls()["0.9", "v1"] == 4
    toy.switch("fault-task", None)
    assert coevolve.run(toy.folder).trials["search"] == 9
    assert coevolve.run(toy.folder, retry_failed=True).trials == {"baseline": 20, "search": 10, "test": 0}


def test_retry_failed_runs_only_the_crashes_again(tmp_path):
    toy = Toy(tmp_path, [{"c": 0.9}], tests=0)
    toy.switch("crash-task", 1)
    assert coevolve.run(toy.folder, search={"workers": 1}).best.mean == pytest.approx(0.8)
    toy.switch("crash-task", None)
    assert coevolve.run(toy.folder, retry_failed=True).best.mean == pytest.approx(0.9)
    assert {task for (_, task), count in toy.calls().items() if count > 1} == {"v1"}
    assert "crash:" not in (toy.folder / ".coevolve/history/candidates/c/traces/v1.txt").read_text()


def test_a_failing_proposer_gets_one_retry_and_three_failed_iterations_stop_the_run(tmp_path):
    toy = Toy(tmp_path, tests=0)
    toy.switch("proposer-fails")
    with pytest.raises(coevolve.CoevolveError, match=r"3 iterations in a row.*fell over"):
        coevolve.run(toy.folder)
    assert len(toy.log("proposals")) == 6
    toy.switch("proposer-fails", None)
    assert coevolve.run(toy.folder).trials["search"] == 30


def test_a_proposer_that_writes_nothing_once_does_not_cost_the_run(tmp_path):
    toy = Toy(tmp_path, [{}, {"c": 0.9}], tests=0)
    assert coevolve.run(toy.folder).best.candidate == "c"
    assert len(toy.log("proposals")) == 3


NONSENSE = [math.nan, math.inf, "1", True, 1.5, -0.1, None]


class Nonsense(Benchmark):
    def tasks(self, split):
        return [Task(str(i)) for i in range(len(NONSENSE))] if split == "val" else []

    def run(self, harness, task, repeat):
        return Outcome(NONSENSE[int(task.id)] if harness.name == "c" else 0.25)


def test_nonsense_from_any_benchmark_is_a_crash(tmp_path):
    toy = Toy(tmp_path, [{"c": 0.9}])
    assert coevolve.run(toy.folder, benchmark={"kind": f"{__name__}:Nonsense"}).best.candidate == "a"
    assert sum("is not a number from 0 to 1" in outcome.crash for outcome in toy.outcomes()) == len(NONSENSE)


@pytest.mark.parametrize(
    ("path", "old", "new", "named"),
    [
        ("tasks.jsonl", "0.05", "0.06", "the tasks"),
        ("test.jsonl", '"t1"', '"t0"', "the test tasks"),
        ("evaluate.py", "trying", "attempting", "evaluator"),
        ("harnesses/a/skill", "0.1", "0.11", r"the baselines \(skill\)"),
        ("coevolve.toml", '"full"', '"fixed"', "selection"),
    ],
)
def test_changed_conditions_are_refused_and_a_restart_keeps_the_old_run(tmp_path, path, old, new, named):
    toy = Toy(tmp_path, [{"c": 0.9}], tests=2)
    coevolve.run(toy.folder)
    (toy.folder / path).write_text((toy.folder / path).read_text().replace(old, new))
    with pytest.raises(coevolve.InputError, match=named):
        coevolve.run(toy.folder, search={"iterations": 2})
    assert len(toy.log()) == 36
    if path == "evaluate.py":
        assert toy.cli("run", "--restart").returncode == 0
        assert len(toy.log()) == 72
        with Reader(toy.folder / ".coevolve/earlier/1/run.db") as earlier:
            assert len(earlier.visible()) == 30
        (toy.folder / ".coevolve/earlier/1").rename(toy.folder / ".coevolve/earlier/2")  # as if 1 was deleted
        assert set_aside(toy.folder).name == "3"


@pytest.mark.parametrize("policy", ["race", "full"])
def test_a_run_from_before_a_setting_existed_goes_on_while_that_is_unset(tmp_path, policy):
    toy = Toy(tmp_path, search={"iterations": 1}, selection={"policy": policy})
    coevolve.run(toy.folder)
    with closing(sqlite3.connect(toy.folder / ".coevolve/run.db")) as db, db:
        forget = "UPDATE facts SET value = json_remove(value, ?1) WHERE json_type(value, ?1) = 'null'"
        assert db.execute(forget, ['$."[selection] or the seed".estimator']).rowcount == 1
    with pytest.raises(coevolve.InputError, match=r"\[selection\] or the seed changed"):
        coevolve.run(toy.folder, selection={"estimator": "hajek"})
    trials = len(toy.log())
    coevolve.run(toy.folder, search={"iterations": 2})
    assert len(toy.log()) > trials


def test_a_moved_folder_goes_on(tmp_path):
    toy = Toy(tmp_path / "here", search={"iterations": 1})
    coevolve.run(toy.folder)
    toy.folder = shutil.move(toy.folder, tmp_path / "there")
    assert coevolve.run(toy.folder, search={"iterations": 3}).best.candidate == "c2"
    assert set(toy.calls().values()) == {1}


def test_a_newer_format_is_refused_by_name(tmp_path):
    toy = Toy(tmp_path, [], tests=0)
    coevolve.run(toy.folder)
    sqlite3.connect(toy.folder / ".coevolve/run.db").execute("PRAGMA user_version = 7").connection.close()
    with pytest.raises(coevolve.InputError, match="has format 7"):
        coevolve.run(toy.folder)
