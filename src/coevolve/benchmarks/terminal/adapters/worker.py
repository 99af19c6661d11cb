"""The program of the sandboxed worker. It imports Harbor once, and loads a candidate in each call's fork."""

import asyncio
import faulthandler
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from harbor.agents.base import BaseAgent
from harbor.agents.terminus_2 import Terminus2
from harbor.models.agent.context import AgentContext
from harbor.models.task.config import MCPServerConfig
from harbor.models.trial.paths import TrialPaths

from coevolve.benchmarks.terminal.adapters.handles import MODEL_NAME, RemoteEnvironment, RemoteModel
from coevolve.candidates.files import from_json, write
from coevolve.execution import Link

_GRACE_SECONDS = 2


class Worker:
    def __init__(self, setup: dict[str, Any], link: Link) -> None:
        import_module("coevolve.kit.terminal")
        RemoteModel(link, setup).install()
        self._link = link

    def __call__(self, request: dict[str, Any]) -> None:
        self._link.call("started", None)
        _end_after(request["setup_seconds"])
        write(from_json(request["files"]), folder := Path("candidate").resolve())
        sys.path.insert(0, str(folder))
        agent = _construct(request["task"] or {})
        if request["task"] is not None:
            # Not asyncio.run, which would wait for a command or a reply that the agent has given up on.
            asyncio.new_event_loop().run_until_complete(self._act(agent))

    async def _act(self, agent: BaseAgent) -> None:
        environment = RemoteEnvironment(self._link, TrialPaths(agent.logs_dir.parent))
        await agent.setup(environment)
        begun = self._link.call("begin", None)
        _end_after(begun["seconds"])
        await agent.run(begun["instruction"], environment, AgentContext())


def _end_after(seconds: float) -> None:
    """Harbor keeps the time. This ends an agent that hangs without asking for anything, and shows where."""
    faulthandler.dump_traceback_later(seconds + _GRACE_SECONDS, exit=True, file=2)


def _construct(task: dict[str, Any]) -> BaseAgent:
    kind = getattr(import_module("harness"), "Harness", None)
    if not (isinstance(kind, type) and issubclass(kind, BaseAgent)):
        raise TypeError("harness.py must define Harness, a subclass of Harbor's BaseAgent or Terminus2")
    logs = Path("trial", "agent").resolve()
    logs.mkdir(parents=True)
    options: dict[str, Any] = {
        "mcp_servers": [MCPServerConfig(**server) for server in task.get("mcp_servers", [])],
        "skills_dir": task.get("skills_dir"),
    }
    if issubclass(kind, Terminus2):
        options["record_terminal_session"] = False  # it would install asciinema in every trial
    return kind(logs_dir=logs, model_name=MODEL_NAME, **options)
