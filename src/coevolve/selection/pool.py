"""What is fixed for a whole search: the tasks, their groups and prices, and each candidate's share."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from coevolve.errors import InputError
from coevolve.selection.values import Floats, Ints, number, whole

Groups: TypeAlias = Mapping[str, str] | Mapping[str, Sequence[str]] | Sequence[str]
Costs: TypeAlias = Mapping[str, float] | Sequence[float]
History: TypeAlias = Mapping[str, Mapping[str, float]]

MOST_REPEATS = 1000


class Pool:
    """The checked arguments of a `Selector`. Arrays run parallel to `tasks`."""

    def __init__(
        self,
        tasks: Iterable[str],
        fraction: float,
        groups: Groups | None,
        counts: Mapping[str, int] | Sequence[int] | None,
        costs: Costs | None,
        repeats: int,
        history: History | None,
    ) -> None:
        self.tasks = _task_names(tasks)
        self.column = {task: column for column, task in enumerate(self.tasks)}
        self.size = len(self.tasks)
        self.repeats = whole(repeats, "repeats", 1, MOST_REPEATS)
        self.fraction = number(fraction, "fraction", 1)
        if not self.fraction:
            raise InputError("fraction must be above 0")
        self.labels = group_labels(self.tasks, groups)
        self.groups = group_members(self.labels)
        self.weights = group_weights(self.groups)
        self.counts = self._counts(counts)
        self.costs = self._costs(costs)
        self.history = self._history(history or {})
        self.history_runs = np.isfinite(self.history).sum(0)  # each task's count of outcomes in it

    def _counts(self, given: Mapping[str, int] | Sequence[int] | None) -> dict[str, int]:
        # Rounded first, since 0.07 * 100 is a hair over 7 in floating point.
        counts = {
            group: max(1, math.ceil(round(self.fraction * len(members), 9)))
            for group, members in self.groups.items()
        }
        for group, count in _by_name(given, list(counts), "counts", "group").items():
            if group not in counts:
                raise InputError(f"counts names the unknown group {group!r}")
            counts[group] = whole(count, f"the count of group {group!r}", 1, len(self.groups[group]))
        return counts

    def _costs(self, given: Costs | None) -> Floats:
        costs = np.full(self.size, np.nan)
        for task, cost in _by_name(given, self.tasks, "costs", "task").items():
            if task not in self.column:
                raise InputError(f"costs names the unknown task {task!r}")
            costs[self.column[task]] = number(cost, f"the cost of task {task!r}")
        return costs

    def _history(self, given: History) -> Floats:
        """One row a harness, NaN where it has no outcome. Other runs may have had more tasks."""
        if not isinstance(given, Mapping) or not all(isinstance(row, Mapping) for row in given.values()):
            raise InputError("history must have the shape {harness: {task: score}}")
        history = np.full((len(given), self.size), np.nan)
        for row, scores in zip(history, given.values(), strict=True):
            for task in scores.keys() & self.column.keys():
                row[self.column[task]] = number(scores[task], f"the score of task {task!r} in history", 1)
        if given and np.isnan(history).all():
            raise InputError("history has no outcome on any of these tasks")
        return history

    def arguments(self) -> dict[str, Any]:
        """Plain JSON values from which `Selector.from_state` builds the same pool."""

        def known(values: Floats) -> list[list[Any]]:
            return [[t, v] for t, v in zip(self.tasks, values.tolist(), strict=True) if not math.isnan(v)]

        return {
            "tasks": list(self.tasks),
            "fraction": self.fraction,
            "groups": list(self.labels),
            "counts": list(self.counts.values()),
            "repeats": self.repeats,
            "costs": known(self.costs),
            "history": [known(row) for row in self.history],
        }


def name_of(value: Any, what: str) -> Any:
    """A name that survives JSON: text, or a whole number as some frameworks use."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    raise InputError(f"a {what} is named by text or a whole number, not by {type(value).__name__}")


def group_labels(tasks: Sequence[Any], groups: Groups | None) -> list[str]:
    """Each task's group, from {task: group}, {group: [tasks]} or a sequence parallel to the tasks."""
    if groups is None or (isinstance(groups, Mapping) and not groups):
        return [""] * len(tasks)
    group_of = _by_name(groups, tasks, "groups", "task")
    if all(isinstance(members, Iterable) and not isinstance(members, str) for members in group_of.values()):
        pairs = [(task, group) for group, members in group_of.items() for task in members]
        _refuse_twins([task for task, _ in pairs], "groups")
        group_of = dict(pairs)
    for task in tasks:
        if task not in group_of:
            raise InputError(f"groups gives no group for the task {task!r}")
    return [name_of(group_of[task], "group") for task in tasks]


def group_members(labels: Sequence[str]) -> dict[str, Ints]:
    members: dict[str, list[int]] = {}
    for column, label in enumerate(labels):
        members.setdefault(label, []).append(column)
    return {label: np.array(columns) for label, columns in members.items()}


def group_weights(groups: Mapping[str, Ints]) -> Floats:
    """Each task's share of the score, which is the plain mean of the groups' means."""
    weights = np.empty(sum(map(len, groups.values())))
    for members in groups.values():
        weights[members] = 1 / (len(members) * len(groups))
    return weights


def _task_names(tasks: Iterable[str]) -> list[str]:
    if isinstance(tasks, str | bytes) or not isinstance(tasks, Iterable):
        raise InputError("tasks must be a list of task names")
    names = [name_of(task, "task") for task in tasks]
    if not names:
        raise InputError("there are no tasks")
    _refuse_twins(names, "tasks")
    return names


def _refuse_twins(tasks: Sequence[str], where: str) -> None:
    for task, times in Counter(tasks).items():
        if times > 1:
            raise InputError(f"the task {task!r} appears {times} times in {where}")


def _by_name(given: Any, names: Sequence[Any], what: str, each: str) -> Mapping[Any, Any]:
    if given is None:
        return {}
    if isinstance(given, Mapping):
        return given
    if isinstance(given, str) or not isinstance(given, Iterable) or len(values := list(given)) != len(names):
        raise InputError(f"{what} must be a mapping, or a list with one entry a {each} ({len(names)})")
    return dict(zip(names, values, strict=True))
