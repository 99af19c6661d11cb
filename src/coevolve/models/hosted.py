"""A model behind an API: what to ask of it, and what to make of its response."""

import json
import re
import threading
from dataclasses import replace
from typing import Any

from pydantic_ai.messages import ModelResponse

from coevolve.errors import CoevolveError, InfrastructureError, InputError
from coevolve.models.client import Client
from coevolve.models.conversation import Conversations, tool_calls
from coevolve.models.protocol import Rejected, Reply, Request, RequestRefused, before_stop, finish_of
from coevolve.models.providers import PROVIDERS
from coevolve.models.settings import ModelSettings


class HostedModel:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings, self._client, self._conversations = settings, Client(settings), Conversations()
        self._slots = threading.Semaphore(settings.concurrency)
        self._has_answered, self._reasons = False, self._client.reasons
        listing = settings.provider and settings.provider.look_up(settings.served_name, input_tokens=1)
        self.window: int | None = settings.window or (listing.model.context_window if listing else None)

    def fits(self, request: Request) -> bool:
        """By an estimate that errs on the long side, since hosts count only when they are called."""
        room = self._settings.filled(request).max_tokens or 0
        return self.window is None or _prompt_tokens(request) + room <= self.window

    def complete(self, request: Request) -> Reply:
        request = self._settings.filled(request)
        # Some servers cut a long prompt in silence, so a window that the user states is enforced here.
        if self._settings.window and not self.fits(request):
            raise RequestRefused(f"the prompt and answer do not fit the window of {self.window:,} tokens")
        with self._slots:
            try:
                return self._answer(request)
            except RequestRefused as refusal:
                self._check_set_up(refusal)
                raise

    def _answer(self, request: Request) -> Reply:
        allowance = self._allowance(request)
        first = self._ask(request, allowance)
        if allowance or first.text.strip() or first.tool_calls or not (allowance := self._allowance(request)):
            return first
        # The model has just turned out to reason, and had no tokens left for its answer.
        try:
            second = self._ask(request, allowance)
        except CoevolveError as error:
            error.cost += first.cost
            raise
        spent = ("input_tokens", "output_tokens", "cost", "seconds")
        return replace(second, **{name: getattr(first, name) + getattr(second, name) for name in spent})

    def _check_set_up(self, refusal: RequestRefused) -> None:
        """Some hosts reject a wrong set-up or a closed account as they do a bad prompt. A plain one tells."""
        if isinstance(refusal, Rejected) or not self._has_answered:
            plain = Request([{"role": "user", "content": "Say OK."}], max_tokens=16)
            try:
                refusal.cost += self._answer(self._settings.filled(plain)).cost
            except RequestRefused as error:
                raise InputError(f"check [model]: {error}") from None

    def _allowance(self, request: Request) -> int:
        """Tokens for reasoning, which hosts count against the same limit as the answer."""
        if self._settings.reasoning_tokens is not None:
            return self._settings.reasoning_tokens
        if not self._reasons:
            return 0
        if self.window is None:
            return 8_000
        left = self.window - _prompt_tokens(request) - (request.max_tokens or 0)
        # Anthropic wants more than the budget that it is sent for an effort, which is at most 32,768.
        return max(0, min(33_000 if self._settings.reasoning_effort in ("xhigh", "max") else 25_000, left))

    def _ask(self, request: Request, allowance: int) -> Reply:
        conversation = self._conversations.translate(request)
        options = self._options(request, allowance)
        # Writing to a prompt cache costs extra, at a price that only the price table knows.
        if conversation.growing and self._settings.input_price is None:
            options["cache"] = True
        full_price = self._settings.price(_prompt_tokens(request), options["max_tokens"]) or 0.0
        response, seconds = self._client.send(conversation, options, full_price)
        self._conversations.remember(conversation, response)
        self._has_answered = True
        return replace(self._reply(request, response), seconds=seconds)

    def _options(self, request: Request, allowance: int) -> dict[str, Any]:
        settings, limit = self._settings, (request.max_tokens or 0) + allowance
        options: dict[str, Any] = {"max_tokens": limit, "max_retries": 0}
        options["timeout"] = options["request_timeout"] = settings.timeout
        if effort := settings.reasoning_effort:
            options["thinking"] = False if effort == "none" else effort
        if settings.address == PROVIDERS["openai"].url:
            options |= {"openai_store": False, "max_tokens": max(limit, 16)}  # its minimum
        if request.temperature is not None:
            options["temperature"] = request.temperature
            if settings.provider is PROVIDERS["anthropic"]:
                # Later versions of its API take no temperature, and the library would drop it.
                options["extra_headers"] = {"anthropic-version": "2023-06-01"}
        # Stop strings are applied here in any case. A host may refuse blank ones or more than four,
        # or stop at one inside the reasoning or before the answer has begun.
        if not allowance and (stops := [stop for stop in request.stop if stop.strip()]):
            options["stop_sequences"] = stops[:4]
        return options

    def _reply(self, request: Request, response: ModelResponse) -> Reply:
        usage, calls, whole = response.usage, tool_calls(response), self._settings.scrub(response.text or "")
        # A call that the host left uncounted must still count toward the caps.
        read = usage.input_tokens or _prompt_tokens(request)
        written = usage.output_tokens if usage.input_tokens else _estimate([whole, calls, response.thinking])
        cost = self._settings.price(read, written, usage.cache_read_tokens, usage.cache_write_tokens) or 0.0
        if usage.cost is not None and self._settings.input_price is None:
            cost = float(usage.cost)  # OpenRouter's price depends on whom it passed the call to
        if response.finish_reason == "error":
            error = InfrastructureError(f"{self._settings.name} broke off its reply with an error")
            error.cost = cost
            raise error
        whole, thoughts = re.subn(r"(?s)\A\s*<think>.*?(</think>\s*|\Z)", "", whole)
        self._reasons |= bool(thoughts or response.thinking or usage.output_reasoning_tokens)
        text = before_stop(whole, request.stop)
        reply = Reply(text, tool_calls=calls, input_tokens=read, output_tokens=written, cost=cost)
        if response.finish_reason == "content_filter":
            return replace(reply, finish="refused")
        truncated = response.finish_reason == "length" and (text == whole or bool(calls))
        return replace(
            reply, finish="tool_calls" if calls and not truncated else finish_of(text, truncated=truncated)
        )


def _prompt_tokens(request: Request) -> int:
    return _estimate([request.messages, request.tools])


def _estimate(content: object) -> int:
    """A token for three bytes: English takes about four, and a Chinese character three."""
    return len(json.dumps(content, ensure_ascii=False).encode(errors="replace")) // 3
