"""Make a table of rows of cells, as CSV files and worksheets have them: find the header, name the cells."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from statistics import median_high
from typing import NamedTuple

from coevolve.errors import InputError
from coevolve.tables import limits
from coevolve.tables.table import Row, Source, Table, plain

Lines = Iterator[tuple[int, list[str]]]
"""Rows of cells, each after the number of its line."""

SAMPLE = 50
"""Filled rows among which the header is looked for."""
_FENCE = re.compile(r"```\w*\s*")
_RULE = re.compile(r"\s*(:?-+:?\s*)?")
_TOTALS = re.compile(r"\s*(grand total|totals?|sum|average):?\s*", re.IGNORECASE)


class Header(NamedTuple):
    line: int
    cells: list[str]
    """Up to the last one that is filled."""
    known: int
    """How many of the expected names it has."""
    fit: float
    """The share of the rows below that fill two or more of its columns, and nothing beyond."""


def filled(lines: Lines) -> Lines:
    """Less empty rows, and the fences of a table that was copied from Markdown."""
    for line, cells in lines:
        if any(map(str.strip, cells)) and not (len(cells) == 1 and _FENCE.fullmatch(cells[0])):
            yield line, cells


def find_header(sample: list[tuple[int, list[str]]], names: set[str]) -> Header:
    """The first row that cannot be a title. A label may equal an expected name, so one alone proves little."""
    rows = [_trimmed(cells) for _, cells in sample]
    counts = [sum(map(bool, cells)) for cells in rows]
    known = [len(names.intersection(plain(cell[:200]) for cell in cells)) for cells in rows]
    usual = median_high(counts)
    wide = [index for index, count in enumerate(counts) if count > usual / 2]

    def is_named(index: int) -> bool:
        widest = all(len(rows[index]) > len(above) for above in rows[:index])
        alone = index in wide and known[index] == 1 and (widest or counts[index] == 1)
        return known[index] >= 2 or alone

    def is_certain(index: int) -> bool:
        """Two expected names that are not values, since their columns do not repeat them."""
        others = [cells for cells in rows if cells != rows[index]]
        return known[index] >= 2 and not any(
            cell == other and plain(cell[:200]) in names
            for cells in others
            for cell, other in zip(rows[index], cells, strict=False)
        )

    named = list(filter(is_named, range(len(rows))))
    # A title such as "Topic,Tickets" has one expected name, and gives way to a row with more.
    at = next((i for i in named if known[named[0]] == 1 and is_certain(i)), (named or wide)[0])
    below = [2 <= len(cells) <= len(rows[at]) for cells in rows[at + 1 :]]
    return Header(sample[at][0], rows[at], known[at], sum(below) / max(len(below), 1))


def to_table(source: Source, lines: Lines, names: set[str]) -> Table:
    lines = filled(lines)
    sample = list(islice(lines, SAMPLE))
    if not sample:
        return Table(source.path, [], [])
    header = find_header(sample, names)
    columns, width, rows = _distinct(header.cells), len(header.cells), source.rows
    for line, cells in chain((row for row in sample if row[0] > header.line), lines):
        if cells[0].lstrip("\ufeff") == header.cells[0] and _trimmed(cells)[1:] == header.cells[1:] != []:
            continue  # the header again, where files were joined
        if line == header.line + 1 and len(cells) > 1 and all(map(_RULE.fullmatch, cells)):
            continue  # the rule under a Markdown header
        row = Row(dict(zip(columns, cells, strict=False)), source, line)
        if len(cells) != width:
            if len(_trimmed(cells)) > width:
                raise row.error(
                    f"{len(_trimmed(cells))} cells, but the header on {source.unit} {header.line} has {width}; "
                    "name every column, and put text that holds a separator in double quotes"
                )
            row.values = dict.fromkeys(columns, "") | row.values
        rows.append(row)
        if len(rows) % 1024 == 0:
            limits.within(source.path, len(rows) * width, limits.MAX_CELLS, "cells")
        limits.within(source.path, len(rows), limits.MAX_ROWS, "rows")
    if rows and width > 1 and _says_total(rows[-1]):
        if not (_lacks_what_others_have(rows[-1], rows[:-1]) and _adds_up(rows[-1], rows[:-1])):
            raise rows[-1].error("this looks like a row of totals; remove it or, if it is data, move it up")
        rows.pop()
    for column in [column for column, name in zip(columns, header.cells, strict=True) if not name]:
        if not any(row.values[column].strip() for row in rows):  # a margin, and no column
            columns.remove(column)
            for row in rows:
                del row.values[column]
    return Table(source.path, columns, rows)


def _says_total(row: Row) -> bool:
    """One cell does, and the others hold no words."""
    words = [cell for cell in row.values.values() if any(map(str.isalpha, cell))]
    return len(words) == 1 and bool(_TOTALS.fullmatch(words[0]))


def _lacks_what_others_have(row: Row, others: list[Row]) -> bool:
    """Whether it leaves a column empty that nine rows in ten fill."""
    empty = [column for column, cell in row.values.items() if not cell.strip()]
    counts = (sum(bool(other.values[column].strip()) for other in others) for column in empty)
    return bool(others) and any(count >= 0.9 * len(others) for count in counts)


def _adds_up(row: Row, others: list[Row]) -> bool:
    """Whether one of its cells is the sum of its column. "Average" may as well be a label."""
    for column in row.values:
        with suppress(InputError):  # a column of something else than numbers
            total = row.number(column)
            if total and math.isclose(
                total, sum(r.number(column) for r in others if r.text(column)), rel_tol=1e-3
            ):
                return True
    return False


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _distinct(cells: list[str]) -> list[str]:
    """A repeated name gets `_`, which `Table.find` ignores, so that looking for it is still ambiguous."""
    columns: dict[str, None] = {}
    latest: dict[str, str] = {}
    for number, cell in enumerate(cells, 1):
        name = latest.get(cell, cell) if cell else f"column {number}"
        while name in columns:
            name += "_"
        columns[name], latest[cell] = None, name
    return list(columns)
