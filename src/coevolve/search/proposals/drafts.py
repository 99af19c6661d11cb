"""Let a proposer try a draft on training examples, metered and capped."""

import random
import shutil
import threading
from pathlib import Path

from coevolve.benchmarks import Harness, Outcome, Task
from coevolve.candidates import digest
from coevolve.errors import CandidateError
from coevolve.search.dispatch.trials import Job, Missing, Trials
from coevolve.search.proposals.admission import Admission
from coevolve.search.setup.entrants import take_in
from coevolve.search.spending.budget import CapReached, Room


class Drafts:
    """The allowance of one iteration. Drafts share `room` with the proposer itself."""

    def __init__(self, trials: Trials, admission: Admission, room: Room) -> None:
        self._trials, self._admission, self._room = trials, admission, room
        self._left = trials.project.config.search.draft_trials
        self._lock = threading.Lock()

    def __call__(self, folder: Path, count: int) -> list[tuple[Task, Outcome]]:
        project = self._trials.project
        examples = project.tasks("train")
        with self._lock:
            if not examples:
                raise CandidateError("this benchmark has no training examples to try a draft on")
            if not self._left:
                raise CandidateError("this iteration's allowance of draft trials is used up")
            # The same examples for every draft of an iteration, so that drafts can be compared.
            allowance = min(len(examples), project.config.search.draft_trials)
            order = random.Random(self._trials.iteration).sample(examples, allowance)
            tasks = order[: max(1, min(count, self._left))]
            if cap := self._room.lacks(self._trials.budget.prices.of(len(tasks))):
                raise CandidateError(f"{cap} leaves no room for drafts")
            files = take_in(project, folder)
            self._admission.check_rules(files)
            self._left -= 1  # a failed check is not free either: learning can call the model
            harness = self._admission.smoke_check(f".draft-{digest(files)[:12]}", files)
            self._left -= len(tasks) - 1
            try:
                return [(task, self._try(harness, task)) for task in tasks]
            finally:
                shutil.rmtree(harness.folder, ignore_errors=True)

    def _try(self, harness: Harness, task: Task) -> Outcome:
        try:
            result = self._trials.run(Job("draft", harness.name, task))
        except CapReached as cap:
            raise CandidateError(f"{cap} leaves no room for drafts") from None
        self._room.trials -= 1
        if isinstance(result, Missing):
            raise CandidateError(f"the draft could not be run, through no fault of its own: {result.reason}")
        self._room.cost -= result.cost
        texts = self._trials.project.store.trace(result.id)  # as stored, without keys
        return Outcome(result.score, result.crash, *texts, result.cost, result.metrics)
