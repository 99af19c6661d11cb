"""Run untrusted code: in a sandbox, within limits, here or on Ray."""

from __future__ import annotations

from typing import TYPE_CHECKING

from coevolve.execution.protocol import (
    Access,
    Command,
    Executor,
    Finished,
    Handlers,
    Link,
    Program,
    Refusal,
    Returned,
)
from coevolve.lazy import on_use

if TYPE_CHECKING:
    from coevolve.execution.local.executor import LocalExecutor
    from coevolve.execution.settings import ExecutionSettings, SandboxSettings

# Loaded on use: every worker imports this package, and should not pay for pydantic.
_HOMES = {"LocalExecutor": "local.executor", "ExecutionSettings": "settings", "SandboxSettings": "settings"}
__getattr__ = on_use(__name__, _HOMES)


def open_executor(execution: ExecutionSettings, sandbox: SandboxSettings, workers: int) -> Executor:
    """Starts nothing until the first piece of work."""
    if execution.executor == "ray":
        from coevolve.execution.ray.executor import RayExecutor

        return RayExecutor(execution.address, sandbox, workers)
    from coevolve.execution.local.executor import LocalExecutor

    return LocalExecutor(sandbox, workers)


__all__ = [
    "Access",
    "Command",
    "ExecutionSettings",
    "Executor",
    "Finished",
    "Handlers",
    "Link",
    "LocalExecutor",
    "Program",
    "Refusal",
    "Returned",
    "SandboxSettings",
    "open_executor",
]
