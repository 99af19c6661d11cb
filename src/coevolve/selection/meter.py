"""What a trial will cost or how long it will take, learned from the trials so far."""

from typing import Literal, NamedTuple

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.values import Floats, Ints

FURTHEST_LEVEL = 1.0  # what holds among usual candidates says little of one that is far off
LEAST_GUESS = 0.01  # of the typical one, so that a task that was given as free can prove not to be
TASKS_SHARE = 0.4  # the guess at how much of the scatter of a candidate's log measures is due to the tasks
GUESS_TRIALS, PASSES = 8, 3
RUNAWAY = 10  # what a trial takes beyond so many times its prediction is put down to its candidate alone


class Factors(NamedTuple):
    by_row: Floats
    by_task: Floats
    levels: Floats


class Meter:
    """Predicts a measure of a trial as a factor of its candidate times a factor of its task."""

    def __init__(self, ledger: Ledger, measure: Literal["costs", "seconds"], given: Floats | None = None):
        self._ledger, self._measure, self._read = ledger, measure, 0
        self._given = np.full(ledger.pool.size, np.nan) if given is None else given
        self._cells, self._values = np.zeros((2, 0), np.intp), np.zeros(0)
        self._factors: Factors | None = None
        self.charged_total, self.charged_count = 0.0, 0  # of the measures that count against the budget
        self._any_given = bool(np.isfinite(self._given).any())

    @property
    def knows(self) -> bool:
        return self._any_given or self._ledger.told[self._measure]

    def factors(self) -> tuple[Floats, Floats]:
        """Those of the candidates and of the tasks. The tasks' are 0 while nothing is known."""
        return self._current()[:2]

    def levels(self) -> Floats:
        """Each candidate's log measure less the usual one; 0 until it has any. One runaway trial moves it little."""
        return self._current().levels

    def _current(self) -> Factors:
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
        if self._factors is None or len(self._factors.by_row) < len(entries):
            self._factors = self._fit(len(entries))
        return self._factors

    def _fit(self, size: int) -> Factors:
        (rows, columns), values, given = self._cells, self._values, np.isfinite(self._given)
        given &= bool(self._given[given].any())  # prices that are all 0 say nothing
        known = self._given[given] if given.any() else values
        guess = np.where(given, self._given, known.mean() if len(known) else 0.0)
        levels, typical = np.zeros(size), guess.mean()
        if not len(values) or not typical:
            return Factors(np.ones(size), guess, levels)
        # A free trial may be the task's doing, or a cache's. It tells how often one pays, not how much.
        paid, guess = values > 0, np.maximum(guess, LEAST_GUESS * typical)
        trials, payments = np.bincount(rows, minlength=size), np.bincount(rows, paid, size)
        by_row = (payments + 0.25) / (trials + 0.25)
        by_task = (np.bincount(columns, paid, len(guess)) + 1) / (
            np.bincount(columns, by_row[rows], len(guess)) + 1
        )
        if paid.any():
            logs = np.log(values[paid]) - np.log(guess)[columns[paid]]
            levels, task_levels = _split(logs, rows[paid], columns[paid], size, len(guess))
            by_row, by_task = by_row * np.exp(levels), by_task * np.exp(task_levels)
        by_task *= guess
        # Logs leave out the long tail, which the bill does not.
        expected = by_row[rows] * by_task[columns]
        usual = np.minimum(values, RUNAWAY * expected)
        own = np.bincount(rows, values - usual, size) / np.where(trials, np.bincount(rows, expected, size), 1)
        by_row *= own + (usual.sum() + expected.mean() / 4) / (expected.sum() + expected.mean() / 4)
        by_row[trials == 0] = by_row[trials > 0].mean()
        return Factors(by_row, by_task, levels.clip(-FURTHEST_LEVEL, FURTHEST_LEVEL))


def _split(logs: Floats, rows: Ints, columns: Ints, size: int, tasks: int) -> tuple[Floats, Floats]:
    """The candidates' and the tasks' parts of these logs. An erratic candidate tells less of a task."""
    trials = np.bincount(rows, minlength=size)

    def own_part(of: Floats) -> tuple[Floats, float]:
        means = np.bincount(rows, of, size) / np.maximum(trials, 1)
        usual = float(means[trials > 0].mean())
        return (means - usual) * trials / (trials + 0.5), usual

    by_row, usual = own_part(logs)
    rest = logs - (by_row + usual)[rows]
    scatter = float(rest @ rest) / len(rest) + 1e-6
    spread, noise = TASKS_SHARE * scatter, np.full(size, (1 - TASKS_SHARE) * scatter)
    for _ in range(PASSES):  # of expectation maximisation
        weights = (1 / noise)[rows]
        doubt = 1 / (np.bincount(columns, weights, tasks) + 1 / spread)
        by_task = doubt * np.bincount(columns, weights * rest, tasks)
        of_tasks = by_task[columns]
        by_row, usual = own_part(logs - of_tasks)
        rest = logs - (by_row + usual)[rows]
        squares = np.bincount(rows, (rest - of_tasks) ** 2 + doubt[columns], size)
        noise = (squares + GUESS_TRIALS * squares.sum() / len(logs)) / (trials + GUESS_TRIALS)
        spread = float(np.mean(by_task**2 + doubt))
    return by_row, usual + by_task + doubt / 2
