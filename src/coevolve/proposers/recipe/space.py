"""What the recipe proposer needs to know of one kind of harness."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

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


class Block:
    """The first choice is the default. `spread` is how far off the priors may be, as a standard deviation.

    `active` says whether it has any effect, given the active blocks before it. If not, recipes leave it out.
    """

    def __init__(
        self,
        name: str,
        *choices: Choice,
        active: Callable[[Recipe], bool] = lambda recipe: True,
        spread: float = 0.04,
    ) -> None:
        self.name, self.choices, self.active, self.spread = name, choices, active, spread
        self.values = [choice.value for choice in choices]

    def nearest(self, value: Value | None) -> Value:
        if value in self.values:
            return self.values[self.values.index(value)]
        numbers = [each for each in self.values if not isinstance(each, str | bool)]
        if numbers and isinstance(value, int | float):
            return min(numbers, key=lambda number: abs(number - value))
        return self.values[0]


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
                recipe[block.name] = block.nearest(values.get(block.name))
        return recipe

    def choices(self, recipe: Recipe) -> list[Choice]:
        chosen = (block for block in self.blocks if block.name in recipe)
        return [block.choices[block.values.index(recipe[block.name])] for block in chosen]
