"""The Ray actor on each node: a LocalExecutor, with the folders that were sent to it."""

import json
import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from coevolve import __version__
from coevolve.execution import scratch
from coevolve.execution.local.executor import LocalExecutor
from coevolve.execution.protocol import Command, Finished, Handlers, Program
from coevolve.execution.ray.parcels import Batch, unpack
from coevolve.execution.settings import SandboxSettings


class _Call:
    """A worker's call, on a thread of its own, taking turns with the coordinator.

    What the worker says travels as JSON text, which no depth of nesting can keep Ray from carrying.
    """

    def __init__(self) -> None:
        self.events, self.answers = SimpleQueue[dict[str, Any] | Exception](), SimpleQueue[str | Exception]()

    def ask(self, stage: str, handler: str, payload: Any = None) -> Any:
        self.events.put({"stage": stage, "handler": handler, "payload": payload})
        if isinstance(answer := self.answers.get(), Exception):
            raise answer
        return json.loads(answer)

    def handlers(self, stage: str, names: Iterable[str]) -> Handlers:
        return {name: partial(self.ask, stage, name) for name in names}


class Agent:
    def __init__(self, sandbox: Mapping[str, Any], workers: int) -> None:
        self._executor = LocalExecutor(SandboxSettings(**sandbox), workers)
        # The launcher removes its root when this process dies, and hides it from every job.
        self._parcels = self._executor.launcher().root / "parcels"
        self._calls: dict[str, _Call] = {}

    def version(self) -> str:
        return __version__

    def store(self, digest: str, batch: Batch, first: bool) -> None:
        if first:
            scratch.remove(self._parcels / digest)
            (self._parcels / digest).mkdir(parents=True)
        unpack(batch, self._parcels / digest)

    def run(self, command: Command, cwd: str | None, shared: Mapping[str, str]) -> Finished:
        """`cwd` and `shared` are places of parcels. Paths outside the working directory are the node's own."""
        path = os.pathsep.join(filter(None, [command.env.get("PATH"), os.environ.get("PATH")]))
        command = replace(command, shared=self._found(shared), env={**command.env, "PATH": path})
        if command.cwd and cwd:
            command = _moved(command, command.cwd, self._found({"cwd": cwd})["cwd"])
        return self._executor.run(command)

    def begin(self, ticket: str, program: Program, order: str) -> str:
        """Start a call, and return its first event: a request to a handler, or its end."""
        given, call = json.loads(order), _Call()
        program = replace(
            program,
            setup=partial(call.ask, "program", "setup"),
            folders=self._found(given["folders"]),
            handlers=call.handlers("set-up", given["set-up"]),
        )

        def work() -> None:
            try:
                handlers = call.handlers("call", given["call"])
                returned = self._executor.call(program, given["request"], handlers, given["timeout"])
                call.events.put({"returned": vars(returned)})
            except Exception as error:
                call.events.put(error)

        self._calls[ticket] = call
        threading.Thread(target=work, daemon=True).start()
        return self._next(ticket)

    def resume(self, ticket: str, answer: str | Exception) -> str:
        self._calls[ticket].answers.put(answer)
        return self._next(ticket)

    def close(self) -> None:
        self._executor.close()

    def _next(self, ticket: str) -> str:
        event = self._calls[ticket].events.get()
        if isinstance(event, Exception) or "returned" in event:
            del self._calls[ticket]
        if isinstance(event, Exception):
            raise event
        return json.dumps(event)

    def _found(self, places: Mapping[str, str]) -> dict[str, Path]:
        if self._executor.launcher().root != self._parcels.parent:
            raise FileNotFoundError("the folders that were sent to it are gone")
        return {name: self._parcels / place for name, place in places.items()}


def _moved(command: Command, old: Path, new: Path) -> Command:
    def move(paths: Iterable[Path]) -> tuple[Path, ...]:
        return tuple(new / path.relative_to(old) if path.is_relative_to(old) else path for path in paths)

    access = command.access
    return replace(
        command,
        argv=[argument.replace(f"{old}/", f"{new}/") for argument in command.argv],
        cwd=new,
        access=replace(access, readable=move(access.readable), writable=move(access.writable)),
    )
