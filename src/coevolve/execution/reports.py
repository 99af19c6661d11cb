"""A report shows test scores. The record lists where reports were written, so that commands are kept from them."""

import os
from collections.abc import Iterable
from pathlib import Path

_LIST = "reports"
"""Paths as seen from the project folder, which may be moved. Each ends in a null byte."""


def note_reports(record: Path, paths: Iterable[Path]) -> None:
    """Call it before they are written."""
    if not os.access(record, os.W_OK):  # such a run cannot go on either
        return
    folder, known = record.parent.resolve(), _listed(record)
    names = (os.path.relpath(path.resolve(), folder) for path in paths)
    with (record / _LIST).open("ab") as listing:
        listing.writelines(os.fsencode(name) + b"\0" for name in names if name not in known)


def reports(record: Path) -> list[Path]:
    """Those that are still there."""
    paths = ((record.parent / name).resolve() for name in _listed(record))
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 (Path.is_file raises where it may not look)


def _listed(record: Path) -> list[str]:
    listing = record / _LIST
    return os.fsdecode(listing.read_bytes()).split("\0")[:-1] if listing.exists() else []
