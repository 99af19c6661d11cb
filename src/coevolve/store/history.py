"""The history folder: the run as plain files, for a proposer with grep. It holds nothing of the test split."""

import hashlib
import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from coevolve.benchmarks import Task
from coevolve.candidates import write
from coevolve.store import history_pages as pages
from coevolve.store.analysis import SECOND_OBJECTIVES, Scores, change, score_grid, trace_text
from coevolve.store.reader import Reader
from coevolve.store.records import Candidate, Recorded


class History:
    """Its first update checks the whole folder against the store. Later ones add what is new.

    So an outcome that is voided leaves the folder only with a new History. A run stops when it voids one.
    """

    def __init__(self, run: Reader, folder: Path) -> None:
        self._run, self.folder = run, folder
        self._latest = 0
        self._trials: defaultdict[str, list[Recorded]] = defaultdict(list)
        self._grid: dict[str, Scores] = {}
        self._written: dict[str, str] = {}

    def source(self, candidate: str) -> Path:
        return self.folder / "candidates" / candidate / "source"

    def update(self) -> None:
        run, grid = self._run, self._grid
        tasks = {task.id: task for task in run.tasks()}
        candidates = {candidate.name: candidate for candidate in run.candidates()}
        leaderboard, stale = run.leaderboard(), candidates.keys() - grid.keys()
        for outcome in run.visible(after=self._latest):
            self._trials[outcome.candidate].append(outcome)
            self._latest = outcome.id
            stale.add(outcome.candidate)
        for name in stale:
            self._write_source(candidates[name])
            self._write_trials(name, self._trials[name], tasks)
            grid[name] = score_grid(self._trials[name])[name]
        for line in leaderboard:
            self._put(
                f"candidates/{line.candidate}/about.md",
                pages.about_page(candidates[line.candidate], line, grid),
            )
        self._put("README.md", files(__package__).joinpath("history.md").read_text(encoding="utf-8"))
        self._put("leaderboard.tsv", pages.leaderboard_page(leaderboard, candidates, grid))
        self._put("tasks.tsv", pages.tasks_page(tasks.values(), leaderboard, grid))
        self._put("rejected.md", pages.rejected_page(run))

    def _write_source(self, candidate: Candidate) -> None:
        source = self.source(candidate.name)
        if not (patch := source.with_name("diff.patch")).exists():  # written last, so it marks a whole copy
            shutil.rmtree(source, ignore_errors=True)
            write(self._run.files(candidate.name), source)
            _replace(patch, change(self._run, candidate))

    def _write_trials(self, name: str, outcomes: Sequence[Recorded], tasks: Mapping[str, Task]) -> None:
        """outcomes.tsv lists the traces that are on disk, so only trials that it lacks are written."""
        home = self.source(name).parent
        table = home / "outcomes.tsv"
        listed = table.read_text(encoding="utf-8").splitlines()[1:] if table.exists() else []
        lines = {line.rpartition("\t")[2]: line for line in listed}
        if table.exists() and list(lines) == [str(outcome.id) for outcome in outcomes]:
            return
        (home / "traces").mkdir(exist_ok=True)
        for void in lines.keys() - {str(outcome.id) for outcome in outcomes}:
            (home / lines.pop(void).split("\t")[-2]).unlink(missing_ok=True)
        for outcome in outcomes:
            if str(outcome.id) not in lines:
                task, trace = tasks[outcome.task], f"traces/{_file_name(outcome.task, outcome.repeat)}"
                text = trace_text(self._run, outcome, task.input, task.expected)
                (home / trace).write_text(text, encoding="utf-8")
                measured = [outcome.metrics.get(metric, "") for metric in SECOND_OBJECTIVES]
                row = outcome.task, outcome.score, *measured, outcome.crash, trace, outcome.id
                lines[str(outcome.id)] = pages.tsv_line(row)
        header = "task", "score", *SECOND_OBJECTIVES, "crash", "trace", "trial"
        _replace(table, pages.tsv(header, lines.values()))

    def _put(self, path: str, text: str) -> None:
        if self._written.get(path) != text:
            _replace(self.folder / path, text)
            self._written[path] = text


def _file_name(task: str, repeat: int) -> str:
    """The task's id where that is a safe name, even on a disk that ignores letter case."""
    name = re.sub(r"[^a-z0-9_-]+", "_", task.lower())[:80].lstrip("-")
    if name != task:
        name += "." + hashlib.sha256(task.encode()).hexdigest()[:8]
    return f"{name}.repeat{repeat}.txt" if repeat else f"{name}.txt"


def _replace(path: Path, text: str) -> None:
    """Replace a file whole, so that a kill leaves the old one or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
