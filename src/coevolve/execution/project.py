"""What evaluators and proposers, the commands that keep the network, get of the user's project."""

import os
import re
import site
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from coevolve.candidates.ignore import ENV_FILE, KEY_FILE, is_environment
from coevolve.errors import InputError
from coevolve.execution.arguments import named_files, scripts
from coevolve.execution.protocol import Access
from coevolve.execution.reports import reports
from coevolve.execution.settings import SandboxSettings

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_ALWAYS_PASSED = (
    *("PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION", "PYENV_ROOT"),
    *("LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *_PROXIES,
    *map(str.lower, _PROXIES),
)
_CERTIFICATES = [name for name in _ALWAYS_PASSED if "CERT" in name or "_CA_" in name]
_NOT_SEARCHED = (".git", "node_modules", "site-packages")


def command_access(
    folder: Path,
    record: Path,
    sandbox: SandboxSettings,
    *,
    sealed: Iterable[Path] = (),
    readable: Iterable[Path] = (),
    writable: Iterable[Path] = (),
    pinned: Iterable[Path] = (),
    proposer: bool = False,
) -> Access:
    """The project less its record, its reports, its keys and `sealed`, with `[sandbox]` applied.

    `readable` and `writable` may lie inside the record. `pinned` paths can be read and not written,
    unless they are hidden. The folder is searched on every call.
    """
    folder, record = folder.resolve(), record.resolve()
    also_readable, also_writable = _paths(folder, sandbox.readable), _paths(folder, sandbox.writable)
    for path in also_writable:
        try:
            if not path.exists():
                path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"[sandbox] writable: cannot make {path}: {error.strerror}") from error
    secrets = [path.resolve() for path in sealed] + (hidden_paths(folder, sandbox) if proposer else [])
    # An evaluator may need a key file. A proposer does not, and would show it to its model.
    key_files = set(_named_in(folder, record, KEY_FILE if proposer else ENV_FILE))
    # A repository's history holds a copy of whatever was committed.
    histories = {parent / ".git" for path in (*secrets, *key_files) for parent in path.parents}
    by_default = {path.resolve() for path in key_files | histories if os.path.exists(path)}  # noqa: PTH110
    certificates = _paths(Path.cwd(), filter(None, map(os.environ.get, _CERTIFICATES)))
    closed = sorted(by_default.difference(also_readable, also_writable, certificates))
    hidden = (record, *reports(record), *secrets, *closed)
    shown = [path for path in pinned if not any(map(path.resolve().is_relative_to, hidden))]
    return Access(
        readable=(folder, folder / "coevolve.toml", *also_readable, *certificates, *readable, *shown),
        writable=(*also_writable, *writable),
        hidden=hidden,
        network=True,
    )


def writable_among(paths: Iterable[Path], folder: Path, sandbox: SandboxSettings) -> list[Path]:
    """Those whose nearest rule in `[sandbox]` lets commands write them."""
    rules = dict.fromkeys(_paths(folder, [".", *sandbox.readable]), False)
    rules |= dict.fromkeys(_paths(folder, sandbox.writable), True)
    return [
        path
        for path in map(Path.resolve, paths)
        if next((rules[place] for place in (path, *path.parents) if place in rules), False)
    ]


def command_files(argv: Sequence[str], folder: Path, sandbox: SandboxSettings) -> list[Path]:
    """The files that a command names, less what it may write, such as a log. Its script always counts."""
    files = named_files(argv, folder)
    written = set(writable_among(files, folder, sandbox)).difference(scripts(argv, folder))
    return [file for file in files if file not in written]


def hidden_paths(folder: Path, sandbox: SandboxSettings) -> list[Path]:
    """`[sandbox] hidden`, with patterns expanded. A misspelt entry would leave its file open, so it is refused."""
    found = []
    for entry in sandbox.hidden:
        path = folder / Path(entry).expanduser()
        matches = (
            [path] if path.exists() else list(Path(path.anchor).glob(str(path.relative_to(path.anchor))))
        )
        if not matches:
            raise InputError(f"[sandbox] hidden names {entry!r}, which does not exist")
        found += [match.resolve() for match in matches]
    return found


def command_environment(names: Iterable[str]) -> dict[str, str]:
    """The variables that programs need to run and to reach the network, and the named ones."""
    names = list(names)
    for name in names:
        if name not in os.environ:
            raise InputError(f"the variable {name} is listed under `env`, but is not set")
    return {
        "PYTHONUNBUFFERED": "1",  # a killed command's prints are in its trace, and in order
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUSERBASE": site.getuserbase(),  # HOME is elsewhere
        "PYTHON_DOTENV_DISABLED": "1",  # or python-dotenv fails on the unreadable file
        **{name: os.environ[name] for name in (*_ALWAYS_PASSED, *names) if name in os.environ},
    }


def _paths(folder: Path, entries: Iterable[str]) -> list[Path]:
    return [(folder / Path(entry).expanduser()).resolve() for entry in entries]


def _named_in(folder: Path, record: Path, pattern: re.Pattern[str]) -> Iterator[Path]:
    """Not among libraries, which are most of a project's files and need their own certificates."""
    for parent, folders, files in os.walk(folder):
        inner = (Path(parent, name) for name in folders if name not in _NOT_SEARCHED)
        folders[:] = [path.name for path in inner if path != record and not is_environment(path)]
        for name in (*files, *(name for name in folders if name.startswith("."))):
            if pattern.match(name) and not name.lower().endswith((".example", ".sample", ".template")):
                yield Path(parent, name)
