"""The classification benchmark."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from coevolve.benchmarks.answering.benchmark import AnsweringBenchmark, AnsweringSettings, Course
from coevolve.benchmarks.answering.guide import HARNESS_GUIDE
from coevolve.benchmarks.answering.splitting import shared_inputs
from coevolve.benchmarks.answering.tape import digest
from coevolve.benchmarks.classification.examples import read_examples, shared_instruction
from coevolve.benchmarks.classification.form import Form
from coevolve.benchmarks.protocol import SPLITS, Context, Split, Task
from coevolve.errors import InputError
from coevolve.settings import Settings
from coevolve.text import one_line

MOST_HELD_BACK = 50
NOTABLE_CHANCE = 0.2
_GUIDE = """
The task is classification. `learn` is called with every training example before any query.
`setting.labels` lists the training labels (none where answers are open), and `setting.separators` is not
empty where an answer is a set of them. The whole string that `answer` returns must be the label: spacing,
quotes, a closing full stop and the order of a set do not matter, but an explanation or a second guess
makes it wrong. With several data sets, each gets a Harness object of its own, and they weigh the same.
"""


class Dataset(Settings):
    """One `[benchmark.datasets.NAME]`. Its last keys are those of Form."""

    train: str
    val: str
    test: str | None = None
    instruction: str = ""
    open_answers: bool = False
    """Answers are not drawn from a list, so harnesses are given none."""
    prefix: str = ""
    markers: list[str] = Field([])
    separators: str = ""
    loose_separators: str = ""
    case_sensitive: bool = False

    @field_validator("markers")
    @classmethod
    def _pair(cls, markers: list[str]) -> list[str]:
        if markers and (len(markers) != 2 or not all(markers)):
            raise ValueError("give an opening and a closing marker, or none")
        return markers

    @cached_property
    def form(self) -> Form:
        return Form(
            self.prefix, tuple(self.markers), self.separators, self.loose_separators, self.case_sensitive
        )


class ClassificationSettings(AnsweringSettings):
    datasets: dict[str, dict[str, Any]] = Field(min_length=1)


class Classification(AnsweringBenchmark):
    Settings = ClassificationSettings
    expected_tokens = (2500, 20)
    guide = HARNESS_GUIDE + _GUIDE

    def __init__(self, settings: ClassificationSettings, context: Context) -> None:
        super().__init__(settings, context)
        self.datasets = {
            name: Dataset.parse(f"benchmark.datasets.{name}", keys)
            for name, keys in settings.datasets.items()
        }
        self._read: dict[tuple[str, Split], list[tuple[str, str]]] = {}

    def tasks(self, split: Split) -> list[Task]:
        tasks = []
        for name in self.datasets:
            rows = self._rows(name, split)
            first = len(rows) - self.courses[name].held_back if split == "train" else 0
            stem = f"{name}-{split}" if len(self.datasets) > 1 else split
            numbered = enumerate(rows[first:], first + 1)
            tasks += [Task(f"{stem}-{n:03}", split, name, text, label) for n, (text, label) in numbered]
        return tasks

    @cached_property
    def courses(self) -> Mapping[str, Course]:
        return {name: self._course(name, dataset) for name, dataset in self.datasets.items()}

    def judge(self, task: Task, answer: str) -> tuple[bool, str]:
        if self.datasets[task.group].form.matches(answer, task.expected):
            return True, ""
        return False, f"expected {one_line(task.expected)!r}, got {one_line(answer)!r}"

    def exported(self, group: str) -> dict[str, Any]:
        return {"form": asdict(self.datasets[group].form)}

    def fingerprint(self) -> dict[str, str]:
        return {
            "training examples": digest({name: self._rows(name, "train") for name in self.datasets}),
            "instruction and scoring": digest(
                {
                    name: each.model_dump(exclude={"train", "val", "test"})
                    for name, each in self.datasets.items()
                }
            ),
        }

    def sealed(self) -> list[Path]:
        return [*self._paths("test"), *super().sealed()]

    def fixtures(self) -> list[Path]:
        return [*self._paths("train"), *self._paths("val")]

    def caveats(self) -> list[str]:
        return [
            f"{name}: {sentence}"
            for name in self.datasets
            for sentence in [*shared_inputs({s: self._rows(name, s) for s in SPLITS}), *self._chance(name)]
        ]

    def _chance(self, name: str) -> list[str]:
        """The score to beat, where a harness that ignores its input would reach a notable one."""
        rows, form = self._rows(name, "val"), self.datasets[name].form
        share = max(Counter(form.key(label) for _, label in rows).values()) / len(rows)
        sentence = f"always giving the commonest label scores {share:.0%} on validation."
        return [sentence] if share >= NOTABLE_CHANCE else []

    def _paths(self, split: Split) -> list[Path]:
        files = (getattr(dataset, split) for dataset in self.datasets.values())
        return [self.context.folder / file for file in files if file]

    def _rows(self, name: str, split: Split) -> list[tuple[str, str]]:
        if (name, split) not in self._read:
            file, separators = getattr(self.datasets[name], split), self.datasets[name].separators
            self._read[name, split] = (
                _pairs(self.context.folder / file, separators) if file is not None else []
            )
        return self._read[name, split]

    def _course(self, name: str, dataset: Dataset) -> Course:
        form = dataset.form
        examples = [(text, form.bare(label)) for text, label in self._rows(name, "train")]
        members = {member for label in {label for _, label in examples} for member in form.members(label)}
        return Course(
            probe=examples[0][0],
            instruction=dataset.instruction,
            labels=() if dataset.open_answers else sorted(members),
            separators=dataset.separators,
            examples=examples,
            held_back=min(MOST_HELD_BACK, -(-len(examples) // 5)),
        )


def _pairs(path: Path, separators: str) -> list[tuple[str, str]]:
    examples = read_examples(path).rows
    if not separators and any(example.is_set for example in examples):
        raise InputError(f'{path} gives labels as lists; set separators = ";" for its data set')
    shared = shared_instruction(examples)
    return [example.pair(shared, separators[:1]) for example in examples]
