"""Recognise copies of validation and test problems, whose solutions would give the answers away."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from coevolve.kit.math.tokenizer import latex_tokens

Run = tuple[str, ...]

# Erring towards removal costs a few examples; erring the other way falsifies the score.
SHARE_OF_TASK = 0.6
SHARE_OF_EXCERPT = 0.8
SHORTEST_EXCERPT = 10


class Copies:
    """Compares runs of three terms, so sees through spacing, LaTeX spelling, preambles and small edits."""

    def __init__(self, problems: Iterable[str]) -> None:
        self._tasks = [_runs(latex_tokens(problem)) for problem in problems]
        self._holders: dict[Run, list[int]] = defaultdict(list)
        for number, runs in enumerate(self._tasks):
            for run in runs:
                self._holders[run].append(number)
        self._marks: dict[Run, list[int]] = defaultdict(list)
        for number, runs in enumerate(self._tasks):
            for run in self._telling(runs, SHARE_OF_TASK * len(runs)):
                self._marks[run].append(number)

    def holds(self, terms: Sequence[str]) -> bool:
        """Whether a problem with these terms has most of a task in it, or is mostly a part of one."""
        runs = _runs(terms)
        known = self._holders.keys() & runs
        marked = self._tasks_with(self._marks.keys() & known, self._marks)
        if any(len(task & known) >= SHARE_OF_TASK * len(task) for task in marked):
            return True
        needed = SHARE_OF_EXCERPT * len(runs)
        if len(runs) < SHORTEST_EXCERPT or len(known) < needed:
            return False
        sources = self._tasks_with(self._telling(known, needed), self._holders)
        return any(len(task & known) >= needed for task in sources)

    def _telling(self, runs: set[Run], needed: float) -> list[Run]:
        """The rarest runs, so many that a text with `needed` of all must have one of these.

        Looking up only these passes over the runs that nearly every task has, such as "find the value".
        """
        return sorted(runs, key=lambda run: len(self._holders[run]))[: int(len(runs) - needed) + 1]

    def _tasks_with(self, runs: Iterable[Run], index: dict[Run, list[int]]) -> list[set[Run]]:
        return [self._tasks[number] for number in {number for run in runs for number in index[run]}]


def _runs(terms: Sequence[str]) -> set[Run]:
    return set(zip(terms, terms[1:], terms[2:], strict=False)) or {tuple(terms)}
