"""The five policies that the Task-CoEvolve paper compares.

Each iteration has one draw, which depends only on the seed, the iteration's number and the outcomes
that were in when it opened. So replaying the outcomes of a run gives its draws and estimates back.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coevolve.selection import sampling
from coevolve.selection.ledger import DONE, FREE, Ledger
from coevolve.selection.policy import Options, Policy
from coevolve.selection.values import Cell, Floats, Ints


@dataclass
class Sample:
    """One group's draw in one iteration. `drawn` indexes `members`, as do the other arrays."""

    members: Ints
    rates: Floats
    weights: Floats
    drawn: Ints
    rng: np.random.Generator

    @cached_property
    def inclusion(self) -> Floats:
        return sampling.inclusion_probabilities(self.weights, self.drawn, self.rng)


class Resample(Policy):
    """A new uniform subset each iteration, scored by its mean."""

    synchronous = True

    def __init__(self, ledger: Ledger, options: Options) -> None:
        super().__init__(ledger, options)
        self._samples: dict[int, list[Sample]] = {}
        self._scores: dict[int, tuple[int, float]] = {}  # row: how many outcomes it had, and its score

    def weights(self, rates: Floats, observations: Floats) -> Floats:
        return np.ones(len(rates))

    def stream(self, iteration: int) -> int:
        """Iterations with the same stream and weights draw the same tasks."""
        return iteration

    def count(self, group: str) -> int:
        return self.pool.counts[group]

    def estimate(self, sample: Sample, ran: Ints, scores: Floats) -> float:
        """One group's score from the `scores` on its members `ran`."""
        return float(scores.mean())

    def allowance(self) -> int:
        return self.pool.repeats * sum(map(self.count, self.pool.groups))

    def plan(self) -> list[Cell]:
        for iteration, rows in self._open_iterations().items():
            if iteration not in self.ledger.opened and self.ledger.out:
                break
            columns = np.concatenate([s.members[s.drawn] for s in self._draw(iteration)])
            cells = [(row, column) for row in rows for column in self._missing(row, columns)]
            if cells:
                self.belief, _ = self.model.update(self.belief, [])  # keeps the next intervals cheap
                return cells
        return []

    def remaining(self) -> int:
        entries = [self.ledger.entries[row] for rows in self._open_iterations().values() for row in rows]
        allowance = self.allowance()
        return sum(max(0, min(entry.free, allowance - entry.charged)) for entry in entries)

    def scores(self) -> Floats:
        entries = self.ledger.entries
        stale = [row for row, e in enumerate(entries) if self._scores.get(row, (-1,))[0] != e.done]
        if stale:
            log = self.ledger.outcomes()
            for row in stale:
                own = log.rows == row
                score = self._score(row, log.columns[own], log.scores[own], log.charged[own])
                self._scores[row] = entries[row].done, score
        return np.array([self._scores[row][1] for row in range(len(entries))])

    def _open_iterations(self) -> dict[int, list[int]]:
        """The rows of the running iteration and of those that wait for it."""
        running = max(self.ledger.opened, default=-1)
        rows: dict[int, list[int]] = {}
        for row, entry in enumerate(self.ledger.entries):
            if entry.iteration >= running and not entry.in_full and not entry.excluded:
                rows.setdefault(entry.iteration, []).append(row)
        return rows

    def _missing(self, row: int, columns: Ints) -> list[int]:
        missing: list[int] = np.repeat(columns, self.ledger.count(row, FREE)[columns]).tolist()
        return missing[: max(0, self.allowance() - self.ledger.entries[row].charged)]

    def _draw(self, iteration: int) -> list[Sample]:
        if iteration in self._samples:
            return self._samples[iteration]
        rates, observations = self._rates(iteration)
        samples = []
        for index, (group, members) in enumerate(self.pool.groups.items()):
            rng = np.random.default_rng([self.options.seed, self.stream(iteration), index, 1])
            weights = self.weights(rates[members], observations[members])
            drawn = np.sort(sampling.draw(weights, self.count(group), rng)[0])
            samples.append(Sample(members, rates[members], weights, drawn, rng))
        if iteration in self.ledger.opened:
            self._samples[iteration] = samples
        return samples

    def _rates(self, iteration: int) -> tuple[Floats, Floats]:
        """Each task's success rate before `iteration`, and over how many trials; 1/2 if never run."""
        log = self.ledger.outcomes(stop=self.ledger.opened.get(iteration))
        earlier = np.array([e.in_full or e.iteration < iteration for e in self.ledger.entries])[log.rows]
        columns = log.columns[earlier]
        total = np.bincount(columns, log.scores[earlier], self.pool.size) + np.nansum(self.pool.history, 0)
        count = np.bincount(columns, minlength=self.pool.size) + self.pool.history_runs
        observations = np.maximum(count, 1.0)
        return np.where(count > 0, total / observations, 0.5), observations

    def _score(self, row: int, columns: Ints, scores: Floats, charged: np.ndarray) -> float:
        entry, done = self.ledger.entries[row], self.ledger.count(row, DONE)
        means = np.bincount(columns, scores, self.pool.size) / np.maximum(done, 1)
        sampled = not entry.in_full and entry.iteration in self.ledger.opened and not done.all()
        paid = np.bincount(columns[charged], minlength=self.pool.size) > 0
        parts = []
        for index, members in enumerate(self.pool.groups.values()):
            seen = done[members] > 0
            if sampled and not seen.all() and paid[members].any():
                sample = self._draw(entry.iteration)[index]
                ran = np.union1d(sample.drawn[seen[sample.drawn]], np.flatnonzero(paid[members]))
                parts.append(self.estimate(sample, ran, means[members[ran]]))
            elif seen.any():
                parts.append(float(means[members[seen]].mean()))
        return float(np.mean(parts)) if parts else np.nan


class Fixed(Resample):
    """One uniform subset for the whole search, scored by its mean."""

    def stream(self, iteration: int) -> int:
        return 0


class Full(Resample):
    """Every candidate on every task."""

    def count(self, group: str) -> int:
        return len(self.pool.groups[group])


class Uniform(Resample):
    """A new uniform subset each iteration, scored by the Hájek or the anchored difference estimator."""

    takes = frozenset({"estimator"})

    def estimate(self, sample: Sample, ran: Ints, scores: Floats) -> float:
        inclusion = np.maximum(sample.inclusion[ran], 1 / sampling.SIMULATED_DRAWS)
        if self._takes_hajek(sample.members):
            return sampling.hajek(scores, inclusion)
        # Trials that never came back make the sample smaller than it was drawn.
        return sampling.anchored_difference(
            scores, inclusion * len(ran) / len(sample.drawn), sample.rates, ran
        )

    def _takes_hajek(self, members: Ints) -> bool:
        if self.options.estimator:
            return self.options.estimator == "hajek"
        rates, _ = self._rates(min(self.ledger.opened))
        return sampling.prefers_hajek(rates[members].mean())


class Coevolve(Uniform):
    """The published method: tasks drawn by how much they tell candidates apart."""

    def weights(self, rates: Floats, observations: Floats) -> Floats:
        return sampling.task_weights(rates, observations)
