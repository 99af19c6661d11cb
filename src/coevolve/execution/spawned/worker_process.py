"""A warm worker: builds its program once, then answers each call in a fork."""

import gc
import os
import resource
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from coevolve.execution import sandbox
from coevolve.execution.protocol import Refusal
from coevolve.execution.spawned.nursery import Nursery
from coevolve.execution.spawned.processes import Limits
from coevolve.execution.wire import encode, receive


class _Link:
    def __init__(self, channel: socket.socket, folders: Mapping[str, Path]) -> None:
        self.folders = folders
        self.attach(channel)

    def attach(self, channel: socket.socket | None) -> None:
        self._channel, self._lock = channel, threading.Lock()

    def call(self, handler: str, payload: Any) -> Any:
        with self._lock:
            if self._channel is None:
                raise Refusal("the set-up is over")
            self._channel.sendall(encode({"handler": handler, "payload": payload}))
            answer = receive(self._channel)
        if "refusal" in answer:
            raise Refusal(answer["refusal"])
        return answer["value"]

    def conclude(self, work: Callable[[], Any]) -> bool:
        """Do the work, and send its value or why there is none."""
        try:
            message, succeeded = encode({"value": work()}), True
        except BaseException as error:
            with suppress(Exception):
                traceback.print_exception(error)
            reason = "ran out of memory" if isinstance(error, MemoryError) else error
            message, succeeded = encode({"crash": f"{type(error).__name__}: {reason}"}), False
        with self._lock:
            assert self._channel is not None
            self._channel.sendall(message)
            self._channel = None
        return succeeded


class _Worker:
    def __init__(self, control: socket.socket) -> None:
        self.order = receive(control)
        self.link = _Link(control, {name: Path(path) for name, path in self.order["folders"].items()})
        self.home = Path.cwd()

    def build(self) -> None:
        self.program = resolve_name(self.order["target"])(self.order.pop("setup"), self.link)
        self.kept = list(self.home.iterdir())

    def answer(self, channel: socket.socket) -> None:
        space = receive(channel)["space"]
        os.chdir(space)
        os.environ["HOME"] = os.environ["TMPDIR"] = space
        if "tempfile" in sys.modules:
            sys.modules["tempfile"].tempdir = space  # type: ignore[attr-defined]
        for path in self.kept:  # what the set-up saved is found under the same relative name
            Path(path.name).symlink_to(path)
        if self.order["support"]:
            sandbox.narrow(space, sandbox.Support(*self.order["support"]))
        self.link.attach(channel)
        channel.sendall(encode({"up": True}))
        request = receive(channel)["request"]
        self.link.conclude(lambda: self.program(request))


def main() -> None:
    control = socket.socket(fileno=int(sys.argv.pop()))
    control.set_inheritable(False)
    control.sendall(encode({"pid": os.getpid()}))
    worker = _Worker(control)
    limits = Limits(**worker.order["limits"])
    # The nursery only looks now and then; these stop one huge allocation or file at once.
    for kind in (resource.RLIMIT_DATA, resource.RLIMIT_FSIZE):
        with suppress(ValueError, OSError):  # already lower
            resource.setrlimit(kind, (limits.memory_mb * 2**20,) * 2)
    if worker.link.conclude(worker.build):
        for stream in (1, 2):  # nobody reads them any more
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        gc.freeze()  # or a collection in a fork would copy every page
        Nursery(control, limits, worker.answer).serve()
    os._exit(0)
