"""The classification benchmark."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from coevolve.benchmarks.answering.benchmark import AnsweringBenchmark, AnsweringSettings, Course
from coevolve.benchmarks.answering.guide import HARNESS_GUIDE
from coevolve.benchmarks.answering.splitting import Pair
from coevolve.benchmarks.answering.tape import digest
from coevolve.benchmarks.classification.examples import read_examples, shared_instruction
from coevolve.benchmarks.classification.form import Form
from coevolve.benchmarks.protocol import SPLITS, Context, Task
from coevolve.errors import InputError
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


class Dataset(Form):
    """One `[benchmark.datasets.NAME]`."""

    train: str
    val: str
    test: str | None = None
    instruction: str = ""
    open_answers: bool = False
    """Answers are not drawn from a list, so harnesses are given none."""


class ClassificationSettings(AnsweringSettings):
    datasets: dict[str, dict[str, Any]] = Field(min_length=1)


class Classification(AnsweringBenchmark):
    Settings = ClassificationSettings
    expected_tokens = (2500, 20)
    guide = HARNESS_GUIDE + _GUIDE

    def __init__(self, settings: ClassificationSettings, context: Context) -> None:
        self.datasets = {
            name: Dataset.parse(f"benchmark.datasets.{name}", keys)
            for name, keys in settings.datasets.items()
        }
        super().__init__(settings, context, self.datasets)

    def read(self, group: str, path: Path) -> list[Pair]:
        (examples, _), separators = read_examples(path), self.datasets[group].separators
        if not separators and any(example.is_set for example in examples):
            raise InputError(f'{path} gives labels as lists; set separators = ";" for its data set')
        shared = shared_instruction(examples)
        return [example.pair(shared, separators[:1]) for example in examples]

    def taught_to_drafts(self, count: int) -> int:
        return max(count - MOST_HELD_BACK, count * 4 // 5)

    @cached_property
    def courses(self) -> Mapping[str, Course]:
        courses = {}
        for name, dataset in self.datasets.items():
            examples = [(text, dataset.bare(label)) for text, label in self.rows(name, "train")]
            labels = (
                () if dataset.open_answers else sorted(dataset.all_members(label for _, label in examples))
            )
            courses[name] = Course(examples[0][0], dataset.instruction, labels, dataset.separators, examples)
        return courses

    def judge(self, task: Task, answer: str) -> tuple[bool, str]:
        if self.datasets[task.group].matches(answer, task.expected):
            return True, ""
        return False, f"expected {one_line(task.expected)!r}, got {one_line(answer)!r}"

    def exported(self, group: str) -> dict[str, Any]:
        return {"form": self.datasets[group].model_dump(include=set(Form.model_fields))}

    def fingerprint(self) -> dict[str, str]:
        scoring = {
            name: dataset.model_dump(exclude=set[str](SPLITS)) for name, dataset in self.datasets.items()
        }
        examples = {name: self.rows(name, "train") for name in self.datasets}
        return {"training examples": digest(examples), "instruction and scoring": digest(scoring)}

    def caveats(self) -> list[str]:
        """With the score to beat, where a harness that ignores its input would reach a notable one."""
        sentences = super().caveats()
        for name, dataset in self.datasets.items():
            counts = Counter(dataset.key(label) for _, label in self.rows(name, "val"))
            if (share := max(counts.values()) / counts.total()) >= NOTABLE_CHANCE:
                sentences.append(
                    f"{name}: always giving the commonest label scores {share:.0%} on validation."
                )
        return sentences
