"""What a command is about to spend."""

from dataclasses import dataclass, field, replace

from coevolve.search.spending.prices import Amount, Prices
from coevolve.search.summary.wording import duration, money


@dataclass(frozen=True)
class Plan:
    """The most that is still to be spent. A race stops early where more trials cannot matter."""

    trials: dict[str, int] = field(default_factory=dict)
    """By phase."""
    cost: float | None = 0.0
    """Dollars, the proposer's included; None until something is known of a trial's cost."""
    hours: float | None = 0.0
    iterations: int = 0
    proposer_cost: float = 0.0
    cap: str = ""
    """The cap that is expected to end the search before its last iteration."""
    caveats: tuple[str, ...] = ()
    """The benchmark's, for a search that is about to begin."""

    @classmethod
    def of(cls, trials: dict[str, int], prices: Prices, total: Amount | None = None) -> "Plan":
        """`total` is for work that is more than its trials."""
        total = total or prices.of(sum(trials.values()))
        priced = prices.dollars.count or prices.guessed_cost is not None
        timed = prices.seconds.count or prices.guessed_seconds is not None
        return cls(trials, total.cost if priced else None, total.seconds / 3600 if timed else None)

    def __add__(self, other: "Plan") -> "Plan":
        return Plan(
            self.trials | {phase: self.trials.get(phase, 0) + count for phase, count in other.trials.items()},
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            None if self.hours is None or other.hours is None else self.hours + other.hours,
            self.iterations + other.iterations,
            self.proposer_cost + other.proposer_cost,
            self.cap,
        )

    def at_the_rate_of(self, spent: Amount, on_proposals: float = 0.0) -> "Plan":
        """A search that has not begun knows no price of a trial, but others on its benchmark may."""
        if self.cost is not None or not (spent.cost and spent.trials):
            return self
        price = (spent.cost - on_proposals) / spent.trials
        return replace(self, cost=price * sum(self.trials.values()) + self.proposer_cost)

    def describe(self) -> str:
        phases = " + ".join(f"{count:,} {phase}" for phase, count in self.trials.items() if count)
        parts = [f"Plan: up to {sum(self.trials.values()):,} trials" + f" ({phases})" * ("+" in phases)]
        if self.iterations:
            parts[0] += f" in {self.iterations} iteration{'s' * (self.iterations != 1)}"
        if self.cost is not None:
            parts.append(f"about {money(self.cost)}" if self.cost else "no money")
        if self.proposer_cost:
            unknown = ", besides what trials cost" if self.cost is None else ""
            parts.append(f"about {money(self.proposer_cost)} for the proposer{unknown}")
        if self.hours is not None:
            parts.append(f"about {duration(self.hours * 3600)}")
        return "; ".join(parts) + (f". {self.cap} will end it sooner." if self.cap else ".")
