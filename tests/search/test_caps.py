import time
from types import SimpleNamespace

import pytest

import coevolve
from coevolve.proposers import Effort, Proposer
from coevolve.search.commands.running import plan
from tests.support.toy import Toy


class Pricey(Proposer):
    expected_cost = 0.5

    def propose(self, round):
        (round.out / "paid").mkdir()
        (round.out / "paid" / "skill").write_text(str(0.5 + round.iteration / 10))
        return Effort(cost=1.0)


def pricey(toy):
    toy.config["proposer"] = {"kind": f"{__name__}:Pricey"}
    toy.configure()
    return toy


@pytest.mark.parametrize(("cap", "iterations"), [(48, 1), (57, 1), (58, 2), (68, 3)])
def test_max_trials_keeps_the_test_and_is_never_passed(tmp_path, cap, iterations):
    toy = Toy(tmp_path, search={"max_trials": cap})
    result = coevolve.run(toy.folder)
    assert (result.iterations, result.stopped) == (
        iterations,
        "iterations" if iterations == 3 else "max_trials",
    )
    assert (result.test.tasks, len(toy.log())) == (6, 38 + 10 * iterations)
    coevolve.run(toy.folder)
    assert len(toy.log()) == 38 + 10 * iterations


def test_a_race_that_fits_exactly_runs_every_iteration(tmp_path):
    toy = Toy(tmp_path, search={"max_trials": 47}, selection={"policy": "race", "fraction": 0.3})
    assert coevolve.run(toy.folder).stopped == "iterations"
    assert len(toy.log()) <= 47


def test_a_budget_too_small_for_one_iteration_is_refused_before_spending(tmp_path):
    toy = Toy(tmp_path, search={"max_trials": 47})
    with pytest.raises(coevolve.InputError, match=r"48 trials.*max_trials"):
        coevolve.run(toy.folder)
    assert not toy.log()


def test_a_cap_remembers_what_was_spent_before_a_resume(tmp_path):
    toy = Toy(tmp_path, tests=0, search={"iterations": 1, "max_trials": 45})
    coevolve.run(toy.folder)
    assert coevolve.run(toy.folder, search={"iterations": 3}).stopped == "max_trials"
    assert len(toy.log()) == 40
    assert coevolve.run(toy.folder, search={"iterations": 3, "max_trials": 50}).stopped == "iterations"


def test_retries_count_toward_max_trials(tmp_path):
    toy = Toy(tmp_path, search={"max_trials": 62})
    toy.switch("fault-every", 4)
    result = coevolve.run(toy.folder)
    assert result.other_trials > 0
    assert len(toy.log()) == sum(result.trials.values()) + result.other_trials <= 62


def test_max_cost_keeps_the_test(tmp_path):
    toy = Toy(tmp_path, cost=0.01, search={"max_cost": 0.6})
    result = coevolve.run(toy.folder)
    assert (result.stopped, result.iterations, result.test.tasks) == ("max_cost", 2, 6)
    assert result.cost == pytest.approx(0.58)


def test_a_search_that_proves_too_dear_stops_after_its_first_trials(tmp_path):
    # A second worker could still be on its first trial, which was charged before any price was known.
    toy = Toy(tmp_path, cost=1.0, search={"max_cost": 30, "workers": 1})
    with pytest.raises(coevolve.InputError, match=r"\$48.00 in all, which is over max_cost"):
        coevolve.run(toy.folder)
    assert len(toy.log()) == 9
    assert coevolve.run(toy.folder, search={"max_cost": 48}).cost == 48


def test_max_hours_ends_a_search(tmp_path, monkeypatch):
    script = [{f"c{i}": i / 100 + 0.4} for i in range(9)]
    toy = Toy(tmp_path, script, tasks=2, tests=0, search={"max_hours": 2.5})
    # To the caps, every proposal takes an hour.
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + 3600 * len(toy.log("proposals")))
    monkeypatch.setattr("coevolve.search.spending.budget.time", clock)
    result = coevolve.run(toy.folder)
    assert (result.stopped, result.iterations, result.trials["search"]) == ("max_hours", 3, 4)


def test_the_proposer_is_paid_from_the_same_cap(tmp_path):
    result = coevolve.run(pricey(Toy(tmp_path, search={"max_cost": 2.5})).folder)
    assert (result.stopped, result.cost, result.proposer_cost) == ("max_cost", 2.0, 2.0)


def test_a_paid_run_without_a_cap_needs_a_yes_and_a_dry_run_writes_nothing(tmp_path):
    toy = pricey(Toy(tmp_path, search={"trial_cost": 0.1, "trial_seconds": 36}))
    planned = plan(toy.folder)
    assert planned.trials == {"baseline": 20, "search": 30, "test": 18}
    assert (planned.cost, planned.proposer_cost) == pytest.approx((8.3, 1.5))
    assert planned.hours == pytest.approx(0.34, abs=0.01)
    assert not (toy.folder / ".coevolve").exists()
    with pytest.raises(coevolve.InputError, match="no max_cost"):
        coevolve.run(toy.folder)
    assert not toy.log()
    assert coevolve.run(toy.folder, yes=True).cost == 3
    assert coevolve.run(toy.folder).cost == 3  # nothing is left to agree to
