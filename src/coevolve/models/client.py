"""One provider's API through pydantic-ai: the connection, the retries, and what each failure means."""

import asyncio
import threading
import time
import weakref
from typing import Any

import tenacity
from pydantic_ai import exceptions as failures
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters

from coevolve.errors import CoevolveError, InfrastructureError, InputError
from coevolve.models.conversation import Conversation
from coevolve.models.protocol import Rejected, RequestRefused
from coevolve.models.providers import PROVIDERS
from coevolve.models.settings import ModelSettings
from coevolve.text import one_line

ATTEMPTS = 5
LONGEST_WAIT = 120
"""Seconds. A host that asks for more is out of service for now."""
BACKOFF = tenacity.wait_random_exponential(multiplier=1, min=0.25)


class Client:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._model = _connect(settings)
        # The library's connections belong to one event loop, which all calling threads share.
        self._loop, dropped = asyncio.new_event_loop(), asyncio.Event()
        threading.Thread(
            target=_serve, args=(self._loop, self._model, dropped), name="hosted-model", daemon=True
        ).start()
        weakref.finalize(self, self._loop.call_soon_threadsafe, dropped.set).atexit = False

    @property
    def reasons(self) -> bool:
        """Whether the model is known to spend tokens on reasoning before it answers."""
        profile, effort = self._model.profile, self._settings.reasoning_effort
        unasked = profile.get("thinking_enabled_by_default", False)
        return profile.get("thinking_always_enabled", False) or (effort != "none" if effort else unasked)

    def send(
        self, conversation: Conversation, options: Any, full_price: float
    ) -> tuple[ModelResponse, float]:
        """The response, and the seconds of the attempt that brought it. A timeout costs `full_price`."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            wait=_wait,
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            reraise=True,
        )
        try:
            return retrying(self._attempt, conversation, options)
        except Exception as error:
            failure = self._meaning(error)
            failure.cost = full_price if _may_be_billed(error) else 0.0
        raise failure  # out here, since the original may quote the key

    def _attempt(self, conversation: Conversation, options: Any) -> tuple[ModelResponse, float]:
        started = time.monotonic()
        tools = ModelRequestParameters(function_tools=conversation.tools)
        call = model_request(
            self._model, conversation.history, model_settings=options, model_request_parameters=tools
        )
        return asyncio.run_coroutine_threadsafe(call, self._loop).result(), time.monotonic() - started

    def _meaning(self, error: Exception) -> CoevolveError:
        settings = self._settings
        cause = one_line(settings.scrub(_cause(error)), 400)
        model = f"{settings.name} at {settings.address}"
        match error:
            case failures.ModelAuthenticationError():
                source = " or ".join(settings.key_variables)
                cure = f"check {source}" if source else "no key was sent; name its variable with key_env"
                return InputError(f"{model} refused access ({cure}): {cause}")
            case failures.ModelNotFoundError():
                return InputError(f"{model} was not found (check name and base_url in [model]): {cause}")
            case failures.ModelQuotaExceededError():
                return CoevolveError(f"{model} has no credit or quota left: {cause}")
            case failures.ModelContextWindowExceededError():
                return RequestRefused(f"the prompt is too long for {model}: {cause}")
            case failures.ModelRequestRejectedError() | failures.UserError() | UnicodeEncodeError():
                return Rejected(f"{model} rejected the request: {cause}")
            case _:
                return InfrastructureError(f"{model} failed: {cause}")


def _serve(loop: asyncio.AbstractEventLoop, model: Model, dropped: asyncio.Event) -> None:
    """Run the loop until its client is dropped, then close the connections and the loop."""

    async def stay_connected() -> None:
        async with model:
            await dropped.wait()

    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.run(stay_connected())


def _cause(error: Exception) -> str:
    """The host's own words, out of whatever it wrapped them in."""
    if not isinstance(error, failures.ModelHTTPError):
        return str(error) or type(error).__name__
    body = error.body
    while isinstance(body, dict) and (
        inner := body.get("error") or body.get("message") or body.get("detail")
    ):
        body = inner
    return f"status {error.status_code}, {body}"


def _may_be_billed(error: BaseException) -> bool:
    """The request was sent and then timed out."""
    while_reading = isinstance(error, failures.ModelTimeoutError) and error.phase == "read"
    return while_reading or isinstance(error, failures.ModelRequestTimeout)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, failures.ModelConnectionError):
        return not _may_be_billed(error)  # each retry would be billed too
    passing = failures.ModelRateLimitError, failures.ModelUnavailableError, failures.ModelServerError
    return isinstance(error, passing) and (error.retry_after or 0) <= LONGEST_WAIT


def _wait(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
    return asked or BACKOFF(state)


def _connect(settings: ModelSettings) -> Model:
    """Each provider's library takes a second to import, so only the one in use is."""
    name, url = settings.served_name, settings.address
    # Given no key, these libraries would send the one in the environment to any address.
    key = settings.key() or "none"
    wire = settings.provider.wire if settings.provider else "openai"
    if wire == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        root = url.rstrip("/").removesuffix("/v1")
        return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=root))
    if wire == "gemini":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=url))

    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile, openai_model_profile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    if url == PROVIDERS["openai"].url:  # its chat API takes no tools from a model that reasons
        return OpenAIResponsesModel(name, provider=OpenAIProvider(api_key=key, base_url=url))
    if settings.provider is PROVIDERS["openrouter"]:
        from pydantic_ai.models.openrouter import OpenRouterModel

        return OpenRouterModel(name, provider=OpenRouterProvider(api_key=key, base_url=url))
    # Ollama and others ignore the newer name for max_tokens; OpenAI's reasoning models insist on it.
    newer = bool(openai_model_profile(name).get("openai_supports_reasoning"))
    # The library would take reasoning whose <think> was never closed for the answer, so it gets other tags.
    profile = OpenAIModelProfile(
        openai_chat_supports_max_completion_tokens=newer, thinking_tags=("\0<", "\0>")
    )
    if settings.reasoning_effort:
        profile["supports_thinking"] = True  # the user says so, and the effort would otherwise be dropped
    provider = OpenAICompatibleProvider("compatible", base_url=url, api_key=key, profile=profile)
    return OpenAIChatModel(name, provider=provider)
