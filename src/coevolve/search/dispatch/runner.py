"""Keep the workers busy: hand out trials as they come free, within the caps, and watch the set-up's health."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

from coevolve.errors import CoevolveError
from coevolve.search.dispatch.health import Health
from coevolve.search.dispatch.threads import Threads
from coevolve.search.dispatch.trials import Job, Missing, Trials
from coevolve.search.spending.budget import CapReached
from coevolve.store import Recorded

T = TypeVar("T")
TICK = 0.5
"""Seconds between calls of `tick` while nothing finishes."""


class Source(Protocol):
    """Where trials come from, and where their outcomes go."""

    def take(self, most: int) -> list[Job]: ...

    def give_back(self, job: Job, again: bool) -> None:
        """The job has no outcome. Without `again`, it is not to be handed out any more."""

    def finished(self, job: Job, outcome: Recorded) -> None: ...


class Runner:
    """A context manager. Only the thread that calls `drive` talks to the source."""

    def __init__(self, trials: Trials, health: Health, tick: Callable[[], None]) -> None:
        self._trials, self._health, self._tick = trials, health, tick
        self._workers = trials.project.config.search.workers
        self.running = 0
        self.cap = ""
        """The cap that held back the latest trial, if one did."""
        self._threads = Threads(self._workers + 1)  # one more for work `aside`
        self._done: SimpleQueue[tuple[Job | None, Future[Any]]] = SimpleQueue()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            self._trials.halting.set()
            self._trials.project.halt()
        self._threads.close()

    def drive(self, source: Source, last: bool = False) -> None:
        """Run trials until none is left. `last` says that a result will be drawn from them as they are."""
        self.drive_until(source, lambda: not self.running)
        if self._health.in_doubt_at_the_end(last):
            self._examine(source)

    def drive_until(self, source: Source, enough: Callable[[], bool]) -> None:
        """Trials that are under way when it returns go on, and the next call collects them."""
        while True:
            self._hand_out(source)
            with self.draining(source):
                self._tick()
            if enough():
                return
            if self._collect(source) and self._health.in_doubt():
                self._examine(source)

    @contextmanager
    def draining(self, source: Source) -> Iterator[None]:
        """If this block stops the run, first wait for the trials that are under way: they are paid for."""
        try:
            yield
        except CoevolveError:
            self._drain(source)
            raise

    def aside(self, work: Callable[[], T]) -> Future[T]:
        """Start something that is not a trial. `drive_until` looks at its condition as soon as it ends."""
        return self._start(None, work)

    def _start(self, job: Job | None, work: Callable[[], T]) -> Future[T]:
        return self._threads.submit(work, lambda future: self._done.put((job, future)))

    def _hand_out(self, source: Source) -> None:
        free = self._workers - self.running
        jobs = source.take(free) if free else []
        for position, job in enumerate(jobs):
            try:
                ticket = self._trials.charge(job)
            except CapReached as cap:
                self.cap = str(cap)
                for held in jobs[position:]:
                    source.give_back(held, again=True)
                return
            self.running, self.cap = self.running + 1, ""
            self._start(job, partial(self._trials.run, job, ticket))

    def _collect(self, source: Source) -> bool:
        """Wait a tick for one result, and take any others that are ready with it. False if none came."""
        try:
            ready = [self._done.get(timeout=TICK)]
        except Empty:
            return False
        ready += [self._done.get() for _ in range(self._done.qsize())]
        self.running -= sum(job is not None for job, _ in ready)
        for job, future in ready:
            if job is not None:
                self._health.note(result := future.result())
                if isinstance(result, Missing):
                    source.give_back(job, again=False)
                else:
                    source.finished(job, result)
        return True

    def _drain(self, source: Source) -> None:
        while self.running:
            self._collect(source)

    def _examine(self, source: Source) -> None:
        """Stop the run if the set-up, and not the candidates, is behind the failures."""
        if not self._health.proven:
            self._drain(source)
            if self._health.proven:
                return
        if self._health.probe_fails():
            with self.draining(source):
                raise self._health.condemn()
