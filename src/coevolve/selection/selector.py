"""The ask-and-tell front of every policy."""

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from coevolve.errors import InputError
from coevolve.plugins import resolve
from coevolve.selection.estimates import as_estimate, estimate_table
from coevolve.selection.ledger import DONE, DROPPED, FREE, OUT, Ledger
from coevolve.selection.meter import Meter
from coevolve.selection.policy import POLICIES, Options, Policy
from coevolve.selection.pool import Costs, Groups, History, Pool, name_of
from coevolve.selection.values import Cell, Estimate, Trial, number, whole

STATE_FORMAT = 1


class Selector:
    """Decides which tasks to run on which candidate, and says who is best and how surely.

    Args:
        tasks: The names of the validation tasks.
        fraction: Each candidate adds this share of the tasks, rounded up, to the budget.
        seed: Fixes every random choice.
        policy: A key of `POLICIES`, or your own `module:Class`.
        groups: Each task's data set. The score is the plain mean of the groups' means.
        counts: The tasks that a candidate adds for each group, in place of `fraction`.
        costs: What a trial on each task is expected to cost, until `tell` knows better.
        repeats: How often a full run repeats each task.
        estimator: Forces "hajek" or "difference" on the published method.
        start: "full" runs the baselines on every task; "race" races them like any candidate.
        dollars: What each candidate adds to the budget in money, in place of trials.
        tolerance: Makes the budget a cap. Newcomers only get a short look, and `finish` races until the
            winner is expected to trail the best by no more than this score.
        point_value: The dollars that 0.01 of the winner's score is worth. Makes the budget a cap: the race
            stops once more trials are expected to gain less than they cost.
        history: `{harness: {task: score}}` from other runs, which tells which tasks are hard.

    A call that raises `InputError` has changed nothing.
    """

    def __init__(
        self,
        tasks: Iterable[str],
        fraction: float = 0.2,
        seed: int = 0,
        *,
        policy: str = "race",
        groups: Groups | None = None,
        counts: Mapping[str, int] | Sequence[int] | None = None,
        costs: Costs | None = None,
        repeats: int = 1,
        estimator: str | None = None,
        start: str = "full",
        dollars: float | None = None,
        tolerance: float | None = None,
        point_value: float | None = None,
        history: History | None = None,
    ) -> None:
        self._pool = Pool(tasks, fraction, groups, counts, costs, repeats, history)
        self._ledger = Ledger(self._pool)
        self._options = Options(whole(seed, "seed"), estimator, start, dollars, tolerance, point_value)
        self._policy: Policy = resolve("policy", str(policy), POLICIES)(self._ledger, self._options)
        self._options.check(policy, self._policy.takes)
        self.policy = policy
        self._rows: dict[str, int] = {}
        self._iteration = 0
        self._queue: deque[Cell] = deque()
        self._durations = Meter(self._ledger, "seconds")

    @property
    def synchronous(self) -> bool:
        """Whether an iteration's outcomes must all be in before the next one's trials can start."""
        return self._policy.synchronous

    @property
    def allowance(self) -> int:
        """The trials that one candidate adds to the budget."""
        return self._policy.allowance()

    def add_candidate(self, name: str, parent: str | None = None, baseline: bool = False) -> None:
        """Enter a candidate. Those added between two calls of `ask` are one iteration."""
        name = name_of(name, "candidate")
        if name in self._rows:
            raise InputError(f"there is already a candidate {name!r}")
        parent_row = None if parent is None else self._row(parent)
        in_full = bool(baseline) and self._options.start == "full"
        self._rows[name] = len(self._rows)
        self._ledger.add(name, parent_row, bool(baseline), in_full, self._iteration)
        self._ledger.finished = False
        self._queue.clear()

    def close_iteration(self) -> None:
        """End the iteration as `ask` does, for a caller that replays outcomes and asks for nothing."""
        for entry in reversed(self._ledger.entries):
            if not entry.in_full:
                self._iteration = entry.iteration + 1
                return

    def ask(self, n: int | None = None) -> list[Trial]:
        """At most `n` trials, or one batch; none if nothing is worth running until more is told."""
        wanted = math.inf if n is None else whole(n, "n")
        self.close_iteration()
        trials: list[Trial] = []
        while len(trials) < wanted:
            if not self._queue and ((n is None and trials) or not self._plan()):
                break
            row, column = self._queue.popleft()
            repeat = self._ledger.free_repeat(row, column)
            if repeat is not None:
                self._ledger.hand_out(row, column, repeat)
                trials.append(self._trial(row, column, repeat))
        return trials

    def tell(
        self, trial: Trial, score: float, cost: float | None = None, seconds: float | None = None
    ) -> None:
        """Report a trial that `ask` handed out, in any order, with its dollars and duration if known."""
        slot = self._slot(*trial)
        if self._ledger.status(*slot) not in (OUT, DONE):
            raise InputError(f"{trial} is not out; use observe() for an outcome that was not asked for")
        self._record(slot, True, score, cost, seconds)

    def observe(
        self,
        candidate: str,
        task: str,
        score: float,
        repeat: int | None = None,
        cost: float | None = None,
        seconds: float | None = None,
        charge: bool = False,
    ) -> None:
        """Load an outcome that was not asked for. It is free, unless `charge` counts it as asked."""
        row, column, first = self._slot(candidate, task, repeat or 0)
        if repeat is None:
            statuses = [self._ledger.status(row, column, r) for r in range(self._pool.repeats)]
            first = statuses.index(min(statuses, key=(FREE, DROPPED, OUT, DONE).index))
        self._record((row, column, first), bool(charge), score, cost, seconds)
        self._queue.clear()

    def abandon(self, trial: Trial, retry: bool = True) -> None:
        """Refund a trial that will not come back. Without `retry` it is never asked for again."""
        slot = self._slot(*trial)
        status = self._ledger.status(*slot)
        if status == DONE or (retry and status != OUT):
            raise InputError(f"{trial} is not out")
        self._ledger.release(*slot, FREE if retry else DROPPED)

    def exclude(self, candidate: str) -> None:
        """Take a candidate out of the running. Its outcomes still tell which tasks are hard."""
        self._ledger.entries[self._row(candidate)].excluded = True
        self._queue.clear()

    def finish(self) -> None:
        """Let `ask` spend what was saved for the end. A new candidate reopens the search."""
        self._ledger.finished = True

    def remaining(self) -> int:
        """The most trials that `ask` could still hand out, with the baselines' and the saved ones."""
        baselines = sum(e.free for e in self._ledger.entries if e.in_full and not e.excluded)
        return baselines + self._policy.remaining()

    def pending(self) -> list[Trial]:
        """The trials that are out."""
        return [self._trial(*slot) for slot in self._ledger.out]

    def estimates(self) -> dict[str, Estimate]:
        """Every candidate's estimate in order of arrival, excluded ones too."""
        if not self._rows:
            return {}
        table = estimate_table(self._policy).tolist()
        return {name: as_estimate(name, table[row]) for name, row in self._rows.items()}

    def best(self) -> Estimate:
        """The highest score of a candidate that has run and is not excluded; the earliest in a tie."""
        eligible, table = self._eligible(), estimate_table(self._policy)
        row = eligible[table[eligible, 0].round(12).argmax()]
        return as_estimate(self._ledger.entries[row].name, table[row].tolist())

    def leader(self) -> str:
        """The candidate to build on. It is the best, unless `race` puts that one's score down to luck."""
        eligible, abilities = self._eligible(), self._policy.abilities()
        if abilities is None or np.isnan(abilities[eligible]).all():
            return self.best().candidate
        return self._ledger.entries[eligible[np.nanargmax(abilities[eligible].round(9))]].name

    def state(self) -> dict[str, Any]:
        """Plain JSON values from which `from_state` carries on. Trials that are out stay out."""
        return {
            "format": STATE_FORMAT,
            "arguments": {"policy": self.policy, **self._pool.arguments(), **asdict(self._options)},
            "ledger": self._ledger.state(),
            **self._policy.state(),
            "iteration": self._iteration,
            "queue": [list(cell) for cell in self._queue],
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        if not isinstance(state, Mapping) or state.get("format") != STATE_FORMAT:
            raise InputError(f"this is not a selector's state of format {STATE_FORMAT}")
        try:
            arguments = dict(state["arguments"])
            arguments["costs"] = dict(arguments["costs"])
            arguments["history"] = {str(i): dict(row) for i, row in enumerate(arguments["history"])}
            selector = cls(**arguments)
            selector._ledger.restore(state["ledger"])
            selector._policy.restore(state)
            selector._iteration = state["iteration"]
            selector._queue.extend((row, column) for row, column in state["queue"])
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"the selector's state is damaged: {error!r}") from error
        selector._rows = {entry.name: row for row, entry in enumerate(selector._ledger.entries)}
        return selector

    def _eligible(self) -> list[int]:
        entries = self._ledger.entries
        running = [row for row, entry in enumerate(entries) if not entry.excluded]
        if not running:
            raise InputError("no candidate is in the running")
        tried = [row for row in running if entries[row].done] or running
        if self._policy.scores() is None:  # the model's hopes alone never make a winner
            return [row for row in tried if entries[row].total] or tried[:1]
        return tried

    def _plan(self) -> bool:
        """Queue the next batch, baselines before all else, and the tasks known to be long first."""
        ledger = self._ledger
        cells = [
            (row, column)
            for row, entry in enumerate(ledger.entries)
            if entry.in_full and entry.free and not entry.excluded
            for column in np.repeat(np.arange(self._pool.size), ledger.count(row, FREE)).tolist()
        ]
        if not cells and ledger.entries:
            cells = [
                (row, column)
                for row, column in self._policy.plan()
                if not ledger.entries[row].excluded and ledger.free_repeat(row, column) is not None
            ]
            if cells:
                del cells[self._policy.remaining() :]
        if cells:
            seconds = self._durations.factors()[1]
            self._queue.extend(sorted(cells, key=lambda cell: (-seconds[cell[1]], cell[1])))
        return bool(cells)

    def _record(
        self,
        slot: tuple[int, int, int],
        charge: bool,
        score: float,
        cost: float | None,
        seconds: float | None,
    ) -> None:
        if self._ledger.status(*slot) == DONE:
            raise InputError(f"{self._trial(*slot)} already has a score")
        self._ledger.record(
            *slot,
            charge,
            number(score, "a score", 1),
            math.nan if cost is None else number(cost, "a cost"),
            math.nan if seconds is None else number(seconds, "seconds"),
        )

    def _row(self, candidate: str) -> int:
        try:
            return self._rows[candidate]
        except (KeyError, TypeError):
            raise InputError(f"unknown candidate {candidate!r}") from None

    def _slot(self, candidate: str, task: str, repeat: int = 0) -> tuple[int, int, int]:
        try:
            column = self._pool.column[task]
        except (KeyError, TypeError):
            raise InputError(f"unknown task {task!r}") from None
        return self._row(candidate), column, whole(repeat, "repeat", 0, self._pool.repeats - 1)

    def _trial(self, row: int, column: int, repeat: int) -> Trial:
        return Trial(self._ledger.entries[row].name, self._pool.tasks[column], repeat)
