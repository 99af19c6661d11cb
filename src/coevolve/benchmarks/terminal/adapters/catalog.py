"""What Harbor knows before any trial: data sets, tasks, and whether an environment can be used."""

import asyncio
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from harbor.environments.factory import EnvironmentFactory
from harbor.models.environment_type import EnvironmentType
from harbor.models.job.config import DatasetConfig
from harbor.models.task.task import Task
from harbor.models.task.verifier_mode import task_has_any_shared_verifier
from harbor.models.trial import config
from harbor.publisher.packager import Packager
from harbor.tasks.client import TaskClient

from coevolve.benchmarks.terminal.adapters.bubblewrap import Bubblewrap
from coevolve.benchmarks.terminal.dataset import HarborTask
from coevolve.errors import InfrastructureError, InputError
from coevolve.settings import hint

_LOOKUP_SECONDS = 8


def dataset_config(name: str) -> DatasetConfig:
    name, _, version = name.partition("@")
    return DatasetConfig(name=name, version=version or None)


async def _listed(name: str) -> list[config.TaskConfig]:
    try:
        return await dataset_config(name).get_task_configs()
    except ValueError as error:  # how Harbor says that it has no such name or version
        raise InputError(
            f"{name!r} is not a folder, and Harbor cannot find it as a data set: {error}"
        ) from error
    except Exception as error:
        raise InfrastructureError(f"cannot ask the registry for the data set {name!r}: {error}") from error


async def lookup(name: str) -> dict[str, Any]:
    """Harbor would retry for half a minute, which is too long for `init` without a network."""
    return {"tasks": len(await asyncio.wait_for(_listed(name), _LOOKUP_SECONDS))}


async def download(name: str, into: str) -> dict[str, Any]:
    ids = [task.get_task_id() for task in await _listed(name)]
    if not ids:
        raise InputError(f"the data set {name!r} has no tasks")
    # As an export, each folder has its task's name.
    await TaskClient().download_tasks(ids, overwrite=True, output_dir=Path(into), export=True)
    return {}


def _environment_class(environment: dict[str, Any]) -> Any:
    known = dict.fromkeys([*(kind.value for kind in EnvironmentType), "bubblewrap"])
    if (kind := environment.get("type")) and kind not in known:
        raise InputError(f"[benchmark] environment {kind!r} is unknown{hint(kind, known)}")
    parsed = config.EnvironmentConfig.model_validate(environment)
    try:
        return EnvironmentFactory.get_environment_class(parsed.type, parsed.import_path)
    except (ValueError, ImportError) as error:
        raise InputError(f"[benchmark] environment: {error}") from error


async def preflight(environment: dict[str, Any]) -> dict[str, Any]:
    kind = _environment_class(environment)
    try:
        kind.preflight(environment["kwargs"])
    except (SystemExit, ValueError) as error:
        raise InputError(f"[benchmark] environment cannot be used: {error}") from None
    return {}


async def describe(folders: list[str], environment: dict[str, Any]) -> dict[str, Any]:
    bubblewrap = issubclass(_environment_class(environment), Bubblewrap)
    return {"tasks": [asdict(_described(Path(folder), bubblewrap)) for folder in folders]}


def _described(folder: Path, bubblewrap: bool) -> HarborTask:
    try:
        task = Task(folder)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{folder} is not a valid Harbor task: {error}") from error
    refusal = Bubblewrap.refusal(task.paths.environment_dir, task.config) if bubblewrap else ""
    compose = task.paths.environment_dir / "docker-compose.yaml"
    # Compose fills in $NAME as well as ${NAME}, and passes on a name that stands alone.
    composed = compose.read_text(errors="replace") if compose.is_file() else ""
    variables = {
        *re.findall(r"\$\{([^}:]+)", task.config.model_dump_json(exclude={"solution", "metadata", "task"})),
        *re.findall(r"(?<!\$)\$\{?(\w+)", composed),
        *re.findall(r"^\s*(?:- )?([A-Z_][A-Z0-9_]*):?\s*$", composed, re.MULTILINE),
    }
    return HarborTask(
        name=folder.name,
        folder=str(folder),
        instruction=task.instruction,
        digest=Packager.compute_content_hash(folder)[0],
        timeout=task.config.agent.timeout_sec,
        variables=sorted(variables),
        isolated=not task_has_any_shared_verifier(task.config),
        refusal="it has several steps" if task.has_steps else refusal,
    )
