"""What a policy is: one class that says which trials to run next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from coevolve.errors import InputError
from coevolve.selection.ledger import Ledger
from coevolve.selection.model import Belief, Model
from coevolve.selection.values import Cell, Floats, number

POLICIES = {
    "race": "coevolve.selection.race:Race",
    "coevolve": "coevolve.selection.published:Coevolve",
    "uniform": "coevolve.selection.published:Uniform",
    "resample": "coevolve.selection.published:Resample",
    "fixed": "coevolve.selection.published:Fixed",
    "full": "coevolve.selection.published:Full",
}


@dataclass(frozen=True)
class Options:
    """The arguments of a `Selector` that only its policy reads."""

    seed: int
    estimator: str | None
    start: str
    dollars: float | None
    tolerance: float | None
    point_value: float | None

    def check(self, policy: str, takes: frozenset[str]) -> None:
        if self.estimator not in (None, "hajek", "difference"):
            raise InputError(f"estimator must be 'hajek' or 'difference', not {self.estimator!r}")
        if self.start not in ("full", "race"):
            raise InputError(f"start must be 'full' or 'race', not {self.start!r}")
        for option in ("dollars", "point_value"):
            if (value := getattr(self, option)) is not None and not number(value, option):
                raise InputError(f"{option} must be above 0")
        if self.tolerance is not None:
            number(self.tolerance, "tolerance", 1)
            if self.point_value is not None:
                raise InputError("give tolerance or point_value, not both: each says when to stop")
        defaults = {
            "estimator": None,
            "start": "full",
            "dollars": None,
            "tolerance": None,
            "point_value": None,
        }
        for option, default in defaults.items():
            if getattr(self, option) != default and option not in takes:
                raise InputError(f"the policy {policy!r} cannot use {option}={getattr(self, option)!r}")


class Policy:
    """Subclass this and write `plan`. The selector runs the baselines and enforces the budget."""

    synchronous = False  # whether an iteration must end before the next can start
    takes: frozenset[str] = frozenset()  # which of the options, besides the seed, it honours

    def __init__(self, ledger: Ledger, options: Options) -> None:
        self.ledger, self.pool, self.options = ledger, ledger.pool, options
        self.model = Model(ledger)
        # Where the next fit starts. Only `plan` may move it on, so that a look at the estimates changes nothing.
        self.belief = self.model.blank

    def plan(self) -> list[Cell]:
        """The next batch as (row, column), once for each repeat; empty if nothing is worth running now."""
        raise NotImplementedError

    def scores(self) -> Floats | None:
        """Each candidate's score by the policy's own estimator, in place of the model's; NaN if it has none."""
        return None

    def abilities(self) -> Floats | None:
        """How good a parent each candidate is, if it knows better than by the scores; NaN where it cannot say."""
        return None

    def allowance(self) -> int:
        """The trials that one candidate adds to the budget."""
        return self.pool.repeats * sum(self.pool.counts.values())

    def remaining(self) -> int:
        """The most trials that it could still plan."""
        entries = [entry for entry in self.ledger.entries if not entry.in_full]
        free = sum(entry.free for entry in entries if not entry.excluded)
        return max(0, min(free, len(entries) * self.allowance() - self.ledger.spent))

    def state(self) -> dict[str, Any]:
        """What it keeps besides the ledger, as plain JSON values."""
        return {"belief": self.belief.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.belief = Belief.from_state(state["belief"])
