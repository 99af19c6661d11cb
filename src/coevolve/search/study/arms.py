"""The searches of a study: policies by fractions by seeds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from coevolve.errors import InputError
from coevolve.search.setup.config import Config

LADDER = ("fixed", "resample", "uniform", "coevolve", "race")
"""Each adds one idea to the one before it."""
POLICIES = ("full", *LADDER)
SWAP = ("coevolve/hajek", "coevolve/difference")


class Arm(NamedTuple):
    policy: str
    """A policy's name, and after a slash an estimator that is forced on it."""
    fraction: float
    seed: int

    @property
    def folder_name(self) -> str:
        return re.sub(r"[^\w.]+", "-", f"{self.policy}-{self.fraction:g}-{self.seed}")

    def __str__(self) -> str:
        return f"{self.policy} at {self.fraction:g}, seed {self.seed}"

    def configure(self, config: Config) -> Config:
        policy, _, estimator = self.policy.partition("/")
        selection = {"policy": policy, "fraction": self.fraction, "estimator": estimator or None}
        selection |= dict.fromkeys(("counts", "dollars", "point_value"))  # they would override the fraction
        if policy != "race":
            selection |= {"start": "full", "history": []}
        return replace(
            config,
            search=config.search.model_copy(update={"seed": self.seed}),
            selection=config.selection.model_copy(update=selection),
        )


def arms(policies: Sequence[str], fractions: Sequence[float], seeds: Sequence[int]) -> list[Arm]:
    """Seed by seed, so that a study which is cut short compares like with like."""
    if not (policies and fractions and seeds):
        raise InputError("a study needs at least one policy, one fraction and one seed")
    every = (Arm(p, 1.0 if p == "full" else f, seed) for seed in seeds for p in policies for f in fractions)
    return list(dict.fromkeys(every))
