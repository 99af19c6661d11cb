import numpy as np
import pytest

from coevolve import Selector
from coevolve.selection import mean_interval
from coevolve.selection.model.fit import Traits
from coevolve.selection.model.table import nearest
from tests.selection.drive import outcomes, search


def traits_of(selector):
    selector.ask()
    return Traits(*selector.state()["belief"]["traits"])


def loaded(table, parents=False):
    """A selector that knows every outcome of `table` [candidate, task, repeat] and has one newcomer."""
    selector = Selector(range(table.shape[1]), repeats=table.shape[2])
    for row, scores in enumerate(table):
        selector.add_candidate(row, row - 1 if parents and row else None)
        for (task, _), score in np.ndenumerate(scores):
            selector.observe(row, task, score)
    selector.add_candidate("new", len(table) - 1 if parents else None)
    return selector


def test_nearest_agrees_with_a_plain_search():
    rng = np.random.default_rng(0)
    distance, seen = (
        rng.integers(6, size=(64, 64)).astype(float),
        rng.random((64, 30)) < np.linspace(0.1, 1, 30),
    )
    expected = np.where(seen, distance[:, :, None], np.inf).argmin(1)
    assert (nearest(distance, seen) == expected).all()


@pytest.mark.parametrize("link", [1, -1, 0])
def test_it_learns_whether_dearer_candidates_are_better(link):
    rng, selector = np.random.default_rng(0), Selector(range(60))
    for row, level in enumerate(rng.permutation(np.linspace(-1.5, 1.5, 12))):
        selector.add_candidate(row)
        for task, luck in enumerate(rng.logistic(size=60)):
            selector.observe(row, task, float(link * level + luck > 0), cost=np.exp(level))
    for name, cost in ("cheap", 0.3), ("dear", 3):
        selector.add_candidate(name)
        selector.observe(name, 0, 1, cost=cost)
    estimates = selector.estimates()
    found = estimates["dear"].mean - estimates["cheap"].mean
    assert 0.2 < link * found < 0.5 if link else abs(found) < 0.1  # with a link the truth is 0.5


def test_a_free_trial_tells_no_price_and_a_far_one_counts_as_a_near_one():
    def newcomer_at(cost):
        rng, selector = np.random.default_rng(0), Selector(range(60))
        for row, level in enumerate(np.linspace(-0.7, 0.7, 8)):
            selector.add_candidate(row)
            for task, luck in enumerate(rng.logistic(size=60)):
                selector.observe(row, task, float(2 * level + luck > 0), cost=np.exp(level))
        selector.add_candidate("new")
        for task in range(4):
            selector.observe("new", task, 1, cost=cost)
        return selector.estimates()["new"].mean

    assert newcomer_at(0) == pytest.approx(newcomer_at(None), abs=0.01)
    assert newcomer_at(0.03) == pytest.approx(newcomer_at(0.2), abs=0.05)


@pytest.mark.parametrize("costs", [[0, 0, 0], [0, 1e-9, 1e6], [None, 0, 1]])
def test_no_price_outweighs_the_outcomes(costs):
    selector = Selector(range(40))
    for row, cost in enumerate(costs):
        selector.add_candidate(row)
        for task in range(30):
            selector.observe(row, task, float(task % 10 < [5, 9, 2][row]), cost=cost)
    means = [estimate.mean for estimate in selector.estimates().values()]
    assert means == pytest.approx([0.5, 0.9, 0.2], abs=0.04)


def test_it_learns_how_far_tasks_differ_and_scores_scatter():
    rng = np.random.default_rng(1)
    alike = traits_of(loaded(1.0 * (rng.random((6, 100, 1)) < 0.5)))
    apart = traits_of(loaded(1.0 * (rng.random((6, 100, 1)) < np.tile([[0.05], [0.95]], (50, 1)))))
    smooth = traits_of(loaded(rng.uniform(0.4, 0.6, (6, 100, 1))))
    assert alike.task_spread < 2 < apart.task_spread
    assert smooth.dispersion < 0.1
    assert alike.dispersion == 1


def test_it_learns_whether_children_repeat_their_parents_luck():
    table = 1.0 * (np.random.default_rng(2).random((12, 60, 1)) < 0.5)
    assert traits_of(loaded(table, parents=True)).kinship < 0.2
    assert traits_of(loaded(table[np.arange(12) // 4], parents=True)).kinship > 0.5


def test_it_learns_whether_repeats_agree():
    table = 1.0 * (np.random.default_rng(3).random((6, 60, 3)) < 0.5)
    assert traits_of(loaded(table)).persistence < 0.2
    assert traits_of(loaded(table[:, :, [0, 0, 0]])).persistence > 0.9


@pytest.mark.parametrize("policy", ["race", "resample"])
def test_intervals_cover_most_scores(policy):
    held = []
    for seed in range(12):
        table = outcomes(seed, candidates=12, tasks=60)
        estimates = list(search(table, policy=policy)[0].estimates().values())
        held += [
            e.low - 1e-9 <= row.mean() <= e.high + 1e-9
            for e, row in zip(estimates[2:], table[2:], strict=True)
        ]
    assert 0.8 < np.mean(held) < 0.99


def test_fresh_allows_for_the_winner_having_been_picked():
    """Of forty equal candidates the best looks 10 points better than it is."""
    held = []
    for seed in range(20):
        table = 1.0 * (np.random.default_rng(seed).random((40, 100, 1)) < 0.5)
        selector = loaded(table)
        low, high = selector.best().fresh
        held.append(low <= 0.5 <= high)
    assert sum(held) >= 17


@pytest.mark.parametrize(("passed", "tasks"), [(0, 6), (4, 16), (6, 6), (1, 40)])
def test_fresh_is_about_as_wide_as_the_interval_of_so_many_trials(passed, tasks):
    scores = [1.0] * passed + [0.0] * (tasks - passed)
    low, high = loaded(np.array(scores)[None, :, None]).best().fresh
    _, plain_low, plain_high = mean_interval(scores)
    assert high - low > 0.85 * (plain_high - plain_low)
