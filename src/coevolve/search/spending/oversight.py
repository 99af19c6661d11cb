"""The user's view of what one command spends, and their say in it."""

from collections.abc import Callable
from dataclasses import dataclass

from coevolve.errors import InputError
from coevolve.search.spending.budget import Budget
from coevolve.search.spending.plan import Plan
from coevolve.search.spending.prices import Amount
from coevolve.search.summary.wording import money
from coevolve.store import Ranked

UNASKED = 20.0
"""What a user's command charges shows only as it runs. Dollars that this may come to without a question."""


@dataclass(frozen=True)
class Progress:
    stage: str
    leader: Ranked | None
    trials: int
    """Started so far, in this run of the command and earlier ones."""
    trials_left: int
    cost: float
    seconds_left: float | None

    @property
    def share(self) -> float:
        """Of the work that is done. It is never all: a run that is reporting has not ended."""
        return min(0.99, self.trials / max(1, self.trials + self.trials_left))


class Watcher:
    """Sees nothing. Override what you want to see."""

    def planned(self, plan: Plan) -> None:
        """Called before anything is spent."""

    def progressed(self, progress: Progress) -> None:
        """Called about twice a second."""

    def happened(self, event: str) -> None:
        """Such as a candidate that was accepted or rejected."""

    def confirm(self, question: str) -> None:
        """Return to agree to spending that has no cap. It is asked at most once."""
        raise InputError(f"{question} Set max_cost under [search], or pass yes=True")


class Oversight:
    """One for a whole command, however many searches or stages that has."""

    def __init__(self, watcher: Watcher | None, yes: bool) -> None:
        self.watcher, self._agreed = watcher or Watcher(), yes
        self.before, self.after = Amount(), Plan()
        """What the other parts of a study have spent, and are to spend. A question is about the whole."""

    def announce(self, budget: Budget, plan: Plan) -> None:
        """Before any work. Raises InputError if the plan needs the user's yes and does not get it."""
        self.watcher.planned(plan)
        self._agreed |= budget.project.config.search.max_cost is not None
        self._ask_if_paid(budget, plan)

    def review(self, budget: Budget, left: Callable[[], Amount]) -> None:
        """Before more trials start, since work that began unasked may prove dear."""
        if not self._agreed and (budget.spent.cost or self.before.cost):
            rest = left()
            self._ask_if_paid(budget, Plan.of({"more": rest.trials}, budget.prices, rest))

    def _ask_if_paid(self, budget: Budget, own: Plan) -> None:
        """The one rule: ask if the configuration names something paid, or all dollars would pass UNASKED."""
        project, config, spent = budget.project, budget.project.config, self.before + budget.spent
        plan = own.at_the_rate_of(spent) + self.after.at_the_rate_of(spent)
        if self._agreed or not (plan.iterations or any(plan.trials.values())):
            return
        paid_trials = (project.benchmark.uses_model and config.model.paid) or config.search.trial_cost
        paid_proposer = plan.iterations and project.proposer.expected_cost
        if paid_trials or paid_proposer or spent.cost + (plan.cost or 0) > UNASKED:
            so_far = f" The {money(spent.cost)} spent so far is not lost." if spent.cost else ""
            with budget.paused():
                self.watcher.confirm(f"This costs money and has no max_cost. {plan.describe()}{so_far}")
            self._agreed = True
