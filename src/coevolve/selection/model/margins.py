"""What readings of the margins say of the abilities, and of the trials that have not run."""

import math

import numpy as np
from numpy.typing import NDArray

from coevolve.selection.model.outlook import Outlook
from coevolve.selection.model.prior import normalised
from coevolve.selection.values import Floats, Ints

LUCK_VARIANCE = 8 / np.pi  # with which the chance to pass is about the sigmoid of the rest of the margin
SUREST = 4.0  # standard deviations: no outcome counts as more of a surprise, or less
SCORE_PER_ABILITY = 0.1  # roughly; only the stop depends on it
# A task whose margin is in doubt tells less of an ability, but what it tells of itself serves later trials.
DOUBT_PENALTY = 0.35

_erfc = np.vectorize(math.erfc, [float])  # importing SciPy's takes longer than a small search


def reading_of(passed: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The noisy reading that leaves a normal margin with the mean and variance that knowing its sign does.

    Returns the reading and the variance of its noise.
    """
    towards = (2 * passed - 1) * np.sqrt(variance)
    expected = np.clip(mean / towards, -SUREST, SUREST)
    pull = np.sqrt(2 / np.pi) * np.exp(-(expected**2) / 2) / _erfc(-expected / np.sqrt(2))
    depth = expected + pull  # how far past 0 the margin is now thought to lie
    return mean + towards / depth, variance * (1 / (pull * depth) - 1)


class Tasks:
    """For known abilities, the law of each task's margins. Arrays are [place, task].

    `read` changes it in place, and solves only the tasks whose readings differ from the last ones.
    """

    def __init__(self, easiness: Floats, covariance: Floats) -> None:
        self._easiness, self._prior = easiness, np.linalg.inv(covariance)
        shape = len(covariance), len(easiness)
        self.margin, self.precision = np.full((2, *shape), np.nan)
        self.mean, self.variance = np.zeros((2, *shape))  # for abilities of 0
        self.carry = np.zeros((*shape, len(covariance)))  # the last axis: the weight of each one's reading

    def read(self, margin: Floats, precision: Floats) -> None:
        changed = np.flatnonzero(((margin != self.margin) | (precision != self.precision)).any(0))
        self.margin, self.precision = margin, precision
        weights, easiness = precision.T[changed, None], self._easiness[changed]
        covariance = np.linalg.inv(self._prior + weights * np.eye(len(margin)))
        self.variance[:, changed] = covariance.diagonal(0, 1, 2).T
        self.carry[:, changed] = carry = (covariance * weights).transpose(1, 0, 2)
        self.mean[:, changed] = easiness + np.einsum("ctk,kt->ct", carry, margin[:, changed] - easiness)

    def likelihood(self) -> tuple[Floats, Floats]:
        """That of abilities a is exp(shift·a − a·precision·a / 2). Returns the precision and the shift."""
        precision = np.diag(self.precision.sum(1)) - (self.precision[:, None] @ self.carry)[:, 0]
        return precision, (self.precision * (self.margin - self.mean)).sum(1)


class Margins(Outlook):
    """Ranks by ability, which is all that counts on new tasks. It holds until its `tasks` read again."""

    def __init__(self, rows: Ints, weights: Floats, tasks: Tasks, priors: Floats, log_odds: Floats) -> None:
        self.rows, self.tasks, self.priors, self._weights = rows, tasks, priors, weights
        precision, shift = tasks.likelihood()
        precisions = priors + precision
        covariances = np.linalg.inv(precisions)
        means = covariances @ shift
        evidence = means @ shift + np.linalg.slogdet(priors)[1] - np.linalg.slogdet(precisions)[1]
        regimes = normalised(log_odds + evidence / 2)
        self.ability: Floats = regimes @ means
        apart = means - self.ability
        covariance = np.einsum("r,rij->ij", regimes, covariances) + (regimes * apart.T) @ apart
        self.mean, self.covariance = SCORE_PER_ABILITY * self.ability, SCORE_PER_ABILITY**2 * covariance
        self.own_doubt: Floats = 1 / (regimes @ precisions.diagonal(0, 1, 2))  # were all others known

    def at(self, where: Ints | tuple[Ints, ...] | int) -> Floats:
        """The expected margins of these places or cells."""
        margins: Floats = (self.ability[:, None] + self.tasks.mean)[where]
        return margins - self.tasks.carry[where] @ self.ability

    def lessons(self, run: Ints, rivals: Ints, leader: int) -> Floats:
        gaps = self.covariance[:, rivals] - self.covariance[:, [leader]]
        # A margin rises with the candidate's ability, and falls with those of the relatives that predict it.
        covariance = gaps[run, None] - self.tasks.carry[run] @ gaps
        variance, evenness = self._edge(run)
        # Before any outcome a founder's trial tells nothing of a gap, but it should still go to the edge.
        cuts: Floats = (covariance**2 + 1e-16) * (evenness / variance**DOUBT_PENALTY)[:, :, None]
        return cuts.transpose(0, 2, 1)

    def information(self, place: int, trials: Ints) -> float:
        variance, evenness = self._edge(place)
        return float(LUCK_VARIANCE * (evenness / variance) @ trials * self.own_doubt[place])

    def promise(self) -> Floats:
        """One ability stands for all groups, so each gets trials by its weight in the score."""
        return self._weights

    def no_room(self, place: int) -> NDArray[np.bool_]:
        """None: near an edge a child can go either way."""
        return np.zeros(len(self._weights), bool)

    def _edge(self, places: Ints | int) -> tuple[Floats, Floats]:
        """The variance of their margins, and of their outcomes."""
        variance = self.tasks.variance[places] + self.own_doubt[places, None] / 2
        distance = np.minimum(np.abs(self.at(places)) / np.sqrt(variance), SUREST)
        upset = 1 / (1 + np.exp(np.sqrt(LUCK_VARIANCE) * distance))
        return variance, upset * (1 - upset)
