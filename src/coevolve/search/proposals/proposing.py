"""One iteration's proposal: bring the history up to date, ask the proposer, and admit what it wrote."""

import time
from collections.abc import Sequence
from dataclasses import replace

from coevolve.errors import CoevolveError, InfrastructureError
from coevolve.execution.scratch import remove
from coevolve.proposers import Effort, Round, Standing
from coevolve.search.dispatch.trials import Trials
from coevolve.search.proposals.admission import Admission, proposed_folders
from coevolve.search.proposals.drafts import Drafts
from coevolve.search.spending.budget import Amount, CapReached, Room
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
    def __init__(self, trials: Trials, admission: Admission) -> None:
        self._trials, self._admission, self._project = trials, admission, trials.project
        self._out = self._project.home / "proposal"
        self.history = History(self._project.store, self._project.home / "history")

    def iteration(self, number: int, expected: Amount, room: Room) -> list[Candidate]:
        """`expected` is one attempt's likely cost, and `room` all that may be spent.

        Raises CapReached and Exhausted.
        """
        store = self._project.store
        # What was paid for before a stop is admitted now, and not asked for again.
        waiting = store.fact("proposed") == number and self._out.is_dir()
        if not waiting and (failure := self._ask(number, expected, room)):
            self._fail(number, failure)
            return []
        store.set_fact("proposed", number)
        accepted = self._admission.admit_proposed(self._out, number)
        remove(self._out)
        return accepted

    def _ask(self, number: int, expected: Amount, room: Room) -> str:
        """Why no attempt gave a candidate, or nothing."""
        project, search = self._project, self._project.config.search
        if cap := room.lacks(expected):
            raise CapReached(cap)
        self.history.update()
        round = Round(
            self.history.folder, self._out, number, search.candidates, search.seed,
            self._standings(project.store.leaderboard()), Drafts(self._trials, self._admission, room),
            editable=tuple(search.editable), limits={str(name): most for name, most in search.limits.items()},
        )  # fmt: skip
        for _ in range(ATTEMPTS):
            failure = self._attempt(
                replace(round, max_cost=room.max_cost, max_seconds=room.max_seconds), expected, room
            )
            if not failure or room.lacks(expected):
                break
            round = replace(round, retry_reason=failure)
        return failure

    def _attempt(self, round: Round, expected: Amount, room: Room) -> str:
        budget, began = self._trials.budget, time.monotonic()
        remove(self._out)
        self._out.mkdir()
        ticket = budget.start("proposer", self._project.config.proposer.kind, round.iteration, expected)
        try:
            effort = self._project.proposer.propose(round)
        except InfrastructureError as fault:
            effort = Effort(fault.cost, failure=str(fault))
        except CoevolveError as error:
            budget.settle(ticket, Charge(error.cost, time.monotonic() - began, failure=str(error)))
            raise
        if effort.failure:
            self._trials.raise_if_halting()
        failure = effort.failure or ("" if proposed_folders(self._out) else NO_FOLDER)
        room.cost -= effort.cost
        tokens = effort.input_tokens, effort.output_tokens
        budget.settle(
            ticket, Charge(effort.cost, time.monotonic() - began, 0, *tokens, failure, effort.transcript)
        )
        if effort.exhausted:
            raise Exhausted
        return self._project.secrets.redact(failure)

    def _fail(self, number: int, failure: str) -> None:
        store = self._project.store
        earlier = store.iterations()[1 - FAILED_ITERATIONS :]
        if len(earlier) == FAILED_ITERATIONS - 1 and all(earlier):
            store.reopen_iterations(number - len(earlier))  # a resume gets these iterations back
            raise CoevolveError(
                f"the proposer failed {FAILED_ITERATIONS} iterations in a row; mend it and run again. "
                f"Cause: {one_line(failure, 900)}"
            )
        store.end_iteration(number, failure)

    def _standings(self, leaderboard: Sequence[Ranked]) -> list[Standing]:
        parents = {candidate.name: candidate.parents for candidate in self._project.store.candidates()}
        return [
            Standing(
                line.candidate, self.history.source(line.candidate), parents[line.candidate],
                line.mean, line.low, line.high, line.trials, line.metrics, not line.excluded,
            )
            for line in leaderboard
        ]  # fmt: skip
