"""The coordinator's end of the launcher process."""

import os
import resource
import socket
import subprocess
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from coevolve.errors import InfrastructureError
from coevolve.execution import installations, sandbox, scratch
from coevolve.execution.local.job import COMMAND_OUTPUT, WORKER_OUTPUT, Job
from coevolve.execution.protocol import Access
from coevolve.execution.settings import SandboxSettings
from coevolve.execution.wire import encode, receive

_DESCRIPTORS = 8192


class Launcher:
    def __init__(self, settings: SandboxSettings) -> None:
        self.enabled = settings.enabled
        self.limits = {"memory_mb": settings.memory_mb, "processes": settings.processes}
        temporary = scratch.home()
        argv = installations.python_running("coevolve.execution.spawned.launcher_process")
        _allow_many_descriptors()
        self._control, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [*argv, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=installations.python_environment(),
                start_new_session=True,
            )
        try:
            self._control.sendall(encode({"limits": self.limits, "temporary": temporary}))
            hello = receive(self._control)
        except (EOFError, ConnectionError) as error:
            self._control.close()
            self.process.wait()
            raise InfrastructureError("the process that starts trials did not come up") from error
        self.root, self.support = Path(hello["root"]), sandbox.Support(*hello["support"])
        self.pid: int = hello["pid"]
        self.close = weakref.finalize(self, _close, self._control, self.process, self.root, os.getpid())

    def start(
        self,
        argv: Sequence[str],
        access: Access,
        space: Path,
        *,
        cwd: Path,
        env: Mapping[str, str],
        listable: Sequence[Path] = (),
        worker: bool = False,
    ) -> Job:
        """Follow with `Job.confirm`. `space` is the job's scratch space, inside `root`."""
        confinement = None
        if self.enabled:
            self.support.require()
            confinement = {
                "rules": sandbox.rules_for(access, space, self.root, listable),
                "network": access.network,
                "support": self.support,
                "protected": [os.getpid(), -os.getpgrp(), self.pid, self.process.pid, -self.process.pid],
            }
        job = {
            "argv": list(argv),
            "cwd": str(cwd),
            "env": dict(env),
            "worker": worker,
            "sandbox": confinement,
        }
        return Job(self._control, job, WORKER_OUTPUT if worker else COMMAND_OUTPUT)


def _allow_many_descriptors() -> None:
    """Every job takes three, and macOS starts a process with 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < _DESCRIPTORS:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 < hard < _DESCRIPTORS else _DESCRIPTORS, hard))


def _close(control: socket.socket, process: subprocess.Popen[bytes], root: Path, owner: int) -> None:
    if os.getpid() == owner:  # not at the exit of a fork of the coordinator
        with suppress(OSError):
            control.shutdown(socket.SHUT_WR)
            control.recv(1)  # returns once the launcher has ended
        process.wait()
        control.close()
        scratch.remove_root(root)
