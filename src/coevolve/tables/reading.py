"""Read a table from a file, by its suffix."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from coevolve.errors import InputError
from coevolve.tables import limits
from coevolve.tables.delimited import read_delimited
from coevolve.tables.objects import read_objects
from coevolve.tables.parquet import read_parquet
from coevolve.tables.table import Table, Wanted
from coevolve.tables.workbook import read_workbook

_JSON = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*_JSON, *_DELIMITED, ".parquet", *_WORKBOOKS)


def read_table(path: Path, expect: Sequence[str] | Wanted = (), *, guarded: bool = False) -> Table:
    """All rows of a file, of which there is at least one.

    `expect` holds the column names that the caller will look for. `guarded` takes off the apostrophes that
    `csv_text` puts on.
    """
    wanted = expect if isinstance(expect, Wanted) else Wanted(expect)
    suffix = path.suffix.lower()
    try:
        if not path.is_file():
            raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
        limits.within(path, path.stat().st_size, limits.MAX_BYTES, "bytes")
        if suffix == ".parquet":
            table = read_parquet(path)
        elif suffix in _WORKBOOKS:
            table = read_workbook(path, wanted)
        elif suffix in _JSON:
            with _open_text(path) as file:
                table = read_objects(path, file.read(), wanted.names)
        elif suffix in (*_DELIMITED, ".txt"):
            with _open_text(path, newline="" if guarded else None) as file:
                table = read_delimited(path, file, wanted.names, guarded)
        else:
            raise InputError(f"{path} is no known kind of table; its name must end in {', '.join(SUFFIXES)}")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    if not table.rows:
        raise InputError(f"{path} has no rows")
    return table


@contextmanager
def _open_text(path: Path, newline: str | None = None) -> Iterator[TextIO]:
    """Unicode only. Older encodings cannot be told apart, and a wrong guess changes labels in silence."""
    with path.open("rb") as binary:
        encoding = json.detect_encoding(binary.read(4))  # UTF-8, -16 or -32, with or without a mark
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            yield file
    except UnicodeError:
        with path.open(encoding=encoding, errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        raise InputError(
            f'{path}, line {line}: the encoding is not UTF-8; save the file as UTF-8 (in Excel, "CSV UTF-8")'
        ) from None
