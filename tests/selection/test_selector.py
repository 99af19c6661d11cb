import json
import math

import numpy as np
import pytest

from coevolve import Selector, Trial
from coevolve.errors import InputError
from coevolve.selection import POLICIES, Policy
from tests.selection.drive import add, drain, outcomes, score_of, search, selector_for, started

every_policy = pytest.mark.parametrize("policy", list(POLICIES))


@every_policy
@pytest.mark.parametrize(("seed", "repeats"), [(0, 2), (1, 2), (2, 1), (3, 1)])
def test_any_order_of_calls_keeps_the_promises(policy, seed, repeats):
    rng, table = np.random.default_rng(seed), outcomes(seed, candidates=7, tasks=12)
    selector = selector_for(table, policy=policy, fraction=0.3, repeats=repeats, groups=list("aaabbbbbbbbb"))
    out, closed, excluded, budget, told = [], set(), set(), 0, 0
    for row in range(len(table)):
        add(selector, row)
        budget += 12 * repeats if row < 2 else selector.allowance
        if row == 4:
            selector.exclude("c3")
            excluded.add("c3")
        if row == 6:
            selector.finish()
        for _ in range(30):
            most, remaining = int(rng.integers(4)), selector.remaining()
            trials = selector.ask(most)
            assert len(trials) <= min(most, remaining)
            assert not set(trials) & {*out, *closed}
            assert not {trial.candidate for trial in trials} & excluded
            out += trials
            assert told + len(out) <= budget
            while out and rng.random() < 0.7:
                trial, fate = out.pop(rng.integers(len(out))), rng.random()
                if fate < 0.8:
                    selector.tell(trial, score_of(table, trial), cost=rng.random(), seconds=rng.random())
                    told += 1
                else:
                    selector.abandon(trial, retry=fate > 0.9)
                if fate <= 0.9:
                    closed.add(trial)
        assert set(selector.pending()) == set(out)
        assert not {selector.best().candidate, selector.leader()} & excluded
        for estimate in selector.estimates().values():
            assert 0 <= estimate.low <= estimate.high <= 1
            assert 0 <= estimate.fresh[0] < estimate.fresh[1] <= 1


@every_policy
def test_state_goes_through_json_with_trials_out(policy):
    table = outcomes(1, candidates=5)
    selector = started(table, policy=policy, fraction=0.4, costs=[0.5] * 40, history={"old": {"t1": 1}})
    selector.add_candidate("c2", parent="c1")
    drain(selector, table)
    selector.add_candidate("c3", parent="c2")
    lost, *out = selector.ask(3)
    selector.abandon(lost, retry=False)
    twin = Selector.from_state(json.loads(json.dumps(selector.state(), allow_nan=False)))
    assert twin.state() == selector.state()
    futures = []
    for each in (selector, twin):
        for trial in out:
            each.tell(trial, 1)
        each.add_candidate("c4")
        each.finish()
        futures.append((drain(each, table), each.estimates()))
    assert futures[0] == futures[1]


@every_policy
def test_a_full_run_closes_the_interval_but_not_the_fresh_one(policy):
    table = outcomes(2, candidates=3)
    estimate = search(table, policy=policy, groups=["a"] * 10 + ["b"] * 30)[0].estimates()["c0"]
    score = (table[0, :10].mean() + table[0, 10:].mean()) / 2
    assert estimate[1:4] == pytest.approx((score, score, score))
    assert estimate.fresh[0] < score < estimate.fresh[1]


@every_policy
def test_a_search_needs_no_baseline_and_only_one_task(policy):
    selector = Selector([7], policy=policy)
    selector.add_candidate("a")
    selector.add_candidate("b")
    selector.finish()
    while trials := selector.ask():
        for trial in trials:
            selector.tell(trial, float(trial.candidate == "b"))
    assert selector.best().candidate == "b"


