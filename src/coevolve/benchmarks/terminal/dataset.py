"""Find a data set's task folders, and choose among them."""

import hashlib
import os
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from coevolve.benchmarks.terminal.host import Host
from coevolve.benchmarks.terminal.settings import TerminalSettings
from coevolve.errors import InputError
from coevolve.execution import scratch


@dataclass(frozen=True)
class HarborTask:
    name: str
    folder: str
    instruction: str
    digest: str
    timeout: float | None
    variables: list[str]
    """Those of this machine that it passes into its environment."""
    isolated: bool
    """Its verifier gets an environment of its own."""
    refusal: str
    """Why it cannot be run; empty if it can."""


def local_folder(base: Path, data: str) -> Path | None:
    """None where `data` is the name of a data set in Harbor's registry."""
    path = base / Path(data).expanduser()
    if path.is_dir():
        return path.resolve()
    if path.exists() or data.startswith((".", "/", "~")) or data.endswith("/") or data.count("/") > 1:
        raise InputError(f"{path} is not a folder of Harbor tasks")
    return None


def task_folders(folder: Path) -> list[Path]:
    # Terminal-Bench's repository keeps them under tasks/.
    for pattern in ("task.toml", "*/task.toml", "tasks/*/task.toml"):
        if found := sorted(path.parent for path in folder.glob(pattern)):
            return found
    raise InputError(f"{folder} holds no Harbor task: a task is a folder with a task.toml")


def downloaded(host: Host, name: str, cache: Path) -> list[Path]:
    """Asked for once, so that a run resumes without the registry and on the version that it began with."""
    folder = cache.resolve() / hashlib.sha256(name.encode()).hexdigest()[:12]
    if not folder.is_dir():
        scratch.remove(partial := folder.with_suffix(".partial"))
        host.ask({"download": {"name": name, "into": str(partial)}})
        partial.rename(folder)
    return task_folders(folder)


def load(host: Host, folders: list[Path], settings: TerminalSettings) -> dict[str, list[HarborTask]]:
    """The tasks by split. Whatever would fail a task's every trial is found here, before any spending."""
    names = [folder.name for folder in folders]
    wanted = _matching("tasks", settings.tasks, names) if settings.tasks else set(names)
    test = _matching("test_tasks", settings.test_tasks, names)
    wanted = (wanted | test) - _matching("exclude", settings.exclude, names)
    if not wanted - test:
        raise InputError("[benchmark] tasks, exclude and test_tasks leave no task to validate on")
    chosen = [str(folder) for folder in folders if folder.name in wanted]
    answer = host.ask({"describe": {"folders": chosen, "environment": settings.harbor_environment()}})
    tasks = [HarborTask(**task) for task in answer["tasks"]]
    for task in tasks:
        if task.refusal:
            raise InputError(f"the task {task.name} cannot be run: {task.refusal}. Name it under exclude")
        if exposed := [name for name in task.variables if name in os.environ and name not in settings.env]:
            raise InputError(
                f"the task {task.name} passes {exposed[0]} into its environment, where a candidate "
                "could read it; to allow that, name it in [benchmark] env"
            )
    return {
        "val": [task for task in tasks if task.name not in test],
        "test": [task for task in tasks if task.name in test],
    }


def _matching(key: str, patterns: list[str], names: list[str]) -> set[str]:
    found: set[str] = set()
    for pattern in patterns:
        if not (matches := {name for name in names if fnmatchcase(name, pattern)}):
            raise InputError(f"[benchmark] {key}: no task matches {pattern!r}; the first is {names[0]!r}")
        found |= matches
    return found
