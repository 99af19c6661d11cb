"""A candidate's content, held in memory so that what was checked is what is stored."""

import hashlib
import os
import stat
from base64 import b64decode, b64encode
from functools import partial
from pathlib import Path
from typing import NamedTuple

from coevolve.errors import CandidateError
from coevolve.text import one_line

PROPOSAL_FILE = "proposal.json"


class File(NamedTuple):
    data: bytes
    executable: bool = False

    def text(self) -> str | None:
        """None for a binary file."""
        try:
            return None if b"\0" in self.data else self.data.decode()
        except UnicodeDecodeError:
            return None


Files = dict[str, File]
"""By relative path, with forward slashes."""


def digest(files: Files) -> str:
    total = hashlib.sha256()
    for name, file in sorted(files.items()):
        total.update(f"{name}\0{file.executable:d}\0{len(file.data)}\0".encode())
        total.update(file.data)
    return total.hexdigest()


def write(files: Files, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o755 if file.executable else 0o644
        # Also at its creation, since a worker's sandbox ignores chmod.
        with open(path, "wb", opener=partial(os.open, mode=mode)) as stream:
            stream.write(file.data)
        path.chmod(mode)


def to_json(files: Files) -> list[tuple[str, str, bool]]:
    return [(name, b64encode(file.data).decode(), file.executable) for name, file in files.items()]


def from_json(sent: list[tuple[str, str, bool]]) -> Files:
    """Raises ValueError for a name that leads out of the folder."""
    if any(Path(name).is_absolute() or ".." in Path(name).parts for name, *_ in sent):
        raise ValueError("it names a file outside its folder")
    return {name: File(b64decode(data), bool(executable)) for name, data, executable in sent}


def read_file(path: Path, limit: int) -> File:
    """Read what untrusted code wrote: never through a link, from a pipe or past `limit` bytes."""
    name, wary = one_line(path.name), os.O_NOFOLLOW | os.O_NONBLOCK
    if path.is_symlink():
        raise CandidateError(f"{name} is a link, and must be a plain file")
    try:
        with open(path, "rb", opener=lambda file, flags: os.open(file, flags | wary)) as stream:
            status = os.fstat(stream.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise CandidateError(f"{name} is not a plain file")
            if status.st_size > limit:
                raise CandidateError(
                    f"{name} is too large: {status.st_size:,} bytes, and {limit:,} are allowed"
                )
            return File(stream.read(status.st_size), bool(status.st_mode & stat.S_IXUSR))
    except OSError as error:
        raise CandidateError(f"cannot read {name}: {error.strerror}") from None
