"""The history folder: the run as plain files, for a proposer with grep. It holds nothing of the test split."""

import hashlib
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from statistics import fmean, pvariance

from coevolve.benchmarks import Task
from coevolve.candidates import write
from coevolve.store.analysis import SECOND_OBJECTIVES, Scores, change, duel, frontier, score_grid, trace_text
from coevolve.store.reader import Reader
from coevolve.store.records import Candidate, Ranked, Recorded
from coevolve.text import one_line

LEADERS = 5
"""So many of the best candidates decide which tasks separate the leaders."""


def update_history(run: Reader, folder: Path) -> None:
    """Bring the folder up to date in place. Sources and traces are written once; summaries each time."""
    tasks = {task.id: task for task in run.tasks()}
    candidates = {candidate.name: candidate for candidate in run.candidates()}
    leaderboard, outcomes = run.leaderboard(), run.visible()
    grid, trials = score_grid(outcomes), defaultdict(list)
    for outcome in outcomes:
        trials[outcome.candidate].append(outcome)
    for line in leaderboard:
        candidate = candidates[line.candidate]
        home = folder / "candidates" / candidate.name
        _write_source(run, candidate, home)
        _write_trials(run, trials[candidate.name], tasks, home)
        _put(home / "about.md", _about(candidate, line, grid))
    _put(folder / "README.md", files(__package__).joinpath("history.md").read_text(encoding="utf-8"))
    _put(folder / "leaderboard.tsv", _leaderboard(leaderboard, candidates, grid))
    _put(folder / "tasks.tsv", _tasks(tasks.values(), leaderboard, grid))
    _put(folder / "rejected.md", _rejected(run))


def _write_source(run: Reader, candidate: Candidate, home: Path) -> None:
    if not (home / "diff.patch").exists():  # written last, so it marks a whole copy
        shutil.rmtree(home / "source", ignore_errors=True)
        write(run.files(candidate.name), home / "source")
        _put(home / "diff.patch", change(run, candidate))


def _write_trials(run: Reader, outcomes: Sequence[Recorded], tasks: Mapping[str, Task], home: Path) -> None:
    """outcomes.tsv lists the traces that are on disk, so only trials that it lacks are written."""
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
            (home / trace).write_text(trace_text(run, outcome, task.input, task.expected), encoding="utf-8")
            measured = [outcome.metrics.get(name, "") for name in SECOND_OBJECTIVES]
            row = outcome.task, outcome.score, *measured, outcome.crash, trace, outcome.id
            lines[str(outcome.id)] = _line(row)
    _put(table, _tsv(("task", "score", *SECOND_OBJECTIVES, "crash", "trace", "trial"), lines.values()))


def _file_name(task: str, repeat: int) -> str:
    """The task's id where that is a safe name, even on a disk that ignores letter case."""
    name = re.sub(r"[^a-z0-9_-]+", "_", task.lower())[:80].lstrip("-")
    if name != task:
        name += "." + hashlib.sha256(task.encode()).hexdigest()[:8]
    return f"{name}.repeat{repeat}.txt" if repeat else f"{name}.txt"


def _about(candidate: Candidate, line: Ranked, grid: Mapping[str, Scores]) -> str:
    lines = [
        f"# {candidate.name}\n",
        f"iteration: {candidate.iteration}" if candidate.role == "proposed" else "baseline: yes",
        f"parents: {', '.join(candidate.parents)}",
        f"hypothesis: {candidate.hypothesis}",
        f"score: {line.mean:.3f} ({line.low:.3f} to {line.high:.3f}) after {line.trials} trials",
        f"crashes: {line.crashes}",
        *(f"mean {name}: {value:.6g}" for name, value in line.metrics.items()),
        *([f"excluded: {line.excluded}"] if line.excluded else []),
    ]
    for parent in candidate.parents:
        won, lost, tied = duel(grid[candidate.name], grid[parent])
        lines.append(
            f"\n## Against {parent}, on the {len(won) + len(lost) + len(tied)} tasks that both ran\n"
        )
        lines += [f"won {len(won)}: {' '.join(won)}", f"lost {len(lost)}: {' '.join(lost)}"]
    return "\n".join(lines) + "\n"


def _leaderboard(
    leaderboard: Sequence[Ranked], candidates: Mapping[str, Candidate], grid: Mapping[str, Scores]
) -> str:
    efficient = {metric: set(frontier(leaderboard, metric)) for metric in SECOND_OBJECTIVES}
    rows = []
    for line in leaderboard:
        name, _, iteration, _, parents, hypothesis = candidates[line.candidate]
        won, lost, _ = duel(grid[name], grid[parents[0]] if parents else {})
        scores = [f"{value:.3f}" for value in (line.mean, line.low, line.high, *line.fresh)]
        measured = [line.metrics.get(metric, "") for metric in SECOND_OBJECTIVES]
        frontiers = ",".join(metric for metric, names in efficient.items() if name in names)
        lineage = iteration, ",".join(parents), len(won), len(lost)
        counts, remarks = (line.trials, line.crashes), (frontiers, line.excluded)
        rows.append(_line((name, *scores, *counts, *measured, *remarks, *lineage, hypothesis)))
    header = "candidate score low high fresh_low fresh_high trials crashes context dollars latency frontier"
    return _tsv(f"{header} excluded iteration parents won lost hypothesis".split(), rows)


def _tasks(tasks: Iterable[Task], leaderboard: Sequence[Ranked], grid: Mapping[str, Scores]) -> str:
    leaders = {line.candidate for line in leaderboard[:LEADERS]}
    by_task: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for candidate, scores in grid.items():
        for task_id, score in scores.items():
            by_task[task_id][candidate] = score
    rows = []
    for task in tasks:
        scores = by_task[task.id]
        among = {name: score for name, score in scores.items() if name in leaders}
        separates = 4 * pvariance(among.values()) if among else 0.0
        mean = fmean(scores.values()) if scores else ""
        shown = " ".join(f"{name}={score:g}" for name, score in among.items())
        rows.append(
            (separates, _line((task.id, task.group, separates, mean, len(scores), shown, task.input)))
        )
    rows.sort(key=lambda row: -row[0])
    return _tsv(
        ("task", "group", "separates", "mean", "candidates", "leaders", "input"), (r[1] for r in rows)
    )


def _rejected(run: Reader) -> str:
    parts = ["# Rejected candidates and failed iterations\n"]
    for iteration, name, hypothesis, reason in run.rejections():
        parts.append(f"## {name} (iteration {iteration})\n\nhypothesis: {hypothesis}\nreason: {reason}\n")
    for number, failure in enumerate(run.iterations(), 1):
        if failure:
            parts.append(f"## iteration {number} failed\n\nreason: {failure}\n")
    return "\n".join(parts)


def _line(row: Iterable[object]) -> str:
    return "\t".join(f"{cell:.4g}" if isinstance(cell, float) else one_line(str(cell), 300) for cell in row)


def _tsv(header: Iterable[str], lines: Iterable[str]) -> str:
    return "\n".join(("\t".join(header), *lines)) + "\n"


def _put(path: Path, text: str) -> None:
    """Replace a file whole, so that a kill leaves the old one or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
