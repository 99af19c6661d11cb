"""One iteration's proposal: bring the history up to date, ask the proposer, and admit what it wrote."""

from itertools import takewhile

from coevolve.errors import CoevolveError, InfrastructureError
from coevolve.execution.scratch import remove
from coevolve.proposers import Round
from coevolve.search.dispatch.trials import Trials
from coevolve.search.proposals.admission import Admission, proposed_folders
from coevolve.search.proposals.drafts import Drafts
from coevolve.search.spending.budget import CapReached, Room
from coevolve.search.spending.prices import Amount
from coevolve.store import Candidate, Charge, Ranked
from coevolve.store.history import History
from coevolve.text import one_line

NO_FOLDER = (
    "it wrote no candidate folder; each candidate is a folder of its own in $COEVOLVE_OUT, not loose files"
)
ATTEMPTS = 2
FAILED_ITERATIONS = 3
"""So many in a row stop the run."""


class Exhausted(Exception):
    """The proposer has nothing left to propose. That ends the iterations, and is no failure."""


class Proposing:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._project, self.admission = trials, trials.project, Admission(trials)
        self._out = self._project.home / "proposal"
        self.history = History(self._project.store, self._project.home / "history")

    def iteration(
        self, number: int, leaderboard: list[Ranked], expected: Amount, room: Room
    ) -> list[Candidate]:
        """`expected` is one attempt's likely cost, and `room` all that may be spent.

        Raises CapReached and Exhausted.
        """
        store = self._project.store
        # What was paid for before a stop is admitted now, and not asked for again.
        waiting = store.fact("proposed") == number and self._out.is_dir()
        if not waiting and (failure := self._ask(number, leaderboard, expected, room)):
            store.end_iteration(number, failure)
            return []
        store.set_fact("proposed", number)
        accepted = self.admission.admit_proposed(self._out, number)
        remove(self._out)
        return accepted

    def stop_if_failing(self, last: int = FAILED_ITERATIONS) -> None:
        """Raise if the proposer failed in each of so many latest iterations. A resume gets them back."""
        failures = self._project.store.iterations()
        streak = len(list(takewhile(bool, reversed(failures))))
        if streak >= last > 0:
            self._project.store.reopen_iterations(len(failures) - streak + 1)
            where = f"{streak} iterations in a row" if streak > 1 else "its iteration"
            raise CoevolveError(
                f"the proposer failed {where}; mend it and run again. Cause: {one_line(failures[-1], 900)}"
            )

    def _ask(self, number: int, leaderboard: list[Ranked], expected: Amount, room: Room) -> str:
        """Why no attempt gave a candidate, or nothing."""
        search, failure = self._project.config.search, ""
        if cap := room.lacks(expected):
            raise CapReached(cap)
        standings, drafts = self.history.update(leaderboard), Drafts(self._trials, self.admission, room)
        limits = {str(name): most for name, most in search.limits.items()}
        for _ in range(ATTEMPTS):
            round = Round(
                self.history.folder, self._out, number, search.candidates, search.seed, standings, drafts,
                failure, room.max_cost, room.max_seconds, tuple(search.editable), limits,
            )  # fmt: skip
            failure = self._project.secrets.redact(self._attempt(round, expected, room))
            if not failure or room.lacks(expected):
                break
        return failure

    def _attempt(self, round: Round, expected: Amount, room: Room) -> str:
        project, budget = self._project, self._trials.budget
        remove(self._out)
        self._out.mkdir()
        ticket = budget.start("proposer", project.config.proposer.kind, round.iteration, expected)
        try:
            effort, seconds = self._trials.timed(ticket, lambda: project.proposer.propose(round))
        except InfrastructureError as fault:
            room.cost -= fault.cost
            return str(fault)
        if effort.failure:
            self._trials.raise_if_halting()
        failure = effort.failure or ("" if proposed_folders(self._out) else NO_FOLDER)
        room.cost -= effort.cost
        tokens = effort.input_tokens, effort.output_tokens
        budget.settle(ticket, Charge(effort.cost, seconds, 0, *tokens, failure, effort.transcript))
        if effort.exhausted:
            raise Exhausted
        return failure
