"""Which files a user's command names, and which of them it runs."""

# os.path, because an argument may be far too long for a file's name.
# ruff: noqa: PTH113

import json
import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from coevolve.errors import InputError

_NEXT_COMMAND = re.compile(r"[;&|\n]+")
_SOURCE = re.compile(r"\.(py|sh|bash|zsh|[cm]?[jt]s|rb|pl|php|lua|r|jl|go|java|jar|awk)", re.IGNORECASE)
_INTERPRETER = re.compile(r"python[\d.]*|node|sh|bash|zsh|ruby|perl|php|Rscript|julia")


def require_script(setting: str, argv: Sequence[str], folder: Path) -> None:
    """Catch the usual slips before anything is spent."""
    program, script, *_ = *argv, ""
    if " " in program and not os.path.isfile(folder / program):
        line = " ".join(argv)
        meant = line.split() if re.fullmatch(r"[\w ./-]*", line) else ["sh", "-c", line]
        raise InputError(f"{setting}: there is no program {program!r}; write {json.dumps(meant)}")
    runs_script = _INTERPRETER.fullmatch(Path(program).name) and _SOURCE.fullmatch(Path(script).suffix)
    if runs_script and not script.startswith("-") and not os.path.isfile(folder / script):
        raise InputError(f"{setting} runs {script}, but there is no {folder / script}")


def named_files(argv: Sequence[str], folder: Path) -> list[Path]:
    """The files that a command names, also inside `sh -c "..."`, after `--option=` or as `-m module`."""
    files = [path.resolve() for path in (*_paths(argv, folder), *_modules(argv, folder))]
    # An interpreter is not the evaluator, and differs from one machine to the next.
    installed = {(folder / argv[0]).resolve()} if Path(argv[0]).parent.name == "bin" else set()
    installed = {path for path in installed if not path.is_relative_to(folder)}
    return [path for path in dict.fromkeys(files) if path not in installed]


def scripts(argv: Sequence[str], folder: Path) -> list[Path]:
    """What it runs, and not what it hands to that: the first program of each command in a shell's line."""
    lines = [[part] for word in argv if _NEXT_COMMAND.search(word) for part in _NEXT_COMMAND.split(word)]
    found: list[Path] = []
    for line in (argv, *lines):
        programs = [path for path in _paths(line, folder) if _is_script(path, folder)]
        found += _modules(line, folder) or programs[:1]
    found = found or [folder / word for word in argv[1:2] if os.path.isfile(folder / word)]
    return list(dict.fromkeys(path.resolve() for path in found))


def executables(argv: Sequence[str], folder: Path) -> list[Path]:
    """With their links unresolved, since a venv is found by where its link lies."""
    return [path for path in _paths(argv, folder) if os.access(path, os.X_OK)]


def module_files(module: str, home: Path) -> list[Path]:
    """The files that importing it runs: its own, and those of the packages around it."""
    found = []
    for part in filter(None, module.split(".")):
        found += [home / f"{part}.py", home / part / "__init__.py"]
        home /= part
    return list(filter(os.path.isfile, found))


def _words(argv: Sequence[str]) -> list[str]:
    return [word for argument in argv for word in re.split(r"""[\s="';&|<>()]+""", argument) if word]


def _paths(argv: Sequence[str], folder: Path) -> list[Path]:
    return list(filter(os.path.isfile, (folder / word for word in dict.fromkeys((*argv, *_words(argv))))))


def _modules(argv: Sequence[str], folder: Path) -> list[Path]:
    modules = (second for first, second in pairwise(_words(argv)) if first == "-m")
    return [path for module in modules for path in module_files(f"{module}.__main__", folder)]


def _is_script(path: Path, folder: Path) -> bool:
    if _SOURCE.fullmatch(path.suffix):
        return True
    foreign = not path.resolve().is_relative_to(folder) or (path.parent.parent / "pyvenv.cfg").exists()
    return os.access(path, os.X_OK) and not (path.parent.name == "bin" and foreign)
