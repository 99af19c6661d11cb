import json
from collections import Counter

import numpy as np
import pytest
from scipy.stats import truncnorm

from coevolve import Selector
from coevolve.selection.model.lineage import CIRCLE
from coevolve.selection.model.margins import Margins, Tasks, reading_of
from tests.selection.drive import add, drain, outcomes, replay, search, selector_for, started


def known(selector, name, parent, scores):
    selector.add_candidate(name, parent, baseline=parent is None)
    for task, score in enumerate(scores):
        if score is not None:
            selector.observe(name, task, float(score))


@pytest.mark.parametrize("seed", range(5))
def test_the_posterior_agrees_with_one_dense_normal_law(seed):
    rng, size, count = np.random.default_rng(seed), 4, 6
    luck, prior = (np.cov(rng.normal(size=(size, 12))) for _ in range(2))
    easiness, margin = rng.normal(size=count), rng.normal(size=(size, count))
    precision = rng.random((size, count)) * (rng.random((size, count)) < 0.6)
    tasks = Tasks(easiness, luck)
    tasks.read(margin * (np.arange(count) < 3), precision)  # so that only some tasks are solved again
    tasks.read(margin, precision)
    margins = Margins(np.arange(size), np.ones(count), tasks, np.linalg.inv(prior)[None], np.zeros(1))

    spread = np.kron(np.eye(size), np.ones((count, 1)))  # from abilities to cells
    cells, read = spread @ prior @ spread.T + np.kron(luck, np.eye(count)), precision.ravel() > 0
    noisy = cells[np.ix_(read, read)] + np.diag(1 / precision.ravel()[read])
    pull = np.linalg.solve(noisy, (margin - easiness).ravel()[read])
    assert margins.ability == pytest.approx(prior @ spread.T[:, read] @ pull)
    assert (margins.at(np.arange(size)) - easiness).ravel() == pytest.approx(cells[:, read] @ pull)


@pytest.mark.parametrize("passed", [0.0, 1.0])
def test_a_reading_leaves_the_moments_of_the_margin_cut_off_at_zero(passed):
    rng = np.random.default_rng(0)
    spread = rng.uniform(0.2, 4, 200)
    mean = spread * rng.uniform(-4, 4, 200)
    reading, noise = reading_of(np.full(200, passed), mean, spread**2)
    cut = truncnorm(*((-mean / spread, np.inf) if passed else (-np.inf, -mean / spread)), mean, spread)
    variance = 1 / (spread**-2 + 1 / noise)
    assert variance == pytest.approx(cut.var())
    assert variance * (mean / spread**2 + reading / noise) == pytest.approx(cut.mean())


@pytest.mark.parametrize("parts", [1, 4], ids=["pass or fail", "fractional"])
def test_the_winners_interval_allows_for_what_its_changes_broke(parts):
    """The baselines are all but alike. Every child mends most of their failures, and breaks some passes."""
    held, slack = [], []
    for seed in range(30):
        rng, passes = np.random.default_rng(seed), np.arange(70) < 42
        table = rng.binomial(parts, np.where(passes, 0.85, 0.6), (14, 70)) / parts
        table[:2] = rng.binomial(parts, np.where(passes, 0.97, 0.03), (2, 70)) / parts
        best = search(table, seed=seed)[0].best()
        truth = table[int(best.candidate[1:])].mean()
        held.append(best.low - 1e-9 <= truth <= best.high + 1e-9)
        slack.append(truth - best.low)
    assert np.mean(held) >= 0.85
    assert np.mean(slack) < 0.15


def test_the_allowance_shrinks_once_a_sibling_shows_that_little_was_broken():
    def room_below(sibling):
        selector, tasks = Selector(range(400)), np.arange(400)
        for baseline in "ab":
            known(selector, baseline, None, tasks < 300)
        known(selector, "sibling", "a", sibling)
        known(selector, "child", "a", [None] * 300 + [0, 1] * 50)
        child = selector.estimates()["child"]
        return (child.mean - child.low) - (child.high - child.mean)

    assert room_below([1] * 100) < 0.03
    assert room_below([1, 1, 1, 0] * 25) > 0.08
    assert room_below([]) > 0.15


def test_a_fair_sample_needs_no_allowance_for_what_was_broken():
    table = outcomes(7, candidates=6, tasks=1000)
    best = search(table, policy="uniform")[0].best()
    assert best.mean - best.low == pytest.approx(best.high - best.mean, abs=0.005)


def test_a_child_is_screened_where_its_closest_relatives_disagree():
    """Tasks 0 to 9 split its early ancestors, and tasks 10 to 19 the late ones, equally often."""
    selector, settled = Selector(range(60), fraction=0.4), [1] * 20 + [0] * 20
    for row in range(12):
        split, passed = [(task + row) % 2 for task in range(10)], [task % 2 for task in range(10)]
        known(
            selector, row, row - 1 if row else None, (split + passed if row < 6 else passed + split) + settled
        )
    selector.add_candidate("child", 11)
    assert [10 <= trial.task < 20 for trial in selector.ask(6)] == [True] * 6


def test_the_leader_is_not_credited_with_luck_and_at_the_end_it_is_the_best():
    """One passes a task more than the other, but the other's many children outdo its own."""
    rng, selector = np.random.default_rng(0), Selector(range(100))
    known(selector, "start", None, np.arange(100) < 30)
    for name, passes in ("lucky", 61), ("able", 60):
        known(selector, name, "start", rng.permutation(100) < passes)
    for child in range(4):
        for parent, passes in ("lucky", 35), ("able", 52):
            known(selector, f"{parent}{child}", parent, rng.permutation(100) < passes)
    assert (selector.best().candidate, selector.leader()) == ("lucky", "able")
    selector.finish()
    assert selector.leader() == "lucky"


