"""The budget of `race`, in trials or in dollars."""

import math

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.meter import Meter
from coevolve.selection.policy import Options
from coevolve.selection.values import Floats, Ints

# Of a typical price: a trial that costs next to nothing still takes a worker's time, or a trial of the budget.
PRICE_FLOOR, TRIAL_FLOOR = 0.05, 0.25
THRIFT = 1.3  # a dear task is often a hopeless one, so its price counts for more than itself
# One per cent more trials on the contenders cut the expected loss by about HEADWAY per cent; the prior counts
# as trials too. Set so that the stop comes where a point does cost its stated value.
HEADWAY, PRIOR_TRIALS = 1.4, 60
POINT = 0.01


class Purse:
    """The state of the budget at one moment. It is in dollars if asked, and as soon as a price is known."""

    def __init__(self, ledger: Ledger, costs: Meter, trials: int, options: Options) -> None:
        self._ledger, self._point_value, dollars = ledger, options.point_value, options.dollars
        self._by_row, self._by_task = costs.factors()
        priced = costs.knows and ledger.entries
        self._typical = float(self._by_row.mean() * self._by_task.mean()) if priced else 0.0
        self.in_dollars = bool(dollars and self._typical)
        candidates = sum(not entry.in_full for entry in ledger.entries)
        full_run = ledger.pool.size * ledger.pool.repeats
        self.full_run = full_run * (self._typical if self.in_dollars else 1)
        if dollars and self.in_dollars:
            out = [self.price(row, task) for row, task, _ in ledger.out if not ledger.entries[row].in_full]
            untold = ledger.spent - len(out) - costs.charged_count
            self.granted = candidates * dollars
            self.spent = costs.charged_total + untold * self._typical + sum(out)
            self.allowance = max(1, round(min(dollars / self._typical, full_run)))
        else:
            self.granted, self.spent, self.allowance = candidates * trials, ledger.spent, trials

    def price(self, row: int, column: int) -> float:
        """What this trial is expected to take from the budget."""
        return float(self._by_row[row] * self._by_task[column]) if self.in_dollars else 1.0

    def trials_left(self) -> int:
        """In dollars this is an estimate, at typical prices."""
        return math.ceil((self.granted - self.spent) / (self._typical if self.in_dollars else 1))

    def dearness(self, rows: Ints) -> Floats | float:
        """[row, task]: what to divide a trial's worth by, so that money steers the choice."""
        if not self._typical:
            return 1.0
        by_row, by_task = self._by_row[rows] / self._by_row.mean(), self._by_task / self._by_task.mean()
        if self.in_dollars or self._point_value:
            dearness: Floats = np.outer(by_row, by_task**THRIFT) + PRICE_FLOOR
            return dearness
        # Cheap trials tell less. A budget in trials cannot buy more of them, so price counts for less.
        softened: Floats = np.sqrt(np.outer(np.sqrt(by_row), by_task) + TRIAL_FLOOR)
        return softened

    def pays(self, leader: int, rivals: Ints, losses: Floats) -> bool:
        """Whether a dollar more is expected to gain a dollar, given the score that each rival may win by."""
        if not self._point_value or not self._typical:
            return True
        # It is enough that some of them pay, or one dear long shot would end the race among the cheap ones.
        order = np.argsort(self._by_row[rivals] / np.maximum(losses, 1e-30), kind="stable")
        rows, losses = np.append(leader, rivals[order]), losses[order]
        entries = [self._ledger.entries[row] for row in rows.tolist()]
        prices = self._by_row[rows] * self._by_task.mean()
        sunk = (prices * [0 if entry.in_full else entry.done for entry in entries]).cumsum()[1:]
        loss = losses.cumsum()
        price = (prices[0] + (losses * prices[1:]).cumsum() / np.maximum(loss, 1e-30)) / 2
        return bool((HEADWAY * loss / POINT * self._point_value > sunk + PRIOR_TRIALS * price).any())
