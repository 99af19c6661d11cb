"""What the recipe proposer needs to know of one kind of harness."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from coevolve.benchmarks import Benchmark

Value = str | int | float | bool
Recipe = Mapping[str, Value]
"""A harness as one value for each block, by the block's name."""


@dataclass(frozen=True)
class Choice:
    value: Value
    slug: str
    """For folder names: lower-case letters, digits and hyphens, such as `bm25`."""
    phrase: str
    """For hypotheses: an imperative, such as `rank by BM25`."""
    prior: float = 0.0
    """A guess at what it adds to the score, which the scores then overrule."""


@dataclass(frozen=True)
class Block:
    name: str
    choices: Sequence[Choice]
    """The first is the default."""
    active: Callable[[Recipe], bool] = lambda recipe: True
    """Whether it has any effect, given the active blocks before it. If not, recipes leave it out."""
    spread: float = 0.04
    """How far off the priors may be, as a standard deviation."""

    @cached_property
    def values(self) -> list[Value]:
        return [choice.value for choice in self.choices]


class Space(ABC):
    """`read(write(recipe))` must give the recipe back, and different recipes must behave differently."""

    blocks: Sequence[Block]

    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark

    @abstractmethod
    def write(self, recipe: Recipe) -> str:
        """The text of harness.py, less the docstring."""

    @abstractmethod
    def read(self, source: str) -> Recipe | None:
        """The blocks of any harness.py that parses, without running it; None if it is built otherwise.

        Blocks that are left out get their default, and a number gets the nearest choice.
        """

    def size(self, recipe: Recipe) -> float:
        """The rough expense of a trial, above 0 and in any unit. Metrics are taken to rise with it."""
        return 1.0

    def complete(self, values: Recipe) -> Recipe:
        """Exactly the active blocks, each with one of its choices."""
        recipe: dict[str, Value] = {}
        for block in self.blocks:
            if block.active(recipe):
                recipe[block.name] = _nearest(block, values.get(block.name))
        return recipe

    def choices(self, recipe: Recipe) -> list[Choice]:
        return [
            choice
            for block in self.blocks
            for choice in block.choices
            if block.name in recipe and choice.value == recipe[block.name]
        ]


def _nearest(block: Block, value: Value | None) -> Value:
    values = block.values
    if value in values:
        return values[values.index(value)]
    numbers = [each for each in values if not isinstance(each, str | bool)]
    if numbers and isinstance(value, int | float):
        return min(numbers, key=lambda number: abs(number - value))
    return values[0]
