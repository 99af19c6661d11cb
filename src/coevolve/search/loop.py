"""The search: baselines, then propose and race until the iterations or a cap end it, then the sealed test."""

from functools import partial

from coevolve.search.dispatch.health import check_scale
from coevolve.search.dispatch.runner import Runner
from coevolve.search.dispatch.sweep import Sweep, record_looks
from coevolve.search.proposals.admission import Admission
from coevolve.search.proposals.proposing import Exhausted, Proposing
from coevolve.search.spending.budget import Amount, CapReached
from coevolve.search.tracking.reporter import Reporter
from coevolve.search.tracking.state import State
from coevolve.store import Candidate

PRICED = 8
"""Trials after which their measured cost and time are trusted to say whether a search can fit."""


class Search:
    def __init__(self, state: State, runner: Runner, reporter: Reporter) -> None:
        self.state, self.runner, self.reporter = state, runner, reporter
        self.standings, self.forecast = state.standings, state.forecast
        self.admission = Admission(state.trials)
        self.proposing = Proposing(state.trials, self.admission)

    def search(self) -> str:
        """Returns what ended it: "iterations", "exhausted", or a cap's key."""
        self._run_baselines()
        stopped = "iterations"
        try:
            for number in self.state.iterations:
                self.standings.enter(self._propose(number))
                self.reporter.proposed(number)
                self._screen_newcomers()
        except CapReached as cap:
            stopped = str(cap)
        except Exhausted:
            stopped = "exhausted"
        self._race_to_the_end()
        return self.runner.cap or stopped

    def test(self) -> str:
        """Run the winner and the baselines on the test split. Returns the cap that cut it short, if one did."""
        project, sweep = self.state.project, Sweep(self.state.test_trials())
        record_looks(project, [project.store.leaderboard()[0].candidate], "test")
        self.state.budget.reserve, self.runner.cap = Amount, ""
        self.reporter.stage("test", sweep)
        self.runner.drive(sweep, last=True)
        return self.runner.cap

    def _run_baselines(self) -> None:
        """Or on a resume, whatever the stop cut short."""
        state, runner = self.state, self.runner
        self.reporter.stage("resuming" if state.trials.iteration else "baselines")
        self.admission.admit_given(state.unadmitted)
        state.budget.reserve = partial(self.forecast.test, safe=False)
        runner.drive_until(self.standings, lambda: not runner.running or state.prices.seconds.count >= PRICED)
        with runner.draining(self.standings):
            state.check_start_fits()  # again, now that the price of a trial is measured
        runner.drive(self.standings)
        if not state.trials.iteration:
            check_scale(state.project.store)
        state.budget.reserve = self.forecast.test

    def _propose(self, number: int) -> list[Candidate]:
        """Raises CapReached where the iteration, the final race and the test would no longer all fit."""
        state, forecast = self.state, self.forecast
        state.trials.iteration = number
        self.reporter.stage(f"iteration {number}")
        self.reporter.warn(number)
        room = state.budget.room(keep=forecast.newcomers() + forecast.owed() + forecast.test())
        proposal = self.runner.aside(partial(self.proposing.iteration, number, forecast.attempt, room))
        self.runner.drive_until(self.standings, proposal.done)  # the leaders race on while it thinks
        state.iterations = state.iterations[1:]
        forecast.measure_proposals()
        with self.runner.draining(self.standings):
            return proposal.result()

    def _screen_newcomers(self) -> None:
        """Run them until the next step can judge them."""
        settings, runner = self.state.project.config.search, self.runner
        # One worker has nothing to overlap with, and without overlap a seed gives the same search each time.
        if self.standings.selector.synchronous or settings.workers == 1:
            runner.drive(self.standings)
        elif self.state.iterations or settings.limits:  # the final race need not wait, but for limits
            runner.drive_until(self.standings, lambda: not runner.running or self.standings.screened())

    def _race_to_the_end(self) -> None:
        self.state.iterations = range(0)
        self.reporter.stage("final race")
        self.standings.finish()
        self.runner.drive(self.standings, last=True)
