"""Keeps the model up to date at a cost that does not grow with the number of candidates.

Only a field of contenders and of candidates with news is fitted. The others keep their last
estimate and still tell which tasks are hard; they return to the field if the leaders fall.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.meter import Meter
from coevolve.selection.model.bounds import bounds
from coevolve.selection.model.fit import Evidence, Latent, Outsiders, Traits, fit
from coevolve.selection.model.forecast import Forecast
from coevolve.selection.model.learning import learn
from coevolve.selection.model.prior import FIRST_WEIGHTS, AbilityPrior
from coevolve.selection.model.table import Table
from coevolve.selection.values import Floats, Ints

FIELD = 64
RELEARN = 1.5  # the benchmark's traits are learned again when the outcomes have grown this many times
OUTSIDERS_WORTH = 4  # at most this many trials a task, since they may be alike or unlike the field

# The columns of `Belief.candidates`. SEEN is the number of outcomes behind the others.
ABILITY, ABILITY_VARIANCE, MEAN, LOW, HIGH, FRESH_LOW, FRESH_HIGH, SEEN = range(8)


@dataclass(frozen=True)
class Belief:
    """All that the model carries from one fit to the next. Never changed in place."""

    candidates: Floats
    easiness: Floats  # its mean and its variance
    regimes: Floats
    traits: Floats
    learned_at: Floats  # the numbers of the baselines' and of the other outcomes at that time

    @property
    def hope(self) -> Floats:
        """Each candidate's score if it does somewhat better than expected."""
        hope: Floats = (self.candidates[:, MEAN] + self.candidates[:, HIGH]) / 2
        return hope

    @property
    def outcomes(self) -> int:
        """How many it has taken in."""
        return int(self.candidates[:, SEEN].sum())

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        arrays = {name: np.array(values, float) for name, values in state.items()}
        return cls(**{**arrays, "candidates": arrays["candidates"].reshape(-1, SEEN + 1)})


