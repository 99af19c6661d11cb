"""What the fit says of the trials that have not run, and so of each candidate's full score."""

import numpy as np

from coevolve.selection.model.fit import Evidence, Fit, expected
from coevolve.selection.model.table import nearest
from coevolve.selection.pool import Pool
from coevolve.selection.values import Floats, Ints


class Forecast:
    """The joint normal law of the full scores of the candidates `rows`. Arrays are [place in rows, task].

    A trial is predicted by its expectation, moved towards the surprise of the closest outcome on
    that task: the candidate's own earlier repeats, or a relative's.
    """

    def __init__(self, rows: Ints, evidence: Evidence, fit: Fit, pool: Pool) -> None:
        self.rows, self.evidence, self.fit, self.pool = rows, evidence, fit, pool
        ability, easiness, traits = fit.ability, fit.easiness, evidence.traits
        self.chance, self.slope = expected(
            ability.mean[:, None] + easiness.mean, ability.variance[:, None] + easiness.variance
        )
        self.scatter = np.sqrt(traits.dispersion * self.slope)
        self.unit = pool.weights / pool.repeats  # what one trial counts in the score
        self.open = (pool.repeats - evidence.counts) * self.unit  # what the trials not yet run count
        self.noise = self.open * self.scatter

        # The scores' doubt has three parts: the abilities, the tasks' easiness, and the trials' own noise.
        self.predicted, self.task_slope = self.chance, self.slope
        self.by_easiness = self.open * self.slope
        self.explained = np.zeros((len(rows), 1))  # the root of the share of a trial's noise that is known
        self.kin: Ints | None = None
        by_ability = np.diag(self.by_easiness.sum(1))
        if evidence.elders or pool.repeats > 1:
            by_ability -= self._carry_surprises()
            known = self.noise * self.explained
            by_noise = np.maximum(evidence.correlation * (self.noise @ self.noise.T) - known @ known.T, 0)
            by_noise += np.diag((1 - traits.persistence) * (self.noise * self.scatter) @ self.unit)
        else:
            by_noise = np.diag(np.einsum("ij,ij->i", self.noise, self.noise))
        by_ability -= self.by_easiness @ fit.link.T

        self.banked = evidence.totals @ self.unit
        self.mean: Floats = self.banked + np.einsum("ij,ij->i", self.open, self.predicted)
        self.with_ability = by_ability @ fit.covariance  # the covariance of scores with abilities
        self.covariance: Floats = (
            self.with_ability @ by_ability.T
            + (self.by_easiness * easiness.variance) @ self.by_easiness.T
            + by_noise
        )

    def third_moment(self) -> Floats:
        """Of each score's noise. A trial that will likely fail can only surprise upwards, and the reverse."""
        traits, others = self.evidence.traits, self.open - self.unit
        # The repeats that are left add up as in a beta-binomial law.
        alike = traits.persistence
        size = (
            self.open
            * (self.unit + alike * others)
            * (self.unit + alike * (self.open + others))
            / (1 + alike)
        )
        lean = (1 - 2 * self.predicted) * np.sqrt(traits.dispersion)
        moment: Floats = (size * self.scatter**2 * (1 - self.explained**2) * lean).sum(1)
        return moment

    def _carry_surprises(self) -> Floats:
        """Move the predictions. Returns how far each score falls as each relative's ability rises."""
        evidence, (size, tasks) = self.evidence, self.chance.shape
        worth, surprise = np.zeros((2, size * tasks))
        worth[evidence.cells] = evidence.worth
        surprise[evidence.cells] = evidence.scores - self.chance.ravel()[evidence.cells]
        self.kin = nearest(evidence.distance, evidence.counts > 0)
        cells, pairs = self.kin * tasks + np.arange(tasks), self.kin + size * np.arange(size)[:, None]
        related, kin_worth = evidence.correlation.ravel()[pairs], worth[cells]
        carried = related * kin_worth * self.scatter / self.scatter.ravel()[cells]
        kin_slope = carried * self.slope.ravel()[cells]
        self.explained = related * np.sqrt(kin_worth)
        self.predicted = np.clip(self.chance + carried * surprise[cells], 0, 1)
        self.task_slope = self.slope - kin_slope
        self.by_easiness = self.open * self.task_slope
        falls = np.bincount(pairs.ravel(), (self.open * kin_slope).ravel(), size * size)
        return falls.reshape(size, size).astype(float)
