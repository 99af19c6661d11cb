"""Where programs are installed, so that a sandbox can show them without what lies next to them."""

import os
import shutil
import site
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from coevolve.errors import InputError
from coevolve.execution.arguments import executables

_CODE = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_SUPPORT = ("share", "ssl", "conf", "conda-meta", "Frameworks", "Resources", "Python")
_SYSTEM_PREFIXES = (Path("/"), Path("/usr"), Path("/usr/local"))
"""The sandbox shows their parts anyway."""


@cache
def this_python() -> tuple[Path, ...]:
    """This interpreter, its libraries and coevolve, but not the checkout around an editable install."""
    prefixes = (part for prefix in (sys.prefix, sys.base_prefix) for part in _parts(Path(prefix)))
    return (*_interpreter(Path(sys.executable)), *prefixes, *_libraries(), *packages("coevolve"))


@cache
def packages(target: str) -> tuple[Path, ...]:
    """The folders, or the file, of the top-level package of a `module:Class`."""
    spec = find_spec(name := _top(target))
    if spec is None or not (spec.submodule_search_locations or spec.origin):
        raise InputError(f"cannot find the module {name!r} for a worker")
    return tuple(Path(place).resolve() for place in spec.submodule_search_locations or [str(spec.origin)])


def python_running(module: str, target: str = "coevolve") -> list[str]:
    """The command that calls a module's `main`, with this process's libraries and nothing of its project."""
    return [sys.executable, "-P", "-s", "-c", code_calling(module, target)]


def code_calling(module: str, target: str = "coevolve") -> str:
    """Source that calls a module's `main`, with the very coevolve and `target` that this process has.

    Their folders hold other things too, so they come last on the path. A finder puts the two names first.
    """
    names = ("coevolve", _top(target))
    homes = {name: [str(package.parent) for package in packages(name)] for name in names}
    paths = list(dict.fromkeys(chain(map(str, _libraries()), *homes.values())))
    return (
        "import sys, types; from importlib.machinery import PathFinder; "
        f"sys.path += {paths!a}; homes = {homes!a}; "
        "find = lambda name, *_: PathFinder.find_spec(name, homes[name]) if name in homes else None; "
        "sys.meta_path.insert(0, types.SimpleNamespace(find_spec=find)); "
        f"from {module} import main; main()"
    )


def python_environment() -> dict[str, str]:
    """The variables without which some builds of Python do not start."""
    return {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in os.environ}


def for_command(program: str, search_path: str, cwd: Path) -> tuple[Path, ...]:
    """The installations of a command's program and of all that is on its PATH."""
    found = str(cwd / program) if os.sep in program else shutil.which(program, path=search_path)
    return (*_on_path(search_path), *(_program(Path(found)) if found else ()))


def for_arguments(arguments: Sequence[str], cwd: Path) -> list[Path]:
    """The installations of the programs that a wrapper, such as `sh -c` or `env`, is told to run."""
    with_paths = [argument for argument in arguments if os.sep in argument]
    return [part for program in executables(with_paths, cwd) for part in _program(program)]


@lru_cache(maxsize=64)
def _program(program: Path) -> tuple[Path, ...]:
    found = list(_interpreter(program))
    with suppress(OSError, IndexError), program.open("rb") as file:
        if (line := file.readline(4096)).startswith(b"#!"):
            found += _interpreter(Path(os.fsdecode(line[2:].split()[0])))
    return tuple(found)


@lru_cache(maxsize=16)
def _on_path(search_path: str) -> tuple[Path, ...]:
    found: list[Path] = []
    for folder in map(Path, search_path.split(os.pathsep)):
        if (
            not folder.is_absolute()
            or folder.parent in _SYSTEM_PREFIXES
            or Path.home().is_relative_to(folder)
        ):
            continue
        with suppress(OSError):
            entries = list(folder.iterdir())
            if folder.name == "shims":  # pyenv, asdf, mise and their like
                found += [
                    folder,
                    *_parts(folder.parent, "versions", "version", "installs", "plugins", "pyenv.d"),
                ]
            elif folder.name == "bin":
                found += [folder, *_parts(folder.parent)]
            else:  # any folder can be put on PATH, one with data too
                found += [entry for entry in entries if entry.is_file() and os.access(entry, os.X_OK)]
            for link in filter(Path.is_symlink, entries):
                found += _interpreter(link)
    folders = {path for path in found if path.is_dir()}
    return tuple(path for path in dict.fromkeys(found) if folders.isdisjoint(path.parents))


def _interpreter(program: Path) -> Iterator[Path]:
    """A program and the installation around it, at each link on the way: a venv, then its base."""
    for _ in range(16):
        if not program.is_file():
            return
        if program.parent.name == "bin":
            yield from _parts(program.parent.parent)
            with suppress(OSError, UnicodeError):  # a venv made with copies names its base here
                for line in (program.parent.parent / "pyvenv.cfg").read_text().splitlines():
                    key, _, value = line.partition("=")
                    if key.strip() == "home":
                        yield from _parts(Path(value.strip()).parent)
        # A package from npm needs its dependencies, which lie beside it.
        yield from (folder for folder in program.parents if folder.name == "node_modules")
        if not program.is_symlink():
            yield program
            return
        target = program.parent / program.readlink()
        program = target.parent.resolve() / target.name


def _parts(prefix: Path, *more: str) -> list[Path]:
    if prefix in _SYSTEM_PREFIXES:
        return []
    if prefix.parent.parent.name == "Cellar":  # Homebrew's packages link to one another
        return [prefix.parent.parent]
    personal = prefix in (Path.home(), Path.home() / ".local")  # ~/.local/share holds logins
    names = (*_CODE, *more, *(() if personal else _SUPPORT))
    return [prefix / name for name in names if os.path.exists(prefix / name)]  # noqa: PTH110


def _top(target: str) -> str:
    return target.partition(":")[0].partition(".")[0]


def _libraries() -> list[Path]:
    folders = map(Path, (*sys.path, *site.getsitepackages()))
    return [path for path in folders if path.name in ("site-packages", "dist-packages") and path.is_dir()]
