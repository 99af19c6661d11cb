"""The answer of a search, finished or not, from its store alone."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from coevolve.errors import InputError
from coevolve.search.summary.caveats import caveats
from coevolve.selection import Estimate, mean_interval, paired_gain
from coevolve.store import OUTSIDE_THE_SEARCH, SEARCH_PHASES, Reader
from coevolve.store.analysis import score_grid


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Tested:
    """The winner and the baselines on the test tasks that all of them finished."""

    best: float
    baselines: dict[str, float]
    interval: tuple[float, float]
    """For the winner's score."""
    rival: str
    """The baseline that did best on the test."""
    gain: Interval
    """Over the rival, paired by task."""
    tasks: int
    missing: int
    """Test tasks left out, after faults or on a cap."""
    crashes: dict[str, int]
    """Test trials that scored 0 by crashing, for those that had any."""
    looks: int
    """How often a score on the test split has been asked for, in all."""


@dataclass(frozen=True)
class Result:
    best: Estimate
    trials: dict[str, int]
    """Finished trials by phase: baseline, search and test; also probe and draft, if there were any."""
    cost: float
    """All dollars spent, the proposer's and wasted ones included."""
    stopped: str | None
    """One of "iterations", "exhausted" or a cap's key; None while the search is unfinished."""
    test: Tested | None
    best_is_baseline: bool
    best_trials: int
    """The validation trials that the winner ran."""
    other_trials: int
    """Attempts that faults or kills wasted, and outcomes that were voided."""
    full_trials: int
    """What the proposed candidates would have taken on every task."""
    full_baseline_trials: int
    learning_calls: int
    """Model calls made while harnesses learned and were checked, which a full search makes too."""
    proposer_cost: float
    hours: float
    iterations: int
    caveats: list[str]

    def saving(self, with_baselines: bool) -> float | None:
        """How many times fewer trials than a full search it took. A learning call counts as a trial."""
        spent = self.trials["search"] + with_baselines * self.trials["baseline"]
        full = self.full_trials + with_baselines * self.full_baseline_trials
        return (full + self.learning_calls) / (spent + self.learning_calls) if self.trials["search"] else None

    def to_json(self) -> dict[str, Any]:
        values = asdict(self) | {"best": self.best._asdict()}
        if self.test:
            values["test"]["gain"] = self.test.gain._asdict()
        return values


def summarize(run: Reader) -> Result:
    leaderboard = run.leaderboard()
    if not leaderboard:
        raise InputError("the search has no finished trial yet; `coevolve run` on its folder goes on with it")
    winner, about, finished = leaderboard[0], run.fact("about"), run.fact("finished")
    candidates, spending = run.candidates(), run.spending()
    spending.pop(OUTSIDE_THE_SEARCH, None)
    baselines = run.baselines()
    counts = Counter(run.counts())
    trials = {phase: counts[phase] for phase in (*SEARCH_PHASES, "test")}
    trials |= {phase: counts[phase] for phase in ("probe", "draft") if counts[phase]}
    other_trials = sum(spent.trials for spent in spending.values()) - sum(trials.values())
    # With those that `evaluate` ran beforehand: leaving them out would flatter the saving.
    trials["baseline"] = sum(line.trials for line in leaderboard if line.candidate in baselines)
    in_full = len(run.tasks()) * about["selection"]["repeats"]
    return Result(
        best=winner.estimate,
        trials=trials,
        cost=round(sum(spent.cost for spent in spending.values()), 10),
        stopped=finished["stopped"] if finished else None,
        test=_tested(run, winner.candidate, baselines) if finished and finished["tested"] else None,
        best_is_baseline=winner.candidate in baselines,
        best_trials=winner.trials,
        other_trials=other_trials,
        full_trials=(len(candidates) - len(baselines)) * in_full,
        full_baseline_trials=len(baselines) * in_full,
        learning_calls=spending["check"].calls if "check" in spending else 0,
        proposer_cost=spending["proposer"].cost if "proposer" in spending else 0.0,
        hours=run.fact("seconds", 0.0) / 3600,
        iterations=len(run.iterations()),
        caveats=list(caveats(run, winner)),
    )


def _tested(run: Reader, winner: str, baselines: list[str]) -> Tested | None:
    outcomes, tasks = run.scored("test"), run.tasks("test")
    grid = score_grid(outcomes)
    shared = [task for task in tasks if all(task.id in grid[name] for name in (winner, *baselines))]
    if not shared:
        return None
    groups = [task.group for task in shared]
    scores = {name: [grid[name][task.id] for task in shared] for name in (winner, *baselines)}
    means = {name: Interval(*mean_interval(values, groups)) for name, values in scores.items()}
    crashes = Counter(o.candidate for o in outcomes if o.crash and o.candidate in scores)
    looks = len(run.looks()) + run.fact("about")["earlier_looks"]
    rival = max(baselines, key=lambda name: means[name].mean)
    gain = (0, 0, 0) if rival == winner else paired_gain(scores[winner], scores[rival], groups)
    return Tested(
        means[winner].mean, {name: means[name].mean for name in baselines}, means[winner][1:], rival,
        Interval(*gain), len(shared), len(tasks) - len(shared), dict(crashes), looks,
    )  # fmt: skip
