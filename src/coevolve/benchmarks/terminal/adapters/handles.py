"""What a candidate holds in its sandbox: stand-ins for the task's environment and for the model."""

import asyncio
import base64
from typing import IO, Any
from uuid import uuid4

import litellm
from harbor.environments.base import ExecResult
from harbor.models.task.config import EnvironmentConfig
from harbor.models.trial.paths import TrialPaths
from litellm.llms.custom_llm import CustomLLM

from coevolve.benchmarks.terminal.adapters.transfers import Piping
from coevolve.execution import Link, Refusal

PROVIDER = "coevolve"
MODEL_NAME = f"{PROVIDER}/model"
_PRICES = ("input_cost_per_token", "output_cost_per_token")
_CACHE_PRICES = ("cache_read_input_token_cost", "cache_creation_input_token_cost")
_UPLOAD_CHUNK = 24 << 10  # Modal takes 64 KiB in a command
_DOWNLOAD_CHUNK = 1 << 20


class RemoteEnvironment(Piping):
    """Everything goes through `exec`, so no path that a candidate names is ever opened outside a sandbox."""

    def __init__(self, link: Link, paths: TrialPaths) -> None:
        super().__init__(paths.trial_dir, "task", "task", paths, EnvironmentConfig())
        self._link = link

    @staticmethod
    def type() -> str:
        return "remote"

    def _validate_definition(self) -> None:
        """Harbor has validated the real one."""

    async def start(self, force_build: bool) -> None:
        raise RuntimeError("an agent cannot start its environment")

    async def stop(self, delete: bool) -> None:
        raise RuntimeError("an agent cannot stop its environment")

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        request = {"command": command, "cwd": cwd, "env": env or {}, "timeout_sec": timeout_sec}
        try:
            return ExecResult(**await asyncio.to_thread(self._link.call, "exec", request))
        except Refusal as refusal:
            raise RuntimeError(str(refusal)) from None

    async def _output(self, command: str) -> str:
        result = await self.exec(command)
        if result.return_code != 0:
            raise RuntimeError(f"the transfer failed: {result.stderr or result.stdout}")
        return result.stdout or ""

    async def pipe(self, command: str, data: bytes = b"", out: IO[bytes] | None = None) -> None:
        stdin, stdout = (f"/tmp/{uuid4().hex}" for _ in range(2))
        for start in range(0, len(data), _UPLOAD_CHUNK):
            chunk = base64.b64encode(data[start : start + _UPLOAD_CHUNK]).decode()
            await self._output(f"printf %s {chunk} | base64 -d >> {stdin}")
        try:
            size = await self._output(f": >> {stdin}; ({command}) < {stdin} > {stdout} && wc -c < {stdout}")
            while out and out.tell() < int(size):
                piece = f"tail -c +{out.tell() + 1} < {stdout} | head -c {_DOWNLOAD_CHUNK} | base64"
                if not out.write(base64.b64decode(await self._output(piece))):
                    raise RuntimeError("the transfer was cut short")
        finally:
            await self.exec(f"rm -f {stdin} {stdout}")


class RemoteModel(CustomLLM):  # type: ignore[misc]
    """A LiteLLM provider, so that a candidate is an ordinary Harbor agent and runs unchanged elsewhere."""

    def __init__(self, link: Link, limits: dict[str, int]) -> None:
        super().__init__()
        self._link, self._limits = link, limits

    def install(self) -> None:
        litellm.suppress_debug_info = True
        litellm.custom_provider_map = [{"provider": PROVIDER, "custom_handler": self}]
        litellm.utils.custom_llm_setup()
        self._register(self._limits["max_input_tokens"])
        litellm.token_counter(model=MODEL_NAME, text="Load the tokenizer before the first fork.")

    def _register(self, window: int) -> None:
        self._limits["max_input_tokens"] = window
        free = dict.fromkeys(_PRICES + _CACHE_PRICES, 0)  # the coordinator counts the dollars
        litellm.register_model(
            {MODEL_NAME: {"litellm_provider": PROVIDER, "mode": "chat", **free, **self._limits}}
        )

    def completion(self, *args: Any, **call: Any) -> litellm.ModelResponse:
        options = call["optional_params"]
        stop = options.get("stop") or []
        request = {
            "messages": [
                m if isinstance(m, dict) else m.model_dump(exclude_none=True) for m in call["messages"]
            ],
            "tools": options.get("tools") or [],
            "max_tokens": options.get("max_tokens") or options.get("max_completion_tokens"),
            "temperature": options.get("temperature"),
            "stop": [stop] if isinstance(stop, str) else stop,
        }
        try:
            reply = self._link.call("complete", request)
        except Refusal as refusal:
            raise litellm.BadRequestError(str(refusal), MODEL_NAME, PROVIDER) from None
        if "too_long" in reply:
            # Terminus 2 now cuts the chat to the registered window and summarises it. That window was
            # wrong, or the model counts differently, so it would cut nothing and be refused again.
            refused = litellm.token_counter(model=MODEL_NAME, messages=request["messages"])
            self._register(min(self._limits["max_input_tokens"], int(0.9 * refused)))
            raise litellm.ContextWindowExceededError(reply["too_long"], MODEL_NAME, PROVIDER)
        message = {"role": "assistant", "content": reply["text"], "tool_calls": reply["tool_calls"] or None}
        finish = {"truncated": "length", "tool_calls": "tool_calls"}.get(reply["finish"], "stop")
        read, written = reply["input_tokens"], reply["output_tokens"]
        return litellm.ModelResponse(
            model=MODEL_NAME,
            choices=[{"index": 0, "message": message, "finish_reason": finish}],
            usage={"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        )

    async def acompletion(self, *args: Any, **call: Any) -> litellm.ModelResponse:
        return await asyncio.to_thread(self.completion, *args, **call)
