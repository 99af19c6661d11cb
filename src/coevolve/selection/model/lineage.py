"""A close look at the leader's relatives, where trials pass or fail.

A trial passes if its margin is above 0: the candidate's ability, plus the task's easiness, plus luck that a
child mostly keeps. A change shows only on the tasks whose margin is near 0, and which those are drifts from
one generation to the next, so each outcome on a task counts by how close a relative it comes from.

An outcome enters as a noisy reading of its margin, fitted to what all the others predict for it
(expectation propagation). Margins and abilities are in log-odds.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.model.margins import LUCK_VARIANCE, Margins, Tasks, reading_of
from coevolve.selection.model.prior import LEAP_SD, LEVEL_VARIANCE
from coevolve.selection.model.table import UNRELATED, Table
from coevolve.selection.values import Floats, Ints

CIRCLE = 24  # the candidates that are fitted at once
HOPEFULS, BASELINES = 6, 2  # those of them that need not be close to the leader
KEPT, HERITABLE = 0.85, 0.95  # the share of luck that a generation keeps, of the share that can be kept
TASK_VARIANCE, FOUNDER_VARIANCE = 5.0, 1.0
# Each regime: the variance of a child's step in ability, a leap from the baselines or not, and its log-odds.
STEP, LEAPS, LOG_ODDS = np.array([(0.18, 0, 0), (1.5, 0, -2), (0.18, 1, -2), (1.5, 1, -4)]).T
SETTLED, MOST_PASSES = 0.5, 6  # outcomes are read again while an ability moves further than this


@dataclass(frozen=True)
class Readings:
    """All that is carried from one fit to the next. Never changed in place."""

    rows: Ints
    ability: Floats
    margin: Floats  # [place in rows, task]
    precision: Floats  # of that reading; 0 where there is none

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    @classmethod
    def from_state(cls, state: dict[str, Any], tasks: int) -> Self:
        rows = np.array(state["rows"], np.intp)
        margin, precision = np.array([state["margin"], state["precision"]], float).reshape(
            2, len(rows), tasks
        )
        return cls(rows, np.array(state["ability"], float).reshape(len(rows)), margin, precision)


class Lineage:
    """Turns readings and the outcomes since into new readings."""

    def __init__(self, ledger: Ledger, table: Table) -> None:
        self._ledger, self._table, history = ledger, table, ledger.pool.history
        self.blank = Readings(np.zeros(0, np.intp), np.zeros(0), *np.zeros((2, 0, ledger.pool.size)))
        self._easiness = np.log((np.nansum(history, 0) + 0.5) / (np.nansum(1 - history, 0) + 0.5))
        self._last: Margins | None = None

    @property
    def applies(self) -> bool:
        """A fractional score or a repeat tells by itself how near a task's edge a candidate is."""
        ledger = self._ledger
        return ledger.children > 0 and ledger.pool.repeats == 1 and not ledger.fractional

    def regroup(self, readings: Readings, hope: Floats, wanted: list[int]) -> Readings:
        """Choose the circle: the rows `wanted`, the newest, the most hopeful, and the leader's closest kin."""
        entries = self._ledger.entries
        running = np.array([not entry.excluded for entry in entries])
        hopefuls = np.argsort(-np.where(running, hope, -np.inf), kind="stable")[:HOPEFULS].tolist()
        known = [row for row in readings.rows[np.argsort(-readings.ability)].tolist() if running[row]]
        leader = next((row for row in known if entries[row].done), hopefuls[0])
        baselines = [row for row, entry in enumerate(entries) if entry.in_full][:BASELINES]
        distance = self._table.distance_from(leader)
        distance[[*wanted, len(entries) - 1, *hopefuls, *baselines]] = 0
        rows = np.sort(np.lexsort((-hope, distance))[:CIRCLE])

        stays, stayed = np.isin(rows, readings.rows), np.isin(readings.rows, rows)
        ability, (margin, precision) = np.zeros(len(rows)), np.zeros((2, len(rows), self._ledger.pool.size))
        ability[stays], margin[stays] = readings.ability[stayed], readings.margin[stayed]
        precision[stays] = readings.precision[stayed]
        return Readings(rows, ability, margin, precision)

    def update(self, readings: Readings) -> tuple[Readings, Margins]:
        """Read what is new, and with it the other outcomes on the same tasks again."""
        self._table.sync()
        counts, totals = self._table.counts[readings.rows], self._table.totals[readings.rows]
        unread = ((counts > 0) & (readings.precision == 0)).sum(0)
        cells = np.nonzero((counts > 0) & (unread > 0))
        margins = self._margins(readings)
        for passes in range(1, MOST_PASSES + 1 if unread.any() else 0):
            readings, before = _reread(readings, margins, cells, totals[cells]), margins.ability
            margins = self._margins(readings)
            moves = margins.ability - before
            if passes >= unread.max() and np.ptp(moves) < SETTLED:
                break
        return replace(readings, ability=margins.ability), margins

    def _margins(self, readings: Readings) -> Margins:
        rows, last = readings.rows, self._last
        if last and last.tasks.margin is readings.margin:
            return last
        if last and np.array_equal(last.rows, rows):
            tasks, priors = last.tasks, last.priors
        else:
            tasks, priors = self._prior_laws(rows)
        tasks.read(readings.margin, readings.precision)
        self._last = Margins(rows, self._ledger.pool.weights, tasks, priors, LOG_ODDS)
        return self._last

    def _prior_laws(self, rows: Ints) -> tuple[Tasks, Floats]:
        """That of the tasks, and the precision matrix of the abilities in each regime."""
        distance, entries = self._table.distance(rows), [self._ledger.entries[row] for row in rows.tolist()]
        luck = HERITABLE * KEPT ** np.minimum(distance, 999) + (1 - HERITABLE) * np.eye(len(rows))
        generation, baseline = np.array([(entry.generation, entry.baseline) for entry in entries], float).T
        shared_steps = (generation + generation[:, None] - distance) / 2
        family = (distance < UNRELATED) * (FOUNDER_VARIANCE + np.multiply.outer(STEP, shared_steps))
        abilities = (
            LEVEL_VARIANCE + family + np.multiply.outer(LEAPS * LEAP_SD**2, np.outer(baseline, baseline))
        )
        return Tasks(self._easiness, TASK_VARIANCE + LUCK_VARIANCE * luck), np.linalg.inv(abilities)


def _reread(readings: Readings, margins: Margins, cells: tuple[Ints, ...], passed: Floats) -> Readings:
    margin, precision = readings.margin.copy(), readings.precision.copy()
    mean, variance = margins.at(cells), margins.tasks.variance[cells]
    # Take each outcome's own reading out of what is predicted for it.
    widening = 1 / (1 - variance * precision[cells])
    mean += (widening - 1) * (mean - margin[cells])
    # Doubt about the ability widens what is predicted, and blurs what the outcome says of the task.
    doubt = margins.own_doubt[cells[0]]
    margin[cells], noise = reading_of(passed, mean, widening * variance + doubt)
    precision[cells] = 1 / (noise + doubt)
    return replace(readings, margin=margin, precision=precision)
