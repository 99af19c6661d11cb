"""The coordinator's side of the model handle: check, cap, make and record a harness's calls."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from coevolve.errors import CandidateError, InputError
from coevolve.execution import Handlers, Refusal
from coevolve.models import Model, Reply, Request, RequestRefused
from coevolve.settings import Settings
from coevolve.text import clip, one_line

# A harness's clock stops while the coordinator works for it, so even the free `fits` needs a cap.
FITS_PER_CALL = 100
TRACED_CHARACTERS = 1_000_000


class _Message(Settings):
    role: Literal["system", "user", "assistant"]
    content: str


class _Payload(Settings):
    messages: list[_Message] = Field(min_length=1)
    max_tokens: int | None = Field(None, gt=0)
    stop: list[Annotated[str, Field(min_length=1)]] = Field([], max_length=16)


def read_request(payload: Any, *, fresh: bool = False) -> Request:
    """A worker's untrusted JSON as a request. Raises Refusal."""
    try:
        valid = _Payload.parse("request", payload if isinstance(payload, dict) else {})
    except InputError as error:
        raise Refusal(one_line(str(error), 400)) from None
    messages = [message.model_dump() for message in valid.messages]
    return Request(messages, valid.max_tokens, stop=valid.stop, fresh=fresh)


@dataclass(frozen=True)
class Call:
    request: Request
    result: Reply | RequestRefused

    def traced(self, number: int) -> str:
        lines = [f"=== call {number}"]
        for message in self.request.messages:
            lines += [f"--- {message['role']}", clip(message["content"], TRACED_CHARACTERS)]
        if isinstance(reply := self.result, RequestRefused):
            return "\n".join([*lines, f"--- refused: {reply}"])
        tokens = f"{reply.input_tokens} tokens in, {reply.output_tokens} out"
        source = ", from the cache" if reply.cached else ""
        facts = f"{reply.finish}, {reply.seconds:.3f} s, {tokens}, ${reply.cost:.6f}{source}"
        return "\n".join([*lines, f"--- reply ({facts})", reply.text])


class Meter:
    """The calls of one trial, or of one candidate's learning."""

    def __init__(
        self,
        model: Callable[[], Model],
        max_calls: int,
        key: str,
        *,
        max_cost: float | None = None,
        fresh: bool = False,
    ) -> None:
        """`key` is the name of `max_calls` in the configuration. `fresh` passes the reply cache by."""
        self._model, self._max_calls, self._key, self._fresh = model, max_calls, key, fresh
        self.max_cost = math.inf if max_cost is None else max_cost
        self.calls: list[Call] = []
        self.cost = 0.0
        """Dollars paid."""
        self._asked: set[tuple[tuple[str, str], ...]] = set()
        self._dearest = 0.0
        self._fits = 0
        self._serving = 0.0

    @property
    def handlers(self) -> Handlers:
        return {"complete": self._timed(self._complete), "fits": self._timed(self._fit)}

    def metrics(self, query: str, seconds: float) -> dict[str, float]:
        """`seconds` is how long the trial took, with the time spent here."""
        answered = [(call.request, call.result) for call in self.calls if isinstance(call.result, Reply)]
        replies = [reply for _, reply in answered]
        return {
            "context": sum(_added_characters(request, query) for request, _ in answered),
            "calls": len(replies),
            "input_tokens": sum(reply.input_tokens for reply in replies),
            "output_tokens": sum(reply.output_tokens for reply in replies),
            "dollars": sum(reply.cost for reply in replies),
            "latency": max(seconds - self._serving, 0.0) + sum(reply.seconds for reply in replies),
        }

    def _timed(self, handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def timed(payload: Any) -> Any:
            began = time.monotonic()
            try:
                return handler(payload)
            finally:
                self._serving += time.monotonic() - began

        return timed

    def _complete(self, payload: Any) -> str:
        if len(self.calls) >= self._max_calls:
            raise CandidateError(f"it called the model more than {self._key} = {self._max_calls} times")
        if self.cost + self._dearest > self.max_cost:
            raise CandidateError("its calls to the model would cost more than max_cost has left")
        request = read_request(payload, fresh=self._fresh)
        prompt = tuple((message["role"], message["content"]) for message in request.messages)
        if prompt in self._asked:
            request = replace(request, fresh=True)  # a harness that asks twice wants a second opinion
        self._asked.add(prompt)
        try:
            reply = self._model().complete(request)
        except RequestRefused as refusal:
            self.calls.append(Call(request, refusal))
            self.cost += refusal.cost
            raise
        self.calls.append(Call(request, reply))
        if not reply.cached:
            self.cost += reply.cost
            self._dearest = max(self._dearest, reply.cost)
        return reply.text

    def _fit(self, payload: Any) -> bool:
        self._fits += 1
        if self._fits > (most := FITS_PER_CALL * max(self._max_calls, 10)):
            raise CandidateError(f"it asked model.fits more than {most} times")
        return self._model().fits(read_request(payload))


def _added_characters(request: Request, query: str) -> int:
    text = "".join(message["content"] for message in request.messages)
    return len(text) - (len(query) if query in text else 0)
