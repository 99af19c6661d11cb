"""Find, measure and kill process trees."""

# Plain strings for paths: this runs several times a second for every trial.
# ruff: noqa: PTH123, PTH208

import os
import signal
import sys
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from coevolve.execution.sandbox.libc import prctl

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


@dataclass(frozen=True)
class Limits:
    memory_mb: int
    processes: int

    def broken_by(self, pid: int, shares: int) -> str:
        """Which limit a process and its descendants are over, if they may use so many times as much."""
        family = [pid]
        for member in family:
            family += children(member)
        # An exited process that nobody has waited for holds no memory, and does not count.
        sizes = {member: size for member in family if (size := _resident(member))}
        if len(sizes) > self.processes * shares:
            return f"started more than {self.processes} processes"
        allowed = self.memory_mb * 2**20 * shares
        if sum(sizes.values()) > allowed:
            own = {member: _own(member, size) for member, size in sizes.items()}
            # The pages of one that has exited meanwhile are counted again in those that shared them.
            if sum(size for member, size in own.items() if running(member)) > allowed:
                return f"used more than {self.memory_mb} MB of memory"
        return ""


def adopt_orphans() -> None:
    """No descendant can leave this process's tree, whether by `setsid` or by a double fork."""
    if sys.platform == "linux":
        prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    if sys.platform == "linux":
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def kill(pid: int) -> bool:
    """Kill a child with its process group, which no fork can outrun. False where that is not allowed."""
    with suppress(OSError):
        if (group := os.getpgid(pid)) != os.getpgrp():
            os.killpg(group, signal.SIGKILL)
    try:
        os.kill(pid, signal.SIGKILL)
    except OSError:
        return False
    return True


def kill_descendants(pid: int) -> None:
    """For systems without `adopt_orphans`, where a family can only be found while its head lives."""
    for child in children(pid):
        kill_descendants(child)
        kill(child)


def kill_strays(known: Container[int]) -> None:
    """Kill this process's other children. Theirs then become ours, and go in the next round."""
    while strays := [pid for pid in children(os.getpid()) if pid not in known and kill(pid)]:
        for pid in strays:
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)


@cache
def _kernel_lists_children() -> bool:
    return Path("/proc/thread-self/children").exists()


def children(pid: int) -> list[int]:
    found: list[int] = []
    if _kernel_lists_children():
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                found += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
        return found
    import psutil

    with suppress(psutil.Error, OSError):
        found += [child.pid for child in psutil.Process(pid).children()]
    return found


def running(pid: int) -> bool:
    """False as soon as it gives up its memory, which is before anybody is told of its end."""
    return _resident(pid) > 0


def _resident(pid: int) -> int:
    if sys.platform == "linux":
        fields = _read(f"/proc/{pid}/statm").split()
        return int(fields[1]) * os.sysconf("SC_PAGE_SIZE") if fields else 0
    import psutil

    with suppress(psutil.Error, OSError):
        return int(psutil.Process(pid).memory_info().rss)
    return 0


def _own(pid: int, resident: int) -> int:
    """Slower, but counts once the pages that forks share."""
    _, found, rest = _read(f"/proc/{pid}/smaps_rollup").partition(b"\nPss:")
    return int(rest.split()[0]) * 1024 if found else resident


def _read(path: str) -> bytes:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.readall()
    return b""
