from collections import Counter

import numpy as np
import pytest

from coevolve import Selector
from coevolve.selection.model.belief import FIELD
from tests.selection.drive import add, bill, drain, outcomes, replay, score_of, search, selector_for, started


def regret(selector, table):
    return table.mean(1).max() - table[int(selector.best().candidate[1:])].mean()


def test_it_beats_the_published_method_on_half_the_trials():
    tables = [outcomes(seed, candidates=14, tasks=60) for seed in range(12)]
    race = sum(regret(search(table, fraction=0.1)[0], table) for table in tables)
    published = sum(regret(search(table, fraction=0.2, policy="coevolve")[0], table) for table in tables)
    assert race < published


def test_losers_are_only_screened_and_some_trials_wait_for_the_end():
    table = outcomes(0, candidates=10, tasks=100, spread=0)
    table[[3, 5, 7]] = 0
    _, rounds = search(table, fraction=0.1)
    trials = Counter(trial.candidate for batch in rounds[2:] for trial in batch)
    assert min(trials.values()) >= 2
    assert max(trials["c3"], trials["c5"], trials["c7"]) <= 6
    assert trials.total() == 80
    assert len(rounds[-1]) == 24  # 30% of the budget, since no newcomer was a child of the leader
    assert {trial.candidate for trial in rounds[-1]} - {"c9"}


def test_it_stops_when_the_winner_is_known_and_a_replay_agrees():
    table = outcomes(1, candidates=8, tasks=100, spread=0.1)
    table[4] = 1
    selector, rounds = search(table, fraction=0.8)
    assert selector.best().candidate == "c4"
    assert selector.remaining() > 200
    resumed = replay(table, rounds, fraction=0.8)
    resumed.finish()
    assert resumed.ask() == []
    assert resumed.estimates() == selector.estimates()


def test_a_newcomer_is_screened_after_everything_was_spent():
    table = outcomes(2, candidates=12, tasks=100, spread=0)
    selector, _ = search(table, fraction=0.1)
    selector.add_candidate("late")
    assert [trial.candidate for trial in selector.ask()] == ["late"] * 2


def test_looking_at_the_estimates_changes_nothing():
    table, asked = outcomes(3, candidates=7), {True: [], False: []}
    for looks, trials in asked.items():
        selector = selector_for(table)
        for row in range(len(table)):
            add(selector, row)
            while batch := selector.ask(1):
                selector.tell(batch[0], score_of(table, batch[0]))
                trials += batch
                if looks:
                    selector.best()
                    selector.leader()
    assert asked[True] == asked[False]


def test_trials_that_are_out_spread_the_next_ones():
    table = outcomes(4, candidates=10, tasks=200, spread=0)
    selector = started(table)
    for row in range(2, 10):
        selector.add_candidate(f"c{row}")
    screening, racing = selector.ask(8 * 10), selector.ask(64)
    assert set(Counter(trial.candidate for trial in screening).values()) == {10}
    assert len({trial.candidate for trial in racing}) >= 4


def test_the_budget_of_an_excluded_candidate_goes_to_the_others():
    table = outcomes(5, candidates=4, tasks=100, spread=0)
    selector = started(table, fraction=0.1)
    selector.add_candidate("c2")
    selector.add_candidate("c3")
    selector.exclude("c2")
    selector.finish()
    assert Counter(trial.candidate for trial in drain(selector, table)) == {"c3": 20}


def test_prices_steer_the_choice_and_dollars_bound_it():
    table, prices = outcomes(6, candidates=10, tasks=100, spread=0.1), np.tile([0.1, 1.9], 50)
    selector, paid = selector_for(table, dollars=3.0), []
    for row in range(len(table) + 1):
        add(selector, row) if row < len(table) else selector.finish()
        paid += bill(selector, table, np.broadcast_to(prices, table.shape))
    assert 20 < sum(paid[200:]) < 24 + 1.9  # prices are predicted, so the last trial may pass the budget
    assert np.mean(paid[200:]) < 0.4


def test_a_budget_in_dollars_counts_trials_while_nothing_has_a_price():
    _, rounds = search(outcomes(7, spread=0), dollars=1.0)
    assert sum(map(len, rounds[2:])) == 8 * 8


def test_a_raced_start_puts_the_baselines_in_the_budget():
    _, rounds = search(outcomes(8, spread=0), start="race")
    assert sum(map(len, rounds)) == 10 * 8


def test_history_tells_which_tasks_split_harnesses():
    history = {
        f"old{k}": {t: float(t < 45 or (t < 55 and (t + k) % 2)) for t in range(100)} for k in range(12)
    }
    selector = Selector(range(100), history=history)
    selector.add_candidate("a")
    selector.add_candidate("b")
    assert all(45 <= trial.task < 55 for trial in selector.ask())


def test_a_candidate_that_scored_nothing_does_not_win():
    assert search(np.zeros((5, 4)))[0].best().candidate == "c0"


def test_more_candidates_than_are_fitted_at_once():
    table = outcomes(9, candidates=2 * FIELD + 10, tasks=30, spread=0.3)
    table[5] = 1
    selector = selector_for(table, fraction=0.3)
    for row in range(len(table)):
        selector.add_candidate(f"c{row}", baseline=row < 2)
    selector.finish()
    drain(selector, table)
    estimates = selector.estimates().values()
    assert selector.best().candidate == "c5"
    assert np.mean([e.low <= row.mean() <= e.high for e, row in zip(estimates, table, strict=True)]) > 0.8


def chain(rng):
    """One weak baseline; each child solves another sixth of the tasks."""
    sixth = rng.permutation(30) % 6
    return np.array([sixth <= row for row in range(6)], float), [None, *range(5)]


def leap(rng):
    """The baseline scores nothing, and its children about 70%."""
    table = rng.normal(0.8, 1.3, 50) + rng.normal(0, 0.7, (7, 50)) > 0
    table[0] = False
    return table.astype(float), [None, 0, 0, 1, 2, 3, 3]


def jump(rng):
    """One of many like children is far better."""
    margins = rng.normal(-0.5, 1.5, 60) + rng.normal(0, 0.3, (7, 60))
    margins[rng.integers(1, 7)] += 2
    return (margins > 0).astype(float), [None, *[0] * 6]


@pytest.mark.parametrize("policy", ["race", "coevolve"])
@pytest.mark.parametrize("family", [chain, leap, jump])
def test_large_gains_over_one_weak_baseline_are_found_and_covered(family, policy):
    regrets, held = [], []
    for seed in range(10):
        table, parents = family(np.random.default_rng(seed))
        selector = selector_for(table, seed=seed, policy=policy)
        for row, parent in enumerate(parents):
            selector.add_candidate(f"c{row}", None if parent is None else f"c{parent}", baseline=row == 0)
            drain(selector, table)
        selector.finish()
        drain(selector, table)
        best = selector.best()
        regrets.append(regret(selector, table))
        held.append(best.low - 1e-9 <= table[int(best.candidate[1:])].mean() <= best.high + 1e-9)
    assert sum(held) >= 8
    assert policy != "race" or np.mean(regrets) < 0.05
