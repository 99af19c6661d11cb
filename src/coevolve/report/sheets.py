"""Tables of plain values, and their export as CSV and JSON."""

import json
from base64 import b64encode
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from coevolve.atomic import replace_file
from coevolve.errors import InputError
from coevolve.tables import csv_text


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    @property
    def names(self) -> tuple[str, str]:
        return f"{self.name}.csv", f"{self.name}.json"

    def files(self) -> dict[str, bytes]:
        objects = json.dumps([dict(zip(self.columns, row, strict=True)) for row in self.rows])
        return {self.names[0]: csv_text(self.columns, self.rows).encode(), self.names[1]: objects.encode()}

    def links(self) -> dict[str, str]:
        """The files as addresses that a page can offer with no server."""
        prefix = "data:application/octet-stream;base64,"
        return {name: prefix + b64encode(content).decode() for name, content in self.files().items()}


def check_folder(sheets: Iterable[Sheet], folder: Path) -> None:
    """Tables replace only earlier tables of ours, which are known by the header of the CSV file."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    for sheet in sheets:
        table, twin = (folder / name for name in sheet.names)
        header = csv_text(sheet.columns, []).encode()
        ours = table.is_file() and table.read_bytes().removeprefix(BOM_UTF8).startswith(header)
        for path in (table, twin):
            if path.exists() and not ours:
                raise InputError(f"{path} exists and is not a report's table; nothing was overwritten")


def write_sheets(sheets: Iterable[Sheet], folder: Path) -> None:
    for sheet in sheets:
        for name, content in sheet.files().items():
            replace_file(folder / name, content)
