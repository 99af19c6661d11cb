"""The labelled examples that a harness has seen, searchable at any time."""

from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coevolve.kit.deferred import Deferred, T
from coevolve.kit.index import Index, Weighting
from coevolve.kit.labels import members
from coevolve.kit.protocol import Example, Setting
from coevolve.kit.ranking import Ranking, fuse
from coevolve.kit.tokenizers import Tokenizer, words


class Memory:
    def __init__(self, setting: Setting, *tokenizers: Tokenizer, weighting: Weighting = "tfidf") -> None:
        """Keeps one index for each tokenizer, by default for `words`."""
        self.setting = setting
        self.examples: list[Example] = []
        self.label_numbers: dict[str, int] = {}
        self._labelling = array("i")
        self.indexes = {tokenizer: Index(tokenizer, weighting) for tokenizer in tokenizers or (words,)}
        self._derived: list[Deferred[Any]] = []

    def __len__(self) -> int:
        return len(self.examples)

    def add(self, example: Example) -> None:
        for label in members(example.label, self.setting):
            number = self.label_numbers.setdefault(label, len(self.label_numbers))
            self._labelling.fromlist([len(self), number])
        self.examples.append(example)
        for index in self.indexes.values():
            index.add(example.input)
        for deferred in self._derived:
            deferred.reset()

    def labelling(self) -> tuple[NDArray[np.intc], NDArray[np.intc]]:
        """Which example has which label, as two arrays of numbers. A set has one entry for each member."""
        flat = np.array(self._labelling, dtype=np.intc)
        return flat[0::2], flat[1::2]

    def derived(self, build: Callable[[], T]) -> Deferred[T]:
        """Something made from all examples, such as a fitted classifier: built once, when they are all in."""
        self._derived.append(Deferred(build))
        return self._derived[-1]

    def rank(self, query: str, tokenizer: Tokenizer | None = None) -> Ranking:
        """All examples by their likeness to the query: in one index, or else in all of them, fused."""
        indexes = [self.indexes[tokenizer]] if tokenizer else self.indexes.values()
        rankings = [Ranking(self, index, index.scores(query)) for index in indexes]
        return fuse(*rankings) if len(rankings) > 1 else rankings[0]
