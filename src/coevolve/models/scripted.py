"""A model whose answers come from a function, for testing harnesses and searches at no cost."""

from collections.abc import Callable

from coevolve.models.protocol import Reply, Request, finish_of


class ScriptedModel:
    """Pass `ScriptedModel(lambda request: "yes")` wherever a model is taken. It counts words as tokens."""

    def __init__(self, answer: Callable[[Request], str | Reply], window: int | None = None) -> None:
        self.answer, self.window = answer, window
        self.requests: list[Request] = []
        """Every request so far, for a test to look at."""

    def complete(self, request: Request) -> Reply:
        self.requests.append(request)
        answer = self.answer(request)
        if isinstance(answer, Reply):
            return answer
        return Reply(
            answer, finish_of(answer), input_tokens=_words(request), output_tokens=len(answer.split())
        )

    def fits(self, request: Request) -> bool:
        return self.window is None or _words(request) + (request.max_tokens or 0) <= self.window


def _words(request: Request) -> int:
    return sum(len(str(message.get("content") or "").split()) for message in request.messages)
