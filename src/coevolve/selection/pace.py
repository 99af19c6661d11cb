"""How the race spends a budget."""

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.model import Outlook
from coevolve.selection.purse import Purse
from coevolve.selection.values import Floats, Ints


class Pace:
    """Uses the budget, most of it while the proposer can still build on what it shows."""

    SCREENING = 0.25  # the share of its allowance that a newcomer gets whatever its prospects
    SAVING = 0.3  # the share of the budget that waits for `finish`
    MOST_SAVED = 0.75  # full runs
    BATCHES = 3  # to an allowance; the model is refitted between them

    rivals = 6  # that the leader is compared with
    reach = 0.35  # a budget clears up only a share of the doubt, so a gap is harder to close than it looks
    settled = 1e-5  # nothing more is run once knowing every outcome would gain less score than this
    leader_bonus = 2  # the leader will also be compared with candidates that are still to come
    curiosity = 0.0  # a task's worth is divided by this power of how often it has run

    def screening(self, purse: Purse) -> int:
        """The trials that a newcomer is owed."""
        return max(1, int(self.SCREENING * purse.allowance))

    def saved(self, purse: Purse) -> float:
        """How much of the budget waits for `finish`."""
        return min(self.SAVING * purse.granted, self.MOST_SAVED * purse.full_run)

    def batch(self, purse: Purse, done: int) -> int:
        """The size of a batch for a candidate that has `done` outcomes."""
        return max(1, round(purse.allowance / self.BATCHES))

    def gaps(self, outlook: Outlook, leader: int) -> tuple[Floats, Floats]:
        """How many standard deviations each candidate trails the leader by, and that deviation."""
        doubt = outlook.doubt_against(leader)
        return np.maximum(outlook.mean[leader] - outlook.mean, 0) / doubt, doubt

    def early_runners(self, ledger: Ledger, rows: Ints, gap: Floats) -> Ints | None:
        """The only places in `rows` that may run for now, or None to race the leader and its rivals."""
        return None


class LineagePace(Pace):
    """Settles each iteration's leader with more care. The more often it is built on, the less waits for the end."""

    BATCHES = 12

    leader_bonus = 1  # the model already values its trials for what they tell of its children
    curiosity = 0.3  # edges drift, and a task that never runs is never found to have come into play

    def __init__(self, heeded: float) -> None:
        self._heeded = min(heeded, 1)

    def saved(self, purse: Purse) -> float:
        return (1 - self._heeded) * super().saved(purse)


class ThriftyPace(Pace):
    """Where nothing is built on the leader and every dollar counts: one trial for each price, then a race."""

    GROWTH = 0.05  # of a candidate's trials in one batch: each batch may be the last that pays

    rivals, reach, leader_bonus = 8, 0.4, 1

    def screening(self, purse: Purse) -> int:
        return 1

    def saved(self, purse: Purse) -> float:
        return purse.granted

    def batch(self, purse: Purse, done: int) -> int:
        return max(1, int(self.GROWTH * done))
