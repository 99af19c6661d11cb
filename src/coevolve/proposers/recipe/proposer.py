"""Choose children by Thompson sampling, and write each out as a harness."""

import json
import math
import pkgutil
import textwrap
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from coevolve.benchmarks import Benchmark, Context
from coevolve.errors import InputError
from coevolve.proposers import PROPOSERS
from coevolve.proposers.protocol import Effort, Proposer, Round, Standing
from coevolve.proposers.recipe import spaces
from coevolve.proposers.recipe.beliefs import Beliefs, Known
from coevolve.proposers.recipe.breeding import Child, children, differences, tag
from coevolve.proposers.recipe.space import Space

LEADERS = 3
THRIFT = 0.08
"""The score that a large recipe must promise for each doubling of its expense."""
STEP = 0.025
"""And for each further block that it changes: small steps show what helped."""


class RecipeProposer(Proposer):
    """Keeps no state: all that it knows is read from the standings and their sources."""

    def __init__(self, settings: Any, benchmark: Benchmark, context: Context) -> None:
        super().__init__(settings, benchmark, context)
        self.space = _space(benchmark)

    def propose(self, round: Round) -> Effort:
        rng = np.random.default_rng([round.seed % 2**64, round.iteration])
        known = [each for standing in round.standings if (each := self._read(standing))]
        beliefs, pool = Beliefs(self.space, known), self._untried(known, round, rng)
        if not pool:
            return Effort(failure="every recipe within reach has been tried", exhausted=True)
        sizes = np.array([self.space.size(child.recipe) for child in pool])
        handicaps = THRIFT * np.log2(1 + sizes / self.space.size(self.space.complete({})))
        handicaps += STEP * np.array([child.steps for child in pool])
        excess = np.array([beliefs.excess(size, round.limits) for size in sizes])
        features = np.array([beliefs.features(child.recipe) for child in pool])
        for _ in range(min(round.count, len(pool))):
            # Keeping the limits comes first; where nothing does, coming closest to them.
            best = np.lexsort((handicaps - features @ beliefs.draw(rng), excess))[0]
            self._write(pool[best], beliefs, round.out)
            excess[best] = math.inf
        return Effort()

    def _read(self, standing: Standing) -> Known | None:
        try:
            values = self.space.read((standing.folder / "harness.py").read_text(encoding="utf-8-sig"))
        except (OSError, ValueError, SyntaxError, RecursionError):
            return None  # a harness of the user's own need not be readable
        return None if values is None else Known(standing, self.space.complete(values))

    def _untried(self, known: list[Known], round: Round, rng: np.random.Generator) -> list[Child]:
        rejections = round.history / "rejected.md"
        rejected = rejections.read_text(encoding="utf-8") if rejections.exists() else ""
        tried = {tag(each.recipe) for each in known}
        ranked = sorted(known, key=lambda each: not each.standing.eligible)
        pool: dict[str, Child] = {}
        for start in range(0, len(ranked) or 1, LEADERS):  # further down only where the leaders are spent
            found = children(self.space, ranked[start : start + LEADERS], rng)
            pool = {
                key: child for key, child in found.items() if key not in tried and key not in rejected
            } | pool
            if len(pool) >= round.count:
                break
        return list(pool.values())

    def _write(self, child: Child, beliefs: Beliefs, out: Path) -> None:
        before = child.parents[0].recipe if child.parents else {}
        changed = differences(child.recipe, before)
        # Blocks that only came to life with their defaults go without saying.
        defaults = {block.name: block.values[0] for block in self.space.blocks if block.name not in before}
        choices = self.space.choices(differences(changed, defaults)) or self.space.choices(changed)[:1]
        change = "; ".join(choice.phrase for choice in choices)
        change = f"{change[:1].upper()}{change[1:]}."
        names = [parent.standing.name for parent in child.parents]
        hypothesis = f"{change} It starts afresh: no earlier candidate is built from known blocks."
        if names:
            gain, doubt = beliefs.gain(child.recipe, before)
            origin = f" This comes from {names[1]}." if names[1:] else ""
            expected = f"Expected against {names[0]}: {round(100 * gain):+} ± {100 * doubt:.0f} points."
            hypothesis = f"{change}{origin} {expected}"
        folder = out / f"{'-'.join(choice.slug for choice in choices[:3])[:60]}-{tag(child.recipe)}"
        folder.mkdir()
        source = f'"""{textwrap.fill(change, 100)}"""\n\n{self.space.write(child.recipe)}'
        (folder / "harness.py").write_text(source, encoding="utf-8")
        proposal = {"parent": names[0] if len(names) == 1 else names, "hypothesis": hypothesis}
        (folder / "proposal.json").write_text(json.dumps(proposal, indent=2) + "\n", encoding="utf-8")


def _space(benchmark: Benchmark) -> Space:
    """The space named after the benchmark's package, or after that of a benchmark it extends."""
    kinds = [module.name for module in pkgutil.iter_modules(spaces.__path__)]
    for base in type(benchmark).__mro__:
        for kind in kinds:
            if f"{base.__module__}.".startswith(f"coevolve.benchmarks.{kind}."):
                space: Space = import_module(f"{spaces.__name__}.{kind}").SPACE(benchmark)
                return space
    others = ", ".join(name for name in PROPOSERS if name != "recipe")
    raise InputError(
        f"the proposer 'recipe' has blocks for {', '.join(kinds)} only; set [proposer] kind to one of {others}"
    )
