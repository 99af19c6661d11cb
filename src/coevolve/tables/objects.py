"""JSON and JSON Lines. Either suffix may hold either: a list of objects, or objects one after another."""

import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from coevolve.errors import InputError
from coevolve.tables import limits
from coevolve.tables.table import Table, plain
from coevolve.text import one_line

_VALUE = re.compile(r"[^\s\ufeff,]")
"""The start of one."""
_FENCED = re.compile(r"```\w*(\n.*)```\s*", re.DOTALL)  # copied from Markdown
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_objects(path: Path, text: str, names: set[str]) -> Table:
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    table = Table(path)
    for line, value in _values(table, text):
        table.add(value, line)
    if len(table) == 1 and (inner := _unwrapped(path, table.rows[0].values, names)) is not None:
        table = Table(path, "item")
        for number, value in enumerate(inner, 1):
            table.add(value, number)
    table.rows = [row for row in table if row.values != {}]
    for row in table:
        if not isinstance(row.values, dict):
            raise row.error(f"a row must be a JSON object, not {one_line(json.dumps(row.values), 40)}")
    table.columns = list(dict.fromkeys(chain.from_iterable(row.values for row in table)))
    return table


def _values(table: Table, text: str) -> Iterator[tuple[int, Any]]:
    """The values at the top or in a list at the top, each with the line where it starts."""
    # NaN is how Python programs write a missing value.
    constants = {"NaN": None, "Infinity": math.inf, "-Infinity": -math.inf}
    decode = json.JSONDecoder(object_pairs_hook=_object, parse_constant=constants.get).raw_decode
    stop, end = 0, len(text.rstrip())
    if opening := re.match(r"[\s\ufeff]*\[", text):
        if not text.endswith("]", 0, end):
            raise InputError(f"{table.path} opens a JSON list and does not end with its ]")
        stop, end = opening.end(), end - 1
    line, start = 1, 0
    while found := _VALUE.search(text, stop, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, stop = decode(text, start)
            if stop > end:
                raise ValueError("the list around this row is not closed")
            if text.count("{", start, stop) + text.count("[", start, stop) > limits.MAX_DEPTH:
                _check_depth(value, limits.MAX_DEPTH)
            if _SURROGATE.search(text, start, stop):
                json.dumps(value, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            raise table.error(line, _problem(error, line)) from None
        yield line, value


def _problem(error: Exception, line: int) -> str:
    match error:
        case json.JSONDecodeError():
            at = f"column {error.colno}" if error.lineno == line else f"line {error.lineno}"
            return f"not valid JSON ({error.msg.removesuffix(' at')} at {at})"
        case RecursionError():
            return f"nested past the limit of {limits.MAX_DEPTH} levels"
        case UnicodeError():
            return r"text holds half of a character (a lone \ud800 to \udfff)"
    return one_line(str(error))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = {sys.intern(key): value for key, value in pairs}  # rows share their keys' memory
    if len(values) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is there twice")
    return values


def _check_depth(value: Any, left: int) -> None:
    if isinstance(value, dict | list):
        if not left:
            raise RecursionError
        for inner in value.values() if isinstance(value, dict) else value:
            _check_depth(inner, left - 1)


def _unwrapped(path: Path, whole: Any, names: set[str]) -> list[Any] | None:
    """The rows of a file that is one object: by columns, or in a list under one key. None if it is a row."""
    if not isinstance(whole, dict) or not whole:
        return None
    parts, named = list(whole.values()), [key for key in whole if plain(key) in names]
    if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts) and named:
        return [{column: whole[column][key] for column in whole} for key in parts[0]]
    lists = [
        key for key, part in whole.items() if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts) and not lists:
        return [dict(zip(whole, cells, strict=True)) for cells in zip(*parts, strict=True)]
    # Beside its rows, a wrapper may have a "description" or an "id" of its own.
    tables = [key for key in lists if not named or sum(plain(n) in names for n in whole[key][0]) > len(named)]
    if len(tables) > 1:
        raise InputError(
            f"{path} holds several tables ({one_line(', '.join(tables))}); give each its own file"
        )
    return whole[tables[0]] if tables else None
