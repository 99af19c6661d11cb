"""A private view of the file system, where the machine allows one, for what Landlock does not govern.

All is read-only but the writable paths, which also guards modes, owners and times. Hidden paths are
covered, which also hides the names in them. Shared memory and terminals are the job's own.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from coevolve.execution.sandbox.libc import call
from coevolve.execution.sandbox.rules import HIDE, LIST, WRITE, Rules, ancestors, inherited

_NEW_MOUNTS, _NEW_IPC, _NEW_USER = 0x20000, 0x8000000, 0x10000000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _AT_CWD, _AT_RECURSIVE = 442, -100, 0x8000
_READ_ONLY, _NO_DEVICES = 1, 4

_SERVICES = (
    *("/run/user", "/run/dbus", "/run/systemd/private", "/run/snapd.socket"),
    *("/run/docker.sock", "/run/containerd", "/run/podman"),
)


def sockets() -> Iterator[str]:
    """Whoever can talk to a service, or to the user's tmux, can have a program started outside the sandbox."""
    yield from _SERVICES
    with suppress(OSError):
        lines = Path("/proc/net/unix").read_bytes().splitlines()
        for path in {Path(os.fsdecode(b"/" + line.partition(b" /")[2])) for line in lines}:
            with suppress(OSError):
                if path.is_socket() and path.stat().st_uid == os.geteuid():
                    yield os.path.realpath(path)


def available() -> bool:
    if not (pid := os.fork()):
        try:
            enter({})
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def enter(rules: Rules) -> None:
    _unshare()
    call("mount", None, "/", None, _RECURSIVE | _PRIVATE, None)
    plan = _plan(rules)
    # Opened first, since a cover may soon lie over them.
    sources = {path: os.open(path, os.O_PATH) for path, level in plan.items() if level != HIDE}
    folders = set(filter(os.path.isdir, plan))
    _set("/", on=_READ_ONLY, recursive=True)
    call("mount", "tmpfs", "/dev/shm", "tmpfs", 0, "mode=1777")
    call("mount", "devpts", "/dev/pts", "devpts", 0, "newinstance,ptmxmode=666")
    for path, level in sorted(plan.items()):
        target = Path(path)
        if level != HIDE:
            if not target.exists():  # under a cover
                target.parent.mkdir(parents=True, exist_ok=True)
                target.mkdir() if path in folders else target.touch()
            call("mount", f"/proc/self/fd/{sources[path]}", path, None, _BIND | _RECURSIVE, None)
            os.close(sources[path])
            if level == WRITE:
                _set(path, off=_READ_ONLY)
        elif target.is_dir():
            call("mount", "tmpfs", path, "tmpfs", 0, "mode=700,size=64k")
        else:
            with suppress(FileNotFoundError, NotADirectoryError):  # under a cover, or gone by now
                call("mount", os.devnull, path, None, _BIND, None)
                _set(path, on=_NO_DEVICES)  # so it cannot be opened
    for path in folders:
        if plan[path] == HIDE and Path(path).is_mount():
            _set(path, on=_READ_ONLY)


def _plan(rules: Rules) -> Rules:
    """The paths that need a mount of their own."""
    rules = {path: level for path, level in rules.items() if level != LIST and os.path.exists(path)}  # noqa: PTH110
    plan: Rules = {}
    for path, level in rules.items():
        above = next((parent for parent in ancestors(path) if parent in rules), None)
        if level == WRITE and path.startswith("/dev/") and not path.startswith("/dev/shm/"):
            continue  # a read-only mount does not stop a device
        if (
            level in (HIDE, WRITE)
            or (above and rules[above] in (HIDE, WRITE))
            or path.startswith("/dev/shm/")
        ):
            plan[path] = level
        if level != WRITE and inherited(path, rules) == WRITE:
            # A mount cannot be renamed. Otherwise the next job would find the file under another name.
            plan |= {parent: WRITE for parent in ancestors(path) if len(parent) > len(above or "")}
    return plan


def _unshare() -> None:
    user, group = os.geteuid(), os.getegid()
    try:
        call("unshare", _NEW_MOUNTS | _NEW_IPC)
    except PermissionError:
        call("unshare", _NEW_USER | _NEW_MOUNTS | _NEW_IPC)
        Path("/proc/self/setgroups").write_bytes(b"deny")
        Path("/proc/self/uid_map").write_bytes(b"%d %d 1" % (user, user))
        Path("/proc/self/gid_map").write_bytes(b"%d %d 1" % (group, group))


def _set(path: str, *, on: int = 0, off: int = 0, recursive: bool = False) -> None:
    attributes = struct.pack("QQQQ", on, off, 0, 0)
    call("syscall", _MOUNT_SETATTR, _AT_CWD, path, _AT_RECURSIVE * recursive, attributes, len(attributes))
