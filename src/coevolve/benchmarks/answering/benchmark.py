"""Run a harness that learns examples and answers queries. Subclasses supply the data and the scoring."""

import json
import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from coevolve.benchmarks.answering.meter import Meter
from coevolve.benchmarks.answering.splitting import Pair, shared_inputs
from coevolve.benchmarks.answering.tape import Tape, digest, playing
from coevolve.benchmarks.protocol import SPLITS, Benchmark, Checked, Context, Harness, Outcome, Split, Task
from coevolve.errors import CandidateError, CoevolveError
from coevolve.execution import Program, Returned
from coevolve.settings import Settings
from coevolve.text import clip, printable

EXPORTED = "coevolve.json"
EXPORT_FORMAT = 1
MAX_ANSWER = 200_000
_WORKER = "coevolve.benchmarks.answering.worker:Worker"


class AnsweringSettings(Settings):
    timeout: float = Field(60, gt=0)
    """Seconds of the harness's own work for one answer; waiting for the model does not count."""
    learning_timeout: float = Field(600, gt=0)
    max_calls: int = Field(16, gt=0)
    """Calls to the model for one answer."""
    max_learning_calls: int = Field(2000, ge=0)
    """Calls to the model while a candidate learns one data set."""
    sealed: list[str] = Field([])
    """The originals of validation and test tasks, such as the table that `init` split."""


@dataclass(frozen=True)
class Course:
    """All that a harness is told of one data set. It holds no validation or test label."""

    probe: str
    """The query of the smoke check."""
    instruction: str = ""
    labels: Sequence[str] = ()
    separators: str = ""
    examples: Sequence[Pair] = ()
    folders: Mapping[str, Path] = field(default_factory=dict)

    @property
    def setup(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("instruction", "labels", "separators", "examples")}


