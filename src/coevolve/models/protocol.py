"""What the rest of coevolve knows of a language model."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from coevolve.errors import CoevolveError

Message = dict[str, Any]
"""One chat message in OpenAI's form: `role`, `content`, and for tool use `tool_calls` or `tool_call_id`."""


class RequestRefused(CoevolveError):
    """The model will not take this request, such as a prompt past its window: the harness's fault."""


class Rejected(RequestRefused):
    """The host gave no known reason, so the fault may lie with the account and not with the prompt."""


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    max_tokens: int | None = None
    """The length of the visible answer that is wanted; None leaves it to `[model]`."""
    temperature: float | None = None
    stop: list[str] = field(default_factory=list)
    tools: list[dict[str, Any]] = field(default_factory=list)
    fresh: bool = False
    """Never answer this from the reply cache: a repeat of a trial must be a new sample."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Literal["stop", "tool_calls", "truncated", "empty", "refused"] = "stop"
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    """Dollars that the reply cost when it was made."""
    seconds: float = 0.0
    """How long the reply took when it was made."""
    cached: bool = False
    """It came from the reply cache, so nothing was paid this time."""


class Model(Protocol):
    """Safe to call from many threads.

    `complete` raises RequestRefused for a bad request, InfrastructureError for an outage, and
    InputError for a wrong key or model name.
    """

    @property
    def window(self) -> int | None:
        """Tokens of prompt and reply together, where known."""

    def complete(self, request: Request) -> Reply: ...

    def fits(self, request: Request) -> bool:
        """Whether the prompt leaves room for the reply. Free, and never calls a hosted model."""


def before_stop(text: str, stops: list[str]) -> str:
    """The text up to the first stop string. White space before the answer has begun stops nothing."""
    start = len(text) - len(text.lstrip())
    ends = [text.find(stop, start) for stop in stops if stop]
    return text[: min((end for end in ends if end >= 0), default=len(text))]


def finish_of(text: str, *, truncated: bool = False) -> Literal["stop", "truncated", "empty"]:
    if truncated:
        return "truncated"
    return "stop" if text.strip() else "empty"
