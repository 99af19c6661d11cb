"""One trial from its charge to its record, with the fixed rule for infrastructure faults."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple, TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from coevolve.benchmarks import Outcome, Task
from coevolve.errors import CoevolveError, InfrastructureError
from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import Budget, CapReached, Ticket
from coevolve.search.spending.prices import Prices
from coevolve.store import Charge, Recorded

T = TypeVar("T")
LONGEST_WAIT = 300
NO_SCORE = "is not a number from 0 to 1"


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

    def __init__(self, project: Project, budget: Budget, prices: Prices) -> None:
        self.project, self.budget, self.prices = project, budget, prices
        self.iteration = 0
        self.halting = threading.Event()
        search = project.config.search
        self._retrying = Retrying(
            retry=retry_if_exception_type(InfrastructureError),
            stop=stop_after_attempt(search.retries + 1),
            wait=wait_exponential(multiplier=search.retry_wait, max=LONGEST_WAIT),
            sleep=self._pause,
            reraise=True,
        )

    def retried(self, work: Callable[[], T]) -> T:
        return self._retrying.copy()(work)

    def raise_if_halting(self) -> None:
        self._pause(0)

    def charge(self, job: Job) -> Ticket:
        """Raises CapReached."""
        return self.budget.start(job.phase, job.candidate, self.iteration, self.prices.of(1, job.candidate))

    def run(self, job: Job, ticket: Ticket) -> Recorded | Missing:
        """Every attempt is charged as a trial of its own, so that retries cannot pass a cap."""
        tickets = [ticket]
        try:
            return self.retried(lambda: self._attempt(job, tickets.pop() if tickets else self.charge(job)))
        except InfrastructureError as fault:
            return Missing(self.project.secrets.redact(str(fault)))
        except CapReached as cap:
            return Missing(f"a fault could not be retried within {cap}")

    def _attempt(self, job: Job, ticket: Ticket) -> Recorded:
        phase, candidate, task, repeat, replaces = job
        harness = self.project.harness(candidate)
        began = time.monotonic()
        try:
            borrowed = self.project.lender and self.project.lender(harness, task, repeat)
            outcome = borrowed or _checked(self.project.benchmark.run(harness, task, repeat))
        except CoevolveError as error:
            self.raise_if_halting()  # what it had spent is unknown, so the expected cost stands
            self.budget.settle(ticket, Charge(error.cost, time.monotonic() - began, failure=str(error)))
            raise
        if outcome.crash:
            self.raise_if_halting()
        seconds = time.monotonic() - began
        metrics = {"dollars": outcome.cost, "latency": seconds, **outcome.metrics}
        tokens = int(metrics.get("input_tokens", 0)), int(metrics.get("output_tokens", 0))
        trial = Recorded(
            0, phase, candidate, task.split, task.id, repeat, outcome.score, outcome.crash, outcome.cost,
            seconds, metrics, self.iteration, self.budget.spent.seconds,
        )  # fmt: skip
        with self.project.store.transaction():
            self.budget.settle(ticket, Charge(outcome.cost, seconds, 0, *tokens))
            self.budget.save_clock()
            self.project.store.void(replaces)
            return self.project.store.record(trial, outcome)

    def _pause(self, seconds: float) -> None:
        if self.halting.wait(seconds):
            raise Halted("the run was stopped")


def _checked(outcome: Outcome) -> Outcome:
    """Whichever benchmark it came from, nonsense must neither crash the search nor win it."""
    cost = float(outcome.cost) if _is_number(outcome.cost, 0, math.inf) else 0.0
    metrics = {name: float(v) for name, v in outcome.metrics.items() if _is_number(v, -math.inf, math.inf)}
    crash = outcome.crash
    if not crash and not _is_number(outcome.score, 0, 1):
        shown = repr(outcome.score) if isinstance(outcome.score, str) else outcome.score
        crash = f"the score {shown} {NO_SCORE}"
    elif not crash and cost != outcome.cost:
        crash = f"the cost {outcome.cost!r} is not a number of dollars"
    return replace(
        outcome, score=0.0 if crash else float(outcome.score), crash=crash, cost=cost, metrics=metrics
    )


def _is_number(value: object, low: float, high: float) -> bool:
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    return math.isfinite(value) and low <= float(value) <= high
