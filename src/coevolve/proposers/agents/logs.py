"""Read the files that an agent writes, which may be missing, still growing or cut short."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coevolve.candidates.files import read_file
from coevolve.errors import CandidateError
from coevolve.execution.wire import decode


def read_object(path: Path) -> dict[str, Any]:
    return decode(_read(path, 100_000_000)) or {}


def read_events(path: Path) -> Iterator[dict[str, Any]]:
    return filter(None, map(decode, _read(path, 1_000_000_000).splitlines()))


def _read(path: Path, limit: int) -> bytes:
    try:
        return read_file(path, limit).data
    except CandidateError:
        return b""
