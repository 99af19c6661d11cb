"""How audits, studies and replays judge a search: its ranking against true scores, and means over seeds."""

from collections.abc import Iterable
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from coevolve.selection.values import Floats


class Mean(NamedTuple):
    mean: float
    margin: float | None
    """Half the 90% interval over seeds, by Student's t; None from one seed."""


def over_seeds(values: Iterable[float | None]) -> Mean | None:
    from scipy.special import stdtrit

    known = [value for value in values if value is not None]
    if len(known) < 2:
        return Mean(known[0], None) if known else None
    return Mean(fmean(known), float(stdtrit(len(known) - 1, 0.95)) * stdev(known) / len(known) ** 0.5)


def spearman(estimates: Floats, truth: Floats) -> float | None:
    """None where either is the same for all. Importing scipy.stats for this costs half a second and 45 MB."""
    if not (np.ptp(estimates) and np.ptp(truth)):
        return None
    return float(np.corrcoef(_mid_ranks(estimates), _mid_ranks(truth))[0, 1])


def rank_of(winner: int, truth: Floats) -> int:
    """From 1; a tie counts in the winner's favour."""
    return 1 + int((truth > truth[winner]).sum())


def _mid_ranks(values: Floats) -> Floats:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (counts.cumsum() - counts / 2)[places]
    return ranks
