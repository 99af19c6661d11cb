"""Who leads the race, and who could still take the lead."""

import math

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.model import Forecast
from coevolve.selection.model.learning import caution
from coevolve.selection.values import Floats, Ints

RIVALS = 6
# A budget clears up only a share of the doubt, so a gap is harder to close than its doubt suggests.
REACH = 0.45
PATIENT_REACH = 0.85  # a race that goes on until it is sure clears up most of it
TAIL = 1.5  # after n trials a normal tail is too thin by about this over n


class Standings:
    """Candidates are given by their places in the forecast.

    If `patient`, `at_stake` is calibrated to be the expected regret of choosing the leader now.
    """

    def __init__(self, forecast: Forecast, ledger: Ledger, patient: bool = False) -> None:
        entries = [ledger.entries[row] for row in forecast.rows.tolist()]
        running = np.array([not entry.excluded for entry in entries])
        free = np.array([entry.free > 0 for entry in entries])
        self.leader = leader = int(np.where(running, forecast.mean, -1).argmax())
        variance = forecast.covariance.diagonal()
        doubt = np.sqrt(np.maximum(variance + variance[leader] - 2 * forecast.covariance[leader], 1e-18))
        if patient:
            done = np.array([max(entry.done, 2) for entry in entries])
            doubt *= (1 + TAIL / done) / math.sqrt(caution(forecast.evidence.traits))
        reach = PATIENT_REACH if patient else REACH
        gap = (forecast.mean[leader] - forecast.mean) / doubt
        # How fast the expected loss from choosing the leader falls with the variance of each gap.
        self._urgency = (np.exp(-0.5 * (gap / reach) ** 2) + 1e-9 / (1 + gap**2)) / doubt

        contested = running & (free | free[leader])
        contested[leader] = False
        rivals = np.flatnonzero(contested)
        self._rivals = rivals[np.argsort(-(self._urgency * doubt**2)[rivals])[:RIVALS]]
        self.contenders = np.append(self._rivals, leader)
        self.at_stake = sum(doubt[rival] * _expected_excess(gap[rival]) for rival in self._rivals)

    def rivals_with(self, places: Ints) -> tuple[Ints, Floats]:
        """The closest rivals and these candidates, with the weight of each one's gap to the leader."""
        rivals = np.array(sorted({*self._rivals.tolist(), *places.tolist()} - {self.leader}), np.intp)
        return rivals, self._urgency[rivals]


def _expected_excess(gap: float) -> float:
    """The mean of max(Z - gap, 0) for a standard normal Z."""
    return math.exp(-gap * gap / 2) / math.sqrt(2 * math.pi) - gap * math.erfc(gap / math.sqrt(2)) / 2
