"""Which files make up an evaluator: what is watched for changes, and what each command may read."""

import ast
import hashlib
import os
import re
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import product
from pathlib import Path

from coevolve.benchmarks.command.settings import CommandSettings
from coevolve.benchmarks.protocol import Context
from coevolve.errors import InputError
from coevolve.execution import Access
from coevolve.execution.arguments import module_files, require_script, scripts
from coevolve.execution.project import command_access, command_files, hidden_paths, writable_among

_NO_PART = {"__pycache__", ".coevolve", ".git"}
_MAY_RUN_CANDIDATE = re.compile(r"HARNESS|subprocess|os\.(?:system|exec|popen)")


class Evaluator:
    def __init__(self, settings: CommandSettings, context: Context) -> None:
        self.folder, self._context = context.folder.resolve(), context
        self.commands: dict[str, list[str]] = settings.model_dump(
            include={"command", "score_command", "check"}, exclude_none=True
        )
        lists = {"val": settings.tasks, "test": settings.test, "train": settings.train}
        self.lists = {split: self._path(entry) for split, entry in lists.items() if entry}
        if len(set(self.lists.values())) < len(self.lists):
            raise InputError("[benchmark] tasks, test and train must be different files")
        self._more = self._existing("files", settings.files)
        test = [self.lists["test"]] if settings.test else []
        self.sealed = test + self._existing("sealed", settings.sealed)
        self._lock, self._expires = threading.Lock(), 0.0
        self._accesses: dict[bool, Access] = {}

    @cached_property
    def hidden(self) -> list[Path]:
        return hidden_paths(self.folder, self._context.sandbox)

    @cached_property
    def code(self) -> list[Path]:
        return self._with_imports(self._named(*self.commands))

    def fixtures(self) -> list[Path]:
        """Not what `command` merely hands to its script: that may be the agent."""
        return [
            *(path for path in self.lists.values() if path not in self.sealed),
            *(script for argv in self.commands.values() for script in scripts(argv, self.folder)),
            *self._scorer_files(),
            *self._more,
        ]

    def replaceable(self) -> list[str]:
        """The project's files that `command` uses, of which a candidate may bring its own version."""
        fixtures = self.fixtures()
        return [
            path.relative_to(self.folder).as_posix()
            for path in self._with_imports(self._named("command"))
            if path.is_relative_to(self.folder) and not any(map(path.is_relative_to, fixtures))
        ]

    def ignores_candidate(self) -> bool:
        """Told only of Python, whose imports are followed, and only where it starts no other program."""
        files = self._with_imports(self._named("command"))
        if not files or any(file.suffix != ".py" for file in files):
            return False
        texts = (" ".join(self.commands["command"]), *(file.read_text(errors="replace") for file in files))
        return not any(map(_MAY_RUN_CANDIDATE.search, texts))

    def digest(self) -> str:
        """The same wherever the folder lies, and whichever copy of the interpreter runs it."""
        total = hashlib.sha256()
        for key, argv in self.commands.items():
            require_script(f"[benchmark] {key}", argv, self.folder)
            if key != "check":
                words = [Path(argv[0]).name, *(word.replace(f"{self.folder}/", "") for word in argv[1:])]
                total.update(repr(words).encode())
        for path in (*self._with_imports(self._named("command", "score_command")), *self._more):
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                if file.is_file() and _NO_PART.isdisjoint(file.relative_to(path).parts):
                    total.update(_content_digest(file) + os.fsencode(file.relative_to(path.parent)))
        return total.hexdigest()

    def access(self, *, blind: bool) -> Access:
        """`blind` hides the answers. Made anew now and then, since a `.env` file may appear at any time."""
        with self._lock:
            if (now := time.monotonic()) > self._expires:
                # By the wall clock, one stall would put off the next look for long.
                worked = time.thread_time()
                self._accesses = {False: self._access_without(self.sealed)}
                if "score_command" in self.commands:
                    answers = [self.lists["val"], *self.hidden, *self._scorer_files()]
                    self._accesses[True] = self._access_without(self.sealed + answers)
                self._expires = now + max(2, 100 * (time.thread_time() - worked))
            return self._accesses[blind]

    def _access_without(self, sealed: list[Path]) -> Access:
        # Pinning shows the files outside the folder, and guards those inside a writable one.
        folder, sandbox = self.folder, self._context.sandbox
        pinned = [*self.fixtures(), *self._named(*self.commands), *writable_among(self.code, folder, sandbox)]
        return command_access(folder, self._context.record, sandbox, sealed=sealed, pinned=pinned)

    def _scorer_files(self) -> list[Path]:
        return sorted(set(self._named("score_command")) - set(self._named("command", "check")))

    def _named(self, *keys: str) -> list[Path]:
        """The files that these commands name, less task lists and what they write, such as a log."""
        commands, sandbox = filter(None, map(self.commands.get, keys)), self._context.sandbox
        files = (file for argv in commands for file in command_files(argv, self.folder, sandbox))
        return [file for file in dict.fromkeys(files) if file not in self.lists.values()]

    def _with_imports(self, files: list[Path]) -> list[Path]:
        """Add the Python modules that they import from beside them or from the project's top."""
        found, seen = list(files), set(files)
        files_of = cache(lambda module, home: [path.resolve() for path in module_files(module, home)])
        for file in found:
            for module, home in _imports(file, self.folder) if file.suffix == ".py" else ():
                new = [path for path in files_of(module, home) if path not in seen]
                found += new
                seen.update(new)
        return found

    def _existing(self, key: str, entries: list[str]) -> list[Path]:
        for entry in entries:
            if not self._path(entry).exists():
                raise InputError(f"[benchmark] {key} names {entry!r}, which does not exist")
        return list(map(self._path, entries))

    def _path(self, entry: str) -> Path:
        return (self.folder / Path(entry).expanduser()).resolve()


def _content_digest(file: Path) -> bytes:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").digest()
    except OSError as error:
        raise InputError(f"cannot read the evaluator's file {file}: {error.strerror}") from None


def _imports(file: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each module that it imports, with each folder in which that may lie."""
    nodes: Iterable[ast.AST] = ()
    with suppress(OSError, SyntaxError, ValueError):  # running it will show what is wrong
        nodes = ast.walk(ast.parse(file.read_bytes()))
    for node in nodes:
        homes = [file.parent, folder]
        if isinstance(node, ast.ImportFrom):
            modules = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            homes = list(file.parents[node.level - 1 : node.level]) if node.level else homes
        elif isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        else:
            continue
        yield from product(modules, homes)
