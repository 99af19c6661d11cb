"""Decide which folders become candidates. One that is turned down costs no trial."""

import shutil
import time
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
from coevolve.errors import CandidateError, CoevolveError, InputError
from coevolve.search.dispatch.trials import Trials
from coevolve.search.setup.entrants import Entrant, take_in, unique
from coevolve.search.spending.budget import Amount, CapReached
from coevolve.store import Candidate, Charge, Rejection
from coevolve.text import one_line


class Admission:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._project = trials, trials.project

    def admit_given(self, entrants: Sequence[Entrant]) -> None:
        """The user's own harnesses, all or none. One that fails its check is bad input."""
        checked = []
        for candidate, files, _ in entrants:
            try:
                checked.append(self.smoke_check(candidate.name, files))
            except CandidateError as error:
                raise InputError(
                    f"the harness {candidate.name} fails its check: {one_line(str(error), 900)}"
                ) from None
        with self._project.store.transaction():
            self._store(entrants, checked)

    def admit_proposed(self, out: Path, iteration: int) -> list[Candidate]:
        """Accept or reject each folder in `out`, and end the iteration, all in one transaction."""
        store, wanted = self._project.store, self._project.config.search.candidates
        known = store.candidates(guests=True)
        entrants: list[Entrant] = []
        checked, rejections = [], []
        for folder in proposed_folders(out):
            proposal = Proposal()
            try:
                check_name(folder.name)
                files = take_in(self._project, folder)
                proposal = read_proposal(folder)
                if len(entrants) == wanted:
                    raise CandidateError(
                        f"an iteration takes {wanted}, and that many were accepted before it"
                    )
                candidate = _candidate(folder.name, files, proposal, iteration, known)
                self.check_rules(files)
                checked.append(self.smoke_check(candidate.name, files))
            except CandidateError as error:
                rejections.append(
                    Rejection(iteration, one_line(folder.name), proposal.hypothesis, str(error))
                )
            else:
                entrants.append(Entrant(candidate, files))
                known.append(candidate)
        with store.transaction():
            self._store(entrants, checked)
            for rejection in rejections:
                store.reject(rejection)
            store.end_iteration(iteration)
        return [entrant.candidate for entrant in entrants]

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
            return self._trials.retried(lambda: self._check_once(harness))
        except CandidateError:
            shutil.rmtree(harness.folder, ignore_errors=True)
            raise

    def _check_once(self, harness: Harness) -> Harness:
        budget, began = self._trials.budget, time.monotonic()
        try:
            ticket = budget.start("check", harness.name, self._trials.iteration, Amount())
        except CapReached as cap:
            raise CandidateError(f"{cap} leaves no room for it") from None
        try:
            passed = self._project.benchmark.check(harness, budget.room(budget.reserve()).max_cost)
        except CoevolveError as error:
            self._trials.raise_if_halting()
            budget.settle(ticket, Charge(error.cost, time.monotonic() - began, failure=str(error)))
            raise
        budget.settle(ticket, Charge(passed.cost, time.monotonic() - began, passed.calls))
        return replace(harness, memo=passed.memo)

    def _store(self, entrants: Sequence[Entrant], checked: Sequence[Harness]) -> None:
        for entrant, harness in zip(entrants, checked, strict=True):
            self._project.store.add_candidate(entrant.candidate, entrant.files, harness.memo)
            self._project.keep(harness)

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
    slips = "".join(
        f" (Its parent {parent} is unknown.)" for parent in proposal.parents if parent not in running
    )
    name = unique(name, [candidate.name for candidate in known])
    return Candidate(name, "proposed", iteration, content, parents, proposal.hypothesis + slips)
