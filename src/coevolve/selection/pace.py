"""How fast the race spends: through a budget, or as little as a tolerance allows."""

import math

import numpy as np

from coevolve.selection.model.fit import Traits
from coevolve.selection.model.learning import caution
from coevolve.selection.purse import Purse
from coevolve.selection.values import Floats, Ints


class Pace:
    """Uses the budget, most of it while the proposer can still build on what it shows."""

    SCREENING = 0.25  # the share of its allowance that a newcomer gets whatever its prospects
    SAVING = 0.3  # the share of the budget that waits for `finish`
    MOST_SAVED = 0.75  # full runs
    BATCHES = 3  # to an allowance; the model is refitted between them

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

    def widening(self, done: Ints, traits: Traits) -> Floats | float:
        """For each candidate, what to multiply the model's doubt about its gap to the leader by."""
        return 1.0


class PatientPace(Pace):
    """Only screens until `finish`, and then stops at an expected regret. The budget is only a cap.

    Settling who leads is wasted when a better candidate comes later. It pays only for a proposer that
    builds on the very best, not for one that draws from many good candidates.
    """

    # In shares of a full run. Less screening saves next to nothing, and misleads a sampler that learns from it.
    GLANCE, STRIDE = 0.06, 0.07
    FEWEST, MOST_SCREENED = 3, 32  # trials
    TAIL = 1.5  # after n trials a normal tail is too thin by about this over n

    reach = 0.85

    def __init__(self, tolerance: float, full_run: int) -> None:
        self.settled, self._full_run = max(tolerance, Pace.settled), full_run

    def screening(self, purse: Purse) -> int:
        glance = max(self.FEWEST, math.ceil(self.GLANCE * self._full_run))
        return min(glance, self.MOST_SCREENED, purse.allowance)

    def saved(self, purse: Purse) -> float:
        return purse.granted

    def batch(self, purse: Purse, done: int) -> int:
        # A few more trials often rule out a long shot.
        return max(self.FEWEST, min(done // 4, int(self.STRIDE * self._full_run)))

    def widening(self, done: Ints, traits: Traits) -> Floats:
        # The stop is a promise in points, so the doubt must be neither the model's cautious one nor too thin.
        return (1 + self.TAIL / np.maximum(done, 2)) / math.sqrt(caution(traits))
