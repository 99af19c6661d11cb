"""Keep the store's leaderboard and the user up to date while a search runs."""

import time

from coevolve.search.dispatch.sweep import Sweep
from coevolve.search.spending.budget import Amount
from coevolve.search.spending.oversight import Oversight
from coevolve.search.summary.caveats import early_warnings
from coevolve.search.tracking.state import State
from coevolve.store import Leader, Ranked
from coevolve.text import one_line

PAUSE = 0.5
SHARE_OF_TIME = 0.05
"""Estimating everyone's score is slow in a large search, so it is done less often there."""
EARLY = 10
"""Iterations before each of which it looks for signs of a wrong set-up."""


class Reporter:
    def __init__(self, state: State, oversight: Oversight, testing: bool) -> None:
        self._state, self._oversight, self._testing = state, oversight, testing
        self._store = state.project.store
        self._stage, self._due = "", 0.0
        self._sweep: Sweep | None = None
        self._warned: set[str] = set()

    def stage(self, name: str, sweep: Sweep | None = None) -> None:
        """`sweep` is the test. By then the leaderboard is final."""
        self._stage, self._sweep = "comparing" if self._state.comparing and sweep is None else name, sweep
        self._store.set_fact("stage", self._stage)
        self._update()

    def warn(self, iteration: int) -> None:
        """Each kind once, and only early on: the summary has them all."""
        for kind, warning in early_warnings(self._store).items() if iteration <= EARLY else ():
            if kind not in self._warned:
                self._warned.add(kind)
                self._oversight.watcher.happened(warning)

    def proposed(self, iteration: int) -> None:
        tell = self._oversight.watcher.happened
        for candidate in self._state.standings.candidates.values():
            if candidate.iteration == iteration:
                tell(f"new: {candidate.name}. {one_line(candidate.hypothesis)}")
        for rejection in self._store.rejections():
            if rejection.iteration == iteration:
                tell(f"rejected: {rejection.name}: {one_line(rejection.reason)}")
        if failure := self._store.iterations()[-1]:
            tell(f"the proposer failed: {one_line(failure)}")

    def tick(self) -> None:
        self._oversight.review(self._left)
        if time.monotonic() >= self._due:
            self._update()

    def _update(self) -> None:
        began = time.monotonic()
        leaderboard = save_leaderboard(self._state) if self._sweep is None else self._store.leaderboard()
        self._state.budget.save_clock()
        self._store.sync()
        self._oversight.show(self._stage, self._left(), next(iter(leaderboard), None))
        self._due = time.monotonic() + max(PAUSE, (time.monotonic() - began) / SHARE_OF_TIME)

    def _left(self) -> Amount:
        if self._sweep is not None:
            return self._state.prices.of(len(self._sweep.waiting))
        return self._state.forecast.rest(len(self._state.iterations), self._testing)


def save_leaderboard(state: State) -> list[Ranked]:
    """Store it for the proposer, `status` and the report. It is empty until a trial has ended."""
    store, trials, spent = state.project.store, state.prices.seconds.count, state.budget.spent
    leaderboard = state.standings.leaderboard() if trials else []
    state.forecast.note_leaders(leaderboard)
    with store.transaction():
        store.set_fact("leaderboard", [line._asdict() for line in leaderboard])
        for line in leaderboard[:1]:
            store.add_leader(Leader(state.trials.iteration, trials, spent.cost, spent.seconds, *line[:4]))
    return leaderboard
