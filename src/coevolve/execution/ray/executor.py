"""Hand each piece of work to the least busy node, with the folders that it needs."""

import json
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coevolve.errors import CandidateError, InfrastructureError
from coevolve.execution.protocol import Command, Finished, Handlers, Program, Refusal, Returned
from coevolve.execution.ray.connection import connected
from coevolve.execution.ray.parcels import Parcel
from coevolve.execution.settings import SandboxSettings
from coevolve.models.protocol import RequestRefused

if TYPE_CHECKING:
    from coevolve.execution.ray.node import Node

_SURVEY_EVERY = 5.0
_SHUNNED_FOR = 60.0
"""Ray lists a dead node as alive for a while. Retries must not be spent on it."""


class RayExecutor:
    """Uses the nodes that have CPUs. They may join and leave at any time."""

    def __init__(self, address: str | None, sandbox: SandboxSettings, workers: int) -> None:
        self._address, self._sandbox, self._workers = address, sandbox, workers
        self._lock, self._stack, self._closed = threading.Condition(), ExitStack(), False
        self._nodes: dict[str, Node] = {}
        self._next_survey = 0.0
        self._pack_project = lru_cache(maxsize=8)(Parcel)  # it may be large, and is looked at once

    def run(self, command: Command) -> Finished:
        with self._least_busy() as node:
            cwd = command.cwd and command.cwd.resolve()
            place = cwd and node.send(self._pack_project(cwd, command.access.hidden))
            finished: Finished = node.do("run", replace(command, cwd=cwd), place, _send(node, command.shared))
            return finished

    def call(self, program: Program, request: Any, handlers: Handlers, timeout: float) -> Returned:
        stages = {"program": {"setup": lambda _: program.setup}, "set-up": program.handlers, "call": handlers}
        bare, ticket = replace(program, setup=None, folders={}, handlers={}), uuid.uuid4().hex
        with self._least_busy() as node:
            order = {"request": request, "timeout": timeout, "folders": _send(node, program.folders)}
            order |= {stage: list(names) for stage, names in stages.items()}
            event = json.loads(node.do("begin", ticket, bare, json.dumps(order)))
            while "returned" not in event:
                try:
                    answer: str | Exception = json.dumps(
                        stages[event["stage"]][event["handler"]](event["payload"])
                    )
                except (Refusal, RequestRefused, CandidateError) as error:
                    answer = error
                except BaseException as error:
                    with suppress(InfrastructureError):
                        node.do("resume", ticket, InfrastructureError(str(error)))
                    raise
                event = json.loads(node.do("resume", ticket, answer))
            return Returned(**event["returned"])

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for node in self._nodes.values():
                node.close()
            # No thread should be inside Ray when it shuts down. One that is in a handler will not return to it.
            self._lock.wait_for(lambda: not any(node.busy for node in self._nodes.values()), timeout=2)
            self._stack.close()

    @contextmanager
    def _least_busy(self) -> Iterator["Node"]:
        with self._lock:
            if self._closed:
                raise InfrastructureError("the run is stopping")
            if not self._next_survey:
                self._stack.enter_context(connected(self._address, self._sandbox.enabled))
            if time.monotonic() > self._next_survey or not self._usable():
                self._survey()
            if not (usable := self._usable()):
                raise InfrastructureError("the Ray cluster has no live node with a CPU")
            node = min(usable, key=lambda node: node.busy / node.cpus)
            node.busy += 1
        try:
            node.greet()
            yield node
        finally:
            with self._lock:
                node.busy -= 1
                self._lock.notify_all()

    def _usable(self) -> list["Node"]:
        return [node for node in self._nodes.values() if not node.lost_at]

    def _survey(self) -> None:
        from coevolve.execution.ray.node import Node, listings

        now, desperate = time.monotonic(), not self._usable()
        self._next_survey = now + _SURVEY_EVERY
        for listing in listings():
            known = self._nodes.get(listing["NodeID"])
            due = known is None or (known.lost_at and (desperate or now > known.lost_at + _SHUNNED_FOR))
            if known and not listing["Alive"]:
                known.give_up()
            elif due and listing["Alive"] and listing["Resources"].get("CPU"):
                self._nodes[listing["NodeID"]] = Node(listing, self._sandbox, self._workers)


def _send(node: "Node", paths: Mapping[str, Path]) -> dict[str, str]:
    return {name: node.send(Parcel(path)) for name, path in paths.items()}
