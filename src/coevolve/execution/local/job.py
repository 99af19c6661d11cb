"""The coordinator's end of one process that a nursery forked: its messages, its output and its end."""

import json
import os
import select
import signal
import socket
import time
from contextlib import suppress
from typing import Any, Self

from coevolve.errors import CandidateError, InfrastructureError
from coevolve.execution.protocol import Finished
from coevolve.execution.wire import MESSAGE_LIMIT, encode

COMMAND_OUTPUT, WORKER_OUTPUT = 1_000_000, 200_000
"""Bytes to keep of what a job prints."""
_GRACE = 30.0
"""Seconds for a nursery to kill a job and say so."""


class Lost(InfrastructureError):
    """A job's nursery did not say how the job ended."""

    def __init__(self, message: str = "the process that watched over a trial was lost") -> None:
        super().__init__(message)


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
        self._outgoing, self._incoming, self._reports = bytearray(encode(first)), bytearray(), bytearray()
        self.output = Capture(output_limit)
        self._status, status = socket.socketpair()
        self.channel, channel = socket.socketpair()
        self._pipe, pipe = os.pipe()
        self._ended = self._closed = False
        self._listening = True
        self._poll = select.poll()
        for source in (self._status, self.channel, self._pipe):
            self._poll.register(source, select.POLLIN)
        self.channel.setblocking(False)
        os.set_blocking(self._pipe, False)
        self.started = time.monotonic()
        self._write()
        try:
            socket.send_fds(nursery, [b"j"], [status.fileno(), pipe, channel.fileno()])
        except OSError as error:
            self._ended = True
            self.close()
            raise Lost from error
        finally:
            status.close()
            channel.close()
            os.close(pipe)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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
            if self._ended or not self._wait(deadline):
                return None
        line = self._incoming[:end]
        del self._incoming[: end + 1]
        with suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(line), dict):
                return message
        raise CandidateError("sent a message that cannot be read")

    def widen(self, shares: int) -> None:
        """Allow so many more times the limits on memory and processes."""
        with suppress(OSError):
            self._status.sendall(b"+" * shares)

    def alive(self) -> bool:
        if not self._ended:
            self._wait(time.monotonic())
        return not self._ended

    def kill(self) -> None:
        """Have it killed, without waiting."""
        self._stop_listening()
        with suppress(OSError):
            self._status.shutdown(socket.SHUT_WR)
        self._read_output()

    def end(self) -> None:
        """Kill it unless it has ended, and wait until all its children are gone."""
        if not self._ended:
            self.kill()
            deadline = time.monotonic() + _GRACE
            while not self._ended and self._wait(deadline):
                pass
            self._ended = True

    def verdict(self, timeout: float) -> Finished:
        """After `receive` gave None: how it ended. Raises InfrastructureError where not by its own doing."""
        timed_out, seconds = not self._ended, time.monotonic() - self.started
        self.end()
        report = self._report()
        status, stopped = report.get("status"), str(report.get("stopped", ""))
        if not isinstance(status, int):
            raise Lost
        if timed_out:
            stopped = f"timed out after {timeout:g} s"
        elif status == -signal.SIGSYS:
            stopped = "killed itself"  # see sandbox/seccomp.py
        elif not stopped and status in (-signal.SIGKILL, -signal.SIGTERM):
            raise InfrastructureError(f"a process was killed from outside ({signal.Signals(-status).name})")
        return Finished(status, self.output.text(), seconds, stopped)

    def accounted_for(self) -> bool:
        """Whether its nursery has said that it ended."""
        return "status" in self._report()

    def close(self) -> None:
        if not self._closed:
            self.end()
            self._closed = True
            self._status.close()
            self.channel.close()
            os.close(self._pipe)

    def hand_over_channel(self) -> socket.socket:
        """Stop reading messages, and let the caller use the socket."""
        self._stop_listening()
        self._read_output()
        self.channel.settimeout(_GRACE)
        return self.channel

    def _report(self) -> dict[str, Any]:
        with suppress(ValueError, TypeError, RecursionError):
            return dict(json.loads(self._reports))
        return {}

    def _wait(self, deadline: float) -> bool:
        left = deadline - time.monotonic()
        # With the time up, an end that has already been reported still counts.
        ready = dict(self._poll.poll(1000 * min(max(left, 0), 3600)))
        if self._pipe in ready:
            self._read_output()
        if self._listening and self.channel.fileno() in ready:
            self._write()
            self._read_channel()
        if self._status.fileno() in ready:
            chunk = b""
            with suppress(OSError):
                chunk = self._status.recv(4096)
            self._reports += chunk
            if not chunk or b"\n" in chunk or len(self._reports) > 4096:
                self._ended = True
                for _ in range(32):  # more than a pipe or a socket holds
                    if not (self._read_output() | self._read_channel()):
                        break
        return left > 0 or self._ended

    def _read_output(self) -> bool:
        with suppress(BlockingIOError, KeyError):
            if chunk := os.read(self._pipe, 2**16):
                self.output.add(chunk)
                return True
            self._poll.unregister(self._pipe)
        return False

    def _read_channel(self) -> bool:
        if self._listening:
            try:
                if chunk := self.channel.recv(2**16):
                    self._incoming += chunk
                    return True
            except BlockingIOError:
                return False
            except ConnectionError:
                pass
            self._stop_listening()
        return False

    def _stop_listening(self) -> None:
        if self._listening:
            self._listening = False
            self._poll.unregister(self.channel)

    def _write(self) -> None:
        if self._listening and self._outgoing:
            with suppress(BlockingIOError, ConnectionError):
                del self._outgoing[: self.channel.send(self._outgoing)]
            self._poll.modify(self.channel, select.POLLIN | (select.POLLOUT if self._outgoing else 0))
