"""The agent that Harbor is given. Harbor runs an agent in the verifier's own process, next to the tests
and the keys, so this one holds no candidate code: it only runs the commands that the candidate sends."""

import asyncio
import contextlib
import time
from importlib import import_module
from typing import Any

from harbor.agents.base import BaseAgent
from harbor.agents.capabilities import AgentCapabilities
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.trial.paths import EnvironmentPaths

from coevolve.benchmarks.terminal.adapters.bubblewrap import Bubblewrap
from coevolve.execution.wire import encode
from coevolve.text import clip

_OUTPUT_CHARACTERS = 2_000_000
_GRACE_SECONDS = 2
_PROBE_SECONDS = 60
_WATCH_SECONDS = 2
_TESTS = "ls -A /tests 2>/dev/null; true"
_REWARDS = "ls -d /logs/verifier/reward.* 2>/dev/null; true"


class CandidateFailed(Exception):
    """The trial is lost, so there is nothing to verify."""


class EnvironmentLost(Exception):
    """Not a TimeoutError, which Harbor would blame on the agent."""


class Channel:
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self.inbox: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

    async def receive(self) -> dict[str, Any]:
        return await self.inbox.get()

    def send(self, message: dict[str, Any]) -> None:
        self._writer.write(encode(message))


class Relay(BaseAgent):
    capabilities = AgentCapabilities(skills=True, mcp_servers=True)
    channel: Channel

    @staticmethod
    def name() -> str:
        return "coevolve"

    def version(self) -> str:
        return "1"

    def __init__(self, *args: Any, candidate: str, digest: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._candidate, self._digest = candidate, digest

    def to_agent_info(self) -> Any:
        """Harbor's records name the candidate."""
        return super().to_agent_info().model_copy(update={"name": self._candidate, "version": self._digest})

    async def setup(self, environment: BaseEnvironment) -> None:
        with _as_agent(environment):
            await _provide_tmux(environment)
        self._image_has_tests = bool(await _probe(environment, _TESTS))
        # Headers may hold credentials.
        servers = [server.model_dump(mode="json", exclude={"headers"}) for server in self.mcp_servers]
        self.channel.send({"task": {"mcp_servers": servers, "skills_dir": self.skills_dir}})
        message = await self._serve(environment)
        if "begin" not in message:
            await _probe(environment, "true")
            raise CandidateFailed(message["end"]["crash"] or "the agent never began")

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        self.channel.send({"instruction": instruction})
        end = (await self._serve(environment))["end"]
        context.n_input_tokens, context.n_output_tokens = end["input_tokens"], end["output_tokens"]
        context.cost_usd = end["cost"]
        # This also shows that the environment still works: only then is a crash the agent's own.
        rewarded = await _probe(environment, _REWARDS)
        if end["crash"]:
            raise CandidateFailed(end["crash"])
        # Harbor copies the tests over whatever is there, so a conftest.py of the agent's would be run.
        if not self._image_has_tests:
            await environment.empty_dirs([EnvironmentPaths.tests_dir], chmod=False)
        if rewarded:
            await environment.empty_dirs([EnvironmentPaths.verifier_dir])
            await asyncio.sleep(_WATCH_SECONDS)
            if await _probe(environment, _REWARDS):
                raise CandidateFailed("the agent left a process that writes the reward file")

    async def _serve(self, environment: BaseEnvironment) -> dict[str, Any]:
        """Run commands, and return the first message that is not one."""
        with _as_agent(environment):
            while "exec" in (message := await self.channel.receive()):
                self.channel.send(await _execute(environment, **message["exec"]))
        return message


def _as_agent(environment: BaseEnvironment) -> contextlib.AbstractContextManager[None]:
    return environment.as_agent() if isinstance(environment, Bubblewrap) else contextlib.nullcontext()


async def _execute(
    environment: BaseEnvironment, command: str, cwd: str | None, env: dict[str, str], timeout_sec: int | None
) -> dict[str, Any]:
    """Always as the task's user for agents: a candidate cannot ask to be root."""
    start = time.monotonic()
    try:
        # Not every environment keeps to the limit.
        async with asyncio.timeout(timeout_sec and timeout_sec + _GRACE_SECONDS):
            result = await environment.exec(command, cwd=cwd, env=env or None, timeout_sec=timeout_sec)
    except Exception as error:
        if timeout_sec and time.monotonic() - start >= timeout_sec:
            return {"refused": f"Command timed out after {timeout_sec} seconds"}
        raise EnvironmentLost(f"{type(error).__name__}: {error}") from error
    stdout, stderr = (clip(text or "", _OUTPUT_CHARACTERS) for text in (result.stdout, result.stderr))
    return {"stdout": stdout, "stderr": stderr, "return_code": result.return_code}


async def _probe(environment: BaseEnvironment, command: str) -> str:
    try:
        result = await environment.exec(command, cwd="/", timeout_sec=_PROBE_SECONDS)
    except Exception as error:
        raise EnvironmentLost(f"{type(error).__name__}: {error}") from error
    if result.return_code != 0:
        raise EnvironmentLost(f"the environment runs no commands: {result.stderr or result.stdout}")
    return result.stdout or ""


async def _provide_tmux(environment: BaseEnvironment) -> None:
    """With Terminus 2's installer, which needs root. A mirror that is down is then no candidate's fault."""
    if await _probe(environment, "command -v tmux || true"):
        return
    module = await asyncio.to_thread(import_module, "harbor.agents.terminus_2.tmux_session")  # takes seconds
    session = module.TmuxSession("install", environment, EnvironmentPaths.agent_dir, None, None)
    await session._attempt_tmux_installation()
    if not await _probe(environment, "command -v tmux || true"):
        raise EnvironmentLost("tmux is not in the task's image and could not be installed")
