"""What the searches of a study have spent together, and what that leaves of the caps."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from coevolve.search.setup.config import Config
from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import NOTHING, Amount
from coevolve.search.spending.plan import Plan
from coevolve.store import CAPS, OUTSIDE_THE_SEARCH, Reader, Spending


class Account:
    """It counts every search that the study has ever had. Call `update` for one that has run since."""

    def __init__(self, project: Project, databases: Iterable[Path]) -> None:
        self._project = project
        self._spending: dict[Path, dict[str, Spending]] = {}
        self._seconds: dict[Path, float] = {}
        for path in databases:
            self.update(path)

    def update(self, database: Path) -> None:
        if database.exists():
            with Reader(database) as run:
                self._spending[database], self._seconds[database] = run.spending(), run.fact("seconds", 0.0)

    def spent(self, but_for: Path | None = None) -> Amount:
        """Less what one search's own budget remembers, which is all but its audit."""
        total, workers = NOTHING, self._project.config.search.workers
        for path, spending in self._spending.items():
            for purpose, spent in spending.items():
                if purpose == OUTSIDE_THE_SEARCH:  # the search's clock does not run for it
                    total += Amount(spent.trials, spent.cost, spent.seconds / workers)
                elif path != but_for:
                    total += Amount(spent.trials, spent.cost)
            total += Amount(seconds=0 if path == but_for else self._seconds[path])
        return total

    def priced(self, plan: Plan) -> Plan:
        """A search that has not begun knows no price, but the others may, or the project's own."""
        every = (self._project.store.spending(), *self._spending.values())
        trials = [spent for spending in every for spent in spending.values() if spent.trials]
        dollars = sum(spent.cost for spent in trials)
        if plan.cost is not None or not dollars:
            return plan
        price = dollars / sum(spent.trials for spent in trials)
        return replace(plan, cost=price * sum(plan.trials.values()) + plan.proposer_cost)


def capped(config: Config, spent: Amount | None) -> Config:
    """With what is left of the caps; without `spent`, with none."""
    left: dict[str, float | None] = dict.fromkeys(CAPS)
    if spent is not None:
        for name, used in zip(CAPS, (spent.trials, spent.cost, spent.seconds / 3600), strict=True):
            if (cap := getattr(config.search, name)) is not None:
                left[name] = max(0, cap - used)
    return replace(config, search=config.search.model_copy(update=left))
