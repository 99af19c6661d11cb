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

    def familiarity(self, outlook: Outlook) -> Floats | float:
        """What to divide each task's worth by, to prefer those that have seldom run."""
        return 1.0

    def early_runners(self, ledger: Ledger, rows: Ints, gap: Floats) -> Ints | None:
        """The only places in `rows` that may run for now, or None to race the leader and its rivals."""
        return None


class LineagePace(Pace):
    """Every iteration's leader is built on, so each is settled with more care, and less waits for the end."""

    MOST_SAVED = 0.25
    BATCHES = 6

    reach = 0.42
