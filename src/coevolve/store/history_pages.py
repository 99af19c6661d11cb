"""The summaries in the history folder, as text. `history.md` explains their columns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean

from coevolve.benchmarks import Task
from coevolve.store.analysis import SECOND_OBJECTIVES, Scores, duel, frontier
from coevolve.store.reader import Reader
from coevolve.store.records import Candidate, Ranked, Recorded
from coevolve.text import one_line

LEADERS = 5
"""So many of the best candidates decide which tasks separate the leaders."""


def about_page(candidate: Candidate, outcomes: Sequence[Recorded], grid: Mapping[str, Scores]) -> str:
    metrics = dict.fromkeys(name for outcome in outcomes for name in outcome.metrics)
    lines = [
        f"# {candidate.name}\n",
        f"iteration: {candidate.iteration}" if candidate.role == "proposed" else "baseline: yes",
        f"parents: {', '.join(candidate.parents)}",
        f"hypothesis: {candidate.hypothesis}",
        f"trials: {len(outcomes)}, of which {sum(bool(outcome.crash) for outcome in outcomes)} crashed",
        *(f"mean {m}: {fmean([o.metrics[m] for o in outcomes if m in o.metrics]):.6g}" for m in metrics),
    ]
    for parent in candidate.parents:
        won, lost, tied = duel(grid[candidate.name], grid[parent])
        lines.append(f"\n## Against {parent}, on the {len(won + lost + tied)} tasks that both ran\n")
        lines += [f"won {len(won)}: {' '.join(won)}", f"lost {len(lost)}: {' '.join(lost)}"]
    return "\n".join(lines) + "\n"


def lineage(candidate: Candidate, grid: Mapping[str, Scores]) -> str:
    """The last cells of its line of the leaderboard."""
    name, _, iteration, _, parents, hypothesis = candidate
    won, lost, _ = duel(grid[name], grid[parents[0]] if parents else {})
    return tsv_line((iteration, ",".join(parents), len(won), len(lost), hypothesis))


def leaderboard_page(leaderboard: Sequence[Ranked], lineages: Mapping[str, str]) -> str:
    efficient = {metric: set(frontier(leaderboard, metric)) for metric in SECOND_OBJECTIVES}
    rows = []
    for name, mean, low, high, fresh, trials, crashes, metrics, excluded in leaderboard:
        scores = [f"{value:.3f}" for value in (mean, low, high, *fresh)]
        measured = [f"{metrics[metric]:.4g}" if metric in metrics else "" for metric in SECOND_OBJECTIVES]
        frontiers = ",".join(metric for metric, names in efficient.items() if name in names)
        cells = name, *scores, str(trials), str(crashes), *measured, frontiers, excluded, lineages[name]
        rows.append("\t".join(cells))
    header = "candidate score low high fresh_low fresh_high trials crashes context dollars latency frontier"
    return tsv(f"{header} excluded iteration parents won lost hypothesis".split(), rows)


def tasks_page(tasks: Iterable[Task], leaderboard: Sequence[Ranked], by_task: Mapping[str, Scores]) -> str:
    leaders = [line.candidate for line in leaderboard[:LEADERS]]
    rows = []
    for task in tasks:
        scores = by_task.get(task.id, {})
        among = {name: scores[name] for name in leaders if name in scores}
        separates = 4 * _variance(among.values()) if among else 0.0
        mean = fmean(scores.values()) if scores else ""
        shown = " ".join(f"{name}={score:g}" for name, score in among.items())
        rows.append((task.id, task.group, separates, mean, len(scores), shown, task.input))
    rows.sort(key=lambda row: -row[2])
    return tsv(("task", "group", "separates", "mean", "candidates", "leaders", "input"), map(tsv_line, rows))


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
