"""Turn a matrix of recorded results into seeded searches whose every outcome is known."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coevolve.errors import InputError
from coevolve.selection.pool import group_members, group_weights
from coevolve.selection.values import Floats
from coevolve.tables.matrix import Matrix, read_matrix

# A candidate or task with more empty cells than this is left out. Smaller gaps are filled.
MOST_MISSING = 0.2
MOST_CELLS = 50_000_000
_FROM_A_SEARCH = "to replay a search, first run it in full with: coevolve audit DIR --matrix FILE"


@dataclass(frozen=True)
class Episode:
    """One search. Rows are candidates in order of arrival, and columns are tasks."""

    seed: int
    parents: list[int | None]
    groups: list[str]
    scores: Floats
    costs: Floats
    """NaN where none was recorded."""
    recorded: Floats
    """What a full run in this episode would give each candidate."""
    truth: Floats
    """The same over all recorded repeats."""


class Grid:
    """The well-covered part of a matrix. Shuffled episodes do not depend on the order of the file's rows."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        candidates, tasks = sorted(matrix.candidates), sorted(matrix.tasks)
        if len(candidates) * len(tasks) > MOST_CELLS:
            size = f"{len(candidates):,} candidates by {len(tasks):,} tasks"
            raise InputError(f"{size} is more than the {MOST_CELLS:,} cells that a replay takes")
        row, column = ({name: i for i, name in enumerate(names)} for names in (candidates, tasks))
        # One sorted list of all results, in which a cell is a start and a count.
        cells = np.array([row[r.candidate] * len(tasks) + column[r.task] for r in matrix.results], np.intp)
        scores = np.array([r.score for r in matrix.results], float)
        costs = np.array([r.cost for r in matrix.results], float)
        order = np.lexsort((costs, scores, cells))
        self._scores, self._costs = scores[order], costs[order]
        shape = len(candidates), len(tasks)
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        starts = counts.cumsum().reshape(shape) - counts
        totals = np.bincount(cells[order], self._scores, counts.size).reshape(shape)

        rows, columns = _well_covered(counts > 0)
        if len(rows) < 2 or len(columns) < 2:
            raise InputError(
                f"a replay needs two candidates that ran on most of the same two or more tasks; {_FROM_A_SEARCH}"
            )
        self.candidates, self.tasks = [candidates[i] for i in rows], [tasks[i] for i in columns]
        self.candidates_left_out, self.tasks_left_out = shape[0] - len(rows), shape[1] - len(columns)
        kept = np.ix_(rows, columns)
        counts, starts, means = counts[kept], starts[kept], (totals / np.maximum(counts, 1))[kept]
        self.filled = int((counts == 0).sum())
        source = _stand_ins(means, counts > 0), np.arange(len(columns))
        self._counts, self._starts, self._means = counts[source], starts[source], means[source]

    @classmethod
    def read(cls, path: Path) -> Self:
        if path.is_dir():
            raise InputError(f"{path} is a folder, not a table; {_FROM_A_SEARCH}")
        matrix = read_matrix(path)
        try:
            return cls(matrix)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def episode(self, seed: int, most_candidates: int, most_tasks: int, *, shuffled: bool = True) -> Episode:
        """Some of the candidates, each after its parent, on some of the tasks. Unless shuffled, as recorded."""
        rng = np.random.default_rng(seed)
        drawn = {self.candidates[i]: i for i in rng.permutation(len(self.candidates))[:most_candidates]}
        order = list(drawn) if shuffled else [name for name in self._matrix.candidates if name in drawn]
        place = {name: i for i, name in enumerate(self._matrix.parents_first(order))}
        columns = rng.permutation(len(self.tasks))[:most_tasks]
        cells = np.ix_([drawn[name] for name in place], columns)
        picks = self._starts[cells] + rng.integers(self._counts[cells])
        groups = [self._matrix.groups.get(self.tasks[column], "") for column in columns]
        weights = group_weights(group_members(groups))
        scores = self._scores[picks]
        parents = [place.get(self._matrix.parents.get(name, "")) for name in place]
        # Rounded, so that equal scores tie whatever the order of their sums.
        recorded, truth = ((table @ weights).round(12) for table in (scores, self._means[cells]))
        return Episode(seed, parents, groups, scores, self._costs[picks], recorded, truth)


def _well_covered(known: NDArray[np.bool_]) -> tuple[list[int], list[int]]:
    """Drop the emptiest rows or columns until no gap is too large to fill."""
    rows, columns = np.arange(known.shape[0]), np.arange(known.shape[1])
    while known.size:
        by_row, by_column = known.mean(1), known.mean(0)
        least = min(by_row.min(), by_column.min())
        if least >= 1 - MOST_MISSING - 1e-9:
            break
        if by_row.min() == least:
            rows, known = rows[by_row > least], known[by_row > least]
        else:
            columns, known = columns[by_column > least], known[:, by_column > least]
    return rows.tolist(), columns.tolist()


def _stand_ins(means: Floats, known: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each cell the row to read: its own, or for a gap that of the nearest in strength that has it."""
    by_task = means.sum(0) / known.sum(0)
    strength = ((means - by_task) * known).sum(1) / known.sum(1)
    source = np.repeat(np.arange(len(means))[:, None], means.shape[1], axis=1)
    for row in np.flatnonzero(~known.all(1)):
        nearest = np.argsort(abs(strength - strength[row]), kind="stable")
        gaps = ~known[row]
        source[row, gaps] = nearest[known[:, gaps][nearest].argmax(0)]
    return source
