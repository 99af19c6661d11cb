import random
import threading
import time

import pytest

from coevolve.errors import InputError
from coevolve.search.comparisons.by_function import compare
from coevolve.search.dispatch.scoring import by_name
from coevolve.tables.matrix import read_matrix
from tests.integrations.world import TASKS, solves

STRENGTHS = {"weak": 0.1, "fair": 0.3, "strong": 0.95}


class Meter:
    def __init__(self, price=None, fails_at=None):
        self.calls, self.price, self.fails_at, self.lock = [], price, fails_at, threading.Lock()

    def __call__(self, strength, task):
        with self.lock:
            self.calls.append((strength, task))
            if len(self.calls) == self.fails_at:
                raise ConnectionError("outage")
        time.sleep(0.001)
        return solves(strength, task) if self.price is None else (solves(strength, task), self.price)


@pytest.mark.parametrize("workers", [1, 4])
def test_a_clear_winner_within_the_trials(workers):
    verdict = compare(STRENGTHS, TASKS, score := Meter(), max_trials=61, workers=workers)
    assert (verdict.best.candidate, verdict.contenders) == ("strong", [])
    assert sum(verdict.trials.values()) == len(set(score.calls)) == len(score.calls) <= 61


@pytest.mark.parametrize("workers", [1, 4])
def test_dollars_are_a_cap(workers):
    verdict = compare({"a": 0.5, "b": 0.52}, TASKS, score := Meter(0.3), max_cost=5, workers=workers)
    assert 3 < verdict.cost == pytest.approx(0.3 * len(score.calls)) and verdict.cost <= 5


def test_equal_candidates_are_seldom_told_apart():
    rng = random.Random(0)
    verdicts = [
        compare(["a", "b"], TASKS, lambda c, t: rng.random() < 0.5, max_trials=80, seed=s) for s in range(40)
    ]
    assert sum(not verdict.contenders for verdict in verdicts) <= 8


@pytest.mark.parametrize("workers", [1, 4])
def test_an_exception_is_no_score_and_the_record_resumes(tmp_path, workers):
    score, record = Meter(fails_at=7), tmp_path / "record.csv"
    with pytest.raises(ConnectionError):
        compare(STRENGTHS, TASKS, score, max_trials=30, workers=workers, record=record)
    assert len(read_matrix(record).results) == len(score.calls) - 1
    verdict = compare(STRENGTHS, TASKS[::-1], score, max_trials=30, workers=workers, record=record)
    assert len(read_matrix(record).results) == sum(verdict.trials.values()) == len(score.calls) - 1 <= 30


@pytest.mark.parametrize("kind", ["candidate", "task"])
def test_a_record_is_not_taken_for_that_of_a_changed_candidate_or_task(tmp_path, kind):
    things = {"candidate": {"a": 0.1, "b": 0.9}, "task": {"a": 0.5}}
    compare(*things.values(), solves, max_trials=2, record=tmp_path / "record.csv")
    things[kind]["a"] = 0.95
    with pytest.raises(InputError, match=f"the {kind} 'a' has changed"):
        compare(*things.values(), solves, max_trials=2, record=tmp_path / "record.csv")


def test_a_record_never_spoils_another_file(tmp_path):
    (other := tmp_path / "data.csv").write_text("name,age\nAda,36\n")
    with pytest.raises(InputError, match="must start with"):
        compare(STRENGTHS, TASKS, Meter(), max_trials=9, record=other)
    assert other.read_text() == "name,age\nAda,36\n"


@pytest.mark.parametrize(
    ("returned", "budget", "cause"),
    [
        (float("nan"), {"max_trials": 9}, "the score of .* not nan"),
        ("0.5", {"max_trials": 9}, "the score of"),
        ((1, -1), {"max_trials": 9}, "the cost of"),
        (1, {"max_cost": 9}, "must return"),
        (1, {"max_trials": 2}, "3 or more"),
        (1, {}, "needs a budget"),
    ],
)
def test_bad_input(returned, budget, cause):
    with pytest.raises(InputError, match=cause):
        compare(STRENGTHS, TASKS, lambda candidate, task: returned, **budget)


def test_names_follow_content_and_never_collide():
    things = ["a", "a", "a#2", " a", 1, "1", {"q": 1}, object(), ""]
    assert list(by_name(things, "tasks").values()) == things
    assert by_name([{"q": 1}, {"q": 2}], "tasks") == by_name([{"q": 2}, {"q": 1}], "tasks")
