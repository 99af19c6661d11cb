"""One table of paths and levels, from which every kind of sandbox is built."""

# Plain strings for paths: this runs for every command.
# ruff: noqa: PTH110

import os
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

from coevolve.execution import installations
from coevolve.execution.protocol import Access

HIDE, LIST, READ, WRITE = range(4)
Rules = dict[str, int]
"""Levels by real path. The nearest rule at or above a path decides. LIST shows only a folder's names."""

# Not all of /usr, and not /opt: containers keep projects in /usr/src and /opt.
_PARTS = (
    *("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include"),
    *("share", "etc", "ssl", "opt", "Cellar"),
)
_SYSTEM = (
    *(f"{prefix}/{part}" for prefix in ("/usr", "/usr/local", "/opt/homebrew") for part in _PARTS),
    *("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/etc/resolv.conf", "/proc", "/sys", "/nix/store"),
    *("/usr/local/cuda", "/var/cache/fontconfig", "/dev/random", "/dev/urandom"),
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple"),
    *("/Library/Developer", "/Library/Frameworks", "/private/var/db/timezone", "/private/var/select"),
    "/Applications/Xcode.app",  # where /usr/bin/python3 and git lead on a Mac that has it
)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full")
SYSTEM_SECRETS = (
    *("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/environment"),
    *("/etc/ssh", "/etc/ssl/private"),
)


def rules_for(access: Access, space: Path, root: Path, listable: Sequence[Path]) -> Rules:
    """`space` is the job's own scratch space, among the others' in `root`, which lies beside other roots."""
    # Installations are many and stay put; what must be written or hidden is looked up every time.
    writable, hidden = (tuple(map(os.path.realpath, paths)) for paths in (access.writable, access.hidden))
    shared = _shared(tuple(listable), access.readable, writable, (*hidden, str(root.parent)), access.network)
    return shared | {str(space): WRITE}


@lru_cache(maxsize=256)
def _shared(
    listable: tuple[Path, ...],
    readable: tuple[Path, ...],
    writable: tuple[str, ...],
    hidden: tuple[str, ...],
    network: bool,
) -> Rules:
    """What is the same for every trial of a candidate."""
    rules = dict.fromkeys(map(_real, listable), LIST) | _base(network)
    rules |= dict.fromkeys(map(_real, readable), READ)
    rules |= dict.fromkeys(writable, WRITE) | dict.fromkeys(hidden, HIDE)
    return {path: level for path, level in rules.items() if _matters(path, level, rules)}


def ancestors(path: str) -> Iterator[str]:
    while path != "/":
        path = path.rpartition("/")[0] or "/"
        yield path


def inherited(path: str, rules: Rules) -> int:
    """The level that a path would have without a rule of its own."""
    return next((rules[parent] for parent in ancestors(path) if parent in rules), HIDE)


def _matters(path: str, level: int, rules: Rules) -> bool:
    around = inherited(path, rules)
    return level > around if level == LIST else level != around


@lru_cache(maxsize=4096)
def _real(path: Path) -> str:
    return os.path.realpath(path)


@cache
def _base(network: bool) -> Rules:
    # Python lists the folder around a package in order to import it.
    levels: dict[int, list[Path]] = {
        LIST: [package.parent for package in installations.packages("coevolve")],
        READ: [*map(Path, _SYSTEM), *installations.this_python()],
        WRITE: [*map(Path, _DEVICES)],
        # With Ray's token, a command could start work outside the sandbox.
        HIDE: [*map(Path, SYSTEM_SECRETS), *map(Path, filter(None, [os.environ.get("RAY_AUTH_TOKEN_PATH")]))],
    }
    if network:  # an evaluator may run a model of its own
        levels[WRITE] += [*Path("/dev").glob("nvidia*"), Path("/dev/dri"), Path("/dev/kfd")]
    return {_real(path): level for level, paths in levels.items() for path in paths if os.path.exists(path)}
