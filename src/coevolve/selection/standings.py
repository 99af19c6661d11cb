"""Who leads the race, and who could still take the lead."""

import math

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.model import Outlook
from coevolve.selection.pace import Pace
from coevolve.selection.purse import Purse
from coevolve.selection.values import Floats, Ints


class Standings:
    """Candidates are given by their places in the outlook."""

    def __init__(self, outlook: Outlook, ledger: Ledger, pace: Pace, purse: Purse) -> None:
        entries = [ledger.entries[row] for row in outlook.rows.tolist()]
        running = np.array([not entry.excluded for entry in entries])
        free = np.array([entry.free > 0 for entry in entries])
        self.leader = leader = int(np.where(running, outlook.mean, -np.inf).argmax())
        gap, doubt = pace.gaps(outlook, leader)
        # How fast the expected loss from choosing the leader falls with the variance of each gap.
        self._urgency = (np.exp(-0.5 * (gap / pace.reach) ** 2) + 1e-9 / (1 + gap**2)) / doubt

        contested = running & (free | free[leader])
        contested[leader] = False
        rivals = np.flatnonzero(contested)
        self._rivals = rivals[np.argsort(-(self._urgency * doubt**2)[rivals])[: pace.rivals]]

        losses = np.array([doubt[rival] * _expected_excess(gap[rival]) for rival in self._rivals])

        self.runners: Ints  # those whose trials may be worth their price
        if (early := pace.early_runners(ledger, outlook.rows, gap)) is not None:
            self.runners = early
        elif losses.sum() > pace.settled and purse.pays(
            outlook.rows[leader], outlook.rows[self._rivals], losses
        ):
            self.runners = np.append(self._rivals, leader)
        else:
            self.runners = np.empty(0, np.intp)

    def rivals_with(self, places: Ints) -> tuple[Ints, Floats]:
        """The closest rivals and these candidates, with the weight of each one's gap to the leader."""
        rivals = np.array(sorted({*self._rivals.tolist(), *places.tolist()} - {self.leader}), np.intp)
        return rivals, self._urgency[rivals]


def _expected_excess(gap: float) -> float:
    """The mean of max(Z - gap, 0) for a standard normal Z."""
    return math.exp(-gap * gap / 2) / math.sqrt(2 * math.pi) - gap * math.erfc(gap / math.sqrt(2)) / 2
