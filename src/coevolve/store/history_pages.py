"""The summaries in the history folder, as text. `history.md` explains their columns."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean

from coevolve.benchmarks import Task
from coevolve.store.analysis import SECOND_OBJECTIVES, Scores, duel, frontier
from coevolve.store.reader import Reader
from coevolve.store.records import Candidate, Ranked
from coevolve.text import one_line

LEADERS = 5
"""So many of the best candidates decide which tasks separate the leaders."""


def about_page(candidate: Candidate, line: Ranked, grid: Mapping[str, Scores]) -> str:
    lines = [
        f"# {candidate.name}\n",
        f"iteration: {candidate.iteration}" if candidate.role == "proposed" else "baseline: yes",
        f"parents: {', '.join(candidate.parents)}",
        f"hypothesis: {candidate.hypothesis}",
        # Two decimals: a third would change, and have the page rewritten, with anyone's trial.
        f"score: {line.mean:.2f} ({line.low:.2f} to {line.high:.2f}) after {line.trials} trials",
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


def leaderboard_page(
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
        rows.append(tsv_line((name, *scores, *counts, *measured, *remarks, *lineage, hypothesis)))
    header = "candidate score low high fresh_low fresh_high trials crashes context dollars latency frontier"
    return tsv(f"{header} excluded iteration parents won lost hypothesis".split(), rows)


def tasks_page(tasks: Iterable[Task], leaderboard: Sequence[Ranked], grid: Mapping[str, Scores]) -> str:
    leaders = [line.candidate for line in leaderboard[:LEADERS]]
    by_task: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for candidate, scores in grid.items():
        for task_id, score in scores.items():
            by_task[task_id][candidate] = score
    rows = []
    for task in tasks:
        scores = by_task[task.id]
        among = {name: scores[name] for name in leaders if name in scores}
        separates = 4 * _variance(among.values()) if among else 0.0
        mean = fmean(scores.values()) if scores else ""
        shown = " ".join(f"{name}={score:g}" for name, score in among.items())
        rows.append(
            (separates, tsv_line((task.id, task.group, separates, mean, len(scores), shown, task.input)))
        )
    rows.sort(key=lambda row: -row[0])
    return tsv(("task", "group", "separates", "mean", "candidates", "leaders", "input"), (r[1] for r in rows))


def rejected_page(run: Reader) -> str:
    parts = ["# Rejected candidates and failed iterations\n"]
    for iteration, name, hypothesis, reason in run.rejections():
        parts.append(f"## {name} (iteration {iteration})\n\nhypothesis: {hypothesis}\nreason: {reason}\n")
    for number, failure in enumerate(run.iterations(), 1):
        if failure:
            parts.append(f"## iteration {number} failed\n\nreason: {failure}\n")
    return "\n".join(parts)


def tsv_line(row: Iterable[object]) -> str:
    return "\t".join(f"{cell:.4g}" if isinstance(cell, float) else one_line(str(cell), 300) for cell in row)


def tsv(header: Iterable[str], lines: Iterable[str]) -> str:
    return "\n".join(("\t".join(header), *lines)) + "\n"


def _variance(scores: Collection[float]) -> float:
    mean = fmean(scores)  # statistics.pvariance works in exact fractions, which is slow
    return round(fmean((score - mean) ** 2 for score in scores), 12)
