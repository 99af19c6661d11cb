"""The labelled examples that a harness has seen, searchable at any time."""

from collections.abc import Callable
from typing import Any

from coevolve.kit.deferred import Deferred, T
from coevolve.kit.index import Index, Weighting
from coevolve.kit.learned import Learned
from coevolve.kit.protocol import Example, Setting
from coevolve.kit.ranking import Ranking, fuse
from coevolve.kit.tokenizers import Tokenizer, words


class Memory(Learned):
    def __init__(self, setting: Setting, *tokenizers: Tokenizer, weighting: Weighting = "tfidf") -> None:
        """Keeps one index for each tokenizer, by default for `words`."""
        super().__init__(setting)
        self.indexes = {tokenizer: Index(tokenizer, weighting) for tokenizer in tokenizers or (words,)}
        self._derived: list[Deferred[Any]] = []

    def add(self, example: Example) -> None:
        super().add(example)
        for index in self.indexes.values():
            index.add(example.input)
        for deferred in self._derived:
            deferred.reset()

    def derived(self, build: Callable[[], T]) -> Deferred[T]:
        """Something made from all examples, such as a fitted classifier: built once, when they are all in."""
        self._derived.append(Deferred(build))
        return self._derived[-1]

    def rank(self, query: str, tokenizer: Tokenizer | None = None) -> Ranking:
        """All examples by their likeness to the query: in one index, or else in all of them, fused."""
        indexes = [self.indexes[tokenizer]] if tokenizer else self.indexes.values()
        rankings = [Ranking(self, index, index.scores(query)) for index in indexes]
        return fuse(*rankings) if len(rankings) > 1 else rankings[0]
