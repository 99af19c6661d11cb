"""Run commands and workers on this machine."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from coevolve.candidates.files import read_file
from coevolve.errors import CandidateError, InfrastructureError
from coevolve.execution import installations, scratch
from coevolve.execution.local.launcher import Launcher
from coevolve.execution.local.pool import Pool
from coevolve.execution.local.worker import Worker
from coevolve.execution.protocol import Access, Command, Finished, Handlers, Program, Returned
from coevolve.execution.settings import SandboxSettings
from coevolve.execution.wire import MESSAGE_LIMIT

_WARM_WORKERS = 16
"""Enough for a race among several candidates on several data sets."""


class LocalExecutor:
    def __init__(self, sandbox: SandboxSettings, workers: int = 1) -> None:
        self._sandbox, self._lock, self._closed = sandbox, threading.Lock(), False
        self._launcher: Launcher | None = None
        self._pool = Pool(lambda program: Worker(self.launcher(), program), max(_WARM_WORKERS, workers))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, command: Command) -> Finished:
        with self._faults(), scratch.scratch_space((launcher := self.launcher()).root) as space:
            files = {name: space / f"{name.lower()}.json" for name in (*command.inputs, *command.outputs)}
            for name, content in command.inputs.items():
                files[name].write_bytes(content)
            shared = {name: path.resolve() for name, path in command.shared.items()}
            paths = {name: str(path) for name, path in (files | shared).items()}
            env = {"HOME": str(space), "TMPDIR": str(space), **command.env, **paths}
            cwd = (command.cwd or space).resolve()
            access = _access(command, cwd, shared.values())
            with closing(launcher.start(command.argv, access, space, cwd=cwd, env=env)) as job:
                job.confirm(command.timeout)
                finished = job.verdict(command.timeout)
            written = {}
            for name in command.outputs:
                with suppress(CandidateError):  # a link could point at a hidden file, and a pipe would hang
                    written[name] = read_file(files[name], MESSAGE_LIMIT).data
            scratch.require_usable(space)
            return replace(finished, files=written)

    def call(self, program: Program, request: Any, handlers: Handlers, timeout: float) -> Returned:
        with self._faults():
            returned = self._pool.call(program, request, handlers, timeout)
            if returned.crash:
                scratch.require_usable(self.launcher().root)
            return returned

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._launcher:
                self._launcher.close()
        self._pool.trim(0)

    def launcher(self) -> Launcher:
        """The running launcher; a new one where it was lost."""
        with self._lock:
            self._require_open()
            if self._launcher and self._launcher.process.poll() is not None:
                self._launcher.close()
                self._launcher = None
            self._launcher = self._launcher or Launcher(self._sandbox)
            return self._launcher

    def _require_open(self) -> None:
        if self._closed:
            raise InfrastructureError("the run is stopping")

    @contextmanager
    def _faults(self) -> Iterator[None]:
        """A full disk or a lack of descriptors is no fault of the candidate's."""
        self._require_open()
        try:
            yield
        except OSError as error:
            self._require_open()
            raise InfrastructureError(f"cannot run a trial: {error}") from error
        finally:
            if self._closed:
                self._pool.trim(0)


def _access(command: Command, cwd: Path, shared: Iterable[Path]) -> Access:
    """What it was granted, with what it is handed and the installations of its programs."""
    access, (program, *arguments) = command.access, command.argv
    settled = (*access.hidden, *access.writable)
    wrapped = installations.for_arguments(arguments, cwd)
    more = (
        *shared,
        *installations.for_command(program, command.env.get("PATH", os.defpath), cwd),
        *(path for path in wrapped if not any(map(path.is_relative_to, settled))),
    )
    return replace(access, readable=(*access.readable, *more))
