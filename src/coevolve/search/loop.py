"""The search: baselines, then propose and race until the iterations or a cap end it, then the sealed test."""

from functools import partial

from coevolve.search.dispatch.health import check_scale
from coevolve.search.dispatch.runner import Runner, Stage
from coevolve.search.dispatch.sweep import record_looks
from coevolve.search.proposals.proposing import Exhausted, Proposing
from coevolve.search.setup.archive import earlier_looks
from coevolve.search.spending.budget import CapReached
from coevolve.search.spending.oversight import Watcher
from coevolve.search.spending.prices import Amount
from coevolve.search.tracking.news import News
from coevolve.search.tracking.state import State

PRICED = 8
"""Trials after which their measured cost and time are trusted to say whether a search can fit."""


class Search:
    def __init__(self, state: State, runner: Runner, watcher: Watcher) -> None:
        self.state, self.runner, self.store = state, runner, state.project.store
        self.standings, self.forecast, self.budget = state.standings, state.forecast, state.budget
        self.proposing, self.news = Proposing(state.trials), News(self.store, watcher)

    def search(self) -> None:
        self.state.reopen()
        self._run_baselines()
        stopped, iterations = "iterations", self.state.iterations
        try:
            for number in iterations:
                self._propose(number)
                self._screen_newcomers()
            self.proposing.stop_if_failing(len(iterations))
        except CapReached as cap:
            stopped = str(cap)
        except Exhausted:
            stopped = "exhausted"
        self.proposing.stop_if_failing(len(self.store.iterations()))  # whatever ended it
        self._race_to_the_end()
        self.state.finish(self.runner.cap or stopped, tested=False)
        self.proposing.history.update(self.state.leaderboard)

    def test(self) -> None:
        """Run the winner and the baselines on the test split."""
        project, store, finished = self.state.project, self.store, self.store.fact("finished")
        if self.state.testing and not finished["tested"]:
            store.set_fact("about", store.fact("about") | {"earlier_looks": earlier_looks(project)})
            record_looks(project, [store.leaderboard()[0].candidate], "test")
            self.budget.reserve = Amount
            self.runner.sweep("test", self.state.test_trials(), store.leaderboard)
            self.state.finish(self.runner.cap or finished["stopped"], tested=True)

    def _run_baselines(self) -> None:
        """Or on a resume, whatever the stop cut short."""
        state, runner = self.state, self.runner
        self._begin("resuming" if state.trials.iteration else "baselines")
        self.proposing.admission.admit_given(state.unadmitted)
        self.budget.reserve = partial(self.forecast.test, safe=False)
        runner.drive_until(lambda: not runner.running or self.budget.prices.seconds.count >= PRICED)
        state.check_start_fits()  # again, now that the price of a trial is measured
        runner.drive()
        if not state.trials.iteration:
            check_scale(self.store)
        self.budget.reserve = self.forecast.test

    def _propose(self, number: int) -> None:
        """The leaders race on while the proposer thinks.

        Raises CapReached where the iteration, the final race and the test would no longer all fit.
        """
        state, forecast = self.state, self.forecast
        state.trials.iteration = number
        self._begin(f"iteration {number}")
        self.news.warn(number)
        room = self.budget.room(keep=lambda: forecast.newcomers() + forecast.owed() + forecast.test())
        accepted = self.runner.aside(
            partial(self.proposing.iteration, number, state.leaderboard, forecast.attempt, room)
        )
        state.iterations = state.iterations[1:]
        forecast.measure_proposals()
        self.standings.enter(accepted)
        self.news.proposed(number, accepted)
        self.proposing.stop_if_failing()

    def _screen_newcomers(self) -> None:
        """Run them until the next step can judge them."""
        settings, runner = self.state.project.config.search, self.runner
        # One worker has nothing to overlap with, and without overlap a seed gives the same search each time.
        if self.standings.selector.synchronous or settings.workers == 1:
            runner.drive()
        elif self.state.iterations or settings.limits:  # the final race need not wait, but for limits
            runner.drive_until(lambda: not runner.running or self.standings.screened())

    def _race_to_the_end(self) -> None:
        self.state.iterations = range(0)
        self._begin("final race")
        self.standings.finish()
        self.runner.drive(last=True)
        self.state.save_leaderboard()

    def _begin(self, stage: str) -> None:
        name = "comparing" if self.state.comparing else stage
        self.store.set_fact("stage", name)
        self.runner.begin(Stage(name, self.standings, self.state.left, self.state.save_leaderboard))
