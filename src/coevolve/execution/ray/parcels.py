"""Carry a file or folder to a node that shares no disk with the coordinator."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from coevolve.errors import InputError

_MOST_BYTES = 8 * 2**30
_BATCH_BYTES = 8 * 2**20
_LEFT_OUT = (".git", "__pycache__")


class Entry(NamedTuple):
    name: str
    """From the parcel's parent folder."""
    mode: int
    link: str = ""
    size: int = 0
    changed: int = 0


Batch = list[tuple[Entry, bytes]]


class Parcel:
    """Known by its path and its names, sizes and times, so that nothing is read until it is sent."""

    def __init__(self, path: Path, hidden: Iterable[Path] = ()) -> None:
        self._path = path = path.resolve()
        self._entries = list(_entries(path, path.name, {place.resolve() for place in hidden}))
        if sum(entry.size for entry in self._entries) > _MOST_BYTES:
            raise InputError(
                f"{path} holds more than {_MOST_BYTES // 2**30} GB, too much to send to Ray's nodes; "
                "keep large data outside it, on every node, and list that under [sandbox] readable"
            )
        self.digest = hashlib.sha256(ascii((path, self._entries)).encode()).hexdigest()[:32]
        self.place = f"{self.digest}/{path.name}"
        """Where it lies on a node, from the node's folder of parcels."""

    def batches(self) -> Iterator[Batch]:
        batch: Batch = []
        size = 0
        for entry in self._entries:
            for data in _pieces(self._path.parent / entry.name) if entry.size else [b""]:
                batch.append((entry, data))
                if (size := size + len(data) + 200) >= _BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        yield batch


def unpack(batch: Batch, folder: Path) -> None:
    for entry, data in batch:
        path = folder / entry.name
        if entry.link:
            path.symlink_to(entry.link)
        elif stat.S_ISDIR(entry.mode):
            path.mkdir()
        else:
            with path.open("ab") as file:
                file.write(data)
            path.chmod(0o755 if entry.mode & stat.S_IXUSR else 0o644)


def _entries(path: Path, name: str, hidden: set[Path]) -> Iterator[Entry]:
    found = path.lstat()
    if stat.S_ISLNK(found.st_mode):
        yield Entry(name, found.st_mode, str(path.readlink()))
    elif stat.S_ISREG(found.st_mode):
        yield Entry(name, found.st_mode, "", found.st_size, found.st_ctime_ns)
    elif "/" in name and (path / "pyvenv.cfg").exists():  # a venv cannot be moved: the node needs its own
        yield Entry(name, found.st_mode, str(path))
    elif stat.S_ISDIR(found.st_mode):
        yield Entry(name, found.st_mode)
        for inner in sorted(path.iterdir()):
            readable = inner.is_symlink() or os.access(inner, os.R_OK)
            if readable and inner.name not in _LEFT_OUT and inner not in hidden:
                yield from _entries(inner, f"{name}/{inner.name}", hidden)


def _pieces(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        while piece := stream.read(_BATCH_BYTES):
            yield piece
