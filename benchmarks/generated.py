"""Seeded inputs of any size for timing the commands: tables, projects, finished searches and results."""

import csv
import json
import math
import random
import shutil
import zlib
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cached_property
from itertools import count

import coevolve
from benchmarks.simulated import Sleeper, write_harness, write_project
from coevolve.benchmarks import Task
from coevolve.models import ScriptedModel

LABELS = [f"topic{number}" for number in range(20)]


class Wordy(Sleeper):
    """With a test split, a trace of 2 kB and a second objective, as a real search has."""

    def tasks(self, split):
        validation = super().tasks("val" if split == "test" else split)
        return [
            Task(f"{split}-{task.id}", split, input=f"question {task.id}", data=task.data)
            for task in validation
        ]

    def run(self, harness, task, repeat):
        context = zlib.crc32(harness.name.encode()) % 9000
        trace = f"{harness.name} thinks about {task.id}.\n" * 70
        return replace(super().run(harness, task, repeat), trace=trace, metrics={"context": context})


def guesser(settings):
    """A model that answers by a checksum of its prompt."""
    return ScriptedModel(lambda request: LABELS[zlib.crc32(repr(request.messages).encode()) % len(LABELS)])


class Inputs:
    """A count that is given to a method is multiplied by `scale`, except in `project`."""

    def __init__(self, folder, scale):
        folder.mkdir()
        self.scale, self._folder, self._numbers, self._rng = scale, folder, count(), random.Random(scale)

    def new_path(self, suffix=""):
        return self._folder / f"n{next(self._numbers)}{suffix}"

    def tickets(self, rows, path=None):
        labels = self._rng.choices(LABELS, k=rows * self.scale)
        return self._table(
            ("text", "label"), ((f"{self._words(30)} {label}", label) for label in labels), path
        )

    def problems(self, rows):
        solved = (
            (f"Find $x^{n}$ if {self._words(40)}", self._words(120), n) for n in range(rows * self.scale)
        )
        return self._table(("problem", "solution", "answer"), solved)

    def matrix(self, candidates, tasks):
        abilities = [self._rng.gauss(0, 0.5) for _ in range(candidates)]
        cells = ((ability, task) for ability in abilities for task in range(tasks * self.scale))
        return self._table(("candidate", "task", "score"), ((*cell, self.score(*cell)) for cell in cells))

    @staticmethod
    def score(ability, task):
        hardness = random.Random(task).gauss(0, 2)
        return int(random.Random(f"{ability} {task}").random() < 1 / (1 + math.exp(hardness - ability)))

    def harness(self, ability):
        write_harness(folder := self.new_path(), ability)
        return folder

    def project(self, tasks=None, iterations=6, candidates=2):
        """By default the papers' 130 tasks, and the iterations that `init` writes."""
        benchmark = {"tasks": tasks or 130 * self.scale}
        search = {"iterations": iterations, "candidates": candidates}
        return write_project(self.new_path(), benchmark, search, {}, f"{__name__}:Wordy")

    @cached_property
    def searched(self):
        """A finished search, for commands that only read it."""
        coevolve.run(folder := self.project())
        return folder

    def copy_of_searched(self):
        return shutil.copytree(self.searched, self.new_path())

    def classification(self, train, held_out):
        from coevolve.cli.main import main

        (data := self.new_path()).mkdir()
        for split, rows in (("train", train), ("val", held_out), ("test", held_out)):
            self.tickets(rows, data / f"{split}.csv")
        words = ["init", "classification", str(folder := self.new_path()), "--data", str(data)]
        with redirect_stdout(None):
            main([*words, "--model", f"{__name__}:guesser"])
        return folder

    def shell_project(self, tasks):
        benchmark = {
            "tasks": "tasks.jsonl",
            "command": ["sh", "-c", """echo '{"score": 1}' > "$COEVOLVE_RESULT" """],
        }
        folder = write_project(self.new_path(), benchmark, {}, {}, "command")
        (folder / "tasks.jsonl").write_text("".join(f'{{"id": "t{n}"}}\n' for n in range(tasks * self.scale)))
        return folder

    def harbor_jobs(self, trials):
        jobs = self.new_path()
        for number in range(trials * self.scale):
            agent, task = divmod(number, 100)
            (trial := jobs / f"job{agent}" / f"task{task}").mkdir(parents=True)
            (trial / "trial.log").touch()
            result = {"id": str(number), "task_name": trial.name, "agent_info": {"name": f"agent{agent}"}}
            result["verifier_result"] = {"rewards": {"reward": self._rng.randrange(2)}}
            (trial / "result.json").write_text(json.dumps(result))
        return jobs

    def _words(self, length):
        return " ".join(f"w{int(20_000 ** self._rng.random())}" for _ in range(length))  # Zipf's law

    def _table(self, header, rows, path=None):
        path = path or self.new_path(".csv")
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return path
