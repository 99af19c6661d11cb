"""Outages and other surprises, on a benchmark that runs in this process and fails when it is told to."""

import itertools
import shutil
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

import coevolve
from coevolve.benchmarks import Benchmark, Outcome, Task
from coevolve.errors import InfrastructureError
from coevolve.proposers import Effort, Proposer
from coevolve.search.commands.running import plan
from coevolve.search.setup.archive import set_aside
from coevolve.search.summary import verdict
from tests.execution.helpers import eventually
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
        skill = WORLD.skill((harness.folder / "skill").read_text())
        return Outcome(
            WORLD.right if skill > task.data["d"] else 0.0,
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


class Spent(Free):
    def propose(self, round):
        return Effort(failure="no more", exhausted=True) if round.iteration > 1 else super().propose(round)


class Broken(Proposer):
    def propose(self, round):
        return Effort(WORLD.wasted, failure="a typo")


@pytest.fixture
def toy(tmp_path):
    WORLD.__dict__.update(calls=0, cost=0, test_shift=0, fails=lambda *_: None, context=lambda *_: 0)
    WORLD.__dict__.update(skill=float, right=1.0, wasted=0.0)
    toy = Toy(tmp_path, search={"iterations": 2, "workers": 1, "retries": 0})
    toy.config |= {"benchmark": {"kind": f"{__name__}:Flaky"}, "proposer": {"kind": f"{__name__}:Free"}}
    toy.configure()
    return toy


def mend():
    WORLD.fails = lambda *_: None


@pytest.mark.parametrize("first", [*range(31, 69, 6), 69, 70])
def test_whenever_an_outage_begins_the_mended_search_ends_as_a_sound_one(toy, first):
    WORLD.fails = lambda *_: WORLD.calls >= first
    with pytest.raises(coevolve.CoevolveError, match="set-up seems broken"):
        coevolve.run(toy.folder)
    mend()
    result = coevolve.run(toy.folder)
    assert (result.best.candidate, result.best.mean, result.test.best) == ("c2", pytest.approx(0.9), 0.9)
    assert (result.trials["search"], result.trials["test"], result.test.crashes) == (20, 30, {})


def test_a_slow_trial_that_began_before_an_outage_does_not_clear_its_crashes(toy, monkeypatch):
    calls, crashed = itertools.count(1), threading.Event()

    def fails(*_):
        call = next(calls)
        if call == 29:
            assert crashed.wait(60)
        elif call > 29:
            crashed.set()
        return call > 29

    def held_up(outcome):
        """After it was timed, until the crash is on record."""
        if crashed.is_set() and not outcome.crash:
            eventually(lambda: any(recorded.crash for recorded in toy.outcomes()))
            time.sleep(0.1)
        return outcome

    monkeypatch.setattr("coevolve.search.dispatch.trials._checked", held_up)
    WORLD.fails = fails
    with pytest.raises(coevolve.CoevolveError, match="set-up seems broken"):
        coevolve.run(toy.folder, test=False, search={"iterations": 1, "workers": 2})
    assert not [outcome for outcome in toy.outcomes() if outcome.crash]


def test_a_task_that_always_crashes_costs_no_check_and_is_named(toy):
    WORLD.fails = lambda _, task: (task.split, task.id) == ("val", "9")
    result = coevolve.run(toy.folder)
    assert "probe" not in result.trials
    assert "most often because: down" in result.caveats[-1]


def test_an_outage_during_an_evaluation_leaves_the_search_as_it_was(toy):
    toy.configure(selection={"policy": "fixed"})
    WORLD.fails = lambda name, task: name == "c2" and task.split == "val"
    before = coevolve.run(toy.folder)
    WORLD.fails = lambda *_: True
    with pytest.raises(coevolve.CoevolveError, match="set-up seems broken"):
        coevolve.evaluate(toy.folder, "c1")
    calls, after = WORLD.calls, coevolve.run(toy.folder)
    assert (after.trials, after.other_trials, WORLD.calls) == (before.trials, 0, calls)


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


@pytest.mark.parametrize(
    "start", [coevolve.run, lambda folder, **yes: coevolve.evaluate(folder, "harnesses/a", **yes)]
)
def test_trials_that_turn_out_dear_are_asked_about_at_once_and_kept(toy, start):
    WORLD.cost = 3.0
    with pytest.raises(coevolve.InputError, match=r"no max_cost.*about \$\d\d.*spent so far"):
        start(toy.folder)
    assert len(toy.outcomes()) == WORLD.calls == 1
    assert start(toy.folder, yes=True).cost == 3 * WORLD.calls == 3 * len(toy.outcomes())


def test_trials_that_grow_dear_later_are_asked_about_before_much_is_spent(toy):
    WORLD.fails = lambda name, _: WORLD.__dict__.update(cost=4.0 * name.startswith("c"))
    with pytest.raises(coevolve.InputError, match="no max_cost"):
        coevolve.run(toy.folder)
    assert 0 < sum(outcome.cost for outcome in toy.outcomes()) <= 20


def test_dollars_that_no_forecast_holds_are_asked_about_too(toy):
    WORLD.wasted = 15.0  # a failed attempt is no guide to the next, so nothing more is expected
    with pytest.raises(coevolve.InputError, match=r"no max_cost.*\$30.00 spent so far"):
        coevolve.run(toy.folder, proposer={"kind": f"{__name__}:Broken"})


def test_one_yes_covers_a_retry_and_the_search_after_it(toy):
    class Agreeing(coevolve.Watcher):
        def confirm(self, question):
            asked.append(question)

    asked, WORLD.fails = [], lambda _, task: task.id == "1"
    coevolve.run(toy.folder, test=False)
    mend()
    result = coevolve.run(toy.folder, retry_failed=True, watcher=Agreeing(), search={"trial_cost": 0.01})
    assert (len(asked), result.test.tasks) == (1, 10)


def test_an_exhausted_proposer_ends_the_search_cleanly_and_another_reopens_it(toy):
    spent = {"proposer": {"kind": f"{__name__}:Spent"}, "search": {"iterations": 9}}
    result = coevolve.run(toy.folder, **spent)
    assert (result.stopped, result.iterations, result.test.best, result.caveats) == ("exhausted", 1, 0.5, [])
    assert coevolve.run(toy.folder, **spent).trials == result.trials
    assert coevolve.run(toy.folder, search={"iterations": 2}).best.candidate == "c2"


@pytest.mark.parametrize("search", [{"iterations": 1}, {}, {"iterations": 9, "max_cost": 2}])
def test_a_proposer_that_never_worked_is_an_error_and_costs_neither_iterations_nor_the_test(toy, search):
    WORLD.wasted = 1.5  # so that the cap ends the long search early
    with pytest.raises(coevolve.CoevolveError, match=r"the proposer failed.*Cause: a typo") as stop:
        coevolve.run(toy.folder, proposer={"kind": f"{__name__}:Broken"}, search=search)
    assert (stop.type, WORLD.calls) == (coevolve.CoevolveError, 20)
    result = coevolve.run(toy.folder, search={"iterations": 2})
    assert (result.best.candidate, result.iterations, result.test.looks) == ("c2", 2, 1)


def test_an_extension_that_only_fails_is_an_error_too(toy):
    coevolve.run(toy.folder, search={"iterations": 1})
    for _ in range(2):
        with pytest.raises(coevolve.CoevolveError, match="a typo"):
            coevolve.run(toy.folder, proposer={"kind": f"{__name__}:Broken"})
    assert coevolve.run(toy.folder).best.candidate == "c2"


def test_more_iterations_than_the_file_has_stay_the_goal_until_it_is_changed(toy):
    toy.configure(search={"iterations": 1})
    WORLD.fails = lambda *_: WORLD.calls > 22
    with pytest.raises(coevolve.CoevolveError):
        coevolve.run(toy.folder, search={"iterations": 3})
    mend()
    assert coevolve.run(toy.folder, search={"max_trials": 80}).iterations == 2
    toy.configure(search={"iterations": 2})
    assert coevolve.run(toy.folder).iterations == 2
    assert not any(plan(toy.folder, search={"iterations": 1}).trials.values())


def test_harnesses_that_all_score_alike_are_pointed_out_early(toy):
    class Listener(coevolve.Watcher):
        def happened(self, event):
            if "exactly like" in event:
                heard.append(WORLD.calls)

    heard, WORLD.skill = [], lambda _: 0.5
    assert "exactly like" in coevolve.run(toy.folder, watcher=Listener()).caveats[0]
    assert heard == [30]
    set_aside(toy.folder)
    WORLD.fails = lambda name, task: (name, task.split, task.id) == ("b", "test", "0")
    assert not [caveat for caveat in coevolve.run(toy.folder).caveats if "exactly like" in caveat]


def test_the_leader_that_is_shown_during_the_test_is_the_winner(toy):
    class Onlooker(coevolve.Watcher):
        def progressed(self, progress):
            shown[progress.stage] = progress.leader and progress.leader.candidate

    shown, race = (
        {},
        {"selection": {"policy": "race", "fraction": 1.0}, "search": {"iterations": 1, "workers": 2}},
    )
    assert coevolve.run(toy.folder, watcher=Onlooker(), **race).best.candidate == "c1"
    assert (shown["iteration 1"], shown["test"]) == ("b", "c1")


@pytest.mark.parametrize("right", [100, -1.5, True, np.float64(10)])
def test_scores_on_another_scale_stop_the_run_and_none_is_kept(toy, right):
    WORLD.right = right
    with pytest.raises(coevolve.InputError, match=f"no valid score.* {right} is not a number from 0 to 1"):
        coevolve.run(toy.folder)
    assert not toy.outcomes()


def test_scores_on_another_scale_are_remembered_over_a_stop(toy):
    def fails(name, task):
        if task.id == "5":  # the baselines solve none from here on
            raise KeyboardInterrupt

    WORLD.right, WORLD.fails = 100, fails
    WORLD.skill = lambda _: 0.05
    with pytest.raises(KeyboardInterrupt):
        coevolve.run(toy.folder)
    mend()
    with pytest.raises(coevolve.InputError, match="no valid score"):
        coevolve.run(toy.folder)


@pytest.mark.parametrize("right", ["100", "True"])
def test_a_command_that_scores_on_another_scale_stops_the_run_too(tmp_path, right):
    toy = Toy(tmp_path, tasks=3, tests=0)
    evaluator = toy.folder / "evaluate.py"
    evaluator.write_text(
        evaluator.read_text().replace('"score": ', f'"score": 0 if calls != 1 else {right} or ')
    )
    with pytest.raises(coevolve.InputError, match="no valid score above 0"):
        coevolve.run(toy.folder, search={"workers": 1})


def test_a_price_that_an_evaluation_measured_is_asked_about_and_owned_up_to(toy):
    WORLD.cost = 1.0
    coevolve.evaluate(toy.folder, "harnesses/a")
    with pytest.raises(coevolve.InputError, match=r"no max_cost.*\$60.00"):
        coevolve.run(toy.folder)
    assert "leaves out $10.00" in coevolve.run(toy.folder, yes=True).caveats[0]


def test_test_tasks_that_do_not_name_their_split_stay_sealed(toy, monkeypatch):
    named = Flaky.tasks
    monkeypatch.setattr(Flaky, "tasks", lambda *asked: [Task(t.id, data=t.data) for t in named(*asked)])
    result = coevolve.run(toy.folder)
    assert (result.test.tasks, sum(outcome.split == "val" for outcome in toy.outcomes())) == (10, 40)


def test_an_audit_does_not_mix_two_test_splits(toy):
    coevolve.run(toy.folder, test=False)
    WORLD.test_shift = 0.5
    coevolve.audit(toy.folder, test=True)
    assert coevolve.run(toy.folder).test.best == pytest.approx(0.4)
    WORLD.test_shift = 0
    with pytest.raises(coevolve.InputError, match="test tasks changed"):
        coevolve.run(toy.folder)


def test_a_run_remembers_the_looks_of_earlier_ones_and_of_studies(toy):
    coevolve.run(toy.folder)
    shutil.copytree(set_aside(toy.folder), toy.folder / ".coevolve/studies/key/full-0")
    assert coevolve.run(toy.folder).test.looks == 3
    set_aside(toy.folder)
    WORLD.test_shift = 0.1
    assert coevolve.run(toy.folder).test.looks == 1


@pytest.mark.parametrize("nonsense", [float("nan"), float("inf"), None])
def test_baselines_that_honestly_score_0_may_give_nonsense_now_and_then(toy, monkeypatch, nonsense):
    sound = Flaky.run

    def run(self, harness, task, repeat):
        return Outcome(nonsense) if task.id == "4" else sound(self, harness, task, repeat)

    monkeypatch.setattr(Flaky, "run", run)
    WORLD.skill = lambda text: float(text) * (float(text) > 0.3)
    assert coevolve.run(toy.folder).best[:2] == ("c2", pytest.approx(0.8))


def test_a_crash_that_recurs_in_a_lone_evaluation_of_the_test_split_is_kept(toy):
    WORLD.fails = lambda _, task: task.id == "4"
    first = coevolve.evaluate(toy.folder, "harnesses/b", "test")

    def retry(**search):
        return coevolve.evaluate(toy.folder, "b", "test", retry_failed=True, search=search)

    with pytest.raises(coevolve.InputError, match="too small"):
        retry(max_trials=0)
    assert len(toy.outcomes()) == 10
    again = retry()
    assert (again.score, again.crashes, again.missing) == (first.score, 1, 0)


def test_a_retry_takes_in_what_an_evaluation_lent_the_search_and_heeds_no_test(toy):
    WORLD.fails = lambda _, task: task.id == "1"
    for split in ("val", "test"):
        coevolve.evaluate(toy.folder, "harnesses/b", split)
    assert coevolve.run(toy.folder).test.crashes == {"a": 1, "b": 1, "c2": 1}
    mend()
    coevolve.run(toy.folder, retry_failed=True, test=False)
    assert [outcome.split for outcome in toy.outcomes() if outcome.crash] == ["test"] * 3
    result = coevolve.run(toy.folder, retry_failed=True)
    assert (result.test.crashes, result.test.baselines["b"], result.other_trials) == ({}, 0.3, 5)


def test_a_study_between_the_search_and_its_test_counts_as_a_look(toy):
    coevolve.run(toy.folder)
    earlier = set_aside(toy.folder)
    coevolve.run(toy.folder, test=False)
    shutil.copytree(earlier, toy.folder / ".coevolve/studies/key/full-0")
    assert coevolve.run(toy.folder).test.looks == 3


def test_a_test_with_fewer_iterations_asked_for_does_not_reopen_the_search(toy):
    coevolve.run(toy.folder, test=False)
    coevolve.run(toy.folder, search={"iterations": 1})
    assert not any(plan(toy.folder).trials.values())
