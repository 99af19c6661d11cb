"""A project folder, opened for work: its configuration, benchmark and store."""

import fcntl
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from coevolve.benchmarks import Benchmark, Context, Harness, Outcome, Split, Task
from coevolve.candidates import Files, write
from coevolve.errors import InputError
from coevolve.execution import open_executor
from coevolve.models import Model, ModelSettings, open_model
from coevolve.models.once import once
from coevolve.proposers import Proposer
from coevolve.search.setup.config import Config
from coevolve.search.setup.secrets import secrets_of
from coevolve.store import DATABASE, RECORD, Store


class Project:
    """A context manager. Leaving it stops every process that it started.

    `home` is where this run is kept, if not in the record itself: a study keeps many runs below it.
    Without `writing`, nothing is created or locked, for a look at what a run would do.
    The runs of a study share one `model`, and `lender` may know a trial's outcome from another of them.
    """

    def __init__(
        self,
        config: Config,
        home: Path | None = None,
        writing: bool = True,
        model: Callable[[], Model] | None = None,
        lender: Callable[[Harness, Task, int], Outcome | None] = lambda *_: None,
    ) -> None:
        self.config, self.record = config, config.folder / RECORD
        self.home, self.lender = home or self.record, lender
        self.secrets = secrets_of(config)
        self._lock = threading.Lock()
        self._harnesses: dict[str, Harness] = {}
        self._tasks: dict[Split, list[Task]] = {}
        with ExitStack() as stack:
            if writing:
                stack.enter_context(claim(self.record, self.home))
            path = self.home / DATABASE
            self.store = Store(path if writing or path.exists() else None, self.secrets.redact)
            stack.enter_context(self.store)
            self._processes = stack.enter_context(ExitStack())
            workers = config.search.workers
            executor = open_executor(config.execution, config.sandbox, workers)
            self._processes.callback(executor.close)
            model, repeats = model or on_first_call(config.model, config.folder), config.selection.repeats
            self.context = Context(
                config.folder, self.record, executor, config.sandbox, config.model, model, workers, repeats
            )
            self.benchmark: Benchmark = config.benchmark.factory(config.benchmark.settings, self.context)
            self._processes.callback(self.benchmark.close)
            self._stack = stack.pop_all()

    def __enter__(self) -> "Project":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def halt(self) -> None:
        """Kill the trials and the proposer. The store stays open for what they still report."""
        self._processes.close()

    @cached_property
    def proposer(self) -> Proposer:
        part = self.config.proposer
        proposer: Proposer = part.factory(part.settings, self.benchmark, self.context)
        self._processes.callback(proposer.close)
        return proposer

    def tasks(self, split: Split) -> list[Task]:
        if split not in self._tasks:
            tasks, seen = self.benchmark.tasks(split), set()
            for task in tasks:
                if task.id in seen:
                    raise InputError(f"duplicate task id {task.id!r} in the {split} split")
                seen.add(task.id)
            # A test task that was left with the default split would be recorded as a validation task.
            self._tasks[split] = [
                task if task.split == split else replace(task, split=split) for task in tasks
            ]
        return self._tasks[split]

    def harness(self, name: str) -> Harness:
        """A stored candidate, ready to run. Its folder is made from the store, so it cannot have drifted."""
        with self._lock:
            if name not in self._harnesses:
                folder = self.unpack(name, self.store.files(name))
                self.keep(Harness(name, folder, self.store.candidate(name).digest, self.store.memo(name)))
            return self._harnesses[name]

    def unpack(self, name: str, files: Files) -> Path:
        folder = self.home / "candidates" / name
        shutil.rmtree(folder, ignore_errors=True)
        write(files, folder)
        return folder

    def keep(self, harness: Harness) -> None:
        """Its folder is not unpacked again: a warm worker may be reading it."""
        self._harnesses[harness.name] = harness


def on_first_call(settings: ModelSettings, folder: Path) -> Callable[[], Model]:
    """The model behind the project's reply cache."""
    return once(lambda: open_model(settings, folder / RECORD / "replies.db", folder))


@contextmanager
def claim(record: Path, home: Path) -> Iterator[None]:
    """Be the only process that works on the run in `home`."""
    home.mkdir(parents=True, exist_ok=True)
    if not (ignore := record / ".gitignore").exists():
        ignore.write_text("*\n")
    # The system drops this lock with the process, so a killed run leaves none behind.
    with (home / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another coevolve is already running in {record.parent}") from None
        yield
