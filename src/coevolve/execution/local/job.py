"""The coordinator's end of one process that a nursery forked: its messages, its output and its end."""

import errno
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from typing import Any

from coevolve.errors import CandidateError, InfrastructureError, InputError
from coevolve.execution.protocol import Finished
from coevolve.execution.wire import MESSAGE_LIMIT, decode, encode

COMMAND_OUTPUT, WORKER_OUTPUT = 1_000_000, 200_000
"""Bytes to keep of what a job prints."""
_GRACE = 30.0
"""Seconds for a nursery to kill a job and say so."""
_LOST = "the process that watched over a trial was lost"
_SHORTAGES = (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ENOSPC)


class Lost(InfrastructureError):
    """A job's nursery did not say how the job ended."""


class Capture:
    """The start and the end of a stream of any length."""

    def __init__(self, limit: int) -> None:
        self._half, self._total = max(limit // 2, 1), 0
        self._head, self._tail = bytearray(), bytearray()

    def add(self, chunk: bytes) -> None:
        room = self._half - len(self._head)
        self._total += len(chunk)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[: -self._half]

    def text(self) -> str:
        cut = self._total - len(self._head) - len(self._tail)
        mark = f"\n[… {cut:,} bytes cut …]\n".encode() if cut else b""
        return (self._head + mark + self._tail).decode(errors="replace")


class Job:
    def __init__(self, nursery: socket.socket, first: dict[str, Any], output_limit: int) -> None:
        self._outgoing, self._incoming = bytearray(), bytearray()
        self.output = Capture(output_limit)
        self.report: dict[str, Any] | None = None
        """How it ended, once it has. Empty where its nursery did not say."""
        self._status, status = socket.socketpair()
        self._channel, channel = socket.socketpair()
        reading, writing = os.pipe()
        self._pipe = FileIO(reading)
        self._sinks: dict[int, Callable[[bytes], None]] = {
            reading: self.output.add,
            self._channel.fileno(): self._incoming.extend,
        }
        """The descriptors that are still read, and what takes their bytes."""
        self._channel.setblocking(False)
        os.set_blocking(reading, False)
        self._started = time.monotonic()
        self.send(first)
        with status, channel, FileIO(writing, "w"):
            try:
                socket.send_fds(nursery, [b"j"], [status.fileno(), writing, channel.fileno()])
            except OSError as error:
                self.report = {}
                self.close()
                raise Lost(_LOST) from error

    def send(self, message: dict[str, Any]) -> None:
        self._outgoing += encode(message)
        self._write()

    def receive(self, deadline: float) -> dict[str, Any] | None:
        """The job's next message; None once it has ended or the time is up."""
        searched = 0
        while (end := self._incoming.find(b"\n", searched)) < 0:
            searched = len(self._incoming)
            if searched > MESSAGE_LIMIT:
                raise CandidateError(f"sent more than {MESSAGE_LIMIT // 2**20} MB in one message")
            if self.report is not None or not self._wait(deadline):
                return None
        line = self._incoming[:end]
        del self._incoming[: end + 1]
        if (message := decode(line)) is None:
            raise CandidateError("sent a message that cannot be read")
        return message

    def confirm(self, timeout: float) -> dict[str, Any] | None:
        """Its first message, unless that says that it could not be started."""
        message = self.receive(time.monotonic() + timeout)
        if message and "failed" in message:
            raise (InfrastructureError if message["errno"] in _SHORTAGES else InputError)(message["failed"])
        return message

    def widen(self, shares: int) -> None:
        """Allow so many more times the limits on memory and processes."""
        with suppress(OSError):
            self._status.sendall(b"+" * shares)

    def hand_over_channel(self) -> socket.socket:
        """Stop reading messages, and let the caller use the socket."""
        self._stop_listening()
        self._channel.settimeout(_GRACE)
        return self._channel

    def alive(self) -> bool:
        if self.report is None:
            self._wait(time.monotonic())
        return self.report is None

    def kill(self) -> None:
        """Have it killed, without waiting."""
        self._stop_listening()
        with suppress(OSError):
            self._status.shutdown(socket.SHUT_WR)

    def end(self) -> dict[str, Any]:
        """Kill it unless it has ended, and wait until all its children are gone. Returns the report."""
        if self.report is None:
            self.kill()
        deadline = time.monotonic() + _GRACE
        while self.report is None:
            if not self._wait(deadline):
                self.report = {}
        return self.report

    def verdict(self, timeout: float) -> Finished:
        """After `receive` gave None: how it ended. Raises InfrastructureError where not by its own doing."""
        timed_out, seconds = self.report is None, time.monotonic() - self._started
        report = self.end()
        status, stopped = report.get("status"), str(report.get("stopped", ""))
        if not isinstance(status, int):
            raise Lost(_LOST)
        if timed_out:
            stopped = f"timed out after {timeout:g} s"
        elif status == -signal.SIGSYS:
            stopped = "killed itself"  # see sandbox/seccomp.py
        elif not stopped and status in (-signal.SIGKILL, -signal.SIGTERM):
            raise InfrastructureError(f"a process was killed from outside ({signal.Signals(-status).name})")
        return Finished(status, self.output.text(), seconds, stopped)

    def close(self) -> None:
        self.end()
        for end in (self._status, self._channel, self._pipe):
            end.close()

    def _stop_listening(self) -> None:
        self._sinks.pop(self._channel.fileno(), None)
        self._read(self._pipe.fileno())

    def _wait(self, deadline: float) -> bool:
        left, poll = deadline - time.monotonic(), select.poll()
        for descriptor in (self._status.fileno(), *self._sinks):
            sending = self._outgoing and descriptor == self._channel.fileno()
            poll.register(descriptor, select.POLLIN | (select.POLLOUT if sending else 0))
        # With the time up, an end that has already been reported still counts.
        ready = dict(poll.poll(1000 * min(max(left, 0), 3600)))
        self._write()
        for descriptor in ready:
            self._read(descriptor)
        if self._status.fileno() in ready:
            self.report = {}
            with suppress(OSError):
                self.report = decode(self._status.recv(4096)) or {}
            for descriptor in list(self._sinks) * 32:  # more than a pipe or a socket holds
                self._read(descriptor)
        return left > 0 or self.report is not None

    def _read(self, descriptor: int) -> None:
        if descriptor not in self._sinks:
            return
        try:
            chunk = os.read(descriptor, 2**16)
        except BlockingIOError:
            return
        except ConnectionError:
            chunk = b""
        self._sinks[descriptor](chunk) if chunk else self._sinks.pop(descriptor)

    def _write(self) -> None:
        if self._outgoing and self._channel.fileno() in self._sinks:
            with suppress(BlockingIOError, ConnectionError):
                del self._outgoing[: self._channel.send(self._outgoing)]