class Model:
    """Turns a belief and the outcomes since into a new belief."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._pool, self.table = ledger, ledger.pool, Table(ledger)
        self.costs = Meter(ledger, "costs", self._pool.costs)
        self._history = _pooled_history(self._pool.history)
        easiness = np.stack([np.zeros(self._pool.size), np.ones(self._pool.size)])
        traits = Traits(persistence=1.0 if self._pool.repeats == 1 else 0.5)
        self.blank = Belief(np.zeros((0, SEEN + 1)), easiness, FIRST_WEIGHTS, np.array(traits), np.zeros(2))
        self._prior: AbilityPrior | None = None
        self._last: tuple[Belief, object, tuple[Belief, Forecast]] | None = None

    def update(self, belief: Belief, wanted: list[int]) -> tuple[Belief, Forecast]:
        """Take in what is new. The forecast is of the contenders and of the rows `wanted`."""
        news = (len(self._ledger), [entry.excluded for entry in self._ledger.entries], wanted)
        if not (self._last and self._last[0] is belief and self._last[1] == news):
            self._last = belief, news, self._update(belief, wanted)
        return self._last[2]

    def _update(self, belief: Belief, wanted: list[int]) -> tuple[Belief, Forecast]:
        self.table.sync()
        entries, known = self._ledger.entries, belief.candidates
        if len(entries) > len(known):
            level = known[-1, ABILITY] if len(known) else 0.0
            arrivals = np.tile([level, 0.5, 0, 0, 0, 0, 0, -1], (len(entries) - len(known), 1))
            belief = replace(belief, candidates=np.vstack([known, arrivals]))
            if len(known) <= FIELD < len(entries):
                belief.candidates[:, SEEN] = -1  # refit them all once, for the intervals that leavers keep
        done = np.array([entry.done for entry in entries])
        in_full = done @ [entry.in_full for entry in entries]
        outcomes = np.array([in_full, done.sum() - in_full])
        log_prices = self.costs.levels()
        while True:
            news = np.flatnonzero(belief.candidates[:, SEEN] != done).tolist()
            last = len(entries) <= FIELD or len(news) <= FIELD // 4
            rows = self._field(belief, news + wanted if last else news[: FIELD * 3 // 4])
            belief, forecast = self._refit(belief, rows, done, outcomes, log_prices[rows])
            if last:
                return belief, forecast

    def _field(self, belief: Belief, needed: list[int]) -> Ints:
        entries, candidates = self._ledger.entries, belief.candidates
        if len(entries) <= FIELD:
            return np.arange(len(entries))
        hope = belief.hope
        hope[[entry.excluded for entry in entries]] = -1
        hope[np.argmax(np.where(hope < 0, -1, candidates[:, MEAN]))] = 4
        hope[[parent for row in needed[-8:] if (parent := entries[row].parent) is not None]] += 2
        hope[needed] = 5
        return np.sort(np.argsort(-hope, kind="stable")[:FIELD])

    def _refit(
        self, belief: Belief, rows: Ints, done: Ints, outcomes: Ints, log_prices: Floats
    ) -> tuple[Belief, Forecast]:
        table, distance = self.table, self.table.distance(rows)
        counts, totals = table.counts[rows], table.totals[rows]
        if not self._prior or not np.array_equal(self._prior.rows, rows):
            baselines = np.array([self._ledger.entries[row].baseline for row in rows.tolist()], float)
            self._prior = AbilityPrior(rows, distance, baselines)
        prior, outsiders = self._prior, self._outsiders(belief, rows)
        ability, easiness = Latent(*belief.candidates[rows, :MEAN].T), Latent(*belief.easiness)
        regimes, traits = belief.regimes, Traits(*belief.traits.tolist())
        growth = (outcomes / np.maximum(belief.learned_at, 0.1)).max()
        lessons = 0 if growth < RELEARN else 1 if growth < RELEARN**3 else 3
        for lesson in range(lessons + 1):
            evidence = Evidence(counts, totals, distance, traits)
            result = fit(evidence, outsiders, prior.averaged(regimes, log_prices), ability, easiness)
            ability, easiness = result.ability, result.easiness
            if lesson < lessons:
                regimes = prior.weights(result.precision, result.shift, log_prices)
                traits = learn(evidence, result, table.squares[rows].sum(), self._pool.repeats)
        forecast = Forecast(rows, evidence, result, self._pool)
        candidates = belief.candidates.copy()
        candidates[rows, :LOW], candidates[rows, SEEN] = np.array([*ability, forecast.mean]).T, done[rows]
        if len(candidates) > FIELD:  # any of them may leave the field, and must then have its intervals
            candidates[rows, LOW:SEEN] = bounds(forecast, self._ledger).T
        learned_at = outcomes.astype(float) if lessons else belief.learned_at
        return Belief(candidates, np.array(easiness), regimes, np.array(traits), learned_at), forecast

    def _outsiders(self, belief: Belief, rows: Ints) -> Outsiders | None:
        size = len(belief.candidates)
        if size == len(rows) and not len(self._pool.history):
            return None
        outside = belief.candidates[:, SEEN] > 0
        outside[rows] = False
        counts, totals = self.table.counts[:size], self.table.totals[:size]
        moments = self._history + _moments(outside, belief.candidates[:, ABILITY], counts, totals)
        trials = moments[0]
        mean, square, score = moments[1:] / np.maximum(trials, 1)
        return Outsiders(trials / (1 + trials / OUTSIDERS_WORTH), score, Latent(mean, square - mean**2))


def _moments(included: np.ndarray, ability: Floats, counts: Floats, totals: Floats) -> Floats:
    """For each task: the trials, and their sums of ability, of its square, and of the score."""
    return np.vstack([(included * ability ** np.arange(3)[:, None]) @ counts, 1.0 * included @ totals])


def _pooled_history(history: Floats) -> Floats:
    counts, totals = 1.0 * np.isfinite(history), np.nan_to_num(history)
    rate = (totals.sum(1) + 0.5) / (counts.sum(1) + 1)
    ability = np.log(rate / (1 - rate)) * np.sqrt(1 + np.pi / 8 * Traits().task_spread ** 2)
    return _moments(np.ones(len(history)), ability, counts, totals)
