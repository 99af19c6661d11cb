"""The user's view of what one command spends, and their say in it."""

from collections.abc import Callable

from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import Amount, Budget
from coevolve.search.spending.plan import Confirm, Plan, agree, ask_if_paid, is_dear
from coevolve.search.spending.prices import Prices
from coevolve.search.spending.progress import Progress, Watcher
from coevolve.store import Ranked


class Oversight:
    def __init__(
        self, project: Project, budget: Budget, prices: Prices, watcher: Watcher, confirm: Confirm
    ) -> None:
        self._project, self._budget, self._prices = project, budget, prices
        self.watcher, self._confirm = watcher, confirm

    def announce(self, plan: Plan) -> None:
        """Raises InputError if the plan needs the user's yes and does not get it."""
        self.watcher.planned(plan)
        with self._budget.paused():
            self._confirm = ask_if_paid(self._project, plan, self._confirm, self._budget.spent.cost)

    def review(self, left: Callable[[], Amount]) -> None:
        """Ask as soon as measured prices show that work which began unasked is dear."""
        spent = self._budget.spent.cost
        if not spent or self._confirm is agree or self._project.config.search.max_cost is not None:
            return
        if is_dear(spent, (rest := left()).cost):
            self.announce(Plan.of({"more": rest.trials}, rest, self._prices))

    def show(self, stage: str, left: Amount, leader: Ranked | None = None) -> None:
        spent, seconds = self._budget.spent, left.seconds if self._prices.seconds.count else None
        self.watcher.progressed(Progress(stage, leader, spent.trials, left.trials, spent.cost, seconds))
