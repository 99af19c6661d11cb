"""A Harbor environment without Docker, for tasks that need no image: this machine's /usr, read-only."""

import asyncio
import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from harbor.environments.base import ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.environments.definition import has_agent_environment_definition
from harbor.environments.options import EnvironmentOptions
from harbor.models.task.config import TaskConfig
from pydantic import Field

from coevolve.benchmarks.terminal.adapters.namespaces import PATH, PROGRAMS, Sandbox
from coevolve.benchmarks.terminal.adapters.transfers import Piping

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SETTINGS = ("alternatives", "ld.so.cache", "ssl/certs", "resolv.conf", "hosts", "os-release", "java-*")
# Without the last, the agent could leave code in its home folder that the verifier's Python would load.
_VARIABLES = {"PATH": PATH, "HOME": "/root", "USER": "root", "LANG": "C.UTF-8", "PYTHONNOUSERSITE": "1"}
_ACCOUNTS = "echo root:x:0:0::/root:/bin/bash > /etc/passwd; echo root:x:0: > /etc/group"
_VERIFIER_ONLY = ("/tests", "/logs/verifier")
_OUTPUT_BYTES = 16 << 20


class BubblewrapOptions(EnvironmentOptions):
    network: bool = False
    """Share this machine's network, its own services included, with tasks that allow the internet."""
    hidden: list[Path] = Field(default_factory=list)
    """Folders to leave out, should they lie under /usr. The task's own is always left out."""


class Bubblewrap(Piping):
    """The task's environment/ folder becomes the working directory. All that is written stays in memory.

    Inside `as_agent()`, commands run in an inner sandbox. What they leave running can serve the
    verifier, but never sees its tests, its reward or its processes.
    """

    options_model = BubblewrapOptions
    options: BubblewrapOptions
    _outer: Sandbox | None = None
    _inner: Sandbox | None = None
    _acting = False

    @staticmethod
    def type() -> str:
        return "bubblewrap"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(disable_internet=True)

    @classmethod
    def preflight(cls, kwargs: dict[str, Any] | None = None) -> None:
        super().preflight(kwargs)
        if missing := [program for program in PROGRAMS if not shutil.which(program, path=PATH)]:
            raise SystemExit(f"it needs Linux with bubblewrap, tmux and util-linux; {missing[0]} is missing")

    @staticmethod
    def refusal(environment_dir: Path, task: TaskConfig) -> str:
        """Why a task cannot run here; empty if it can."""
        if has_agent_environment_definition(environment_dir, docker_image=task.environment.docker_image):
            return "it needs an image"
        if {task.agent.user, task.verifier.user} - {None, "root", 0}:
            return "it needs a user other than root"
        return ""

    def _validate_definition(self) -> None:
        if reason := self.refusal(self.environment_dir, TaskConfig(environment=self.task_env_config)):
            raise ValueError(f"{self.environment_name} cannot run on bubblewrap: {reason}")

    @property
    def _workdir(self) -> str:
        return self.task_env_config.workdir or "/app"

    @property
    def _storage(self) -> int:
        return (self.task_env_config.storage_mb or 1024) << 20

    def _scratch(self, *folders: str) -> list[str]:
        return [word for folder in folders for word in ("--size", str(self._storage), "--tmpfs", folder)]

    async def start(self, force_build: bool) -> None:
        settings = (str(path) for pattern in _SETTINGS for path in Path("/etc").glob(pattern))
        private = {path.resolve() for path in (self.environment_dir.parent, *self.options.hidden)}
        covered = (str(path) for path in sorted(private) if path.is_relative_to("/usr") and path.is_dir())
        mounts = [
            *self._scratch("/", "/etc", "/logs", *_VERIFIER_ONLY),
            *(word for path in (*_SYSTEM, *settings) for word in ("--ro-bind-try", path, path)),
            *("--proc", "/proc", "--dev", "/dev", *self._scratch("/dev/shm", *covered)),
            *("--dir", "/tmp", "--dir", "/root", "--dir", "/logs/agent", "--dir", "/logs/artifacts"),
        ]
        self._outer = await Sandbox.start(mounts, self.options.network and self._network_is_public)
        await self.pipe(f"{_ACCOUNTS}; mkdir -p {shlex.quote(self._workdir)}")
        # /etc is read-only for the agent, since the verifier's programs obey it.
        self._inner = await self._outer.nest([*self._scratch(*_VERIFIER_ONLY), "--ro-bind", "/etc", "/etc"])
        if self.environment_dir.is_dir():
            await self.upload_dir(self.environment_dir, self._workdir)

    async def stop(self, delete: bool) -> None:
        for sandbox in filter(None, (self._outer, self._inner)):
            await sandbox.stop()

    @contextmanager
    def as_agent(self) -> Iterator[None]:
        self._acting = True
        try:
            yield
        finally:
            self._acting = False

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        with TemporaryFile("a+b") as out:
            try:
                async with asyncio.timeout(timeout_sec or None):
                    status, errors = await self._run(command, cwd or self._workdir, env, None, out)
            except TimeoutError:
                # As in Docker. Harbor would take a TimeoutError for the end of the whole phase.
                raise RuntimeError(f"Command timed out after {timeout_sec} seconds") from None
            return ExecResult(stdout=_text(out), stderr=errors, return_code=status)

    async def _run(
        self, command: str, cwd: str, env: dict[str, str] | None, stdin: IO[bytes] | None, out: IO[bytes]
    ) -> tuple[int, str]:
        sandbox = self._inner if self._acting else self._outer
        if sandbox is None:
            raise RuntimeError("the sandbox has not started")
        memory = (self.task_env_config.memory_mb or 4096) << 20
        limits = ["prlimit", "--nproc=1024", f"--data={memory}", f"--fsize={self._storage}", "--core=0"]
        variables = map("=".join, (_VARIABLES | (self._merge_env(env) or {})).items())
        # A working directory that the agent removed must not keep the verifier from running.
        script = f"cd -- {shlex.quote(cwd)}; {command}"
        with TemporaryFile("a+b") as err:
            for file in (out, err):
                os.fchmod(file.fileno(), 0o666)  # so that /dev/stdout opens; the file has no other name
            argv = [*limits, "env", "-i", "--", *variables, "/bin/bash", "-c", script]
            return await sandbox.run(argv, stdin, out, err), _text(err)

    async def pipe(self, command: str, data: bytes = b"", out: IO[bytes] | None = None) -> None:
        with TemporaryFile() as stdin, TemporaryFile() as unused:
            stdin.write(data)
            stdin.seek(0)
            status, errors = await self._run(command, "/", None, stdin, out or unused)
        if status != 0:
            raise RuntimeError(f"{command} failed in the sandbox: {errors.strip()}")


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_OUTPUT_BYTES).decode(errors="replace")
