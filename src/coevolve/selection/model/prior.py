"""What a candidate's ability is likely to be before it has run, learned from the run itself.

A search may be a tight family or a wide field, may climb or go nowhere, and its children may or may
not take after their parents. Each combination is a normal prior; they are averaged by their evidence,
since a few trials a candidate never single one out. Dearer candidates may also be better, or worse: a
single trial tells much of a price and little of an ability, so that link is learned too.
"""

from itertools import product

import numpy as np

from coevolve.selection.values import Floats, Ints

# Abilities are log-odds. Each regime: their spread, whether the search climbs, whether children take
# after their parents, and whether it leaps, as from a broken baseline or with each bug that is fixed.
_STEADY = product([0.25, 0.5, 1, 2], [0, 1], [0, 1], [0])
SPREAD, CLIMBS, INHERITS, LEAPS = np.array([*_STEADY, (0.5, 0, 1, 1), (1, 0, 0, 1), (2, 1, 1, 1)]).T
USUAL_SPREAD = 0.7
HEREDITY = 0.8
LEVEL_VARIANCE = 6.0
SLOPE, SLOPE_SD, DRIFT_SD = 0.025, 0.04, 0.1  # for each candidate of a climbing search
HORIZON = 100  # progress slows after about this many candidates
LEAP_SD = 4.0  # from the baselines to the rest
PRICE_SLOPE, PRICE_SD = 0.4, 1.0  # the ability that goes with a unit of log price

SHARES = np.column_stack([SPREAD**2 * (1 - INHERITS), SPREAD**2 * INHERITS, CLIMBS, LEAPS])
LOG_ODDS = -0.5 * np.log(SPREAD / USUAL_SPREAD) ** 2


def normalised(log_weights: Floats) -> Floats:
    weights: Floats = np.exp(log_weights - log_weights.max())
    return weights / float(weights.sum())


FIRST_WEIGHTS = normalised(LOG_ODDS)


class AbilityPrior:
    """The priors of the candidates `rows`, which lie `distance` apart in the family tree."""

    def __init__(self, rows: Ints, distance: Floats, baselines: Floats) -> None:
        self.rows = rows
        self._averaged: tuple[Floats, tuple[Floats, Floats]] | None = None
        self._time = HORIZON * np.log1p(rows / HORIZON)
        climb = SLOPE_SD**2 * np.outer(self._time, self._time)
        climb += DRIFT_SD**2 * np.minimum.outer(self._time, self._time)
        family = HEREDITY ** np.minimum(distance, 99)
        self._parts = np.array(
            [np.eye(len(rows)), family, climb, LEAP_SD**2 * np.outer(baselines, baselines)]
        )

    def averaged(self, weights: Floats, log_prices: Floats) -> tuple[Floats, Floats]:
        """The mean and the precision matrix, with the regimes weighted."""
        if not self._averaged or self._averaged[0] is not weights:
            covariance = LEVEL_VARIANCE + np.einsum("p,pij->ij", weights @ SHARES, self._parts)
            self._averaged = weights, (SLOPE * (weights @ CLIMBS) * self._time, np.linalg.inv(covariance))
        # Prices move with every outcome, so they are added without inverting again (Sherman-Morrison).
        mean, precision = self._averaged[1]
        along = precision @ log_prices
        return mean + PRICE_SLOPE * log_prices, precision - np.outer(
            along, along / (PRICE_SD**-2 + log_prices @ along)
        )

    def weights(self, precision: Floats, shift: Floats, log_prices: Floats) -> Floats:
        """Each regime's probability, given the likelihood exp(shift·a − a·precision·a / 2) of abilities a."""
        covariances = LEVEL_VARIANCE + np.tensordot(SHARES, self._parts, 1)
        covariances += PRICE_SD**2 * np.outer(log_prices, log_prices)
        means = SLOPE * np.outer(CLIMBS, self._time) + PRICE_SLOPE * log_prices
        pull = shift - means @ precision
        system = np.eye(len(shift)) + covariances @ precision
        moves = np.linalg.solve(system, covariances @ pull[:, :, None])[:, :, 0]
        evidence = (means * (shift + pull) + pull * moves).sum(1) - np.linalg.slogdet(system)[1]
        return normalised(LOG_ODDS + evidence / 2)
