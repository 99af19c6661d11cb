"""Scratch spaces, which hold whatever untrusted code left in them."""

import errno
import fcntl
import os
import shutil
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coevolve.errors import InputError

_PREFIX = "coevolve-scratch-"


def home() -> str:
    """The parent of all this user's roots, so that one rule hides them from a job that may write /tmp."""
    folder = Path(tempfile.gettempdir(), f"coevolve-user-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise InputError(f"{folder} is not a folder of your own; remove it, or set TMPDIR to another place")
    return str(folder)


@contextmanager
def own_root(parent: str) -> Iterator[Path]:
    """A folder that is locked while it is in use. Should this process be killed, the next caller removes it."""
    for old in Path(parent).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            found = old.lstat()
            if found.st_uid == os.getuid() and found.st_mtime < time.time() - 60:  # a new one may be unlocked
                with _locked(old):
                    remove(old)
    root = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)).resolve()
    try:
        with _locked(root):
            yield root
    finally:
        remove_root(root)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def remove_root(root: Path) -> None:
    """All at once, so that nobody takes a file that is already gone for one that was never written."""
    doomed = root.with_name(f"{root.name}.gone")
    with suppress(OSError):
        root.rename(doomed)
    remove(doomed)
    remove(root)


def require_usable(space: Path) -> None:
    """A trial that could not write, or whose files were lost, has not failed."""
    if shutil.disk_usage(space).free < 2**20:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(space.parent))


@contextmanager
def scratch_space(parent: Path) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="", dir=parent))
    try:
        yield folder
    finally:
        remove(folder)


def remove(folder: Path) -> None:
    with suppress(OSError):
        return folder.rmdir()
    with suppress(OSError, RecursionError):
        return shutil.rmtree(folder)
    if folder.is_dir() and not folder.is_symlink():
        # Folders without permissions, or nested too deeply for Python. Neither tool follows links.
        for tool in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*tool, str(folder)], stderr=subprocess.DEVNULL, check=False)
    return None
