"""Keep the store's leaderboard and the watcher up to date while a search runs."""

import time

from coevolve.search.dispatch.sweep import Sweep
from coevolve.search.spending.budget import Amount
from coevolve.search.spending.progress import Progress, Watcher
from coevolve.search.tracking.state import State
from coevolve.store import Leader
from coevolve.text import one_line

PAUSE = 0.5
SHARE_OF_TIME = 0.05
"""Estimating everyone's score is slow in a large search, so it is done less often there."""


class Reporter:
    def __init__(self, state: State, watcher: Watcher, testing: bool) -> None:
        self._state, self._watcher, self._testing = state, watcher, testing
        self._store = state.project.store
        self._stage, self._due = "", 0.0
        self._sweep: Sweep | None = None
        self._leader = next(iter(self._store.leaderboard()), None)
        self._saved: tuple[int, int] | None = None
        self._proposed = state.iterations_done

    def stage(self, name: str, sweep: Sweep | None = None) -> None:
        """`sweep` is the test. By then the leaderboard is final."""
        self._stage, self._sweep = name, sweep
        self._store.set_fact("stage", name)
        self.update()

    def proposed(self, iteration: int) -> None:
        self._proposed = iteration
        for candidate in self._state.standings.candidates.values():
            if candidate.iteration == iteration:
                self._watcher.happened(f"new: {candidate.name}. {one_line(candidate.hypothesis)}")
        for rejection in self._store.rejections():
            if rejection.iteration == iteration:
                self._watcher.happened(f"rejected: {rejection.name}: {one_line(rejection.reason)}")
        if failure := self._store.iterations()[-1]:
            self._watcher.happened(f"the proposer failed twice: {one_line(failure)}")

    def tick(self) -> None:
        if time.monotonic() >= self._due:
            self.update()

    def update(self) -> None:
        began = time.monotonic()
        if self._sweep is None:
            self.save_leaderboard()
        self._state.budget.save_clock()
        self._store.sync()
        left, spent = self._left(), self._state.budget.spent
        timed = self._state.prices.seconds.count
        progress = Progress(
            self._stage, self._leader, spent.trials, left.trials, spent.cost, left.seconds if timed else None
        )
        self._watcher.progressed(progress)
        self._due = time.monotonic() + max(PAUSE, (time.monotonic() - began) / SHARE_OF_TIME)

    def save_leaderboard(self) -> None:
        state = self._state
        trials = state.prices.seconds.count
        if not trials:
            return
        leaderboard = state.standings.leaderboard()
        state.forecast.note_leaders(leaderboard)
        self._leader, spent = leaderboard[0], state.budget.spent
        with self._store.transaction():
            self._store.set_fact("leaderboard", [line._asdict() for line in leaderboard])
            if self._saved != (trials, state.trials.iteration):
                self._store.add_leader(
                    Leader(state.trials.iteration, trials, spent.cost, spent.seconds, *self._leader[:4])
                )
        self._saved = trials, state.trials.iteration

    def _left(self) -> Amount:
        state, forecast = self._state, self._state.forecast
        if self._sweep is not None:
            return state.prices.of(len(self._sweep.waiting))
        iterations = 0 if self._stage == "final race" else state.iterations_left(self._proposed)
        test = forecast.test(safe=False) if self._testing else Amount()
        return forecast.owed() + forecast.iteration() * iterations + test