@pytest.mark.parametrize(
    ("options", "scale"), [({"policy": "full"}, 1), ({"tolerance": 0.01}, 1), ({"repeats": 2}, 1), ({}, 0.9)]
)
def test_elsewhere_the_leader_is_always_the_best(options, scale):
    table = scale * outcomes(0, candidates=12, spread=0.1)
    selector = selector_for(table, **options)
    for row in range(len(table)):
        add(selector, row)
        drain(selector, table)
        assert selector.leader() == selector.best().candidate


def test_a_state_and_a_replay_carry_on_from_beyond_the_circle():
    table = outcomes(1, candidates=CIRCLE + 12, tasks=50, spread=0.2)
    table[9] = 1
    selector, rounds = selector_for(table, fraction=0.3), []
    for row in range(len(table) - 2):
        add(selector, row)
        rounds.append(drain(selector, table))
    assert selector.leader() == replay(table[:-2], rounds, fraction=0.3).leader() == "c9"
    twin, futures = Selector.from_state(json.loads(json.dumps(selector.state(), allow_nan=False))), []
    for each in (selector, twin):
        add(each, len(table) - 2)
        add(each, len(table) - 1)
        futures.append(drain(each, table))
    assert futures[0] == futures[1] != []


def chained(table, **options):
    selector = selector_for(table, **options)
    for row in range(len(table)):
        selector.add_candidate(f"c{row}", f"c{row - 1}" if row else None, baseline=not row)
        drain(selector, table)
    return selector


def test_a_distant_ancestor_leads_once_it_proves_far_better():
    table = outcomes(2, candidates=2 * CIRCLE, tasks=60, spread=0)
    table[-1] = np.maximum(table[-1], table[-2])
    selector = chained(table, fraction=0.05)
    ran = selector.state()["ledger"]["outcomes"]
    for task in set(range(60)) - {c for r, c in zip(ran["rows"], ran["columns"], strict=True) if r == 3}:
        selector.observe("c3", f"t{task}", 1)
    assert selector.leader() == "c3"


def test_the_race_goes_on_when_the_whole_circle_is_excluded():
    table = outcomes(3, candidates=2 * CIRCLE, tasks=60, spread=0)
    selector = chained(table, fraction=0.1)
    selector.add_candidate("c-1", "c40")
    selector.ask(1)
    for row in selector.state()["readings"]["rows"]:
        selector.exclude(excluded := list(selector.estimates())[row])
    assert excluded == "c-1"
    assert selector.leader() != excluded
    assert drain(selector, table)


def test_an_excluded_candidate_never_leads():
    table = outcomes(6, candidates=8, tasks=60, spread=0.1)
    table[5] = 1
    selector = chained(table, fraction=0.5)
    assert selector.leader() == "c5"
    selector.exclude("c5")
    assert selector.leader() != "c5"


def test_the_best_of_more_siblings_than_the_circle_holds_leads():
    for seed in range(3):
        table = outcomes(seed, candidates=3 * CIRCLE, tasks=100, spread=0.1)
        table[2 + seed] = 1
        selector = selector_for(table, fraction=0.3)
        for row in range(len(table)):
            selector.add_candidate(f"c{row}", "c0" if row else None, baseline=not row)
        drain(selector, table)
        assert selector.leader() == f"c{2 + seed}"


def test_a_small_group_gets_trials_by_its_weight():
    table = outcomes(4, candidates=8, tasks=200, spread=0.1)
    selector, trials = selector_for(table, groups=["small"] * 40 + ["large"] * 160, fraction=0.05), []
    for row in range(len(table)):
        add(selector, row)
        trials += drain(selector, table)
    in_small = Counter(int(trial.task[1:]) < 40 for trial in trials[400:])
    assert in_small[True] > 0.35 * in_small.total()


def test_history_tells_a_family_where_the_edge_is():
    history = {
        f"old{k}": {t: float(t < 45 or (t < 55 and (t + k) % 2)) for t in range(100)} for k in range(12)
    }
    selector = Selector(range(100), history=history)
    selector.add_candidate("a")
    selector.add_candidate("b", "a")
    assert all(45 <= trial.task < 55 for trial in selector.ask())


@pytest.mark.parametrize(("builds_on_the_leader", "least", "most"), [(True, 0, 15), (False, 55, 75)])
def test_the_more_the_leader_is_built_on_the_less_waits_for_the_end(builds_on_the_leader, least, most):
    table = outcomes(5, candidates=22, tasks=100, spread=0.1)
    table[0, ::2] = 0
    selector = started(table)
    for row in range(2, len(table)):
        selector.add_candidate(f"c{row}", selector.leader() if builds_on_the_leader else "c0")
        drain(selector, table)
    selector = Selector.from_state(json.loads(json.dumps(selector.state())))
    assert not selector.ask()
    assert least <= selector.remaining() <= most


def test_a_resumed_search_does_not_spend_what_was_saved_for_the_end():
    table = outcomes(5, candidates=22, tasks=100, spread=0.1)
    selector, rounds = selector_for(table), []
    for row in range(len(table)):
        add(selector, row)
        rounds.append(drain(selector, table))
    resumed = replay(table, rounds)
    assert not resumed.ask()
    resumed.finish()
    assert drain(resumed, table)
