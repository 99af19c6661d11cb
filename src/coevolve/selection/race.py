"""Our policy: screen each newcomer briefly, then run whatever could still change the winner."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from coevolve.selection.ledger import FREE, OUT, Ledger
from coevolve.selection.model import Belief, Outlook, Prospects
from coevolve.selection.model.lineage import Lineage, Readings
from coevolve.selection.pace import LineagePace, Pace, ThriftyPace
from coevolve.selection.patience import PatientPace
from coevolve.selection.policy import Options, Policy
from coevolve.selection.purse import Purse
from coevolve.selection.standings import Standings
from coevolve.selection.values import Cell, Floats, Ints

SCREENED_AT_ONCE = 8
REGROUPED_AFTER = 4  # allowances: as the rivals in the circle fall, others must get their turn


class Race(Policy):
    """Spends on the trials that most shrink the doubt between the leader and its rivals, for their price."""

    takes = frozenset({"start", "dollars", "tolerance", "point_value"})

    def __init__(self, ledger: Ledger, options: Options) -> None:
        super().__init__(ledger, options)
        self._lineage = Lineage(ledger, self.model.table)
        self._readings = self._lineage.blank
        self._leaders_children = 0  # a search rebuilt from its outcomes counts anew, and so saves more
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

    def abilities(self) -> Floats | None:
        if not self._follows_lineage:
            return None
        hope = self.model.update(self.belief, [])[0].hope
        readings, _ = self._lineage.update(self._lineage.regroup(self._readings, hope, []))
        abilities = np.full(len(self.ledger.entries), np.nan)
        abilities[readings.rows] = readings.ability
        return abilities

    def state(self) -> dict[str, Any]:
        return {
            **super().state(),
            "readings": self._readings.state(),
            "leaders_children": self._leaders_children,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._readings = Readings.from_state(state["readings"], self.pool.size)
        self._leaders_children = state["leaders_children"]

    @property
    def _follows_lineage(self) -> bool:
        """Whether the race is for the next parent, and not for the best score on these tasks."""
        return self.options.tolerance is None and not self.ledger.finished and self._lineage.applies

    @property
    def _pace(self) -> Pace:
        if self.options.tolerance is not None:
            return PatientPace(self.options.tolerance, self.pool.size * self.pool.repeats)
        if self._follows_lineage:
            return LineagePace(self._leaders_children / self.ledger.children)
        return ThriftyPace() if self.options.point_value and not self.ledger.children else Pace()

    def _look(self, newcomers: list[int]) -> tuple[Belief, Readings, Outlook]:
        belief, readings = self.belief, self._readings
        if not self._follows_lineage:
            belief, forecast = self.model.update(belief, newcomers)
            return belief, readings, Prospects(forecast)
        entries = self.ledger.entries
        running = any(not entries[row].excluded for row in readings.rows.tolist())
        stale = len(self.ledger) - belief.outcomes > REGROUPED_AFTER * self.allowance()
        if newcomers or stale or not running or readings.rows[-1] < len(entries) - 1:
            belief, _ = self.model.update(belief, newcomers)
            readings = self._lineage.regroup(readings, belief.hope, newcomers)
        return belief, *self._lineage.update(readings)

    def _plan(self) -> list[Cell]:
        purse = self._purse()
        newcomers = dict(list(self._unscreened(purse).items())[:SCREENED_AT_ONCE])
        credit = purse.granted - purse.spent - (0 if self.ledger.finished else self._pace.saved(purse))
        if not newcomers and credit <= 1e-9:
            return []
        belief, readings, outlook = self._look(list(newcomers))
        standings = Standings(outlook, self.ledger, self._pace, purse)
        cells = []
        for row, size in newcomers.items():
            place = np.searchsorted(outlook.rows, [row])
            cells += self._batch(outlook, standings, place, purse, size)
            entry = self.ledger.entries[row]
            if self._follows_lineage and entry.parent is not None and not entry.charged:
                # Until it has run, a child is level with its parent.
                self._leaders_children += bool(outlook.mean[place] > outlook.mean[standings.leader] - 1e-6)
        if not newcomers and len(standings.runners):
            for cell in self._batch(outlook, standings, standings.runners, purse):
                if credit > 1e-9 and purse.granted - purse.spent >= purse.price(*cell):
                    cells.append(cell)
                    credit -= purse.price(*cell)
                    purse.spent += purse.price(*cell)
        if cells:
            self.belief, self._readings = belief, readings
        return cells

    def _purse(self) -> Purse:
        return Purse(self.ledger, self.model.costs, self.allowance(), self.options)

    def _unscreened(self, purse: Purse) -> dict[int, int]:
        """The rows that are owed screening trials, and how many."""
        due, out = self._pace.screening(purse), Counter(row for row, _, _ in self.ledger.out)
        return {
            row: min(entry.free, due - entry.done - out[row])
            for row, entry in enumerate(self.ledger.entries)
            if entry.done + out[row] < due and entry.free and not entry.in_full and not entry.excluded
        }

    def _worth(self, outlook: Outlook, standings: Standings, run: Ints, purse: Purse) -> Floats:
        """[run, task]: what a trial is worth for its price; 0 where none is left to run."""
        rivals, urgency = standings.rivals_with(run)
        worth: Floats = urgency @ outlook.lessons(run, rivals, standings.leader) + 1e-100
        worth[run == standings.leader] *= self._pace.leader_bonus
        for values, place in zip(worth, run, strict=True):
            row = int(outlook.rows[place])
            values *= self.ledger.count(row, FREE) > 0
            if self.ledger.out:  # trials that are out will teach part of the same
                out = self.ledger.count(row, OUT)
                values /= (1 + out) ** 2 * (1 + outlook.information(place, out)) ** 2
        worth /= (1 + self.model.table.runs) ** self._pace.curiosity
        return worth * self._luck * outlook.promise() / purse.dearness(outlook.rows[run])

    def _batch(
        self, outlook: Outlook, standings: Standings, run: Ints, purse: Purse, size: int = 0
    ) -> list[Cell]:
        """The worthiest tasks of whichever candidate in `run` has the worthiest one."""
        worths = self._worth(outlook, standings, run, purse)
        best = int(worths.max(1).argmax())
        row, worth = int(outlook.rows[run[best]]), worths[best]
        size = size or self._pace.batch(purse, self.ledger.entries[row].done)
        order = np.argsort(-worth)[: np.count_nonzero(worth)]
        # A child can only lose where its parent passed, so such tasks get at most half of its trials.
        closed, taken = outlook.no_room(run[best]), self.pool.repeats - self.ledger.count(row, FREE)
        quota = (taken.sum() + size) // 2 - taken @ closed
        over_quota = closed[order] & (closed[order].cumsum() > quota)
        return [(row, column) for column in order[np.argsort(over_quota, kind="stable")[:size]].tolist()]
