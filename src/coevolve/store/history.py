"""The history folder: the run as plain files, for a proposer with grep. It holds nothing of the test split."""

import hashlib
import re
import shutil
from collections import defaultdict
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from coevolve.atomic import replace_file
from coevolve.benchmarks import Task
from coevolve.candidates import write
from coevolve.proposers import Standing
from coevolve.store import history_pages as pages
from coevolve.store.analysis import SECOND_OBJECTIVES, Scores, change, score_grid, trace_text
from coevolve.store.reader import Reader
from coevolve.store.records import Candidate, Ranked, Recorded


class History:
    """Its first update checks the whole folder against the store. Later ones add what is new.

    So an outcome that is voided leaves the folder only with a new History. A run stops when it voids one.
    """

    def __init__(self, run: Reader, folder: Path) -> None:
        self._run, self.folder = run, folder
        self._latest = 0
        self._trials: defaultdict[str, list[Recorded]] = defaultdict(list)
        self._grid: dict[str, Scores] = {}
        self._by_task: defaultdict[str, dict[str, float]] = defaultdict(dict)
        self._sources: dict[str, Path] = {}
        self._lineages: dict[str, str] = {}

    def update(self, leaderboard: list[Ranked]) -> list[Standing]:
        """Returns the leaderboard as a proposer is given it.

        Any trial moves everyone's estimate, so that stands in leaderboard.tsv alone. All else about a
        candidate is worked out again only when it, or a parent, has run more trials.
        """
        run, grid, folder = self._run, self._grid, self.folder
        tasks = {task.id: task for task in run.tasks()}
        candidates = {candidate.name: candidate for candidate in run.candidates()}
        stale = candidates.keys() - grid.keys()
        if not grid:
            replace_file(folder / "README.md", files(__package__).joinpath("history.md").read_bytes())
        for outcome in run.visible(after=self._latest):
            self._trials[outcome.candidate].append(outcome)
            self._latest = outcome.id
            stale.add(outcome.candidate)
        for name, candidate in candidates.items():  # a parent comes before its children
            if name in stale:
                self._write_source(candidate)
                self._write_trials(name, tasks)
                grid[name] = score_grid(self._trials[name])[name]
                for task, score in grid[name].items():
                    self._by_task[task][name] = score
            if name in stale or not stale.isdisjoint(candidate.parents):
                self._lineages[name] = pages.lineage(candidate, grid)
                about = pages.about_page(candidate, self._trials[name], grid)
                replace_file(self._sources[name].with_name("about.md"), about)
        replace_file(folder / "leaderboard.tsv", pages.leaderboard_page(leaderboard, self._lineages))
        replace_file(folder / "tasks.tsv", pages.tasks_page(tasks.values(), leaderboard, self._by_task))
        replace_file(folder / "rejected.md", pages.rejected_page(run))
        return [
            Standing(
                name, self._sources[name], candidates[name].parents, mean, low, high, trials, metrics, not out
            )
            for name, mean, low, high, _, trials, _, metrics, out in leaderboard
        ]

    def _write_source(self, candidate: Candidate) -> None:
        source = self._sources[candidate.name] = self.folder / "candidates" / candidate.name / "source"
        if not (patch := source.with_name("diff.patch")).exists():  # written last, so it marks a whole copy
            shutil.rmtree(source, ignore_errors=True)
            write(self._run.files(candidate.name), source)
            replace_file(patch, change(self._run, candidate))

    def _write_trials(self, name: str, tasks: Mapping[str, Task]) -> None:
        """outcomes.tsv lists the traces that are on disk, so only trials that it lacks are written."""
        home, outcomes = self._sources[name].parent, self._trials[name]
        table = home / "outcomes.tsv"
        listed = table.read_text(encoding="utf-8").splitlines()[1:] if table.exists() else []
        lines = {line.rpartition("\t")[2]: line for line in listed}
        (home / "traces").mkdir(exist_ok=True)
        for void in lines.keys() - {str(outcome.id) for outcome in outcomes}:
            (home / lines.pop(void).split("\t")[-2]).unlink(missing_ok=True)
        for outcome in outcomes:
            if str(outcome.id) not in lines:
                trace = f"traces/{_file_name(outcome.task, outcome.repeat)}"
                (home / trace).write_text(trace_text(self._run, outcome, tasks[outcome.task]), "utf-8")
                measured = [outcome.metrics.get(metric, "") for metric in SECOND_OBJECTIVES]
                row = outcome.task, outcome.score, *measured, outcome.crash, trace, outcome.id
                lines[str(outcome.id)] = pages.tsv_line(row)
        header = "task", "score", *SECOND_OBJECTIVES, "crash", "trace", "trial"
        replace_file(table, pages.tsv(header, lines.values()))


def _file_name(task: str, repeat: int) -> str:
    """The task's id where that is a safe name, even on a disk that ignores letter case."""
    name = re.sub(r"[^a-z0-9_-]+", "_", task.lower())[:80].lstrip("-")
    if name != task:
        name += "." + hashlib.sha256(task.encode()).hexdigest()[:8]
    return f"{name}.repeat{repeat}.txt" if repeat else f"{name}.txt"
