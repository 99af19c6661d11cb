"""Hand each piece of work to the least busy node, with the folders that it needs."""

import json
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coevolve.errors import CandidateError, InfrastructureError
from coevolve.execution.local.worker import serve
from coevolve.execution.protocol import Command, Finished, Handlers, Program, Returned
from coevolve.execution.ray.connection import connected
from coevolve.execution.ray.parcels import pack
from coevolve.execution.settings import SandboxSettings

if TYPE_CHECKING:
    from coevolve.execution.ray.nodes import Node, Nodes


class RayExecutor:
    def __init__(self, address: str | None, sandbox: SandboxSettings, workers: int) -> None:
        self._address, self._sandbox, self._workers = address, sandbox, workers
        self._lock, self._stack, self._closed = threading.Lock(), ExitStack(), False
        self._nodes: Nodes | None = None
        self._pack_project = lru_cache(maxsize=8)(pack)  # it may be large, and is looked at once

    def run(self, command: Command) -> Finished:
        with self._node() as node:
            cwd = command.cwd and command.cwd.resolve()
            place = cwd and node.send(self._pack_project(cwd, command.access.hidden))
            finished: Finished = node.do("run", replace(command, cwd=cwd), place, _send(node, command.shared))
            return finished

    def call(self, program: Program, request: Any, handlers: Handlers, timeout: float) -> Returned:
        stages = {"program": {"setup": lambda _: program.setup}, "set-up": program.handlers, "call": handlers}
        bare, ticket = replace(program, setup=None, folders={}, handlers={}), uuid.uuid4().hex
        with self._node() as node:
            order = {"request": request, "timeout": timeout, "folders": _send(node, program.folders)}
            order |= {stage: list(names) for stage, names in stages.items()}
            event = json.loads(node.do("begin", ticket, bare, json.dumps(order)))
            while "returned" not in event:
                try:
                    answer = serve(stages[event["stage"]], event["handler"], event["payload"])
                except CandidateError as error:
                    answer = {"crash": str(error)}
                except BaseException as error:
                    with suppress(InfrastructureError):
                        node.do("resume", ticket, json.dumps({"fault": str(error)}))
                    raise
                event = json.loads(node.do("resume", ticket, json.dumps(answer)))
            return Returned(**event["returned"])

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stack.close()

    @contextmanager
    def _node(self) -> Iterator["Node"]:
        with self._lock:
            if self._closed:
                raise InfrastructureError("the run is stopping")
            if self._nodes is None:
                self._stack.enter_context(connected(self._address, self._sandbox.enabled))
                from coevolve.execution.ray.nodes import Nodes

                self._nodes = Nodes(self._sandbox, self._workers)
                self._stack.callback(self._nodes.close)
        with self._nodes.least_busy() as node:
            yield node


def _send(node: "Node", paths: Mapping[str, Path]) -> dict[str, str]:
    return {name: node.send(pack(path)) for name, path in paths.items()}
