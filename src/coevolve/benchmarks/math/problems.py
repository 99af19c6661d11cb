"""Read tasks and solved problems from tables."""

import re
from pathlib import Path
from typing import NamedTuple

from coevolve.tables import Row, Wanted, read_table
from coevolve.text import one_line

PROBLEMS = ("problem", "question", "input", "prompt", "statement")
ANSWERS = ("answer", "final_answer", "expected", "target", "label")
SOLUTIONS = ("solution", "worked_solution", "rationale", "response", "output")
DIFFICULTIES = ("difficulty", "level")
_NAMED_LEVELS = {"very easy": 0.0, "easy": 1.0, "medium": 2.0, "hard": 3.0, "very hard": 4.0}


class Solved(NamedTuple):
    problem: str
    solution: str
    difficulty: float | None = None
    source: str = ""


def read_tasks(
    path: Path, problem: str | None = None, answer: str | None = None, sheet: str | None = None
) -> list[tuple[str, str]]:
    table = read_table(path, Wanted([*PROBLEMS, *ANSWERS], [problem, answer], sheet, "--sheet"))
    problems = table.column("problem", PROBLEMS, problem, "--problem-column")
    answers = table.column("answer", ANSWERS, answer, "--answer-column")
    return [(row.text(problems, required=True), _answer(row, answers)) for row in table]


def read_corpus(
    path: Path,
    problem: str | None = None,
    solution: str | None = None,
    difficulty: str | None = None,
    sheet: str | None = None,
) -> list[Solved]:
    table = read_table(path, Wanted([*PROBLEMS, *SOLUTIONS], [problem, solution], sheet, "--corpus-sheet"))
    problems = table.column("problem", PROBLEMS, problem, "--corpus-problem-column")
    solutions = table.column("solution", SOLUTIONS, solution, "--solution-column")
    levels = table.find("difficulty", DIFFICULTIES, difficulty, "--difficulty-column")
    sources = table.find("source", ("source",))
    return [
        Solved(
            row.text(problems, required=True),
            row.text(solutions, required=True),
            _difficulty(row, levels),
            row.text(sources),
        )
        for row in table
    ]


def _answer(row: Row, column: str) -> str:
    value = row.values.get(column)
    if isinstance(value, list) and value:  # all the parts of the answer
        return ", ".join(map(str, value))
    # GSM8K and its like give the working first, and then "#### 42".
    return row.text(column, required=True).rpartition("\n####")[2].strip()


def _difficulty(row: Row, column: str | None) -> float | None:
    """From 3, 3.5, "Level 3" or "hard"; None where it is left open."""
    text = row.text(column).casefold().removeprefix("level").strip()
    if column is None or text in ("", "?", "na", "n/a", "nan", "none", "unknown"):
        return None
    if re.fullmatch(r"-?\d{1,9}([.,]\d+)?(e[-+]?\d\d?)?", text):
        return float(text.replace(",", "."))
    if text not in _NAMED_LEVELS:
        raise row.error(f"{column!r} is {one_line(text, 40)!r}; give a number, or easy, medium or hard")
    return _NAMED_LEVELS[text]
