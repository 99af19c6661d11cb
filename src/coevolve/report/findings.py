"""What a stored run shows, as plain data. It holds scores of the test split, but none of its tasks or traces."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from coevolve.report.sheets import Sheet
from coevolve.search.study.audit import Audit, read_audit
from coevolve.search.summary.result import summarize
from coevolve.search.summary.wording import visible_frontiers
from coevolve.store import OUTSIDE_THE_SEARCH, Candidate, Leader, Reader, Recorded, Rejection
from coevolve.store.analysis import SECOND_OBJECTIVES, change, duel, origin, score_grid, trace_text
from coevolve.text import clip

DRIFT = ("never", "rarely", "about half", "mostly", "nearly always")
_DRIFT_EDGES = (1e-12, 1 / 3, 2 / 3, 0.9)

# These keep a page under about 10 MB, whatever the run. `coevolve show` has everything whole.
DIFFS_ROOM, TRACES_ROOM, LONGEST_TEXT, MOST_CHANGED = 3_000_000, 5_000_000, 40_000, 200


class Changed(NamedTuple):
    """A task on which the winner and the baseline differ, with the trace of each."""

    task: str
    input: str
    scores: tuple[float, float]
    traces: tuple[str, str]


class Findings:
    def __init__(self, run: Reader) -> None:
        self._run = run
        self.result, self.about = summarize(run), run.fact("about")
        self.leaderboard, self.leaders, self.rejections = run.leaderboard(), run.leaders(), run.rejections()
        self.candidates = {candidate.name: candidate for candidate in run.candidates()}
        self.tasks = {task.id: task for task in run.tasks()}
        self.outcomes = run.visible()
        self.grid, self.drift = score_grid(self.outcomes), drift(self.outcomes)
        self.frontiers = visible_frontiers(self.leaderboard)
        self.winner = self.result.best.candidate
        self.baselines = run.baselines()
        self.baseline = next(line.candidate for line in self.leaderboard if line.candidate in self.baselines)
        """The best one on the validation tasks."""
        self.duel = duel(self.grid[self.winner], self.grid[self.baseline])

    @cached_property
    def audit(self) -> Audit | None:
        """Only where trials outside the search completed it: otherwise the leaderboard says it all."""
        unsure = not all(line.exact for line in self.leaderboard)
        return read_audit(self._run) if unsure and self._run.counts().get(OUTSIDE_THE_SEARCH) else None

    def lineage(self) -> Iterator[tuple[int, Candidate, str]]:
        """Each candidate under the one that it is a change to, with its depth and its diff."""
        children = defaultdict(list)
        for candidate in self.candidates.values():
            children[origin(self._run, candidate)].append(candidate)
        room = min(LONGEST_TEXT, DIFFS_ROOM // len(self.candidates))
        waiting = [(0, root) for root in reversed(children[None])]
        while waiting:
            depth, candidate = waiting.pop()
            yield depth, candidate, clip(change(self._run, candidate), room)
            waiting += [(depth + 1, child) for child in reversed(children[candidate.name])]

    def changed(self, tasks: Sequence[str]) -> Iterator[Changed]:
        pair = self.winner, self.baseline
        trials = {(o.candidate, o.task): o for o in reversed(self.outcomes) if o.candidate in pair}
        shown = min(MOST_CHANGED, len(self.duel.won)) + min(MOST_CHANGED, len(self.duel.lost))
        room = min(LONGEST_TEXT, TRACES_ROOM // max(1, 2 * shown))
        for name in tasks[:MOST_CHANGED]:
            task = self.tasks[name]
            ours, theirs = (clip(trace_text(self._run, trials[who, name], task), room) for who in pair)
            scores = self.grid[self.winner][name], self.grid[self.baseline][name]
            yield Changed(name, task.input, scores, (ours, theirs))

    def painted_grid(self) -> dict[str, list[str]]:
        """A character a cell: a space for no trial, or the score in ninths. Easy tasks come first."""
        totals, counts = Counter[str](), Counter[str]()
        for scores in self.grid.values():
            totals.update(scores)
            counts.update(scores.keys())
        tasks = sorted(self.tasks, key=lambda task: -totals[task] / max(1, counts[task]))
        rows = [self.grid[name] for name in self.candidates]
        cells = ["".join(str(round(9 * row[task])) if task in row else " " for task in tasks) for row in rows]
        return {"candidates": list(self.candidates), "tasks": tasks, "cells": cells}

    def sheets(self) -> dict[str, Sheet]:
        columns = "candidate fresh_low fresh_high score low high trials crashes context dollars latency"
        columns += " frontier excluded iteration parents hypothesis"
        rows = []
        for line in self.leaderboard:
            name, _, iteration, _, parents, hypothesis = self.candidates[line.candidate]
            measured = [line.metrics.get(metric) for metric in SECOND_OBJECTIVES]
            efficient = " ".join(metric for metric, names in self.frontiers.items() if name in names)
            standing = *line.fresh, line.mean, line.low, line.high, line.trials, line.crashes, *measured
            rows.append((name, *standing, efficient, line.excluded, iteration, " ".join(parents), hypothesis))
        changes = [
            (task, kind, self.grid[self.winner][task], self.grid[self.baseline][task], self.tasks[task].input)
            for kind, tasks in (("gained", self.duel.won), ("lost", self.duel.lost))
            for task in tasks
        ]
        sheets = [
            Sheet("leaderboard", columns.split(), rows),
            Sheet("leaders", ["seconds" if name == "at" else name for name in Leader._fields], self.leaders),
            Sheet("drift", ("iteration", *DRIFT), self.drift),
            Sheet("changes", ("task", "change", "winner", "baseline", "input"), changes),
            Sheet("rejections", Rejection._fields, self.rejections),
        ]
        return {sheet.name: sheet for sheet in sheets}

    def trials_sheet(self) -> Sheet:
        """Every validation trial. It is too large to put in the page."""
        columns = ("candidate", "task", "repeat", "score", "crash", "cost", "seconds", "iteration")
        return Sheet("trials", columns, [[getattr(o, column) for column in columns] for o in self.outcomes])


def drift(outcomes: Sequence[Recorded]) -> list[tuple[int, ...]]:
    """After each iteration: its number, and how many tasks have been solved as often as each word of DRIFT."""
    totals: defaultdict[str, float] = defaultdict(float)
    counts, kinds, tally, rows = Counter[str](), dict[str, int](), [0] * len(DRIFT), []
    for iteration, batch in groupby(sorted(outcomes, key=lambda o: o.iteration), key=lambda o: o.iteration):
        for outcome in batch:
            task = outcome.task
            totals[task] += outcome.score
            counts[task] += 1
            if task in kinds:
                tally[kinds[task]] -= 1
            kinds[task] = bisect(_DRIFT_EDGES, totals[task] / counts[task])
            tally[kinds[task]] += 1
        rows.append((iteration, *tally))
    return rows
