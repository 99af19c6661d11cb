"""Our policy: screen each newcomer briefly, then run whatever could still change the winner."""

from collections import Counter

import numpy as np

from coevolve.selection.ledger import FREE, OUT, Ledger
from coevolve.selection.model import Forecast
from coevolve.selection.model.lessons import information, lessons, no_room, promise
from coevolve.selection.pace import Pace
from coevolve.selection.patience import PatientPace
from coevolve.selection.policy import Options, Policy
from coevolve.selection.purse import Purse
from coevolve.selection.standings import Standings
from coevolve.selection.values import Cell, Floats, Ints

SCREENED_AT_ONCE = 8
LEADER_BONUS = 2  # the leader will also be compared with candidates that are still to come


class Race(Policy):
    """Spends on the trials that most shrink the doubt between the leader and its rivals, for their price."""

    takes = frozenset({"start", "dollars", "tolerance"})

    def __init__(self, ledger: Ledger, options: Options) -> None:
        super().__init__(ledger, options)
        full_run = self.pool.size * self.pool.repeats
        self._pace = Pace() if options.tolerance is None else PatientPace(options.tolerance, full_run)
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
        credit = purse.granted - purse.spent - (0 if self.ledger.finished else self._pace.saved(purse))
        if not newcomers and credit <= 1e-9:
            return []
        belief, forecast = self.model.update(self.belief, list(newcomers))
        standings = Standings(forecast, self.ledger, self._pace)
        cells = []
        for row, size in newcomers.items():
            cells += self._batch(forecast, standings, np.searchsorted(forecast.rows, [row]), purse, size)
        if not newcomers and len(standings.runners):
            for cell in self._batch(forecast, standings, standings.runners, purse):
                if credit > 1e-9 and purse.granted - purse.spent >= purse.price(*cell):
                    cells.append(cell)
                    credit -= purse.price(*cell)
                    purse.spent += purse.price(*cell)
        if cells:
            self.belief = belief
        return cells

    def _purse(self) -> Purse:
        return Purse(self.ledger, self.model.costs, self.allowance(), self.options.dollars)

    def _unscreened(self, purse: Purse) -> dict[int, int]:
        """The rows that are owed screening trials, and how many."""
        due, out = self._pace.screening(purse), Counter(row for row, _, _ in self.ledger.out)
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
        if self._pace.curiosity:
            worth /= (1 + forecast.evidence.counts.sum(0)) ** self._pace.curiosity
        return worth * self._luck * promise(forecast) / purse.dearness(forecast.rows[run])

    def _batch(
        self, forecast: Forecast, standings: Standings, run: Ints, purse: Purse, size: int = 0
    ) -> list[Cell]:
        """The worthiest tasks of whichever candidate in `run` has the worthiest one."""
        worths = self._worth(forecast, standings, run, purse)
        best = int(worths.max(1).argmax())
        row, worth = int(forecast.rows[run[best]]), worths[best]
        size = size or self._pace.batch(purse, self.ledger.entries[row].done)
        order = np.argsort(-worth)[: np.count_nonzero(worth)]
        # A child can only lose where its parent passed, so such tasks get at most half of its trials.
        closed, taken = no_room(forecast, run[best]), self.pool.repeats - self.ledger.count(row, FREE)
        quota = (taken.sum() + size) // 2 - taken @ closed
        over_quota = closed[order] & (closed[order].cumsum() > quota)
        return [(row, column) for column in order[np.argsort(over_quota, kind="stable")[:size]].tolist()]
