"""How the race spends as little as a tolerance allows."""

import math

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.model import Forecast, Outlook, Prospects
from coevolve.selection.model.learning import caution
from coevolve.selection.pace import Pace
from coevolve.selection.purse import Purse
from coevolve.selection.values import Floats, Ints


class PatientPace(Pace):
    """Only screens newcomers until `finish`, and then stops at an expected regret. The budget is only a cap.

    Settling who leads is wasted when a better candidate comes later. It pays only for a proposer that
    builds on the very best, not for one that draws from many good candidates.
    """

    # In shares of a full run. A close newcomer would need its second look in the final race anyway, and
    # taking it early tells a sampler its good candidates apart.
    GLANCE, SECOND_LOOK, STRIDE = 0.03, 0.25, 0.04
    FEWEST, MOST_SCREENED, LONGEST_LOOK = 3, 32, 100  # trials
    CLOSE = 0.6  # in standard deviations of the gap to the leader
    TAIL = 1.3  # after n trials a normal tail is too thin by about this over n
    SHARED_LUCK = 0.4  # strong candidates pass and fail together more than one ability explains
    MOST_BENT = 0.3  # the correction for skew is the first term of a series, which fails far out

    rivals, reach = 8, 0.7
    curiosity = 0.45  # the finalists will run most tasks, so it pays to learn early which of them tell

    def __init__(self, tolerance: float, full_run: int) -> None:
        self.settled, self._full_run = max(tolerance, Pace.settled), full_run

    def screening(self, purse: Purse) -> int:
        glance = max(self.FEWEST, math.ceil(self.GLANCE * self._full_run))
        return min(glance, self.MOST_SCREENED, purse.allowance)

    def saved(self, purse: Purse) -> float:
        return 0.0

    def batch(self, purse: Purse, done: int) -> int:
        # A few more trials often rule out a long shot.
        return max(2, min(done // 4, int(self.STRIDE * self._full_run)))

    def gaps(self, outlook: Outlook, leader: int) -> tuple[Floats, Floats]:
        forecast = _forecast(outlook)
        # The stop is a promise in points, so the doubt must be neither the model's cautious one nor too thin.
        widening = 1 + self.TAIL / np.maximum(forecast.evidence.counts.sum(1), 2)
        doubt = outlook.doubt_against(leader) * widening / math.sqrt(caution(forecast.evidence.traits))
        lead = forecast.mean[leader] - forecast.mean - self._catching_up(forecast, leader)
        gap = np.maximum(lead, 0) / doubt
        # An upset needs a rival to pass hard tasks or the leader to fail easy ones: which are left matters.
        third_moment = forecast.third_moment()
        skew = (third_moment - third_moment[leader]) / doubt**3
        return gap * (1 - np.clip(skew * gap / 6, -self.MOST_BENT, self.MOST_BENT)), doubt

    def early_runners(self, ledger: Ledger, rows: Ints, gap: Floats) -> Ints | None:
        """Until `finish`, a second look at the newcomers that lead or are close."""
        if ledger.finished:
            return None
        look = min(self.SECOND_LOOK * self._full_run, self.LONGEST_LOOK)
        newest, waiting = ledger.entries[-1].iteration, [row for row, _, _ in ledger.out]
        entries = (ledger.entries[row] for row in rows.tolist())
        due = [e.iteration == newest and e.free > 0 and e.done < look and not e.excluded for e in entries]
        return np.flatnonzero((gap < self.CLOSE) & due & ~np.isin(rows, waiting))

    def _catching_up(self, forecast: Forecast, leader: int) -> Floats:
        # Each may repeat part of the other's luck on the tasks that it has yet to run. Only a rival gets
        # the benefit of that, since a wrong stop costs more than a few trials do.
        evidence = forecast.evidence
        luck = (evidence.totals - evidence.counts * forecast.chance) / np.maximum(evidence.counts, 1)
        beyond_kinship = np.maximum(self.SHARED_LUCK - evidence.correlation[leader], 0)
        gain: Floats = beyond_kinship * (forecast.open @ luck[leader] - luck @ forecast.open[leader])
        return np.maximum(gain, 0)


def _forecast(outlook: Outlook) -> Forecast:
    assert isinstance(outlook, Prospects)  # a tolerance is a promise about full scores
    return outlook.forecast
