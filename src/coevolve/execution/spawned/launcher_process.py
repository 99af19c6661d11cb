"""The launcher: a small process that starts every command and worker in its sandbox.

Forking it is cheap and safe, unlike forking a coordinator with threads and a model in memory. It has a
session of its own, so it outlives a killed coordinator just long enough to kill the rest and clean up.
"""

import os
import resource
import signal
import socket
import sys
from contextlib import suppress

from coevolve.execution import sandbox, scratch
from coevolve.execution.spawned import processes
from coevolve.execution.spawned.nursery import Nursery
from coevolve.execution.wire import encode, receive


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    settings = receive(control)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    support = sandbox.probe()
    processes.adopt_orphans()
    with (
        scratch.own_root(settings["temporary"]) as root,
        suppress(ConnectionError),
    ):  # of a coordinator that has gone
        try:
            # Two processes, so that whichever is killed, the other cleans up.
            if launcher := os.fork():
                control.close()
                _outlast(launcher)
            else:
                control.sendall(encode({"root": str(root), "support": support, "pid": os.getpid()}))
                Nursery(control, processes.Limits(**settings["limits"]), _start).serve()
        finally:
            processes.kill_strays(())


def _outlast(launcher: int) -> None:
    """Also watch the coordinator: a fork of it could keep the control socket open after its death."""
    coordinator = os.getppid()

    def look(*_: object) -> None:
        if os.getppid() != coordinator:
            os.kill(launcher, signal.SIGTERM)

    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, 1, 1)
    os.waitpid(launcher, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)


def _start(channel: socket.socket) -> None:
    job = receive(channel)
    argv, step = job["argv"], "set up the sandbox for"
    try:
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        if job["sandbox"]:
            argv = sandbox.confine(argv, **job["sandbox"])
            processes.die_with_parent()  # a new user namespace forgets this
        step = "run"
        os.chdir(job["cwd"])
        channel.set_inheritable(job["worker"])
        if job["worker"]:
            argv = [*argv, str(channel.fileno())]
        os.execvpe(argv[0], argv, job["env"])
    except (OSError, ValueError) as error:
        reason = f"cannot {step} {job['argv'][0]}: {getattr(error, 'strerror', None) or error}"
        channel.sendall(encode({"failed": reason, "errno": getattr(error, "errno", None)}))