class AnsweringBenchmark(Benchmark):
    settings: AnsweringSettings
    uses_model = True

    def __init__(self, settings: Any, context: Context, sections: Mapping[str, Any]) -> None:
        """`sections` has, for each group of tasks, the settings whose train, val and test name its tables."""
        super().__init__(settings, context)
        self.files = {
            group: {
                split: context.folder / file
                for split in SPLITS
                if (file := getattr(section, split)) is not None
            }
            for group, section in sections.items()
        }
        self.rows = cache(self._rows)
        # A warm worker does not learn again, so what it recorded must outlive the call that started it.
        self._tapes: dict[str, Tape] = {}

    @abstractmethod
    def read(self, group: str, path: Path) -> list[Pair]: ...

    @cached_property
    @abstractmethod
    def courses(self) -> Mapping[str, Course]:
        """By the group of the tasks."""

    @abstractmethod
    def judge(self, task: Task, answer: str) -> tuple[bool, str]:
        """Whether the answer is right, and feedback for the proposer. Runs no candidate code."""

    def exported(self, group: str) -> dict[str, Any]:
        """What `load` needs of a data set besides its course."""
        return {}

    def taught_to_drafts(self, count: int) -> int:
        """How many of so many training rows a draft learns. It is tried on the others, which it cannot look up."""
        return 0

    def tasks(self, split: Split) -> list[Task]:
        tasks = []
        for group in self.files:
            rows, stem = self.rows(group, split), f"{group}-{split}" if len(self.files) > 1 else split
            first = self.taught_to_drafts(len(rows)) if split == "train" else 0
            tasks += [Task(f"{stem}-{n + 1:03}", split, group, *rows[n]) for n in range(first, len(rows))]
        return tasks

    def run(self, harness: Harness, task: Task, repeat: int) -> Outcome:
        tape, is_draft = (harness.memo or {}).get(task.group, {}), task.split == "train"
        with self._metered(fresh=repeat > 0) as (learning, answering):
            # Learning fewer examples may take calls that are not on the tape.
            program = self._program(harness, task.group, tape, learning if is_draft else None, is_draft)
            returned = self._ask(program, task.input, answering)
            answer = "" if returned.crash else returned.value
            right, feedback = (False, "") if returned.crash else self.judge(task, answer)
        return Outcome(
            score=float(right),
            crash=returned.crash,
            output=printable(answer),
            feedback=printable(feedback),
            trace=answering.trace(returned),
            cost=learning.cost + answering.cost,
            metrics=answering.metrics(task.input, returned),
        )

    def check(self, harness: Harness, max_cost: float | None) -> Checked:
        if not (harness.folder / "harness.py").is_file():
            raise CandidateError("it has no harness.py")
        memo: dict[str, Tape] = {}
        cost, calls = 0.0, 0
        for group, course in self.courses.items():
            with self._metered(math.inf if max_cost is None else max_cost, spent=cost) as (
                learning,
                answering,
            ):
                recording = self._program(harness, group, {}, learning)
                _require(self._ask(recording, None, answering))
                memo[group] = dict(self._tapes[recording.key])
                answering.max_cost -= learning.cost
                # Where there is a tape this is a second worker, which proves that it can be replayed.
                _require(self._ask(self._program(harness, group, memo[group]), course.probe, answering))
            cost += learning.cost + answering.cost
            calls += len(learning.calls) + len(answering.calls)
        return Checked(memo if any(memo.values()) else None, cost, calls)

    def sealed(self) -> list[Path]:
        tests = [files["test"] for files in self.files.values() if "test" in files]
        return [*tests, *(self.context.folder / name for name in self.settings.sealed)]

    def fixtures(self) -> list[Path]:
        return [path for files in self.files.values() for split, path in files.items() if split != "test"]

    def caveats(self) -> list[str]:
        return [
            f"{group}: {sentence}" if group else sentence
            for group in self.files
            for sentence in shared_inputs({split: self.rows(group, split) for split in SPLITS})
        ]

    def export(self, harness: Harness, out: Path) -> None:
        model = self.context.model_settings
        files = model.files(self.context.folder)
        tapes = harness.memo or {}
        content = {
            "format": EXPORT_FORMAT,
            "model": model.model_dump(exclude_defaults=True) | {"name": str(files) if files else model.name},
            "datasets": {
                group: course.setup | self.exported(group) | {"tape": tapes.get(group, {})}
                for group, course in self.courses.items()
            },
        }
        (out / EXPORTED).write_text(json.dumps(content), encoding="utf-8")

    def _rows(self, group: str, split: Split) -> list[Pair]:
        return self.read(group, self.files[group][split]) if split in self.files[group] else []

    @contextmanager
    def _metered(
        self, max_cost: float = math.inf, spent: float = 0.0, fresh: bool = False
    ) -> Iterator[tuple[Meter, Meter]]:
        """A meter for learning and one for answering. Work that fails was still paid for."""
        model, settings, left = self.context.model, self.settings, max_cost - spent
        learning = Meter(model, settings.max_learning_calls, "max_learning_calls", left)
        answering = Meter(model, settings.max_calls, "max_calls", left, fresh)
        try:
            yield learning, answering
        except CoevolveError as error:
            error.cost += spent + learning.cost + answering.cost
            raise

    @cached_property
    def _course_digests(self) -> dict[str, str]:
        return {
            group: digest([group, course.setup, list(map(str, course.folders.values()))])
            for group, course in self.courses.items()
        }

    def _program(
        self, harness: Harness, group: str, tape: Tape, live: Meter | None = None, is_draft: bool = False
    ) -> Program:
        """A worker that learns from the tape. With `live`, calls that are not on it are made and recorded."""
        course, setup = self.courses[group], self.courses[group].setup
        if is_draft:
            setup["examples"] = course.examples[: self.taught_to_drafts(len(course.examples))]
        # With nothing on the tape, the worker of the smoke check goes on to serve the trials.
        key = digest([harness.digest, self._course_digests[group], tape, is_draft])
        handlers = playing(self._tapes.setdefault(key, dict(tape)), live.handlers) if live else playing(tape)
        folders = {"harness": harness.folder, **course.folders}
        hidden = (self.context.folder, self.context.record, *self.sealed())
        return Program(key, _WORKER, setup, folders, handlers, self.settings.learning_timeout, hidden)

    def _ask(self, program: Program, query: str | None, meter: Meter) -> Returned:
        returned = self.context.executor.call(program, query, meter.handlers, self.settings.timeout)
        if returned.crash or (isinstance(returned.value, str) and len(returned.value) <= MAX_ANSWER):
            return returned
        crash = f"its answer is not a string of at most {MAX_ANSWER:,} characters"
        return Returned(None, crash, returned.output, returned.seconds)


def _require(returned: Returned) -> None:
    if returned.crash:
        raise CandidateError(f"{returned.crash}\n{clip(returned.output, 4000)}".strip())
