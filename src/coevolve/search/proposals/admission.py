"""Decide which folders become candidates. One that is turned down costs no trial."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from coevolve.benchmarks import Harness
from coevolve.candidates import (
    Files,
    LeakDetector,
    Proposal,
    check_editable,
    check_name,
    digest,
    read_proposal,
)
from coevolve.errors import CandidateError, InputError
from coevolve.search.dispatch.trials import Trials
from coevolve.search.setup.entrants import Entrant, take_in, unique
from coevolve.search.spending.budget import CapReached
from coevolve.search.spending.prices import Amount
from coevolve.store import Candidate, Charge, Rejection
from coevolve.text import one_line


class Admission:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._project = trials, trials.project

    def admit_given(self, entrants: Sequence[Entrant]) -> None:
        """The user's own harnesses, all or none. One that fails its check is bad input."""
        store, accepted = self._project.store, []
        for candidate, files, _ in entrants:
            try:
                accepted.append((candidate, files, self.smoke_check(candidate.name, files).memo))
            except CandidateError as error:
                reason = one_line(str(error), 900)
                raise InputError(f"the harness {candidate.name} fails its check: {reason}") from None
        with store.transaction():
            for row in accepted:
                store.add_candidate(*row)

    def admit_proposed(self, out: Path, iteration: int) -> list[Candidate]:
        """Accept or reject each folder in `out`, and end the iteration, all in one transaction."""
        store, wanted = self._project.store, self._project.config.search.candidates
        known, rejections = store.candidates(guests=True), []
        accepted: list[tuple[Candidate, Files, object]] = []
        for folder in proposed_folders(out):
            proposal = Proposal()
            try:
                check_name(folder.name)
                files, proposal = take_in(self._project, folder), read_proposal(folder)
                if len(accepted) == wanted:
                    raise CandidateError(f"an iteration takes {wanted}, and that many were accepted before")
                candidate = _candidate(folder.name, files, proposal, iteration, known)
                self.check_rules(files)
                accepted.append((candidate, files, self.smoke_check(candidate.name, files).memo))
                known.append(candidate)
            except CandidateError as error:
                rejections.append((one_line(folder.name), proposal.hypothesis, str(error)))
        with store.transaction():
            for row in accepted:
                store.add_candidate(*row)
            for rejection in rejections:
                store.reject(Rejection(iteration, *rejection))
            store.end_iteration(iteration)
        return [candidate for candidate, _, _ in accepted]

    def check_rules(self, files: Files) -> None:
        """It changes only what is editable, in at least one baseline, and memorises no task."""
        objections = []
        for original in self._originals:
            try:
                check_editable(files, original, self._project.config.search.editable)
            except CandidateError as error:
                objections.append(error)
        if len(objections) == len(self._originals):
            raise objections[0]
        if leak := self._leaks.find(files):
            raise CandidateError(leak)

    def smoke_check(self, name: str, files: Files) -> Harness:
        """Raises CandidateError. Whatever a harness asks of the model while it learns is paid for here, once."""
        harness = Harness(name, self._project.unpack(name, files), digest(files))
        try:
            harness = self._trials.retried(lambda: self._check_once(harness))
        except CandidateError:
            shutil.rmtree(harness.folder, ignore_errors=True)
            raise
        self._project.keep(harness)
        return harness

    def _check_once(self, harness: Harness) -> Harness:
        budget = self._trials.budget
        try:
            ticket = budget.start("check", harness.name, self._trials.iteration, Amount())
        except CapReached as cap:
            raise CandidateError(f"{cap} leaves no room for it") from None
        most = budget.room(budget.reserve).max_cost
        passed, seconds = self._trials.timed(ticket, lambda: self._project.benchmark.check(harness, most))
        budget.settle(ticket, Charge(passed.cost, seconds, passed.calls))
        return replace(harness, memo=passed.memo)

    @cached_property
    def _originals(self) -> list[Files]:
        return [self._project.store.files(name) for name in self._project.store.baselines()]

    @cached_property
    def _leaks(self) -> LeakDetector:
        return LeakDetector(self._project.tasks("val"), self._project.tasks("train"), self._originals)


def proposed_folders(out: Path) -> list[Path]:
    """Loose files and hidden folders are a proposer's notes, not candidates."""
    return sorted(path for path in out.iterdir() if not path.name.startswith(".") and not path.is_file())


def _candidate(
    name: str, files: Files, proposal: Proposal, iteration: int, known: Sequence[Candidate]
) -> Candidate:
    running = {candidate.name: candidate for candidate in known if candidate.role != "guest"}
    content = digest(files)
    for other in running.values():
        if other.digest == content:
            raise CandidateError(f"it is identical to {other.name}: a duplicate is not run again")
    # A slip in a parent's name is no reason to throw away work that was paid for.
    parents = tuple(parent for parent in proposal.parents if parent in running)
    slips = "".join(f" (Its parent {slip} is unknown.)" for slip in proposal.parents if slip not in running)
    name = unique(name, [candidate.name for candidate in known])
    return Candidate(name, "proposed", iteration, content, parents, proposal.hypothesis + slips)
