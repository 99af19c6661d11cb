"""The search: baselines, then propose and race until the iterations or a cap end it, then the sealed test."""

from functools import partial

from coevolve.search.dispatch.runner import Runner
from coevolve.search.dispatch.sweep import full_sweep
from coevolve.search.proposals.admission import Admission
from coevolve.search.proposals.proposing import Proposing
from coevolve.search.spending.budget import Amount, CapReached
from coevolve.search.tracking.reporter import Reporter
from coevolve.search.tracking.state import State
from coevolve.store import Candidate

PRICED = 8
"""Trials after which their measured cost and time are trusted to say whether a search can fit."""


class Search:
    def __init__(self, state: State, runner: Runner, reporter: Reporter) -> None:
        self.state, self.runner, self.reporter = state, runner, reporter
        self.store, self.standings, self.forecast = state.project.store, state.standings, state.forecast
        self.admission = Admission(state.trials)
        self.proposing = Proposing(state.trials, self.admission)
        # One worker has nothing to overlap with, and without overlap a seed gives the same search each time.
        self.overlapping = not self.standings.selector.synchronous and state.project.config.search.workers > 1

    def search(self) -> str:
        """Returns what ended it: "iterations", or a cap's key."""
        state, standings = self.state, self.standings
        self._start()
        stopped = "iterations"
        try:
            for number in range(state.iterations_done + 1, state.project.config.search.iterations + 1):
                state.trials.iteration = number
                self.reporter.stage(f"iteration {number}")
                standings.enter(self._propose(number))
                self.reporter.proposed(number)
                self._screen(number)
        except CapReached as cap:
            stopped = str(cap)
        self.reporter.stage("final race")
        standings.finish()
        self.runner.drive(standings)
        return self.runner.cap or stopped

    def test(self) -> str:
        """Run the winner and the baselines on the test split. Returns the cap that cut it short, if one did."""
        names = [self.store.leaderboard()[0].candidate, *self.standings.baselines]
        sweep = full_sweep(self.state.project, names, "test", "test")
        self.state.budget.reserve, self.runner.cap = Amount, ""
        self.reporter.stage("test", sweep)
        self.runner.drive(sweep)
        return self.runner.cap

    def _start(self) -> None:
        """Run the baselines, or on a resume, whatever the stop cut short."""
        state, runner = self.state, self.runner
        self.reporter.stage("baselines" if not state.iterations_done else "resuming")
        self.admission.admit_given(state.unadmitted)
        state.budget.reserve = partial(self.forecast.test, safe=False)
        runner.drive(self.standings, lambda: not runner.running or state.prices.seconds.count >= PRICED)
        with runner.draining(self.standings):
            state.check_start_fits()  # again, now that the price of a trial is measured
        runner.drive(self.standings)
        state.budget.reserve = self.forecast.test

    def _propose(self, number: int) -> list[Candidate]:
        """Raises CapReached where the iteration, the final race and the test would no longer all fit."""
        forecast = self.forecast
        room = self.state.budget.room(
            forecast.checks + forecast.newcomers() + forecast.owed() + forecast.test()
        )
        proposal = self.runner.aside(partial(self.proposing.iteration, number, forecast.attempt, room))
        self.runner.drive(self.standings, proposal.done)  # the leaders race on while the proposer thinks
        forecast.measure_proposals()
        with self.runner.draining(self.standings):
            return proposal.result()

    def _screen(self, iteration: int) -> None:
        """Run the newcomers until the next step can judge them."""
        search, runner = self.state.project.config.search, self.runner
        if not self.overlapping:
            runner.drive(self.standings)
        elif iteration < search.iterations or search.limits:  # the final race need not wait, but for limits
            runner.drive(self.standings, lambda: not runner.running or self.standings.screened())
