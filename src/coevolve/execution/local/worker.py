"""The coordinator's end of a warm worker."""

import os
import sys
import tempfile
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from coevolve.errors import CandidateError, CoevolveError, InfrastructureError
from coevolve.execution import installations, scratch
from coevolve.execution.local.job import WORKER_OUTPUT, Job, Lost
from coevolve.execution.local.launcher import Launcher
from coevolve.execution.protocol import Access, Handlers, Program, Refusal, Returned
from coevolve.execution.spawned import processes
from coevolve.models.protocol import RequestRefused
from coevolve.text import one_line

_START_SECONDS = 120.0
_SPARES = 2
"""Forks made ahead. Making one takes about as long as two quick calls."""
_ENVIRONMENT = {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
    "PYTHONHASHSEED": "0",  # so that every worker of a program learns the same
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
    # Thread pools do not survive a fork, and trials already run side by side.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
}


class _Fork(NamedTuple):
    job: Job
    space: Path


class Worker:
    def __init__(self, launcher: Launcher, program: Program) -> None:
        """Start the process; `set_up` comes next."""
        self._launcher, self._lock = launcher, threading.Lock()
        self._calls = self._most_calls = 0
        self._spares: list[_Fork] = []
        self._ending: list[Job] = []
        self._set_up = Future[Returned]()
        self._space = Path(tempfile.mkdtemp(prefix="", dir=launcher.root))
        (home := self._space / "set-up").mkdir()
        packages = installations.packages(program.target)
        self._job = launcher.start(
            installations.python_running("coevolve.execution.spawned.worker_process", program.target),
            Access(readable=(*packages, *program.folders.values()), hidden=program.hidden),
            self._space,
            cwd=home,
            env=installations.python_environment() | _ENVIRONMENT | {"HOME": str(home), "TMPDIR": str(home)},
            listable=[package.parent for package in packages],
            worker=True,
        )

    def set_up(self, program: Program) -> Returned:
        try:
            self._set_up.set_result(self._build(program))
        except BaseException as error:
            self._set_up.set_exception(error)
            raise
        return self._set_up.result()

    def await_set_up(self) -> Returned:
        """For a thread other than the one that runs it."""
        if isinstance(error := self._set_up.exception(), CoevolveError):
            raise type(error)(*error.args)  # a copy, so that its cost is counted once
        if error:
            raise InfrastructureError(f"a worker's set-up was cut short: {error!r}")
        return self._set_up.result()

    def usable(self) -> bool:
        with self._lock:
            if not self._set_up.done():
                return True
            # Its launcher reports a death only later, and a new fork keeps its sockets open meanwhile.
            return not self._set_up.exception() and self._job.alive() and processes.running(self._pid)

    def call(self, request: Any, handlers: Handlers, timeout: float) -> Returned:
        with self._lock:
            self._calls += 1
            if self._calls > self._most_calls:
                # The worker has run the candidate's code, so the launcher also limits its whole tree.
                self._most_calls += 1
                self._job.widen(_SPARES + 3)
        try:
            return self._call_in(self._ready_fork(), request, handlers, timeout)
        except Lost:  # Ending its own worker must not get a program out of a trial. Any other end is a fault.
            with self._lock:
                self._job.end()
                return Returned(crash=f"its worker {self._job.verdict(0).failure or 'exited'}")
        finally:
            with self._lock:
                self._calls -= 1

    def close(self) -> None:
        with self._lock:
            self._job.close()
        for job in (*self._ending, *(spare.job for spare in self._spares)):
            job.close()
        scratch.remove(self._space)

    def _build(self, program: Program) -> Returned:
        # The program's time starts once Python is up, and a Python that fails is not its fault.
        if (hello := self._job.confirm(_START_SECONDS)) is None:
            raise InfrastructureError(f"a worker did not start: {one_line(self._job.output.text()[-200:])}")
        self._pid: int = hello["pid"]
        self._job.send(
            {
                "target": program.target,
                "setup": program.setup() if callable(program.setup) else program.setup,
                "folders": {name: str(path.resolve()) for name, path in program.folders.items()},
                "limits": self._launcher.limits,
                "support": self._launcher.support if self._launcher.enabled else None,
            }
        )
        returned = _converse(self._job, program.handlers, program.timeout)
        if returned.crash:
            self._job.end()
        else:
            self._control = self._job.hand_over_channel()
        return replace(returned, output=self._job.output.text())

    def _call_in(self, fork: _Fork, request: Any, handlers: Handlers, timeout: float) -> Returned:
        """Forking and exiting take longer than a quick call, so both happen while another call runs."""
        answered = False
        try:
            fork.job.send({"request": request})
            while len(self._spares) < _SPARES:
                self._spares.append(self._fork())
            with suppress(IndexError):
                while len(self._ending) > 1:  # the newest has hardly had the time to exit
                    self._bury(self._ending.pop(0))
            returned = _converse(fork.job, handlers, timeout)
            answered = not returned.crash
            fork.job.kill() if answered else fork.job.end()
            return replace(returned, output=fork.job.output.text())
        finally:
            self._ending.append(fork.job) if answered else self._bury(fork.job)
            scratch.remove(fork.space)

    def _ready_fork(self) -> _Fork:
        """One that has confined itself and waits for its request."""
        while True:
            try:
                fork, spare = self._spares.pop(0), True
            except IndexError:
                fork, spare = self._fork(), False
            with suppress(CandidateError):
                if fork.job.receive(time.monotonic() + _START_SECONDS) is not None and fork.job.alive():
                    return fork
            self._bury(fork.job)
            scratch.remove(fork.space)
            if not spare:
                raise Lost

    def _fork(self) -> _Fork:
        space = Path(tempfile.mkdtemp(prefix="", dir=self._space))
        return _Fork(Job(self._control, {"space": str(space)}, WORKER_OUTPUT), space)

    def _bury(self, job: Job) -> None:
        job.close()
        if "status" not in job.end():  # the worker no longer does its duty, so the launcher takes over
            with self._lock:
                self._job.receive(time.monotonic() + 1)
                self._job.end()


def _converse(job: Job, handlers: Handlers, timeout: float) -> Returned:
    """Serve a job's requests until it has a value, or a reason for having none."""
    started = time.monotonic()
    deadline = started + timeout
    try:
        while (message := job.receive(deadline)) is not None:
            if "crash" in message:
                raise CandidateError(str(message["crash"]))
            if "handler" not in message:
                return Returned(message.get("value"), seconds=time.monotonic() - started)
            asked = time.monotonic()
            answer = _serve(handlers, str(message["handler"]), message.get("payload"))
            deadline += time.monotonic() - asked
            job.send(answer)
        crash = job.verdict(timeout).failure or "exited without an answer"
    except CandidateError as error:
        crash = one_line(str(error), 500) or "crashed"
    return Returned(crash=crash, seconds=time.monotonic() - started)


def _serve(handlers: Handlers, name: str, payload: Any) -> dict[str, Any]:
    if name not in handlers:
        return {"refusal": f"{name!r} cannot be called here"}
    try:
        return {"value": handlers[name](payload)}
    except (Refusal, RequestRefused) as refusal:
        return {"refusal": str(refusal)}
