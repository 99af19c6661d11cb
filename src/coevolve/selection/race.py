"""Our policy: screen each newcomer briefly, then run whatever could still change the winner."""

import math
from collections import Counter

import numpy as np

from coevolve.selection.ledger import FREE, OUT, Ledger
from coevolve.selection.meter import Meter
from coevolve.selection.model import Forecast
from coevolve.selection.model.lessons import information, lessons, no_room, promise
from coevolve.selection.policy import Options, Policy
from coevolve.selection.purse import Purse
from coevolve.selection.standings import Standings
from coevolve.selection.values import Cell, Floats, Ints

SCREENING = 0.3  # the share of its allowance that a newcomer gets whatever its prospects
SAVING = 0.3  # the share of the budget that waits for `finish`
MOST_SAVED = 1.5  # full runs; the rest does more good while the proposer can still build on it
BATCHES = 3  # to an allowance; the model is refitted between them
SCREENED_AT_ONCE = 8
LEADER_BONUS = 2  # the leader will also be compared with candidates that are still to come
SETTLED = 1e-5  # nothing more is run once knowing every outcome would gain less score than this

# With a tolerance, in shares of a full run: a newcomer's screening, all that it adds before `finish`, a batch.
GLANCE, PACE, STRIDE = 0.03, 0.05, 0.07
FEWEST = 3  # trials in a screening or a batch


class Race(Policy):
    """Spends on the trials that most shrink the doubt between the leader and its rivals, for their price."""

    takes = frozenset({"start", "dollars", "tolerance"})

    def __init__(self, ledger: Ledger, options: Options) -> None:
        super().__init__(ledger, options)
        self._patient, self._full_run = options.tolerance is not None, self.pool.size * self.pool.repeats
        self._costs = Meter(ledger, "costs", self.pool.costs)
        # Tasks that look alike are taken in an order of chance, not in that of the user's file.
        self._luck = 1 + 0.1 * np.random.default_rng([options.seed, 2]).random(self.pool.size)

    def remaining(self) -> int:
        purse = self._purse()
        free = sum(entry.free for entry in self.ledger.entries if not entry.in_full and not entry.excluded)
        return min(free, max(purse.trials_left(), sum(self._unscreened(purse).values())))

    def plan(self) -> list[Cell]:
        cells = self._plan()
        if not cells and self.ledger.finished and not self.ledger.out:
            # The last word comes from a fit from scratch, as it does in a search rebuilt from its outcomes.
            self.belief = self.model.blank
            cells = self._plan()
        return cells

    def _plan(self) -> list[Cell]:
        purse = self._purse()
        newcomers = dict(list(self._unscreened(purse).items())[:SCREENED_AT_ONCE])
        credit = purse.granted - self._saved(purse) - purse.spent
        if not newcomers and credit <= 1e-9:
            return []
        belief, forecast = self.model.update(self.belief, list(newcomers))
        standings = Standings(forecast, self.ledger, self._patient)
        cells = []
        for row, size in newcomers.items():
            cells += self._batch(forecast, standings, np.searchsorted(forecast.rows, [row]), purse, size)
        if not newcomers and standings.at_stake > max(SETTLED, self.options.tolerance or 0):
            for cell in self._batch(forecast, standings, standings.contenders, purse):
                if credit > 1e-9 and purse.granted - purse.spent >= purse.price(*cell):
                    cells.append(cell)
                    credit -= purse.price(*cell)
                    purse.spent += purse.price(*cell)
        if cells:
            self.belief = belief
        return cells

    def _purse(self) -> Purse:
        return Purse(self.ledger, self._costs, self.allowance(), self.options.dollars)

    def _saved(self, purse: Purse) -> float:
        """What waits for `finish`."""
        if self.ledger.finished:
            return 0
        if self._patient:
            return purse.granted * max(0, 1 - math.ceil(PACE * self._full_run) / purse.allowance)
        return min(SAVING * purse.granted, MOST_SAVED * purse.full_run)

    def _stride(self, row: int, purse: Purse) -> int:
        """The size of a batch. A race that may stop at any time takes short steps with a long shot."""
        if self._patient:
            return max(FEWEST, min(self.ledger.entries[row].done // 4, int(STRIDE * self._full_run)))
        return max(1, round(purse.allowance / BATCHES))

    def _unscreened(self, purse: Purse) -> dict[int, int]:
        """The rows that are owed screening trials, and how many."""
        due, out = max(1, int(SCREENING * purse.allowance)), Counter(row for row, _, _ in self.ledger.out)
        if self._patient:
            due = min(purse.allowance, max(FEWEST, math.ceil(GLANCE * self._full_run)))
        return {
            row: min(entry.free, due - entry.done - out[row])
            for row, entry in enumerate(self.ledger.entries)
            if entry.done + out[row] < due and entry.free and not entry.in_full and not entry.excluded
        }

    def _worth(self, forecast: Forecast, standings: Standings, run: Ints, purse: Purse) -> Floats:
        """[run, task]: what a trial is worth for its price; 0 where none is left to run."""
        rivals, urgency = standings.rivals_with(run)
        worth: Floats = urgency @ lessons(forecast, run, rivals, standings.leader) + 1e-100
        worth[run == standings.leader] *= LEADER_BONUS
        for values, place in zip(worth, run, strict=True):
            row = int(forecast.rows[place])
            values *= self.ledger.count(row, FREE) > 0
            if self.ledger.out:  # trials that are out will teach part of the same
                out = self.ledger.count(row, OUT)
                values /= (1 + out) ** 2 * (1 + information(forecast, place, out)) ** 2
        return worth * self._luck * promise(forecast) / purse.dearness(forecast.rows[run])

    def _batch(
        self, forecast: Forecast, standings: Standings, run: Ints, purse: Purse, size: int = 0
    ) -> list[Cell]:
        """The worthiest tasks of whichever candidate in `run` has the worthiest one."""
        worths = self._worth(forecast, standings, run, purse)
        best = int(worths.max(1).argmax())
        row, worth = int(forecast.rows[run[best]]), worths[best]
        size = size or self._stride(row, purse)
        order = np.argsort(-worth)[: np.count_nonzero(worth)]
        # A child can only lose where its parent passed, so such tasks get at most half of its trials.
        closed, taken = no_room(forecast, run[best]), self.pool.repeats - self.ledger.count(row, FREE)
        quota = (taken.sum() + size) // 2 - taken @ closed
        over_quota = closed[order] & (closed[order].cumsum() > quota)
        return [(row, column) for column in order[np.argsort(over_quota, kind="stable")[:size]].tolist()]