@pytest.mark.parametrize(
    ("options", "allowance"),
    [
        ({"fraction": 0.07}, 7),
        ({"fraction": 0.07, "groups": ["a"] * 30 + ["b"] * 70, "repeats": 2}, 16),
        ({"groups": {"a": range(30), "b": range(30, 100)}, "counts": {"a": 2}}, 16),
        ({"groups": {t: t % 2 for t in range(100)}, "counts": [1, 2]}, 3),
    ],
)
def test_allowance(options, allowance):
    assert Selector(range(100), **options).allowance == allowance


def test_baselines_are_interleaved_and_long_tasks_start_first():
    selector = Selector(["a", "b", "c"], policy="full")
    selector.add_candidate("x", baseline=True)
    selector.add_candidate("y", baseline=True)
    trials = selector.ask()
    assert ["".join(trial[:2]) for trial in trials] == ["xa", "ya", "xb", "yb", "xc", "yc"]
    for trial in trials:
        selector.tell(trial, 1, seconds={"a": 1, "b": 9, "c": 5}[trial.task])
    selector.add_candidate("z")
    assert [trial.task for trial in selector.ask()] == ["b", "c", "a"]


@pytest.mark.parametrize("bad", [math.nan, math.inf, -0.1, 1.01, True, np.True_, "1", None, 10**400])
def test_a_bad_score_changes_nothing(bad):
    selector = Selector(["a", "b"])
    selector.add_candidate("x", baseline=True)
    (trial,), before = selector.ask(1), selector.state()
    with pytest.raises(InputError, match="score"):
        selector.tell(trial, bad)
    with pytest.raises(InputError, match="score"):
        selector.observe("x", "b", bad)
    assert selector.state() == before


@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.add_candidate("x"),
        lambda s: s.add_candidate("y", parent="nobody"),
        lambda s: s.tell(Trial("x", "a"), 1),
        lambda s: s.tell(Trial("x", "b"), 1),
        lambda s: s.observe("x", "a", 1),
        lambda s: s.observe("x", "b", 1, repeat=1),
        lambda s: s.observe("x", "b", 1, cost=-1),
        lambda s: s.observe("x", "nowhere", 1),
        lambda s: s.abandon(Trial("x", "b")),
        lambda s: s.exclude("nobody"),
        lambda s: s.ask(-1),
        lambda s: Selector.from_state({"format": 1}),
    ],
)
def test_a_wrong_call_changes_nothing(call):
    selector = Selector(["a", "b"])
    selector.add_candidate("x", baseline=True)
    selector.observe("x", "a", 1)
    before = selector.state()
    with pytest.raises(InputError):
        call(selector)
    assert selector.state() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tasks": []}, "no tasks"),
        ({"tasks": "ab"}, "list"),
        ({"tasks": ["a", "a"]}, "2 times"),
        ({"fraction": 0}, "fraction"),
        ({"fraction": 20}, "fraction"),
        ({"repeats": 0}, "repeats"),
        ({"seed": -1}, "seed"),
        ({"policy": "best"}, "unknown policy"),
        ({"groups": {"a": "g"}}, "no group"),
        ({"groups": ["g", "g"], "counts": {"g": 3}}, "count"),
        ({"costs": [1]}, "one entry a task"),
        ({"estimator": "mean"}, "estimator"),
        ({"policy": "full", "start": "race"}, "cannot use"),
        ({"history": {"old": {"z": 1}}}, "history"),
    ],
)
def test_a_wrong_argument_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        Selector(**{"tasks": ["a", "b"], **options})


class Greedy(Policy):
    """Asks for everything, whatever the budget."""

    def plan(self):
        return [(len(self.ledger.entries) - 1, column) for column in range(self.pool.size)]


def test_a_users_own_policy_is_held_to_the_budget():
    _, rounds = search(outcomes(0, candidates=4), policy=f"{__name__}:Greedy")
    assert [len(trials) for trials in rounds] == [40, 40, 8, 8, 0]
