"""Who won a comparison, and which rivals cannot yet be told from the winner."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from coevolve.search.summary.result import Interval
from coevolve.selection import Estimate, paired_gain
from coevolve.selection.pool import group_members, group_weights
from coevolve.tables.matrix import Result


@dataclass(frozen=True)
class Comparison:
    best: Estimate
    estimates: dict[str, Estimate]
    """Of every candidate, the winner first and the others by their means."""
    leads: dict[str, Interval]
    """The winner's score less each other's, with a 90% interval for new tasks and new runs."""
    trials: dict[str, int]
    cost: float

    @property
    def contenders(self) -> list[str]:
        """The rivals that may be as good as the winner. With none, the win is clear."""
        return [name for name, lead in self.leads.items() if lead.low <= 0]


def conclude(
    best: Estimate,
    estimates: Iterable[Estimate],
    results: Iterable[Result],
    groups: Sequence[str],
    cost: float,
) -> Comparison:
    """`groups` has each task's group, which may be the empty name."""
    cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        cells[result.candidate][result.task].append(result.score)
    ranked = sorted(estimates, key=lambda e: (e.candidate != best.candidate, -e.mean))
    scores = {e.candidate: {task: fmean(s) for task, s in cells[e.candidate].items()} for e in ranked}
    # Groups of unequal size make a mean as noisy as one over fewer tasks.
    tasks = 1 / float((group_weights(group_members(groups)) ** 2).sum())
    return Comparison(
        best,
        {e.candidate: e for e in ranked},
        {rival.candidate: _lead(best, rival, scores, tasks) for rival in ranked[1:]},
        {e.candidate: sum(map(len, cells[e.candidate].values())) for e in ranked},
        cost,
    )


def _lead(
    best: Estimate, rival: Estimate, scores: Mapping[str, Mapping[str, float]], tasks: float
) -> Interval:
    """Two doubts add up: the trials that were not run, and the luck of having these tasks and not others.

    The second comes from the tasks that both ran. They were picked for telling candidates apart,
    so it errs on the wide side.
    """
    own, other = scores[best.candidate], scores[rival.candidate]
    spread = 1.0
    if shared := len(own.keys() & other.keys()):
        _, low, high = paired_gain(own, other)
        spread = (high - low) / 2 * math.sqrt(shared)
    reach = math.hypot((best.high - best.low) / 2, (rival.high - rival.low) / 2, spread / math.sqrt(tasks))
    gap = best.mean - rival.mean
    return Interval(gap, max(-1.0, gap - reach), min(1.0, gap + reach))
