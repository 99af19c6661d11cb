"""Keep the workers busy: hand out trials as they come free, within the caps, and watch the set-up's health."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from coevolve.errors import CoevolveError
from coevolve.search.dispatch.health import Health
from coevolve.search.dispatch.sweep import Sweep
from coevolve.search.dispatch.threads import Threads
from coevolve.search.dispatch.trials import Job, Missing, Trials
from coevolve.search.spending.budget import CapReached
from coevolve.search.spending.oversight import Oversight, Progress
from coevolve.search.spending.prices import Amount
from coevolve.store import Ranked, Recorded

T = TypeVar("T")
TICK = 0.5
"""Seconds between reports of progress."""
SHARE_OF_TIME = 0.05
"""Estimating everyone's score is slow in a large search, so it is done less often there."""


class Source(Protocol):
    """Where trials come from, and where their outcomes go."""

    def take(self, most: int) -> list[Job]: ...

    def give_back(self, job: Job, again: bool) -> None:
        """The job has no outcome. Without `again`, it is not to be handed out any more."""

    def finished(self, job: Job, outcome: Recorded) -> None: ...


class Stage(NamedTuple):
    name: str
    source: Source
    left: Callable[[], Amount]
    leaderboard: Callable[[], list[Ranked]] = list


class Runner:
    """A context manager. Only the thread that calls `drive` talks to a stage, or to the user."""

    def __init__(self, trials: Trials, health: Health, oversight: Oversight) -> None:
        self._trials, self._budget, self._health, self._oversight = trials, trials.budget, health, oversight
        self._workers = trials.project.config.search.workers
        self._threads = Threads(self._workers + 1)  # one more for work `aside`
        self._stage, self._due = Stage("", Sweep(), Amount), 0.0
        self.running: dict[Future[Recorded | Missing], Job] = {}
        self.cap = ""
        """The cap that held back the latest trial, if one did."""

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if isinstance(error, CoevolveError) and not self._trials.halting.is_set():
                self._drain()  # the trials that are under way are paid for
        finally:
            if error:
                self._trials.halting.set()
                self._trials.project.halt()
            self._threads.close()

    def begin(self, stage: Stage) -> None:
        self._stage = stage
        self._report()

    def sweep(self, name: str, jobs: Iterable[Job], leaderboard: Callable[[], list[Ranked]] = list) -> None:
        """A whole stage of these trials."""
        sweep, self.cap = Sweep(jobs), ""
        self.begin(Stage(name, sweep, lambda: self._budget.prices.of(len(sweep.waiting)), leaderboard))
        self.drive(last=True)

    def drive(self, last: bool = False) -> None:
        """Run trials until none is left. `last` says that a result will be drawn from them as they are."""
        self.drive_until(lambda: not self.running)
        if self._health.in_doubt_at_the_end(last):
            self._examine()

    def drive_until(self, enough: Callable[[], bool]) -> None:
        """Trials that are under way when it returns go on, and the next call collects them."""
        while True:
            self._oversight.review(self._budget, self._stage.left)
            self._hand_out()
            if time.monotonic() >= self._due:
                self._report()
            if enough():
                return
            if self._collect() and self._health.in_doubt():
                self._examine()

    def aside(self, work: Callable[[], T]) -> T:
        """Do something that is not a trial, while trials go on."""
        future = self._threads.submit(work)
        self.drive_until(future.done)
        return future.result()

    def _hand_out(self) -> None:
        free, source = self._workers - len(self.running), self._stage.source
        jobs = source.take(free) if free else []
        for position, job in enumerate(jobs):
            try:
                ticket, self.cap = self._trials.charge(job), ""
            except CapReached as cap:
                self.cap = str(cap)
                for held in jobs[position:]:
                    source.give_back(held, again=True)
                return
            self.running[self._threads.submit(partial(self._trials.run, job, ticket))] = job

    def _collect(self) -> bool:
        """Wait a tick for one result, and take any others that are ready with it. False if none came."""
        ready = [(f, self.running.pop(f)) for f in self._threads.ended(TICK) if f in self.running]
        for future, job in ready:
            if future.exception():  # such as a wrong key, which stops the run at once
                self._trials.halting.set()
            self._health.note(result := future.result())
            if isinstance(result, Missing):
                self._stage.source.give_back(job, again=False)
            else:
                self._budget.prices.add(result)
                self._stage.source.finished(job, result)
        return bool(ready)

    def _drain(self) -> None:
        while self.running:
            self._collect()

    def _examine(self) -> None:
        """Stop the run if the set-up, and not the candidates, is behind the failures."""
        if not self._health.proven:
            self._drain()
            if self._health.proven:
                return
        if self._health.probe_fails():
            raise self._health.condemn()

    def _report(self) -> None:
        began, budget = time.monotonic(), self._budget
        leader, left, spent = next(iter(self._stage.leaderboard()), None), self._stage.left(), budget.spent
        budget.save_clock()
        budget.project.store.sync()
        seconds = left.seconds if budget.prices.seconds.count else None
        progress = Progress(self._stage.name, leader, spent.trials, left.trials, spent.cost, seconds)
        self._oversight.watcher.progressed(progress)
        self._due = time.monotonic() + max(TICK, (time.monotonic() - began) / SHARE_OF_TIME)
