"""The ledger as dense arrays, and the family tree as distances."""

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.values import Floats, Ints

UNRELATED = 1e4  # the distance between two families


class Table:
    """Candidates by tasks: `counts` of outcomes and their `totals`. `sync` reads what is new."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.pool = ledger, ledger.pool
        self.counts, self.totals = np.zeros((2, 0, self.pool.size))
        self._distance = np.zeros((0, 0))
        self._rows = self._read = 0
        self.squares = np.zeros(0)  # each candidate's sum of squared scores
        self.runs = np.zeros(self.pool.size)  # each task's count of outcomes

    def sync(self) -> None:
        entries = self.ledger.entries
        if len(entries) > len(self.counts):
            more = len(entries) - len(self.counts) + 16 + len(self.counts) // 8
            self.counts = np.pad(self.counts, ((0, more), (0, 0)))
            self.totals = np.pad(self.totals, ((0, more), (0, 0)))
            self.squares = np.pad(self.squares, (0, more))
            self._distance = np.pad(self._distance, (0, more), constant_values=UNRELATED)
        for row in range(self._rows, len(entries)):
            if (parent := entries[row].parent) is not None:
                self._distance[row, :row] = self._distance[:row, row] = self._distance[parent, :row] + 1
            self._distance[row, row] = 0
        log = self.ledger.outcomes(self._read)
        np.add.at(self.counts, (log.rows, log.columns), 1)
        np.add.at(self.totals, (log.rows, log.columns), log.scores)
        np.add.at(self.runs, log.columns, 1)
        np.add.at(self.squares, log.rows, log.scores**2)
        self._rows, self._read = len(entries), self._read + len(log.rows)

    def distance(self, rows: Ints) -> Floats:
        """How many steps from parent to child lie between each two of these candidates."""
        return self._distance[rows][:, rows]

    def distance_from(self, row: int) -> Floats:
        return self._distance[row, : self._rows].copy()


def nearest(distance: Floats, seen: np.ndarray) -> Ints:
    """For each candidate and task, the closest candidate that has been `seen` on that task.

    Where there is none, the answer is one whose distance is `UNRELATED` or that was not seen.
    """
    order = np.argsort(distance, kind="stable")
    # One matrix product finds them all: with a power of 4 for each rank, the sum's exponent is the best rank.
    _, exponent = np.frexp(0.25 ** np.argsort(order) @ seen)
    rank = (1 - exponent) >> 1
    closest: Ints = order.ravel()[rank + len(order) * np.arange(len(order))[:, None]]
    return closest
