"""A process that forks jobs on request, keeps them within limits, and leaves none of their children.

The launcher is one, and so is every warm worker. A request is three descriptors on the control socket:

- status: the nursery writes how the job ended. A byte from the other side gives the
  job one more share of the limits; the end of the stream kills it, so a dead coordinator does too.
- output: the job's standard output and error.
- channel: for the job itself.
"""

import os
import select
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from coevolve.execution.spawned import processes
from coevolve.execution.wire import encode

_INSPECT_EVERY = 0.2


@dataclass
class _Child:
    pid: int
    status: int
    shares: int = 1
    stopped: str = ""

    def kill(self) -> None:
        if sys.platform != "linux":
            processes.kill_descendants(self.pid)
        processes.kill(self.pid)


class Nursery:
    def __init__(
        self, control: socket.socket, limits: processes.Limits, start: Callable[[socket.socket], None]
    ) -> None:
        self._control, self._limits, self._start = control, limits, start
        self._children: dict[int, _Child] = {}
        self._poll = select.poll()
        self._wakeup, self._waker = os.pipe()

    def serve(self) -> None:
        """Until the control socket closes or the parent dies."""
        processes.adopt_orphans()
        os.set_blocking(self._waker, False)
        signal.set_wakeup_fd(self._waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._poll.register(self._control, select.POLLIN)
        self._poll.register(self._wakeup, select.POLLIN)
        parent, inspected = os.getppid(), time.monotonic()
        try:
            while os.getppid() == parent and self._step():
                if time.monotonic() - inspected >= _INSPECT_EVERY:
                    self._inspect()
                    inspected = time.monotonic()
        finally:
            for child in self._children.values():
                child.kill()
            processes.kill_strays(())

    def _step(self) -> bool:
        ready = dict(self._poll.poll(1000 * (_INSPECT_EVERY if self._children else 1)))
        for child in self._children.values():
            if child.status in ready:
                self._listen(child)
        if self._wakeup in ready:
            os.read(self._wakeup, 4096)
            self._bury()
        if self._control.fileno() in ready:
            request, descriptors, _, _ = socket.recv_fds(self._control, 1, 3)
            if not request:
                return False
            self._fork(*descriptors)
        return True

    def _listen(self, child: _Child) -> None:
        with suppress(OSError):
            if shares := os.read(child.status, 4096):
                child.shares += len(shares)
                return
        self._poll.unregister(child.status)
        child.kill()

    def _bury(self) -> None:
        while self._children:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if not pid:
                return
            if child := self._children.pop(pid, None):
                if sys.platform == "linux":
                    processes.kill_strays(self._children)
                else:
                    with suppress(OSError):
                        os.killpg(pid, signal.SIGKILL)
                report = {"status": os.waitstatus_to_exitcode(status), "stopped": child.stopped}
                with suppress(OSError):
                    os.write(child.status, encode(report))
                with suppress(KeyError):
                    self._poll.unregister(child.status)
                os.close(child.status)

    def _inspect(self) -> None:
        for child in self._children.values():
            if broken := self._limits.broken_by(child.pid, child.shares):
                child.stopped = broken
                child.kill()

    def _fork(self, status: int, output: int, channel: int) -> None:
        try:
            pid = os.fork()
        except OSError:  # the machine is short of memory or processes: the job is lost, and may be retried
            for descriptor in (status, output, channel):
                os.close(descriptor)
            return
        if pid:
            os.close(output)
            os.close(channel)
            self._children[pid] = _Child(pid, status)
            self._poll.register(status, select.POLLIN)
            return
        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.setpgid(0, 0)
            processes.adopt_orphans()
            processes.die_with_parent()
            os.dup2(output, 1)
            os.dup2(output, 2)
            others = [child.status for child in self._children.values()]
            for descriptor in (status, output, self._control.detach(), self._wakeup, self._waker, *others):
                os.close(descriptor)
            self._start(socket.socket(fileno=channel))
        finally:
            os._exit(1)
