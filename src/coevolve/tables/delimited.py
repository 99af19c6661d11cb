"""CSV and TSV, with whichever separator makes a table of the file."""

import csv
from itertools import islice
from pathlib import Path
from typing import Literal, TextIO

from coevolve.errors import InputError
from coevolve.tables import limits
from coevolve.tables.grid import SAMPLE, Lines, filled, find_header, to_table
from coevolve.tables.stray_quotes import StrayQuotes
from coevolve.tables.table import Source, Table
from coevolve.tables.writing import unguard


class _BadQuotes(InputError):
    pass


def read_delimited(path: Path, file: TextIO, names: set[str], guarded: bool) -> Table:
    csv.field_size_limit(limits.MAX_BYTES)
    if file.read(4) == "PK\x03\x04":
        raise InputError(f"{path} is not a text file; if it is a workbook, its name must end in .xlsx")

    def lines(separator: str, *, quotes: bool = True, strict: bool = True) -> Lines:
        file.seek(0)
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
        reader = csv.reader(file, delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                yield line, [unguard(cell) for cell in cells] if guarded else cells
                line = reader.line_num + 1
        except csv.Error:
            raise _BadQuotes(
                f'{path}, line {line}: a quote is not closed where its cell ends; inside quotes, write " as ""'
            ) from None

    def merit(separator: str) -> tuple[int, float]:
        sample = list(islice(filled(lines(separator, strict=False)), SAMPLE))
        header = find_header(sample, names) if sample else None
        return (header.known, header.fit) if header else (0, 0)

    separator = max("\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|", key=merit)
    strays = StrayQuotes(separator)
    try:
        table = to_table(Source(path, "line"), strays.watch(lines(separator)), names)
    except _BadQuotes:
        if separator != "\t":
            raise
        # Spreadsheets quote the cells of a TSV file, but data sets mostly don't: there a quote is text.
        return to_table(Source(path, "line"), lines(separator, quotes=False), names)
    if found := strays.find(lambda: lines(separator)):
        line, count = found
        raise InputError(
            f"{path}, line {line}: a quote opens a cell of {count:,} lines that each look like a row; "
            'if they are rows, put that text in quotes with its own " written as "", '
            "and if not, save the table as .xlsx or .jsonl"
        )
    return table
