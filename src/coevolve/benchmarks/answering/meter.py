"""The coordinator's side of the model handle: check, cap, make and record a harness's calls."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from coevolve.errors import CandidateError, InputError
from coevolve.execution import Handlers, Refusal, Returned
from coevolve.models import Model, Reply, Request, RequestRefused
from coevolve.settings import Settings
from coevolve.text import clip, one_line, printable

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


def read_request(payload: Any) -> Request:
    """A worker's untrusted JSON as a request. Raises Refusal."""
    try:
        valid = _Payload.parse("request", payload if isinstance(payload, dict) else {})
    except InputError as error:
        raise Refusal(one_line(str(error), 400)) from None
    return Request(**valid.model_dump())


class Meter:
    """The calls of one trial, or of one candidate's learning."""

    def __init__(
        self,
        model: Callable[[], Model],
        max_calls: int,
        key: str,
        max_cost: float = math.inf,
        fresh: bool = False,
    ) -> None:
        """`key` is the name of `max_calls` in the configuration. `fresh` passes the reply cache by."""
        self._model, self._max_calls, self._key, self._fresh = model, max_calls, key, fresh
        self.max_cost = max_cost
        self.calls: list[tuple[Request, Reply | RequestRefused]] = []
        self.cost = 0.0
        """Dollars paid."""
        self._asked: set[str] = set()
        self._dearest = self._serving = 0.0
        self._fits = 0

    @property
    def handlers(self) -> Handlers:
        return {"complete": partial(self._timed, self._complete), "fits": partial(self._timed, self._fit)}

    def metrics(self, query: str, returned: Returned) -> dict[str, float]:
        answered = [(request, reply) for request, reply in self.calls if isinstance(reply, Reply)]
        prompts = ["".join(message["content"] for message in request.messages) for request, _ in answered]
        return {
            "context": sum(len(prompt) - len(query) * (query in prompt) for prompt in prompts),
            "calls": len(answered),
            "input_tokens": sum(reply.input_tokens for _, reply in answered),
            "output_tokens": sum(reply.output_tokens for _, reply in answered),
            "dollars": sum(reply.cost for _, reply in answered),
            "latency": self._latency(returned),
        }

    def trace(self, returned: Returned) -> str:
        lines = []
        for number, (request, reply) in enumerate(self.calls, 1):
            lines.append(f"=== call {number}")
            for message in request.messages:
                lines += [f"--- {message['role']}", clip(message["content"], TRACED_CHARACTERS)]
            lines.append(_traced(reply) if isinstance(reply, Reply) else f"--- refused: {reply}")
        if returned.output:
            lines += ["=== printed", returned.output.rstrip()]
        lines.append(f"=== {'crash' if returned.crash else 'answer'}, after {self._latency(returned):.3f} s")
        return printable("\n".join([*lines, returned.crash or returned.value, ""]))

    def _latency(self, returned: Returned) -> float:
        """With the time that each reply took when it was made, in place of the time spent here."""
        made = sum(reply.seconds for _, reply in self.calls if isinstance(reply, Reply))
        return max(returned.seconds - self._serving, 0.0) + made

    def _timed(self, handler: Callable[[Any], Any], payload: Any) -> Any:
        began = time.monotonic()
        try:
            return handler(payload)
        finally:
            self._serving += time.monotonic() - began

    def _complete(self, payload: Any) -> str:
        if len(self.calls) >= self._max_calls:
            raise CandidateError(f"it called the model more than {self._key} = {self._max_calls} times")
        if self.cost + self._dearest > self.max_cost:
            raise CandidateError("its calls to the model would cost more than max_cost has left")
        request = read_request(payload)
        prompt = repr(request.messages)
        # A harness that asks twice wants a second opinion.
        request = replace(request, fresh=self._fresh or prompt in self._asked)
        self._asked.add(prompt)
        try:
            reply = self._model().complete(request)
        except RequestRefused as refusal:
            self.calls.append((request, refusal))
            self.cost += refusal.cost
            raise
        self.calls.append((request, reply))
        if not reply.cached:
            self.cost += reply.cost
            self._dearest = max(self._dearest, reply.cost)
        return reply.text

    def _fit(self, payload: Any) -> bool:
        self._fits += 1
        if self._fits > (most := FITS_PER_CALL * max(self._max_calls, 10)):
            raise CandidateError(f"it asked model.fits more than {most} times")
        return self._model().fits(read_request(payload))


def _traced(reply: Reply) -> str:
    tokens = f"{reply.input_tokens} tokens in, {reply.output_tokens} out"
    source = ", from the cache" if reply.cached else ""
    return f"--- reply ({reply.finish}, {reply.seconds:.3f} s, {tokens}, ${reply.cost:.6f}{source})\n{reply.text}"
