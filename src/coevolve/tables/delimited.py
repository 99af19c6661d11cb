"""CSV and TSV, with whichever separator makes a table of the file."""

import csv
from pathlib import Path
from typing import Literal, TextIO

from coevolve.errors import InputError
from coevolve.tables import limits
from coevolve.tables.grid import Lines, fill, header_of
from coevolve.tables.stray_quotes import StrayQuotes
from coevolve.tables.table import Table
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
        header = header_of(lines(separator, strict=False), names)
        return header.known, header.fit

    separator = max("\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|", key=merit)
    strays = StrayQuotes(separator)
    try:
        table = fill(Table(path), strays.watch(lines(separator)), names)
    except _BadQuotes:
        if separator != "\t":
            raise
        # Spreadsheets quote the cells of a TSV file, but data sets mostly don't: there a quote is text.
        return fill(Table(path), lines(separator, quotes=False), names)
    strays.refuse(table, lambda: lines(separator))
    return table
