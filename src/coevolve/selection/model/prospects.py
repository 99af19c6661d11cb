"""What a trial would teach of the full scores."""

import numpy as np
from numpy.typing import NDArray

from coevolve.selection.model.forecast import Forecast
from coevolve.selection.model.outlook import Outlook
from coevolve.selection.model.table import UNRELATED
from coevolve.selection.values import Floats, Ints


class Prospects(Outlook):
    """Ranks by what a full run on these tasks would record."""

    def __init__(self, forecast: Forecast) -> None:
        self.forecast, self.rows = forecast, forecast.rows
        self.mean, self.covariance = forecast.mean, forecast.covariance

    def lessons(self, run: Ints, rivals: Ints, leader: int) -> Floats:
        forecast = self.forecast
        evidence, fit, watched = forecast.evidence, forecast.fit, np.append(rivals, leader)
        with_ability = forecast.with_ability[watched]
        with_easiness = forecast.by_easiness[watched] * fit.easiness.variance - with_ability @ fit.link
        slope, task_slope = forecast.slope[run], forecast.task_slope[run]
        scatter, explained = forecast.scatter[run], forecast.explained[run]
        correlation = evidence.correlation[watched][:, run, None]
        shared = np.maximum(correlation - forecast.explained[watched, None] * explained, 0)
        # [watched, run, task]: the covariance of a full score with a trial
        covariance = slope * with_ability[:, run, None] + task_slope * with_easiness[:, None]
        covariance += shared * scatter * forecast.noise[watched, None]
        if forecast.kin is not None:
            own = (watched[:, None] == run)[:, :, None] * (1 - evidence.traits.persistence)
            covariance += own * (forecast.unit * scatter**2)
            covariance -= (slope - task_slope) * with_ability[:, forecast.kin[run]]
        # Doubt about the task counts only half against a trial, since clearing it up serves later ones.
        doubt = fit.easiness.variance / 2 + fit.ability.variance[run, None]
        variance = scatter**2 * (1 - explained**2) + task_slope**2 * doubt
        cuts: Floats = (covariance[:-1] - covariance[-1]) ** 2 / np.maximum(variance, 1e-12)
        return cuts.transpose(1, 0, 2)

    def information(self, place: int, trials: Ints) -> float:
        forecast = self.forecast
        gain = forecast.slope[place] @ trials / forecast.evidence.traits.dispersion
        return float(gain * forecast.fit.ability.variance[place])

    def promise(self) -> Floats | float:
        """For each task, how much its outcomes have scattered beside what the model expects.

        A task with fractional scores near one half may split the candidates, or give all the same. Only its
        outcomes can tell, so one with few gets the benefit of the doubt. Pass or fail has no such freedom.
        """
        forecast = self.forecast
        evidence, tasks = forecast.evidence, forecast.pool.size
        if evidence.traits.dispersion > 0.99:
            return 1.0
        chance, scatter = forecast.chance.ravel()[evidence.cells], forecast.scatter.ravel()[evidence.cells]
        found = np.bincount(
            evidence.columns, evidence.worth * ((evidence.scores - chance) / scatter) ** 2, tasks
        )
        ratio: Floats = (2 + 3 * found) / (1 + np.bincount(evidence.columns, minlength=tasks)) ** 1.3
        return ratio

    def no_room(self, place: int) -> NDArray[np.bool_]:
        """Those on which its closest elder relative scored in full."""
        evidence, columns = self.forecast.evidence, np.arange(self.forecast.pool.size)
        if not evidence.elders:
            return np.zeros(len(columns), bool)
        elders = evidence.elders.table[place]
        related = (elders < place) & (evidence.distance[place, elders] < UNRELATED)
        full = evidence.totals[elders, columns] >= np.maximum(evidence.counts[elders, columns], 1)
        closed: NDArray[np.bool_] = related & full
        return closed
