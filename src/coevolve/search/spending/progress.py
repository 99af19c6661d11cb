"""What a watcher is told while a search runs."""

from dataclasses import dataclass

from coevolve.search.spending.plan import Plan
from coevolve.store import Ranked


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
        """Called before anything is spent, and again before a question if trials turn out to be dear."""

    def progressed(self, progress: Progress) -> None:
        """Called about twice a second."""

    def happened(self, event: str) -> None:
        """Such as a candidate that was accepted or rejected."""
