"""Make a table of rows of cells, as CSV files and worksheets have them: find the header, name the cells."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest
from statistics import median_high
from typing import NamedTuple

from coevolve.errors import InputError
from coevolve.tables import limits
from coevolve.tables.table import Row, Table, plain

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


def _filled(lines: Lines) -> Lines:
    """Less empty rows, and the fences of a table that was copied from Markdown."""
    for line, cells in lines:
        if any(map(str.strip, cells)) and not (len(cells) == 1 and _FENCE.fullmatch(cells[0])):
            yield line, cells


def _find_header(sample: list[tuple[int, list[str]]], names: set[str]) -> Header:
    """The first row that cannot be a title. A label may equal an expected name, so one alone proves little."""
    if not sample:
        return Header(0, [], 0, 0)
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


def header_of(lines: Lines, names: set[str]) -> Header:
    return _find_header(list(islice(_filled(lines), SAMPLE)), names)


def fill(table: Table, lines: Lines, names: set[str]) -> Table:
    """Give an empty table its columns and rows."""
    lines = _filled(lines)
    sample = list(islice(lines, SAMPLE))
    header = _find_header(sample, names)
    table.columns, width = _distinct(header.cells), len(header.cells)
    for line, cells in chain((row for row in sample if row[0] > header.line), lines):
        if cells[0].lstrip("\ufeff") == header.cells[0] and _trimmed(cells)[1:] == header.cells[1:] != []:
            continue  # the header again, where files were joined
        if line == header.line + 1 and len(cells) > 1 and all(map(_RULE.fullmatch, cells)):
            continue  # the rule under a Markdown header
        if len(cells) > width and (count := len(_trimmed(cells))) > width:
            cure = "name every column, and put text that holds a separator in double quotes"
            raise table.error(
                line, f"{count} cells, but the header on {table.unit} {header.line} has {width}; {cure}"
            )
        table.add(dict(zip_longest(table.columns, cells[:width], fillvalue="")), line)
        limits.within(table.path, len(table) * width, limits.MAX_CELLS, "cells")
    if table.rows and width > 1 and _is_total(table.rows[-1], table.rows[:-1]):
        table.rows.pop()
    for column, name in zip(list(table.columns), header.cells, strict=True):
        if not name and not any(row.values[column].strip() for row in table):  # a margin, and no column
            table.columns.remove(column)
            for row in table:
                del row.values[column]
    return table


def _is_total(row: Row, others: list[Row]) -> bool:
    """Refuses a row that is called a total but could be data: "Average" may as well be a label."""
    words = [cell for cell in row.values.values() if any(map(str.isalpha, cell))]
    if len(words) != 1 or not _TOTALS.fullmatch(words[0]):
        return False
    empty = [column for column, cell in row.values.items() if not cell.strip()]
    fillings = (sum(bool(other.values[column].strip()) for other in others) for column in empty)
    if any(count >= 0.9 * len(others) for count in fillings):
        for column in row.values:
            with suppress(InputError):  # a column of something else than numbers
                total = sum(other.number(column) for other in others if other.text(column))
                if total and math.isclose(row.number(column), total, rel_tol=1e-3):
                    return True
    raise row.error("this looks like a row of totals; remove it or, if it is data, move it up")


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
