"""Plain facts about stored outcomes, which the history folder and the reports share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from coevolve.benchmarks import Task
from coevolve.candidates import diff
from coevolve.store.reader import Reader
from coevolve.store.records import Candidate, Ranked, Recorded

Scores = Mapping[str, float]
"""One candidate's score on each task that it ran."""

SECOND_OBJECTIVES = ("context", "dollars", "latency")


class Duel(NamedTuple):
    """Two candidates on the tasks that both ran."""

    won: list[str]
    lost: list[str]
    tied: list[str]


def score_grid(outcomes: Iterable[Recorded]) -> defaultdict[str, dict[str, float]]:
    """Scores by candidate and task; repeats are averaged."""
    cells = defaultdict(list)
    for outcome in outcomes:
        cells[outcome.candidate, outcome.task].append(outcome.score)
    grid: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for (candidate, task), scores in cells.items():
        grid[candidate][task] = scores[0] if len(scores) == 1 else fmean(scores)
    return grid


def duel(one: Scores, other: Scores) -> Duel:
    gains = {task: score - other[task] for task, score in one.items() if task in other}
    return Duel(
        won=[task for task, gain in gains.items() if gain > 0],
        lost=[task for task, gain in gains.items() if gain < 0],
        tied=[task for task, gain in gains.items() if gain == 0],
    )


def frontier(leaderboard: Sequence[Ranked], metric: str) -> list[str]:
    """The Pareto frontier of score against one metric, cheapest first: nobody is both better and cheaper."""
    names, best = [], -1.0
    measured = (line for line in leaderboard if metric in line.metrics)
    for line in sorted(measured, key=lambda line: (line.metrics[metric], -line.mean)):
        if line.mean > best:
            names.append(line.candidate)
            best = line.mean
    return names


def origin(run: Reader, candidate: Candidate) -> str | None:
    """What it is a change to: its first parent, or the first baseline if its proposer named none."""
    return (candidate.parents or run.baselines())[0] if candidate.role == "proposed" else None


def change(run: Reader, candidate: Candidate) -> str:
    """A candidate's diff against its origin; nothing where it has none."""
    before = origin(run, candidate)
    return diff(run.files(before), run.files(candidate.name), binary=False) if before else ""


def trace_text(run: Reader, outcome: Recorded, task: Task) -> str:
    """One trial in full, with a `name: value` line for each fact, so that grep finds it."""
    facts = {"candidate": outcome.candidate, "task": outcome.task, "repeat": outcome.repeat}
    facts |= {"score": f"{outcome.score:g}", "crash": outcome.crash}
    facts |= {name: f"{value:.6g}" for name, value in outcome.metrics.items()}
    texts = {"input": task.input, "expected": task.expected, **run.trace(outcome.id)._asdict()}
    head = "".join(f"{name}: {value}\n" for name, value in facts.items() if value != "")
    return head + "".join(f"\n## {name}\n{text}\n" for name, text in texts.items() if text)
