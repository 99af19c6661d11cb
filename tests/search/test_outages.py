"""Outages at awkward moments, on a benchmark that runs in this process and fails when it is told to."""

from types import SimpleNamespace

import pytest

import coevolve
from coevolve.benchmarks import Benchmark, Outcome, Task
from coevolve.errors import InfrastructureError
from coevolve.proposers import Effort, Proposer
from coevolve.search.setup.archive import set_aside
from coevolve.search.summary import verdict
from tests.support.toy import Toy

WORLD = SimpleNamespace()


class Flaky(Benchmark):
    def tasks(self, split):
        hard = WORLD.test_shift * (split == "test")
        return [Task(str(i), split, data={"d": i / 10 + hard}) for i in range(10 * (split != "train"))]

    def run(self, harness, task, repeat):
        WORLD.calls += 1
        if failure := WORLD.fails(harness.name, task):
            if failure == "fault":
                raise InfrastructureError("503")
            return Outcome(0, "down")
        skill = float((harness.folder / "skill").read_text())
        return Outcome(
            float(skill > task.data["d"]),
            cost=WORLD.cost,
            metrics={"context": WORLD.context(harness.name, task)},
        )


class Free(Proposer):
    def propose(self, round):
        (child := round.out / f"c{round.iteration}").mkdir()
        (child / "skill").write_text(str(round.iteration * 0.45))
        return Effort(cost=self.expected_cost)


class Paid(Free):
    expected_cost = 5.0


@pytest.fixture
def toy(tmp_path):
    WORLD.__dict__.update(calls=0, cost=0, test_shift=0, fails=lambda *_: None, context=lambda *_: 0)
    toy = Toy(tmp_path, search={"iterations": 2, "workers": 1, "retries": 0})
    toy.config |= {"benchmark": {"kind": f"{__name__}:Flaky"}, "proposer": {"kind": f"{__name__}:Free"}}
    toy.configure()
    return toy


def mend():
    WORLD.fails = lambda *_: None


@pytest.mark.parametrize("first", range(31, 69, 3))
def test_whenever_an_outage_begins_the_mended_search_ends_as_a_sound_one(toy, first):
    WORLD.fails = lambda *_: WORLD.calls >= first
    with pytest.raises(coevolve.CoevolveError, match="set-up seems broken"):
        coevolve.run(toy.folder)
    mend()
    result = coevolve.run(toy.folder)
    assert (result.best.candidate, result.best.mean, result.test.best) == ("c2", pytest.approx(0.9), 0.9)
    assert (result.trials["search"], result.trials["test"], result.test.crashes) == (20, 30, {})


def test_an_outage_that_covers_one_newcomer_is_noticed(toy):
    WORLD.fails = lambda *_: 21 <= WORLD.calls <= 30
    with pytest.raises(coevolve.CoevolveError, match="set-up seems broken"):
        coevolve.run(toy.folder)
    assert not [outcome for outcome in toy.outcomes() if outcome.crash]


def test_a_candidate_that_always_crashes_costs_one_check_and_none_where_there_is_no_room(toy):
    WORLD.fails = lambda name, _: name == "c2"
    result = coevolve.run(toy.folder)
    assert (result.best.candidate, result.trials["probe"], sum(result.trials.values())) == (
        "c1",
        1,
        WORLD.calls,
    )
    set_aside(toy.folder)
    result = coevolve.run(toy.folder, search={"max_trials": 70})
    assert (result.best.candidate, result.test.tasks, sum(result.trials.values())) == ("c1", 10, 70)


def test_a_stop_during_the_test_does_not_crown_a_candidate_that_breaks_a_limit(toy):
    toy.configure(search={"limits": {"context": 1000}})
    WORLD.context = lambda name, task: 2200 * (name == "c2" and int(task.id) % 2)
    WORLD.fails = lambda *_: WORLD.calls > 42 and "fault"
    with pytest.raises(coevolve.CoevolveError, match="503"):
        coevolve.run(toy.folder)
    mend()
    result = coevolve.run(toy.folder)
    assert (result.best.candidate, result.test.looks) == ("c1", 1)


def test_crashes_on_the_test_split_stand_beside_the_gain(toy):
    WORLD.fails = lambda name, task: name == "b" and task.split == "test" and task.id in "02"
    assert "crashed and scored 0: b 2" in " ".join(verdict.sentences(coevolve.run(toy.folder)))


def test_a_free_past_does_not_make_a_paid_proposer_free(toy):
    coevolve.run(toy.folder, search={"iterations": 1})
    with pytest.raises(coevolve.InputError, match=r"no max_cost.*\$5.00 for the proposer"):
        coevolve.run(toy.folder, proposer={"kind": f"{__name__}:Paid"})


def test_a_price_that_an_evaluation_measured_is_asked_about_and_owned_up_to(toy):
    WORLD.cost = 1.0
    coevolve.evaluate(toy.folder, "harnesses/a")
    with pytest.raises(coevolve.InputError, match=r"no max_cost.*\$60.00"):
        coevolve.run(toy.folder)
    assert "leaves out $10.00" in coevolve.run(toy.folder, yes=True).caveats[0]


def test_an_audit_does_not_mix_two_test_splits(toy):
    coevolve.run(toy.folder, test=False)
    WORLD.test_shift = 0.5
    coevolve.audit(toy.folder, test=True)
    assert coevolve.run(toy.folder).test.best == pytest.approx(0.4)
    WORLD.test_shift = 0
    with pytest.raises(coevolve.InputError, match="test tasks changed"):
        coevolve.run(toy.folder)


def test_a_restart_remembers_looks_at_the_same_test_split(toy):
    coevolve.run(toy.folder)
    set_aside(toy.folder)
    assert coevolve.run(toy.folder).test.looks == 2
    set_aside(toy.folder)
    WORLD.test_shift = 0.1
    assert coevolve.run(toy.folder).test.looks == 1
