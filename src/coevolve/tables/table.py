"""A table that has been read: columns to find by name, and rows that know where they came from."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from coevolve.errors import InputError
from coevolve.tables import limits
from coevolve.text import one_line

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SIGNS = str.maketrans("−－．，", "--.,")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][-+]?\d+)?")


def plain(name: str) -> str:
    """A column's name without the differences that people don't mean: case, spaces, `_` and `-`."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", name).casefold()


@dataclass(frozen=True)
class Wanted:
    """What the caller will look for. It tells the header from a title above it, and one sheet from another."""

    usual: Sequence[str] = ()
    """The usual names of columns."""
    named: Sequence[str | None] = ()
    """The user's own names for columns, where given."""
    sheet: str | None = None
    sheet_option: str = ""
    """How a user names the sheet, for messages."""

    @property
    def chosen(self) -> set[str]:
        return {plain(name) for name in self.named if name}

    @property
    def names(self) -> set[str]:
        return {*map(plain, self.usual)} | self.chosen


class FormulaError(str):
    """What a spreadsheet shows for a formula that failed, such as #N/A."""


@dataclass(slots=True)
class Row:
    values: dict[str, Any]
    """Text from CSV and Excel; JSON values, nested ones included, from the other formats."""
    table: "Table"
    line: int

    def error(self, problem: str) -> InputError:
        return self.table.error(self.line, problem)

    def text(self, column: str | None, *, required: bool = False) -> str:
        """The cell as text without the space around it; empty for an empty cell or no column."""
        value = self.values.get(column) if column is not None else None
        if isinstance(value, FormulaError):
            raise self.error(f"{column!r} holds the spreadsheet error {value}")
        if isinstance(value, str):
            text = value.strip()
        else:
            text = "" if value is None else json.dumps(value, ensure_ascii=False)
        if required and not text:
            raise self.error(f"{column!r} is empty")
        return text

    def number(self, column: str) -> float:
        """The cell as a finite number. It may have a decimal comma, a dollar sign or a percent sign."""
        typed = self.text(column, required=True)
        text = typed if _NUMBER.fullmatch(typed) else self._with_point(column, typed)
        if not (_NUMBER.fullmatch(text) and math.isfinite(float(text))):
            raise self.error(f"{column!r} is {one_line(typed, 40)!r}, which is not a number")
        return float(Decimal(text) / 100 if typed.endswith("%") else text)

    def _with_point(self, column: str, typed: str) -> str:
        text = _bare(typed)
        thousands, decimal = _THOUSANDS.fullmatch(text), _DECIMAL_COMMA.fullmatch(text)
        if thousands and decimal and not self.table.has_decimal_commas(column):
            readings = f"{text.replace(',', '.')} or {text.replace(',', '')}"
            raise self.error(f"{column!r} is {typed!r}, which could be {readings}; write one of those")
        if decimal:
            return text.replace(".", "").replace(",", ".")
        return text.replace(",", "") if thousands else text


def _bare(number: str) -> str:
    return number.strip().removesuffix("%").strip("$ \xa0\u202f").translate(_SIGNS)


@dataclass(eq=False)
class Table:
    path: Path
    unit: str = "line"
    """Its word for a position: line, row or item."""
    columns: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list, repr=False)
    sheet: str = ""
    """Its name, in a workbook."""
    _commas: dict[str, bool] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def add(self, values: dict[str, Any], line: int) -> None:
        self.rows.append(Row(values, self, line))
        limits.within(self.path, len(self.rows), limits.MAX_ROWS, "rows")

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, {self.unit} {line}: {problem}")

    def has_decimal_commas(self, column: str) -> bool:
        """Whether some cell of the column has a comma that can only be a decimal one."""
        if column not in self._commas:
            commas = filter(_DECIMAL_COMMA.fullmatch, (_bare(str(row.values.get(column))) for row in self))
            self._commas[column] = not all(map(_THOUSANDS.fullmatch, commas))
        return self._commas[column]

    def find(self, what: str, usual: Sequence[str], named: str | None = None, option: str = "") -> str | None:
        """The column that holds `what`: the one that the user `named`, else the one with a `usual` name.

        None where there is no usual name. `option` is how a user names the column, for messages.
        """
        if named is not None and named in self.columns:
            return named
        wanted = {plain(name) for name in (usual if named is None else [named])}
        found = [column for column in self.columns if plain(column) in wanted]
        if len(found) > 1:
            cure = f"choose one with {option}" if option else "rename all but one"
            raise InputError(f"{self.path}: the {what} could be in {listed(found)}; {cure}")
        if named is not None and not found:
            raise InputError(f"{self.path} has no column {named!r}; it has {listed(self.columns)}")
        return found[0] if found else None

    def column(self, what: str, usual: Sequence[str], named: str | None = None, option: str = "") -> str:
        """As `find`, for a column that must be there."""
        found = self.find(what, usual, named, option)
        if found is None:
            cure = f"call it {usual[0]!r}" + (f" or choose it with {option}" if option else "")
            raise InputError(f"{self.path} has no column for the {what} among {listed(self.columns)}; {cure}")
        return found


def listed(names: Iterable[str]) -> str:
    return one_line(", ".join(repr(one_line(name, 40)) for name in names), 400)
