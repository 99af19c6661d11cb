"""What a run is about to spend, and whether it may."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from coevolve.errors import InputError
from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import Amount, Budget
from coevolve.search.spending.prices import Prices
from coevolve.search.summary.wording import duration, money

Confirm = Callable[[str], None]
"""Given a sentence about the spending, it returns if that is agreed, and raises InputError if not."""
UNASKED = 20.0
"""What a user's command charges shows only as it runs. Dollars that this may come to without a question."""


class TooSmall(InputError):
    """A cap leaves no room for anything of use."""


@dataclass(frozen=True)
class Plan:
    """The most that is still to be spent. A race stops early where more trials cannot matter."""

    trials: dict[str, int]
    """By phase."""
    cost: float | None
    """Dollars, the proposer's included; None until something is known of a trial's cost."""
    hours: float | None
    iterations: int = 0
    proposer_cost: float = 0.0
    cap: str = ""
    """The cap that is expected to end the search before its last iteration."""
    caveats: tuple[str, ...] = ()
    """The benchmark's, for a search that is about to begin."""

    @classmethod
    def of(cls, trials: dict[str, int], total: Amount, prices: Prices) -> "Plan":
        priced = prices.dollars.count or prices.guessed_cost is not None
        timed = prices.seconds.count or prices.guessed_seconds is not None
        return cls(trials, total.cost if priced else None, total.seconds / 3600 if timed else None)

    @classmethod
    def total(cls, plans: Sequence["Plan"]) -> "Plan":
        trials: Counter[str] = Counter()
        for plan in plans:
            trials.update(plan.trials)
        costs, hours = [plan.cost for plan in plans], [plan.hours for plan in plans]
        return cls(
            dict(trials),
            None if None in costs else sum(filter(None, costs)),
            None if None in hours else sum(filter(None, hours)),
            sum(plan.iterations for plan in plans),
            sum(plan.proposer_cost for plan in plans),
        )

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


def sweep_plan(phase: str, trials: int, prices: Prices) -> Plan:
    """For a fixed list of trials."""
    return Plan.of({phase: trials}, prices.of(trials), prices)


def refuse_unconfirmed(sentence: str) -> None:
    raise InputError(f"{sentence} Set max_cost under [search], or pass yes=True")


def agree(_sentence: str) -> None:
    """Agrees to any spending."""


def check_price(project: Project, proposing: bool = False) -> None:
    """A cap in dollars cannot be kept without prices."""
    if project.config.search.max_cost is None:
        return
    if project.benchmark.uses_model:
        project.config.model.require_price()
    if proposing:
        project.proposer.require_price()


def check_fit(budget: Budget, needed: Amount, what: str) -> None:
    """Refuse work that a cap would cut short before it is of any use."""
    if cap := budget.room().lacks(needed):
        total = budget.spent + needed
        figures = {
            "max_trials": f"{total.trials} trials",
            "max_cost": f"about {money(total.cost)}",
            "max_hours": f"about {total.seconds / 3600:.3g} hours",
        }
        raise TooSmall(
            f"the budget is too small: {what} would take {figures[cap]} in all, which is over {cap}"
        )


def ask_if_paid(project: Project, plan: Plan, confirm: Confirm, spent: float = 0.0) -> Confirm:
    """Ask about paid work that has no `max_cost`. Returns whom to ask from then on: nobody, after a yes."""
    config = project.config
    trials_are_paid = (project.benchmark.uses_model and config.model.paid) or config.search.trial_cost
    proposer_is_paid = plan.iterations and project.proposer.expected_cost
    paid = proposer_is_paid or (trials_are_paid and any(plan.trials.values())) or is_dear(spent, plan.cost)
    if not paid or config.search.max_cost is not None:
        return confirm
    so_far = f" The {money(spent)} spent so far is not lost." if spent else ""
    confirm(f"This costs money and has no max_cost. {plan.describe()}{so_far}")
    return agree


def is_dear(spent: float, to_come: float | None) -> bool:
    return bool(to_come and spent + to_come > UNASKED)
