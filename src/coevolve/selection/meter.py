"""What a trial will cost or how long it will take, learned from the trials so far."""

from typing import Literal

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.values import Floats

FURTHEST_LEVEL = 1.0  # what holds among usual candidates says little of one that is far off


class Meter:
    """Predicts a measure of a trial as a factor of its candidate times a factor of its task."""

    def __init__(self, ledger: Ledger, measure: Literal["costs", "seconds"], given: Floats | None = None):
        self._ledger, self._measure, self._read = ledger, measure, 0
        self._given = np.full(ledger.pool.size, np.nan) if given is None else given
        self._cells, self._values = np.zeros((2, 0), np.intp), np.zeros(0)
        self._factors: tuple[Floats, Floats] | None = None
        self.charged_total, self.charged_count = 0.0, 0  # of the measures that count against the budget
        self._any_given = bool(np.isfinite(self._given).any())

    @property
    def knows(self) -> bool:
        return self._any_given or self._ledger.told[self._measure]

    def factors(self) -> tuple[Floats, Floats]:
        """Those of the candidates and of the tasks. The tasks' are 0 while nothing is known."""
        entries = self._ledger.entries
        if self._ledger.told[self._measure] and self._read < len(self._ledger):
            log = self._ledger.outcomes(self._read)
            self._read += len(log.rows)
            values = getattr(log, self._measure)
            told = np.isfinite(values)
            charged = log.charged & ~np.array([entry.in_full for entry in entries])[log.rows]
            self.charged_total += float(values[charged & told].sum())
            self.charged_count += int((charged & told).sum())
            if told.any():
                self._cells = np.hstack([self._cells, [log.rows[told], log.columns[told]]])
                self._values, self._factors = np.append(self._values, values[told]), None
        if self._factors is None or len(self._factors[0]) < len(entries):
            self._factors = self._fit(len(entries))
        return self._factors

    def levels(self) -> Floats:
        """Each candidate's log measure less the usual one; 0 until it has any. One runaway trial moves it little."""
        by_row, by_task = self.factors()
        if not (paid := self._values > 0).any():  # a free trial may be the task's doing, or a cache's
            return np.zeros(len(by_row))
        rows, columns = self._cells[:, paid]
        logs = np.log(self._values[paid] / by_task[columns])
        trials = np.bincount(rows, minlength=len(by_row))
        levels: Floats = np.bincount(rows, logs - logs.mean(), len(by_row)) / (trials + 0.5)
        levels[trials > 0] -= levels[trials > 0].mean()
        return levels.clip(-FURTHEST_LEVEL, FURTHEST_LEVEL)

    def _fit(self, size: int) -> tuple[Floats, Floats]:
        """Match the totals of each candidate and each task in turn. A guess counts as one trial."""
        (rows, columns), values, given = self._cells, self._values, np.isfinite(self._given)
        given &= bool(self._given[given].any())  # prices that are all 0 say nothing
        known = self._given[given] if given.any() else values
        guess = np.where(given, self._given, known.mean() if len(known) else 0.0)
        by_row, by_task, typical = np.ones(size), guess, guess.mean()
        if not len(values) or not typical:
            return by_row, by_task
        row_totals, task_totals = np.bincount(rows, values, size), np.bincount(columns, values, len(guess))
        for _ in range(2):
            by_row = (row_totals + typical / 4) / (np.bincount(rows, by_task[columns], size) + typical / 4)
            by_task = (task_totals + guess) / (np.bincount(columns, by_row[rows], len(guess)) + 1)
        measured = np.bincount(rows, minlength=size) > 0
        return np.where(measured, by_row, by_row[measured].mean()), by_task
