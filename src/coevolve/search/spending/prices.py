"""What trials will take, from those that were measured or else from a guess."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from coevolve.search.setup.project import Project
from coevolve.store import Recorded


@dataclass(frozen=True)
class Amount:
    trials: int = 0
    cost: float = 0.0
    seconds: float = 0.0
    """Of the run's own time, however many workers share the work."""

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.trials + other.trials, self.cost + other.cost, self.seconds + other.seconds)

    def __mul__(self, times: int) -> "Amount":
        return Amount(self.trials * times, self.cost * times, self.seconds * times)


class Mean:
    def __init__(self) -> None:
        self.count, self._sum, self._squares, self.largest = 0, 0.0, 0.0, 0.0

    def add(self, value: float) -> None:
        self._sum += value
        self._squares += value * value
        self.count += 1
        self.largest = max(self.largest, value)

    @property
    def value(self) -> float:
        return self._sum / max(1, self.count)

    @property
    def spread(self) -> float:
        """The standard deviation of one value."""
        return math.sqrt(max(0.0, self._squares - self._sum * self.value) / max(1, self.count - 1))


class Tally:
    """What one candidate's trials took."""

    def __init__(self) -> None:
        self.crashes = 0
        self.seconds = Mean()
        """As the run felt it, with waiting and with the reply cache; `latency` is without."""
        self.metrics: defaultdict[str, Mean] = defaultdict(Mean)

    @property
    def trials(self) -> int:
        return self.seconds.count

    def add(self, outcome: Recorded) -> None:
        self.crashes += bool(outcome.crash)
        self.seconds.add(outcome.seconds)
        for name, value in outcome.metrics.items():
            self.metrics[name].add(value)

    def means(self) -> dict[str, float]:
        return {name: mean.value for name, mean in list(self.metrics.items())}


class Prices:
    def __init__(self, project: Project, outcomes: Iterable[Recorded] = ()) -> None:
        self.tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self.dollars, self.seconds = Mean(), Mean()
        """Over all candidates."""
        config, benchmark = project.config, project.benchmark
        self._workers = config.search.workers
        self.guessed_cost = config.search.trial_cost
        if self.guessed_cost is None and benchmark.uses_model:
            self.guessed_cost = config.model.price(*benchmark.expected_tokens)
        guess = config.search.trial_seconds
        self.guessed_seconds = benchmark.expected_seconds if guess is None else guess
        for outcome in outcomes:
            self.add(outcome)

    def add(self, outcome: Recorded) -> None:
        self.tallies[outcome.candidate].add(outcome)
        self.dollars.add(outcome.metrics["dollars"])
        self.seconds.add(outcome.seconds)

    def of(self, trials: int, candidate: str | None = None, safe: bool = False) -> Amount:
        """So many trials of a candidate, or of one yet to come. `safe` allows for bad luck, as a reserve must."""
        if not trials:
            return Amount()
        tally = self.tallies.get(candidate or "")
        dollars, seconds = (
            (tally.metrics["dollars"], tally.seconds) if tally else (self.dollars, self.seconds)
        )
        cost = _total(trials, dollars, self.guessed_cost, safe)
        wall = _total(trials, seconds, self.guessed_seconds, safe) / min(self._workers, trials)
        # Workers idle while the last long trial ends.
        return Amount(trials, cost, wall + (seconds.largest if safe and self._workers > 1 else 0))


def _total(trials: int, measured: Mean, guess: float | None, safe: bool) -> float:
    if not measured.count:
        return trials * (guess or 0.0)
    # Two standard deviations of the sum: its own scatter, and the error of a mean from few trials.
    margin = 2 * measured.spread * math.sqrt(trials + trials**2 / measured.count) if safe else 0.0
    return trials * measured.value + margin
