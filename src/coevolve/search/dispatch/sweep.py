"""Fixed lists of trials: the test, an evaluation, an audit, the retry of crashes."""

from collections import deque
from collections.abc import Iterable, Sequence

from coevolve.benchmarks import Split
from coevolve.search.dispatch.trials import Job
from coevolve.search.setup.project import Project
from coevolve.store import OUTSIDE_THE_SEARCH, Recorded


class Sweep:
    """A Source of trials, whose outcomes only the store hears of."""

    def __init__(self, jobs: Iterable[Job] = ()) -> None:
        self.waiting = deque(jobs)

    def take(self, most: int) -> list[Job]:
        return [self.waiting.popleft() for _ in range(min(most, len(self.waiting)))]

    def give_back(self, job: Job, again: bool) -> None:
        if again:
            self.waiting.appendleft(job)

    def finished(self, job: Job, outcome: Recorded) -> None:
        pass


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
    tasks = {(task.split, task.id): task for task in (*project.tasks("val"), *project.tasks("test"))}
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
