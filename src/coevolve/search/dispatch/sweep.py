"""Run a fixed list of trials: the test, an evaluation, an audit, the retry of crashes."""

from collections import deque
from collections.abc import Iterable, Sequence

from coevolve.benchmarks import Split
from coevolve.search.dispatch.health import Health
from coevolve.search.dispatch.runner import Runner
from coevolve.search.dispatch.trials import Job, Trials
from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import Amount
from coevolve.search.spending.oversight import Oversight
from coevolve.search.spending.prices import Prices
from coevolve.store import OUTSIDE_THE_SEARCH, Recorded

SCORED: tuple[Split, ...] = ("val", "test")


class Sweep:
    """A Source of trials. Its outcomes stay in the store, and teach `prices` if that is given."""

    def __init__(self, jobs: Iterable[Job], prices: Prices | None = None) -> None:
        self.waiting, self._prices = deque(jobs), prices

    def take(self, most: int) -> list[Job]:
        return [self.waiting.popleft() for _ in range(min(most, len(self.waiting)))]

    def give_back(self, job: Job, again: bool) -> None:
        if again:
            self.waiting.appendleft(job)

    def finished(self, job: Job, outcome: Recorded) -> None:
        if self._prices:
            self._prices.add(outcome)


def run_all(jobs: Iterable[Job], stage: str, trials: Trials, health: Health, oversight: Oversight) -> None:
    """A sweep on its own, outside the loop."""
    sweep = Sweep(jobs, trials.prices)

    def left() -> Amount:
        return trials.prices.of(len(sweep.waiting))

    def tick() -> None:
        oversight.review(left)
        oversight.show(stage, left())

    with Runner(trials, health, tick) as runner:
        runner.drive(sweep, last=True)


def unscored(
    project: Project, names: Sequence[str], split: Split, phase: str = OUTSIDE_THE_SEARCH
) -> list[Job]:
    """The trials that full scores still lack. They go task by task, so that a cut leaves whole pairs."""
    done = {(outcome.candidate, outcome.task, outcome.repeat) for outcome in project.store.scored(split)}
    return [
        Job(phase, name, task, repeat)
        for repeat in range(project.config.selection.repeats)
        for task in project.tasks(split)
        for name in dict.fromkeys(names)
        if (name, task.id, repeat) not in done
    ]


def crashed(project: Project, outcomes: Iterable[Recorded], phase: str) -> list[Job]:
    """Another go for each of these outcomes that is a crash."""
    tasks = {(split, task.id): task for split in SCORED for task in project.tasks(split)}
    return [
        Job(phase, old.candidate, tasks[old.split, old.task], old.repeat, replaces=(old,))
        for old in outcomes
        if old.crash
    ]


def record_looks(project: Project, names: Sequence[str], phase: str) -> None:
    """Call it before these candidates run on the test split."""
    store = project.store
    with store.transaction():
        store.set_tasks("test", project.tasks("test"))
        seen = {(look.candidate, look.phase) for look in store.looks()}
        for name in names:
            if (name, phase) not in seen:
                store.add_look(name, phase)
