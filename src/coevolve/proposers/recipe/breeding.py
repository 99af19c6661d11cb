"""The recipes within reach of the leaders: their crosses and their mutations."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from coevolve.proposers.recipe.beliefs import Known
from coevolve.proposers.recipe.space import Recipe, Space

STEPS = 3
"""The most blocks that one mutation changes."""
BREADTH = 40
"""Recipes that are changed further after each step, and crosses drawn from each pair."""


class Child(NamedTuple):
    recipe: Recipe
    parents: tuple[Known, ...]
    """The one that it resembles most comes first."""
    steps: int
    """Choices that were changed by mutation; a cross has none."""


def tag(recipe: Recipe) -> str:
    """Ends a child's name, so that the name alone says which recipe it was."""
    return hashlib.sha256(repr(sorted(recipe.items())).encode()).hexdigest()[:6]


def differences(recipe: Recipe, other: Recipe) -> Recipe:
    return {name: value for name, value in recipe.items() if other.get(name) != value}


def children(space: Space, leaders: Sequence[Known], rng: np.random.Generator) -> dict[str, Child]:
    """By tag. Where there are several ways to one recipe, the shortest gives its parents."""
    found = [child for pair in combinations(leaders, 2) for child in _crosses(space, pair, rng)]
    for leader in leaders:
        found += _mutations(space, Child(leader.recipe, (leader,), 0), rng)
    if not leaders:
        default = Child(space.complete({}), (), 0)
        found += [default, *_mutations(space, default, rng)]
    shortest: dict[object, Child] = {}
    for child in sorted(found, key=lambda child: child.steps):
        shortest.setdefault(tuple(child.recipe.items()), child)
    return {tag(child.recipe): child for child in shortest.values()}


def _crosses(space: Space, pair: tuple[Known, Known], rng: np.random.Generator) -> Iterator[Child]:
    one, other = (parent.recipe for parent in pair)
    for _ in range(BREADTH):
        taken = {name: value for name, value in other.items() if name not in one or rng.random() < 0.5}
        recipe = space.complete({**one, **taken})
        parents = sorted(pair, key=lambda parent: len(differences(recipe, parent.recipe)))
        yield Child(recipe, tuple(parents), 0)


def _mutations(space: Space, start: Child, rng: np.random.Generator) -> Iterator[Child]:
    level = [start.recipe]
    for steps in range(1, STEPS + 1):
        level = [
            space.complete({**level[number], block.name: value})
            for number in rng.permutation(len(level))[:BREADTH]
            for block in space.blocks
            for value in block.values
            if level[number].get(block.name, value) != value
        ]
        yield from (Child(recipe, start.parents, steps) for recipe in level)
