"""One trial from its charge to its record, with the fixed rule for infrastructure faults."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple, TypeVar, cast

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from coevolve.benchmarks import Outcome, Task
from coevolve.errors import CoevolveError, InfrastructureError
from coevolve.search.spending.budget import Budget, CapReached, Ticket
from coevolve.store import Charge, Recorded
from coevolve.text import one_line

T = TypeVar("T")
LONGEST_WAIT = 300
ROUNDING = 1e-9
"""A sum of weights may come to 1.0000000000000002."""
OFF_SCALE = "off_scale_score"
"""The metric that keeps a score such as 100 or true. NaN or null is mere nonsense, and has none."""


class Job(NamedTuple):
    phase: str
    candidate: str
    task: Task
    repeat: int = 0
    replaces: tuple[Recorded, ...] = ()
    """An earlier crash of this trial. It is void only once the new outcome is in."""


@dataclass(frozen=True)
class Missing:
    """A trial that infrastructure faults kept from a score."""

    reason: str


class Halted(CoevolveError):
    """The run is stopping. Work that it cut short is neither a score nor a fault to retry."""


class Trials:
    """Safe to use from many threads."""

    def __init__(self, budget: Budget, iteration: int = 0) -> None:
        self.project, self.budget, self.iteration = budget.project, budget, iteration
        self.halting = threading.Event()
        search = self.project.config.search
        self._retrying = Retrying(
            retry=retry_if_exception_type(InfrastructureError),
            stop=stop_after_attempt(search.retries + 1),
            wait=wait_exponential(multiplier=search.retry_wait, max=LONGEST_WAIT),
            sleep=self.raise_if_halting,
            reraise=True,
        )

    def retried(self, work: Callable[[], T]) -> T:
        return self._retrying.copy()(work)

    def raise_if_halting(self, within: float = 0) -> None:
        if self.halting.wait(within):
            raise Halted("the run was stopped")

    def timed(self, ticket: Ticket, work: Callable[[], T]) -> tuple[T, float]:
        """Do what was charged for: a trial, a check or a proposal. The ticket is settled here only if it fails."""
        began = time.monotonic()
        try:
            return work(), time.monotonic() - began
        except CoevolveError as error:
            self.raise_if_halting()  # what it had spent is unknown, so the expected cost stands
            self.budget.settle(ticket, Charge(error.cost, time.monotonic() - began, failure=str(error)))
            raise

    def charge(self, job: Job) -> Ticket:
        """Raises CapReached."""
        expected = self.budget.prices.of(1, job.candidate)
        return self.budget.start(job.phase, job.candidate, self.iteration, expected)

    def run(self, job: Job, ticket: Ticket | None = None) -> Recorded | Missing:
        """Every attempt is charged as a trial of its own, so that retries cannot pass a cap."""
        tickets = [ticket or self.charge(job)]
        try:
            return self.retried(lambda: self._attempt(job, tickets.pop() if tickets else self.charge(job)))
        except InfrastructureError as fault:
            return Missing(self.project.secrets.redact(str(fault)))
        except CapReached as cap:
            return Missing(f"a fault could not be retried within {cap}")

    def _attempt(self, job: Job, ticket: Ticket) -> Recorded:
        phase, candidate, task, repeat, replaces = job
        project, harness = self.project, self.project.harness(candidate)
        lent, began = project.lender(harness, task, repeat), self.budget.spent.seconds
        outcome, seconds = self.timed(ticket, lambda: lent or project.benchmark.run(harness, task, repeat))
        if (outcome := _checked(outcome)).crash:
            self.raise_if_halting()
        metrics = {"dollars": outcome.cost, "latency": seconds, **outcome.metrics}
        tokens = int(metrics.get("input_tokens", 0)), int(metrics.get("output_tokens", 0))
        # Health asks if a working trial began after a crash. A thread that was held up must not make it seem so.
        ended = self.budget.spent.seconds if outcome.crash else began + seconds
        trial = Recorded(
            0, phase, candidate, task.split, task.id, repeat, outcome.score, outcome.crash, outcome.cost,
            seconds, metrics, self.iteration, ended,
        )  # fmt: skip
        with project.store.transaction():
            self.budget.settle(ticket, Charge(outcome.cost, seconds, 0, *tokens))
            self.budget.save_clock()
            project.store.void(replaces)
            return project.store.record(trial, outcome)


def _checked(outcome: Outcome) -> Outcome:
    """Whichever benchmark it came from, nonsense must neither crash the search nor win it."""
    score, crash = outcome.score, outcome.crash
    cost = float(outcome.cost) if _is_number(outcome.cost, 0) else 0.0
    metrics = {name: float(value) for name, value in outcome.metrics.items() if _is_number(value)}
    if not crash and not _is_number(score, -ROUNDING, 1 + ROUNDING):
        shown = one_line(repr(score) if isinstance(score, str) else str(score), 40)
        crash = f"the score {shown} is not a number from 0 to 1"
        if score is True or _is_number(score):
            metrics[OFF_SCALE] = float(score)
    elif not crash and cost != outcome.cost:
        crash = f"the cost {outcome.cost!r} is not a number of dollars"
    score = 0.0 if crash else min(1.0, max(0.0, float(score)))
    return replace(outcome, score=score, crash=crash, cost=cost, metrics=metrics)


def _is_number(value: object, low: float = -1e100, high: float = 1e100) -> bool:
    return type(value) is not bool and isinstance(value, Real) and low <= cast(float, value) <= high
