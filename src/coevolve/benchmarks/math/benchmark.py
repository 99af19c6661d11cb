"""The math benchmark."""

import hashlib
import shutil
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from coevolve.benchmarks.answering.benchmark import AnsweringBenchmark, AnsweringSettings, Course
from coevolve.benchmarks.answering.guide import HARNESS_GUIDE
from coevolve.benchmarks.answering.layout import staged
from coevolve.benchmarks.answering.splitting import Pair
from coevolve.benchmarks.answering.tape import digest
from coevolve.benchmarks.math.problems import read_corpus, read_tasks
from coevolve.benchmarks.protocol import Context, Harness, Task
from coevolve.errors import InfrastructureError, InputError
from coevolve.execution import Program
from coevolve.text import one_line

_CHECKER = Program("math-verify", "coevolve.benchmarks.math.checker:Checker")
_EXPORTED_CORPUS = "coevolve-corpus"
_GUIDE = r"""
The task is math. `learn` is never called. `answer` returns a solution whose final answer, best put in
\boxed{}, is compared with the expected one by math-verify. `setting.corpus` is an index of solved problems,
without copies of the tasks. `coevolve.kit.math` has `Corpus(setting.corpus).search(query, count)`, whose hits
have problem, solution, difficulty (0 to 1), source and score; `route(query)`; `Plan`; and `Solver`.
"""


class MathSettings(AnsweringSettings):
    val: str
    test: str | None = None
    train: str | None = None
    """Problems on which a proposer may try its drafts."""
    corpus: str
    instruction: str = ""
    verify_timeout: float = Field(20, gt=0)
    """Seconds to compare two answers, after which the harness's counts as wrong."""


class Math(AnsweringBenchmark):
    Settings = MathSettings
    settings: MathSettings
    expected_tokens = (1500, 500)
    guide = HARNESS_GUIDE + _GUIDE

    def __init__(self, settings: MathSettings, context: Context) -> None:
        super().__init__(settings, context, {"": settings})
        self._corpus = context.folder / settings.corpus
        self._building = threading.Lock()

    def read(self, group: str, path: Path) -> list[Pair]:
        return read_tasks(path)

    @cached_property
    def courses(self) -> Mapping[str, Course]:
        probe = "What is the sum of the first 10 positive integers?"
        return {"": Course(probe, self.settings.instruction, folders={"corpus": self._index()})}

    def judge(self, task: Task, answer: str) -> tuple[bool, str]:
        executor, limit = self.context.executor, self.settings.verify_timeout
        checked = executor.call(_CHECKER, [task.expected, answer], {}, limit)
        if checked.crash:
            if broken := executor.call(_CHECKER, None, {}, _CHECKER.timeout).crash:  # not the answer's fault
                raise InfrastructureError(f"math-verify does not start: {broken}")
            return False, f"the answer could not be checked: {checked.crash}"
        if checked.value["right"]:
            return True, ""
        found = checked.value["found"]
        got = f"got {one_line(found)}" if found else "found no final answer"
        return False, f"expected {one_line(task.expected)}, {got}"

    def fingerprint(self) -> dict[str, str]:
        return {"corpus": self._corpus_digest, "instruction": digest(self.settings.instruction)}

    def fixtures(self) -> list[Path]:
        return [*super().fixtures(), self._corpus]

    def caveats(self) -> list[str]:
        sentences = super().caveats()
        if removed := int((self._index() / "removed").read_text()):
            sentences.append(f"Copies of validation or test problems left out of the index: {removed:,}.")
        return sentences

    def export(self, harness: Harness, out: Path) -> None:
        super().export(harness, out)
        shutil.copytree(self._index(), out / _EXPORTED_CORPUS, dirs_exist_ok=True)

    def exported(self, group: str) -> dict[str, Any]:
        return {"corpus": _EXPORTED_CORPUS}

    @cached_property
    def _corpus_digest(self) -> str:
        if not self._corpus.is_file():
            raise InputError(f"the corpus {self._corpus} does not exist")
        with self._corpus.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _index(self) -> Path:
        """Built on first use. It looks for copies again, since the files may have changed since `init`."""
        from coevolve.benchmarks.math.copies import Copies
        from coevolve.benchmarks.math.indexing import FORMAT, build_index

        problems = [task.input for task in (*self.tasks("val"), *self.tasks("test"))]
        folder = self.context.cache / f"corpus-{digest([FORMAT, self._corpus_digest, problems])}"
        with self._building:
            if not folder.is_dir():
                with staged(folder) as built:
                    removed = build_index(read_corpus(self._corpus), Copies(problems), built)
                    (built / "removed").write_text(str(removed))
        return folder
