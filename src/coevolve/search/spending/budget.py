"""The caps on trials, dollars and hours. All work is charged here before it starts."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from coevolve.errors import InputError
from coevolve.search.setup.project import Project
from coevolve.search.spending.prices import Amount, Prices
from coevolve.search.summary.wording import money
from coevolve.store import CAPS, OUTSIDE_THE_SEARCH, Charge, Recorded


@dataclass
class Room:
    """A part of the budget. What is not capped is infinite."""

    trials: float
    cost: float
    deadline: float

    def lacks(self, needed: Amount) -> str:
        """The key of the cap that so much would pass, or nothing."""
        if needed.trials > self.trials:
            return "max_trials"
        if needed.cost > self.cost + 1e-9:
            return "max_cost"
        return "max_hours" if time.monotonic() + needed.seconds > self.deadline else ""

    @property
    def max_cost(self) -> float | None:
        return None if math.isinf(self.cost) else max(0.0, self.cost)

    @property
    def max_seconds(self) -> float | None:
        return None if math.isinf(self.deadline) else max(0.0, self.deadline - time.monotonic())


class CapReached(Exception):
    """The argument is the cap's key, such as "max_cost"."""


class TooSmall(InputError):
    """A cap leaves no room for anything of use."""


class Ticket(NamedTuple):
    number: int
    expected_cost: float


class Budget:
    """A search's budget remembers all that earlier runs of it spent. One `apart` from it starts at nothing."""

    def __init__(self, project: Project, outcomes: Iterable[Recorded] = (), apart: bool = False) -> None:
        """`outcomes` tell what trials take."""
        self.project, self.prices, self.apart = project, Prices(project, outcomes), apart
        self._store, self._caps = store, caps = project.store, project.config.search
        if caps.max_cost is not None and project.benchmark.uses_model:
            project.config.model.require_price()
        earlier = [] if apart else [s for name, s in store.spending().items() if name != OUTSIDE_THE_SEARCH]
        self._trials, self._cost = sum(s.trials for s in earlier), float(sum(s.cost for s in earlier))
        self._began: float = time.monotonic() - (0 if apart else store.fact("seconds", 0.0))
        self._capped = any(getattr(caps, cap) is not None for cap in CAPS)
        self.reserve: Callable[[], Amount] = Amount
        """What must still fit afterwards, such as the test."""

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The wait for a user's yes is not the run's time."""
        began = time.monotonic()
        yield
        self._began += time.monotonic() - began

    @property
    def spent(self) -> Amount:
        """With the expected cost of the work that is under way."""
        return Amount(self._trials, self._cost, time.monotonic() - self._began)

    def room(self, keep: Callable[[], Amount] = Amount) -> Room:
        """What the caps leave now, beyond `keep`. That is slow to work out in a large search."""
        caps, used = self._caps, self.spent + (keep() if self._capped else Amount())
        return Room(
            math.inf if caps.max_trials is None else caps.max_trials - used.trials,
            math.inf if caps.max_cost is None else caps.max_cost - used.cost,
            math.inf if caps.max_hours is None else time.monotonic() + caps.max_hours * 3600 - used.seconds,
        )

    def check_fit(self, needed: Amount, what: str) -> None:
        """Refuse work that a cap would cut short before it is of any use."""
        if cap := self.room().lacks(needed):
            total = self.spent + needed
            figures = (
                f"{total.trials} trials",
                f"about {money(total.cost)}",
                f"about {total.seconds / 3600:.3g} hours",
            )
            raise TooSmall(
                f"the budget is too small: {what} would take {figures[CAPS.index(cap)]} in all, which is over {cap}"
            )

    def start(self, purpose: str, subject: str, iteration: int, expected: Amount) -> Ticket:
        """Charge for work in advance. Raises CapReached where it would eat into the reserve."""
        with self._store.transaction():  # also the lock on the counters
            if cap := self.room(self.reserve).lacks(expected):
                raise CapReached(cap)
            purpose = OUTSIDE_THE_SEARCH if self.apart else purpose
            number = self._store.charge(purpose, subject, iteration, expected.trials, expected.cost)
            self._trials += expected.trials
            self._cost += expected.cost
        return Ticket(number, expected.cost)

    def settle(self, ticket: Ticket, charge: Charge) -> None:
        with self._store.transaction():
            self._store.settle(ticket.number, charge)
            self._cost += charge.cost - ticket.expected_cost

    def save_clock(self) -> None:
        if not self.apart:
            self._store.set_fact("seconds", self.spent.seconds)
