"""The coordinator's end of Harbor's process.

Harbor gets a process of its own so that it outlives a killed coordinator for long enough to stop its
environments. Each request has a socket of its own, and closing that socket cancels the request.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from tempfile import TemporaryFile
from typing import IO, Any

from coevolve.errors import InfrastructureError, InputError
from coevolve.execution.installations import code_calling
from coevolve.execution.wire import encode
from coevolve.text import one_line

_TEARDOWN_SECONDS = 120
_EXIT_SECONDS = 10
HARBOR_MISSING = (
    'Harbor is not installed. With Python 3.12, in your checkout of coevolve, run: pip install ".[terminal]"'
)


def harbor_installed() -> bool:
    return find_spec("harbor") is not None


class Line:
    """One conversation with Harbor's process: a line of JSON each way, in turn."""

    def __init__(self, connection: socket.socket, process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
        self._connection, self._reader = connection, connection.makefile("rb")
        self._process, self._log = process, log

    def ask(self, message: dict[str, Any]) -> dict[str, Any]:
        received = b""
        # If the trial is over already, its result waits to be read.
        with contextlib.suppress(OSError):
            self._connection.sendall(encode(message))
        with contextlib.suppress(OSError):
            received = self._reader.readline()
        if not received.endswith(b"\n"):
            # Its sockets close before its end shows, and a retry must not be handed to it meanwhile.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
            size = os.fstat(self._log.fileno()).st_size
            last = os.pread(self._log.fileno(), 300, max(size - 300, 0)).decode(errors="replace")
            raise InfrastructureError(f"Harbor stopped before it answered. {one_line(last, 300)}".strip())
        answer: dict[str, Any] = json.loads(received)
        if "error" in answer:
            raise (InputError if answer["input"] else InfrastructureError)(one_line(answer["error"], 400))
        return answer

    def close(self) -> None:
        """Hang up, and wait until whatever the request started has been stopped."""
        with self._connection, self._reader, contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_WR)
            self._connection.settimeout(_TEARDOWN_SECONDS)
            self._reader.read()


class Host:
    """Starts the process on first use, and again if it dies. Safe to call from many threads."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._lock = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], socket.socket, IO[bytes]] | None = None
        self._closed = False

    @contextlib.contextmanager
    def line(self) -> Iterator[Line]:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs, self._lock:
                process, control, log = self._process()
                # Passed as a descriptor, because a socket with a name could be reached by a candidate too.
                with contextlib.suppress(OSError):  # a process that just died shows at the first question
                    socket.send_fds(control, [b"+"], [theirs.fileno()])
            with contextlib.closing(Line(ours, process, log)) as line:
                yield line

    def ask(self, message: dict[str, Any]) -> dict[str, Any]:
        with self.line() as line:
            return line.ask(message)

    def _process(self) -> tuple[subprocess.Popen[bytes], socket.socket, IO[bytes]]:
        if self._closed:
            raise InfrastructureError("the run is stopping")
        if not harbor_installed():
            raise InputError(HARBOR_MISSING)
        if self._running is None or self._running[0].poll() is not None:
            control, theirs = socket.socketpair()
            log = TemporaryFile()  # noqa: SIM115
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-c", code_calling("coevolve.benchmarks.terminal.adapters")],
                    stdin=theirs.fileno(),
                    stdout=log,
                    stderr=log,
                    env=self._variables,
                    start_new_session=True,  # Ctrl-C must not interrupt its cleaning up
                )
            self._running = process, control, log
        return self._running

    def close(self) -> None:
        with self._lock:
            self._closed = True
        if self._running is not None:
            process, control, _ = self._running
            control.close()
            # Past this it goes on alone: killing it would leave its environments running.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_TEARDOWN_SECONDS)
