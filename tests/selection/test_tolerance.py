import json

import numpy as np
import pytest

from coevolve import Selector
from coevolve.errors import InputError
from coevolve.selection.model import Model, Prospects
from coevolve.selection.patience import PatientPace
from tests.selection.drive import drain, outcomes, selector_for


def raced(table, **options):
    """The selector, and the trials that it asked for before and after `finish`."""
    selector, early = selector_for(table, **options), []
    for row in range(len(table)):
        selector.add_candidate(f"c{row}")
        early += drain(selector, table)
    selector.finish()
    return selector, early, drain(selector, table)


def test_a_close_field_gets_more_than_a_clear_one_up_to_the_cap():
    close = outcomes(0, candidates=8, tasks=100, spread=0)
    clear = close.copy()
    clear[4] = 1
    _, early, late = raced(close, fraction=0.3, tolerance=0.001)
    assert len(early + late) == 8 * 30
    selector, early, late = raced(clear, fraction=0.3, tolerance=0.001)
    assert selector.best().candidate == "c4" and len(early + late) < 8 * 20


def test_before_the_finish_only_a_newcomer_runs_and_only_a_close_one_gets_a_second_look():
    table = outcomes(0, candidates=4, tasks=100, spread=0)
    table[1], table[3] = 0, 1
    _, early, _ = raced(table, fraction=1, tolerance=0.001)
    names = [trial.candidate for trial in early]
    assert names == sorted(names)
    assert 3 <= names.count("c1") < 10 and 25 <= names.count("c3") < 30


@pytest.mark.parametrize("hard_left", [True, False])
def test_a_rival_is_feared_more_with_hard_tasks_left_and_less_with_easy_ones(hard_left):
    tasks, selector = np.arange(60), Selector(range(60))
    left = tasks < 20
    for name, passes in ("old", tasks % 2), ("leader", tasks < 50), ("rival", tasks < 42):
        selector.add_candidate(name)
        for task in tasks[~left] if name == "rival" else tasks:
            selector.observe(name, task, float(not hard_left if left[task] else passes[task]))
    model = Model(selector._ledger)
    _, forecast = model.update(model.blank, [])
    assert np.sign(forecast.third_moment()).tolist() == [0, 0, 1 if hard_left else -1]
    gap, doubt = PatientPace(0.001, 60).gaps(Prospects(forecast), 1)
    felt = gap[2] * doubt[2] / (forecast.mean[1] - forecast.mean[2])
    assert felt < 0.9 if hard_left else felt > 1.1


def test_repeats_that_are_independent_skew_a_score_as_separate_trials_do():
    rng, selector = np.random.default_rng(0), Selector(range(40), repeats=5)
    selector.add_candidate("old")
    for task in np.repeat(np.arange(40), 5):
        selector.observe("old", task, float(rng.random() < 0.85))
    selector.add_candidate("new")
    model = Model(selector._ledger)
    _, forecast = model.update(model.blank, [1])
    chance = forecast.predicted[1]
    separate = 5 * (chance * (1 - chance) * (1 - 2 * chance)).sum() / 200**3
    assert forecast.evidence.traits.persistence < 0.15
    assert 0.5 < forecast.third_moment()[1] / separate < 2.5


def test_a_second_look_waits_for_the_screening_to_come_back():
    selector = selector_for(outcomes(0, tasks=100), fraction=1, tolerance=0.001)
    selector.add_candidate("c0")
    assert len(selector.ask(20)) == 3


def test_the_regret_stays_within_the_tolerance_and_a_looser_one_is_cheaper():
    tables, trials = [outcomes(seed, candidates=8, tasks=60) for seed in range(30)], []
    for tolerance in 0.02, 0.003:
        races = [raced(table, fraction=1, tolerance=tolerance) for table in tables]
        winners = [int(selector.best().candidate[1:]) for selector, _, _ in races]
        regrets = [
            table.mean(1).max() - table[row].mean() for table, row in zip(tables, winners, strict=True)
        ]
        # The tolerance is an average, which one rare miss can lift in a sample this small.
        assert np.mean(regrets) <= tolerance + 2 * np.std(regrets) / np.sqrt(len(regrets))
        trials.append(sum(len(early + late) for _, early, late in races))
    assert trials[0] < trials[1] < 0.5 * 30 * 8 * 60


def test_a_saved_state_keeps_the_tolerance():
    selector, _, _ = raced(outcomes(1), fraction=1, tolerance=0.02)
    copy = Selector.from_state(json.loads(json.dumps(selector.state())))
    assert copy.remaining() > 0 and copy.ask() == []


@pytest.mark.parametrize(
    "options", [{"tolerance": -1}, {"tolerance": 2}, {"tolerance": 0.1, "policy": "full"}]
)
def test_a_wrong_tolerance_is_refused(options):
    with pytest.raises(InputError, match="tolerance"):
        Selector(["a", "b"], **options)
