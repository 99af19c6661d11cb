"""Confine a process: Landlock, seccomp and private mounts on Linux, Seatbelt on macOS."""

import os
import struct
import sys
from pathlib import Path
from typing import Any, NamedTuple

from coevolve.errors import InputError
from coevolve.execution.sandbox import landlock, mounts, seatbelt, seccomp
from coevolve.execution.sandbox.libc import call, prctl
from coevolve.execution.sandbox.rules import HIDE, SYSTEM_SECRETS, WRITE, Rules, inherited, rules_for

__all__ = ["Support", "confine", "narrow", "probe", "rules_for"]

_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITIES_V3, _CAP_DAC_OVERRIDE = 0x20080522, 1 << 1


class Support(NamedTuple):
    """What this machine offers."""

    landlock: int = 0
    """Its ABI version."""
    mounts: bool = False
    seatbelt: bool = False

    def require(self) -> None:
        if not (self.landlock or self.seatbelt):
            raise InputError(
                "this machine has no sandbox for candidate code: use macOS, or Linux 5.13 or later on x86-64 "
                "or ARM64 with Landlock on (a container must allow its system calls); "
                "or run without one, with `enabled = false` under [sandbox]"
            )


def probe() -> Support:
    """Forks, so it is for a process without threads."""
    if sys.platform == "linux" and os.uname().machine in seccomp.MACHINES:
        return Support(landlock.version(), mounts.available())
    return Support(seatbelt=Path(seatbelt.PROGRAM).exists())


def confine(
    argv: list[str], rules: Rules, network: bool, support: list[Any], protected: list[int]
) -> list[str]:
    """Confine this process for good, and return what it should execute. It may not signal `protected`."""
    abi, mounted, on_macos = Support(*support)
    if on_macos:
        return seatbelt.wrap(argv, rules, network)
    if mounted:
        sockets = mounts.sockets() if network and abi < landlock.UNIX_ABI else ()
        mounts.enter({path: HIDE for path in sockets if inherited(path, rules) != WRITE} | rules)
        # Their covers are enough, and granting the rest of /etc entry by entry takes milliseconds.
        rules = {path: level for path, level in rules.items() if path not in SYSTEM_SECRETS}
    _drop_privileges()
    ruleset = landlock.Ruleset(abi)
    ruleset.allow_all(rules, mounted=mounted)
    if mounted:
        for path in ("/dev/shm", "/dev/pts", "/dev/ptmx", "/dev/tty"):
            ruleset.allow(path, WRITE)
    elif network:
        ruleset.allow_unlisted("/dev/shm")  # for the locks of Python's multiprocessing
    ruleset.enforce()
    filters = seccomp.rules_for(network=network, abi=abi, mounted=mounted, protected=protected)
    seccomp.enforce(filters + seccomp.own_death())
    return argv


def narrow(space: str, support: Support) -> None:
    """In a worker's fork: write only this call's scratch space, and signal neither worker nor sibling."""
    if support.landlock:
        ruleset = landlock.Ruleset(support.landlock, writes_only=True)
        ruleset.allow(space, WRITE)
        ruleset.allow(os.devnull, WRITE)
        ruleset.enforce()
        seccomp.enforce(seccomp.own_death())


def _drop_privileges() -> None:
    """Root keeps only its way past file modes, which the other guards do not depend on."""
    header, kept = struct.pack("Ii", _CAPABILITIES_V3, 0), _CAP_DAC_OVERRIDE if os.geteuid() == 0 else 0
    try:
        call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
    except PermissionError:  # a root that never had it
        call("capset", header, bytes(24))
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
