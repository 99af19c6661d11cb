"""What has happened so far: the candidates, their outcomes, and the trials that are out."""

import math
from array import array
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coevolve.selection.pool import Pool
from coevolve.selection.values import Floats, Ints

# The life of a slot, which is one repeat of one candidate on one task.
FREE, OUT, DONE, DROPPED = range(4)


@dataclass(slots=True)
class Entry:
    """One candidate. Its row is its place in `Ledger.entries`, in order of arrival."""

    name: str
    parent: int | None
    baseline: bool
    in_full: bool  # runs on every task, outside the budget
    iteration: int
    generation: int  # how many ancestors it has
    slots: bytearray  # indexed by column * repeats + repeat
    free: int
    done: int = 0
    total: float = 0.0  # of its scores
    charged: int = 0  # trials out or done that count against the budget
    excluded: bool = False


class Outcomes(NamedTuple):
    """A stretch of the log as parallel arrays. Costs and seconds are NaN where none was told."""

    rows: Ints
    columns: Ints
    repeats: Ints
    charged: NDArray[np.bool_]
    scores: Floats
    costs: Floats
    seconds: Floats


class Ledger:
    """The facts that every policy reads. Only the `Selector` writes them."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.entries: list[Entry] = []
        self.out: dict[tuple[int, int, int], None] = {}  # (row, column, repeat), in the order asked
        self.opened: dict[int, int] = {}  # iteration: how many outcomes were in at its first trial
        self.spent = 0  # trials charged to the budget, out or done
        self.finished = False
        self.children = 0  # how many candidates have a parent
        self.fractional = False  # whether any score lay between 0 and 1
        self.told = {"costs": False, "seconds": False}  # whether any outcome came with them
        # A flat log of machine floats: millions of outcomes cost no Python objects.
        self._log = array("d")

    def __len__(self) -> int:
        return len(self._log) // len(Outcomes._fields)

    def add(self, name: str, parent: int | None, baseline: bool, in_full: bool, iteration: int) -> None:
        size = self.pool.size * self.pool.repeats
        generation = 0 if parent is None else self.entries[parent].generation + 1
        self.children += parent is not None
        self.entries.append(
            Entry(name, parent, baseline, in_full, iteration, generation, bytearray(size), size)
        )

    def status(self, row: int, column: int, repeat: int) -> int:
        return self.entries[row].slots[column * self.pool.repeats + repeat]

    def free_repeat(self, row: int, column: int) -> int | None:
        first = column * self.pool.repeats
        slot = self.entries[row].slots.find(FREE, first, first + self.pool.repeats)
        return None if slot < 0 else slot - first

    def count(self, row: int, status: int) -> Ints:
        """For each task, how many of the candidate's repeats have this status."""
        slots = np.frombuffer(self.entries[row].slots, np.uint8) == status
        repeats = self.pool.repeats
        counts: Ints = slots.astype(np.intp) if repeats == 1 else slots.reshape(-1, repeats).sum(1)
        return counts

    def hand_out(self, row: int, column: int, repeat: int) -> None:
        self._move(row, column, repeat, OUT, charge=1)
        self.out[row, column, repeat] = None

    def release(self, row: int, column: int, repeat: int, status: int) -> None:
        """Refund the slot if it is out, and make it FREE or DROPPED."""
        was_out = self.status(row, column, repeat) == OUT
        self._move(row, column, repeat, status, charge=-was_out)
        self.out.pop((row, column, repeat), None)

    def record(
        self, row: int, column: int, repeat: int, charged: bool, score: float, cost: float, seconds: float
    ) -> None:
        if self.out and (row, column, repeat) in self.out:
            self.release(row, column, repeat, FREE)
            charged = True
        self._move(row, column, repeat, DONE, charge=charged)
        self.entries[row].done += 1
        self.entries[row].total += score
        self.fractional |= 0 < score < 1
        self.told["costs"] |= not math.isnan(cost)
        self.told["seconds"] |= not math.isnan(seconds)
        self._log.extend((row, column, repeat, charged, score, cost, seconds))

    def outcomes(self, start: int = 0, stop: int | None = None) -> Outcomes:
        """The outcomes from `start` to `stop`, in order of arrival."""
        width = len(Outcomes._fields)
        stretch = self._log[start * width : None if stop is None else stop * width]
        table = np.frombuffer(stretch).reshape(-1, width).T
        rows, columns, repeats = table[:3].astype(np.intp)
        return Outcomes(rows, columns, repeats, table[3] > 0, table[4], table[5], table[6])

    def _move(self, row: int, column: int, repeat: int, status: int, charge: int) -> None:
        entry, slot = self.entries[row], column * self.pool.repeats + repeat
        entry.free += (status == FREE) - (entry.slots[slot] == FREE)
        entry.slots[slot] = status
        if charge and not entry.in_full:
            entry.charged += charge
            self.spent += charge
            if entry.iteration not in self.opened:
                self.opened[entry.iteration] = len(self)

    def state(self) -> dict[str, Any]:
        """Everything but the pool, as plain JSON values."""
        log = [
            [None if value != value else value for value in field.tolist()] for field in self.outcomes()
        ]  # NaN is not JSON
        dropped = [
            [row, *divmod(int(slot), self.pool.repeats)]
            for row, entry in enumerate(self.entries)
            for slot in np.flatnonzero(np.frombuffer(entry.slots, np.uint8) == DROPPED)
        ]
        return {
            "candidates": [
                [e.name, e.parent, e.baseline, e.in_full, e.iteration, e.excluded] for e in self.entries
            ],
            "outcomes": dict(zip(Outcomes._fields, log, strict=True)),
            "out": [list(slot) for slot in self.out],
            "dropped": dropped,
            "opened": [list(pair) for pair in self.opened.items()],
            "finished": self.finished,
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name, parent, baseline, in_full, iteration, excluded in state["candidates"]:
            self.add(name, parent, baseline, in_full, iteration)
            self.entries[-1].excluded = excluded
        log = (state["outcomes"][field] for field in Outcomes._fields)
        for row, column, repeat, charged, score, *measures in zip(*log, strict=True):
            cost, seconds = (np.nan if value is None else value for value in measures)
            self.record(row, column, repeat, charged, score, cost, seconds)
        for row, column, repeat in state["out"]:
            self.hand_out(row, column, repeat)
        for row, column, repeat in state["dropped"]:
            self.release(row, column, repeat, DROPPED)
        self.opened, self.finished = dict(state["opened"]), state["finished"]
