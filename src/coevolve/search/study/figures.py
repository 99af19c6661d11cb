"""What each search of a study came to, and the means over seeds."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from coevolve.search.study.arms import LADDER, SWAP, Arm
from coevolve.search.study.audit import read_audit
from coevolve.search.summary.measures import Mean, over_seeds
from coevolve.search.summary.result import summarize
from coevolve.selection.sampling import prefers_hajek
from coevolve.store import Reader


class Figures(NamedTuple):
    """Spending is what the search would take alone, with no shared trial or cached reply, less the test."""

    policy: str
    fraction: float
    seed: int
    winner: str
    test: float | None
    gain: float | None
    estimate: float
    trials: int
    trials_with_baselines: int
    tokens: float
    dollars: float
    trial_hours: float
    """The durations of all trials, added up."""
    ties: int
    """Candidates that share the top estimate."""
    score: float | None
    """The winner on every validation task. This and the next three need an audit."""
    regret: float | None
    winner_rank: int | None
    spearman: float | None
    hajek: bool
    """Whether the published rule takes Hájek's estimator for every group of tasks."""


class Summary(NamedTuple):
    policy: str
    fraction: float
    seeds: int
    means: dict[str, Mean | None]


class Step(NamedTuple):
    """What one change of method did to the score, paired by seed."""

    fraction: float
    before: str
    after: str
    change: Mean | None
    """None where the two are one method, and any difference is chance."""


MEASURES = Figures._fields[4:-1]


def figures_of(arm: Arm, run: Reader) -> Figures:
    result, outcomes, audit, spending = summarize(run), run.visible(), read_audit(run), run.spending()
    besides = [spending[purpose] for purpose in ("proposer", "check", "draft") if purpose in spending]

    def used(*metrics: str) -> float:
        return sum(outcome.metrics.get(name, 0) for outcome in outcomes for name in metrics)

    baselines = run.baselines()
    groups, starts = {task.id: task.group for task in run.tasks()}, defaultdict(list)
    for outcome in outcomes:
        if outcome.candidate in baselines:
            starts[groups[outcome.task]].append(outcome.score)
    return Figures(
        *arm,
        winner=result.best.candidate,
        test=result.test.best if result.test else None,
        gain=result.test.gain.mean if result.test else None,
        estimate=result.best.mean,
        trials=result.trials["search"],
        trials_with_baselines=len(outcomes),
        tokens=used("input_tokens", "output_tokens") + sum(s.input_tokens + s.output_tokens for s in besides),
        dollars=used("dollars") + sum(spent.cost for spent in besides),
        trial_hours=used("latency") / 3600,
        ties=sum(abs(line.mean - result.best.mean) < 1e-9 for line in run.leaderboard()),
        score=audit.candidates[0].score if audit else None,
        regret=audit.regret if audit else None,
        winner_rank=audit.winner_rank if audit else None,
        spearman=audit.spearman if audit else None,
        hajek=all(prefers_hajek(fmean(scores)) for scores in starts.values()),
    )


def summaries(searches: Sequence[Figures]) -> list[Summary]:
    return [
        Summary(*setting, len(own), {name: _mean(list(own.values()), name) for name in MEASURES})
        for setting, own in _by_setting(searches).items()
    ]


def _mean(seeds: Sequence[Figures], measure: str) -> Mean | None:
    """Of all seeds or of none: the searches that happened to run everyone in full are no fair sample."""
    needed = "score" if measure == "spearman" else measure  # an audit may leave the correlation undefined
    if any(getattr(search, needed) is None for search in seeds):
        return None
    return over_seeds(getattr(search, measure) for search in seeds)


def judged_by(searches: Sequence[Figures]) -> str | None:
    """The best measure of a winner that every search has. Its own estimate is none: each policy's is biased."""
    return next((name for name in ("test", "score") if _mean(searches, name)), None)


def steps(searches: Sequence[Figures]) -> list[Step]:
    """The ablation ladder, its last rung against a full search, and the estimator swap."""
    settings, found, measure = _by_setting(searches), [], judged_by(searches)
    for fraction in dict.fromkeys(fraction for _, fraction in settings):
        ladder, swap = ([p for p in line if (p, fraction) in settings] for line in (LADDER, SWAP))
        against_full = [("full", last) for last in ladder[-1:] if ("full", 1.0) in settings]
        for before, after in (*pairwise(ladder), *against_full, *pairwise(swap)):
            old, new = settings[before, 1.0 if before == "full" else fraction], settings[after, fraction]
            seeds = old.keys() & new.keys()
            # With equal chances of being drawn, Hájek's estimate is the subset's mean.
            if (before, after) == ("resample", "uniform") and all(new[seed].hajek for seed in seeds):
                found.append(Step(fraction, before, after, None))
            elif measure and seeds:
                changes = (getattr(new[seed], measure) - getattr(old[seed], measure) for seed in seeds)
                found.append(Step(fraction, before, after, over_seeds(changes)))
    return found


def _by_setting(searches: Sequence[Figures]) -> dict[tuple[str, float], dict[int, Figures]]:
    settings: defaultdict[tuple[str, float], dict[int, Figures]] = defaultdict(dict)
    for search in searches:
        settings[search.policy, search.fraction][search.seed] = search
    return dict(settings)
