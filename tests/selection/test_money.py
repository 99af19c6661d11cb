import json

import numpy as np
import pytest

from coevolve import Selector
from coevolve.errors import InputError
from tests.selection.drive import add, bill, outcomes, score_of, selector_for


def race(table, prices, related=False, **options):
    """The selector, and the prices paid after the baselines: before `finish`, and after it."""
    selector, early = selector_for(table, **options), []
    for row in range(len(table)):
        add(selector, row) if related else selector.add_candidate(f"c{row}", baseline=row < 2)
        early += bill(selector, table, prices)
    selector.finish()
    return selector, early[2 * table.shape[1] :], bill(selector, table, prices)


def learned(prices, **options):
    """The prices that it expects after seeing these, of which NaN ones did not run."""
    selector = Selector(range(prices.shape[1]), **options)
    for row, own in enumerate(prices):
        selector.add_candidate(row)
        for task in np.flatnonzero(~np.isnan(own)).tolist():
            selector.observe(row, task, 1, cost=own[task])
    return np.outer(*selector._policy.model.costs.factors())


@pytest.mark.parametrize("related", [False, True])
def test_the_more_a_point_is_worth_the_more_is_spent_and_the_budget_stays_a_cap(related):
    table = outcomes(0, candidates=12, tasks=100, spread=0.1)
    spent = [
        sum(map(len, race(table, np.ones(table.shape), related, point_value=value)[1:]))
        for value in (1e-3, 50, 1e9)
    ]
    assert spent[0] == (50 if related else 10)  # only the screening
    assert spent[0] < spent[1] < spent[2] == 200


def test_the_currency_does_not_matter():
    table = outcomes(1, candidates=12, tasks=60)
    prices = np.random.default_rng(0).lognormal(size=table.shape)
    _, _, dollars = race(table, prices, point_value=100)
    _, _, cents = race(table, 128 * prices, point_value=12800)
    assert dollars == pytest.approx(np.divide(cents, 128))
    assert 5 < len(dollars) < 100


def test_it_stops_about_where_a_point_costs_what_it_is_worth():
    """Spending less, or more, than it does at the true value leaves the user worse off."""

    def loss(stated):
        total = 0
        for seed in range(30):
            table = outcomes(seed, candidates=10, tasks=100, spread=0.4)
            selector, early, late = race(table, np.ones(table.shape), fraction=1, point_value=stated)
            truth = 100 * table.mean(1)
            total += len(early + late) + 40 * (truth.max() - truth[int(selector.best().candidate[1:])])
        return total

    assert loss(40) < min(loss(4), loss(400))


def test_strangers_wait_for_the_end_with_one_trial_each():
    table = outcomes(2, candidates=12, tasks=60)
    _, early, late = race(table, np.ones(table.shape), point_value=100)
    assert len(early) == 10 < len(late)


@pytest.mark.parametrize("price", [0, np.nan])
def test_trials_without_a_price_always_pay(price):
    table = outcomes(3, candidates=8, tasks=50, spread=0)
    selector = selector_for(table, point_value=1e-6)
    for row in range(len(table)):
        selector.add_candidate(f"c{row}")
    selector.finish()
    while trials := selector.ask():
        for trial in trials:
            selector.tell(trial, score_of(table, trial), cost=None if np.isnan(price) else price)
    assert len(selector.state()["ledger"]["outcomes"]["rows"]) == 80


def test_a_stopped_race_stays_stopped_in_a_copy():
    table = outcomes(4, candidates=12, tasks=60)
    selector, _, _ = race(table, np.ones(table.shape), point_value=30)
    copy = Selector.from_state(json.loads(json.dumps(selector.state())))
    assert copy.remaining() > 0
    assert (copy.ask(), copy.best()) == ([], selector.best())


@pytest.mark.parametrize("value", [0, -1, float("nan"), "3", True])
def test_a_point_must_be_worth_something(value):
    with pytest.raises(InputError, match="point_value"):
        Selector(range(3), point_value=value)


@pytest.mark.parametrize(
    ("options", "cause"), [({"policy": "fixed"}, "cannot use point_value"), ({"tolerance": 0.01}, "not both")]
)
def test_it_refuses_a_value_that_it_could_not_honour(options, cause):
    with pytest.raises(InputError, match=cause):
        Selector(range(3), point_value=1, **options)


def test_one_dear_long_shot_does_not_end_the_race_among_the_cheap_ones():
    table = outcomes(5, candidates=8, tasks=100, spread=0.1)
    prices = np.ones(table.shape)
    plain = race(table, prices, point_value=100)[2]
    prices[4], table[4] = 1000, 0
    assert len(race(table, prices, point_value=100)[2]) > 0.6 * len(plain) > 20


@pytest.mark.parametrize("runaway", [500, 1e6])
def test_a_runaway_trial_raises_only_its_own_candidates_price(runaway):
    prices = np.ones((8, 10))
    prices[0, 0] = runaway
    expected = learned(prices)
    assert expected[1:, 1:] == pytest.approx(1, abs=0.5)
    assert expected[0].sum() == pytest.approx(runaway, rel=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_prices_that_are_a_product_are_learned_whatever_their_range(seed):
    rng = np.random.default_rng(seed)
    prices = np.outer(rng.lognormal(size=6), rng.lognormal(0, rng.choice([0.1, 1, 2]), 50))
    seen = np.where(rng.random(prices.shape) < [[1], [1], [1], [0.3], [0.3], [0.3]], prices, np.nan)
    assert np.median(abs(np.log(learned(seen) / prices))) < 0.1


def test_an_erratic_candidate_tells_less_of_a_task_than_steady_ones():
    rng = np.random.default_rng(0)
    by_task = rng.lognormal(0, 0.5, 200)
    prices = by_task * rng.lognormal(0, [[0.1], [0.1], [1.5]], (3, 200))
    plain = np.log(prices / by_task).mean(0).std()
    assert np.log(learned(prices)[0] / by_task).std() < 0.7 * plain


def test_the_expected_prices_add_up_to_the_bill_with_free_trials_too():
    prices = np.random.default_rng(0).lognormal(size=(5, 40))
    prices[0], prices[:, :10] = 0, 0
    expected = learned(prices)
    assert expected.sum() == pytest.approx(prices.sum(), rel=0.01)
    assert expected[0].mean() < 0.05 * expected[1:].mean()
    assert expected[:, :10].mean() < 0.35 * expected[:, 10:].mean()


def test_a_task_that_was_given_as_free_can_prove_not_to_be():
    assert learned(np.ones((12, 20)), costs=[0] + [1] * 19)[0, 0] > 0.5
