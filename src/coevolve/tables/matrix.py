"""Recorded results as a table with one row a trial: `candidate,parent,task,score,cost`."""

from codecs import BOM_UTF8
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from coevolve.atomic import replace_file
from coevolve.errors import InputError
from coevolve.tables.reading import read_table
from coevolve.tables.table import Row
from coevolve.tables.writing import csv_text
from coevolve.text import one_line

_COLUMNS = ["candidate", "parent", "task", "score", "cost"]


class Result(NamedTuple):
    candidate: str
    task: str
    score: float
    cost: float | None = None


@dataclass(frozen=True)
class Matrix:
    """A cell may have no result, or several."""

    results: list[Result]
    parents: dict[str, str] = field(default_factory=dict)
    """By candidate. A parent need not have results of its own."""
    groups: dict[str, str] = field(default_factory=dict)
    """By task: of every task, or of none."""

    @cached_property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(result.task for result in self.results))

    @cached_property
    def candidates(self) -> list[str]:
        """In order of first appearance, but each after its parent."""
        return self.parents_first([result.candidate for result in self.results])

    def parents_first(self, names: list[str]) -> list[str]:
        """Each of the names once, with its ancestors among them moved ahead of it."""
        wanted = dict.fromkeys(names)
        placed: dict[str, None] = {}
        for name in wanted:
            line: dict[str, None] = {}
            while name in wanted and name not in placed:
                if name in line:
                    raise InputError(f"the candidate {one_line(name)!r} is its own ancestor")
                line[name] = None
                name = self.parents.get(name, "")
            placed.update(dict.fromkeys(reversed(line)))
        return list(placed)


def read_matrix(path: Path) -> Matrix:
    """Rows may come in any order. A row with an empty score is a trial that has no result."""
    table = read_table(path, [*_COLUMNS, "task_id", "group"], guarded=True)
    candidate, task = table.column("candidate", ["candidate"]), table.column("task", ["task", "task_id"])
    score = table.column("score", ["score"])
    parent, cost, group = (table.find(name, [name]) for name in ("parent", "cost", "group"))
    matrix = Matrix([])
    for row in table:
        who, what = row.text(candidate, required=True), row.text(task, required=True)
        _note(matrix.parents, who, row, parent)
        _note(matrix.groups, what, row, group)
        if row.text(score):
            result = Result(
                who, what, row.number(score), row.number(cost) if cost and row.text(cost) else None
            )
            if not 0 <= result.score <= 1:
                raise row.error(f"the score {row.text(score)} is not between 0 and 1")
            if (result.cost or 0) < 0:
                raise row.error(f"the cost {row.text(cost)} is negative")
            matrix.results.append(result)
    if not matrix.results:
        raise InputError(f"{path} has no scores")
    if matrix.groups and (loose := [name for name in matrix.tasks if name not in matrix.groups]):
        raise InputError(f"{path}: the task {one_line(loose[0])!r} has no group, though others have")
    try:
        matrix.parents_first(list(matrix.parents))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return matrix


def write_matrix(path: Path, matrix: Matrix) -> None:
    columns = [*_COLUMNS, "group"] if matrix.groups else _COLUMNS
    rows = (
        (who, matrix.parents.get(who), task, score, cost, matrix.groups.get(task))[: len(columns)]
        for who, task, score, cost in matrix.results
    )
    replace_file(path, csv_text(columns, rows))


def open_record(path: Path) -> list[Result]:
    """Make `path` ready for `append_result`, and give what it holds already."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"the record {path} must be a .csv file")
    if not path.exists():
        write_matrix(path, Matrix([]))
    expected = ",".join(_COLUMNS)
    header, *rows = path.read_bytes().removeprefix(BOM_UTF8).split(b"\n")
    if header.strip() != expected.encode() or not rows or rows[-1]:
        raise InputError(
            f"to be added to, {path} must start with the line {expected} and end with a line break"
        )
    return read_matrix(path).results if len(rows) > 1 else []


def append_result(path: Path, result: Result) -> None:
    with path.open("a", encoding="utf-8", newline="") as file:
        file.write(csv_text(_COLUMNS, [(result.candidate, None, *result[1:])]).partition("\n")[2])


def _note(known: dict[str, str], key: str, row: Row, column: str | None) -> None:
    """Remember a fact that one row of a candidate or task may give, and no other may contradict."""
    if (value := row.text(column)) and known.setdefault(key, value) != value:
        before, now = one_line(known[key], 60), one_line(value, 60)
        raise row.error(f"the {column} of {one_line(key, 60)!r} is {now!r} here and {before!r} above")
