"""How fast the race spends: through a budget, or as little as a tolerance allows."""

import math

import numpy as np

from coevolve.selection.model import Forecast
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

    rivals = 6  # that the leader is compared with
    second_look = 0  # if not 0, all that runs before `finish` is a close newcomer, for up to so many trials
    curiosity = 0.0  # how strongly it prefers tasks that have seldom run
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

    def catching_up(self, forecast: Forecast, leader: int) -> Floats | float:
        """For each candidate, what to take off the model's gap to the leader."""
        return 0.0


class PatientPace(Pace):
    """Only screens newcomers until `finish`, and then stops at an expected regret. The budget is only a cap.

    Settling who leads is wasted when a better candidate comes later. It pays only for a proposer that
    builds on the very best, not for one that draws from many good candidates.
    """

    # In shares of a full run. A close newcomer would need its second look in the final race anyway, and
    # taking it early tells a sampler its good candidates apart.
    GLANCE, SECOND_LOOK, STRIDE = 0.03, 0.25, 0.04
    FEWEST, MOST_SCREENED, LONGEST_LOOK = 3, 32, 100  # trials
    TAIL = 1.3  # after n trials a normal tail is too thin by about this over n
    SHARED_LUCK = 0.4  # strong candidates pass and fail together more than one ability explains

    rivals, reach = 8, 0.7
    curiosity = 0.45  # the finalists will run most tasks, so it pays to learn early which of them tell

    def __init__(self, tolerance: float, full_run: int) -> None:
        self.settled, self._full_run = max(tolerance, Pace.settled), full_run
        self.second_look = min(math.ceil(self.SECOND_LOOK * full_run), self.LONGEST_LOOK)

    def screening(self, purse: Purse) -> int:
        glance = max(self.FEWEST, math.ceil(self.GLANCE * self._full_run))
        return min(glance, self.MOST_SCREENED, purse.allowance)

    def saved(self, purse: Purse) -> float:
        return 0.0

    def batch(self, purse: Purse, done: int) -> int:
        # A few more trials often rule out a long shot.
        return max(2, min(done // 4, int(self.STRIDE * self._full_run)))

    def widening(self, done: Ints, traits: Traits) -> Floats:
        # The stop is a promise in points, so the doubt must be neither the model's cautious one nor too thin.
        return (1 + self.TAIL / np.maximum(done, 2)) / math.sqrt(caution(traits))

    def catching_up(self, forecast: Forecast, leader: int) -> Floats:
        # Each may repeat part of the other's luck on the tasks that it has yet to run. Only a rival gets
        # the benefit of that, since a wrong stop costs more than a few trials do.
        evidence = forecast.evidence
        luck = (evidence.totals - evidence.counts * forecast.chance) / np.maximum(evidence.counts, 1)
        beyond_kinship = np.maximum(self.SHARED_LUCK - evidence.correlation[leader], 0)
        gain: Floats = beyond_kinship * (forecast.open @ luck[leader] - luck @ forecast.open[leader])
        return np.maximum(gain, 0)
