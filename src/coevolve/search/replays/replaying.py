"""Try policies and fractions on recorded results, to learn what a search would cost and lose."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from coevolve.errors import InputError
from coevolve.search.replays.episodes import Episode, Grid
from coevolve.search.summary.measures import over_seeds, rank_of, spearman
from coevolve.selection import Selector
from coevolve.selection.values import Floats, number, whole

POLICIES = ("race", "fixed")
FRACTIONS = (0.05, 0.1, 0.2, 0.4)
EPISODES = 20
MOST_CANDIDATES = 30
MOST_TASKS = 500
TOLERANCE = 1.0


class Figures(NamedTuple):
    """How one search went, or the mean of many. None is a figure that the matrix cannot give."""

    regret: float
    """The true best score less the true score of the winner, in points."""
    spearman: float | None
    winner_rank: float
    coverage: float
    """The share of candidates, baselines apart, whose `low` and `high` hold the score of a full run."""
    winner_coverage: float
    trials: float
    trials_with_baselines: float
    dollars: float | None
    dollars_with_baselines: float | None


class Setting(NamedTuple):
    policy: str
    fraction: float
    figures: Figures
    regret_margin: float
    """Half the width of the mean regret's 90% interval, over episodes."""


@dataclass(frozen=True)
class Replay:
    settings: list[Setting]
    full: Figures
    """Every candidate on every task."""
    episodes: int
    candidates: int
    tasks: int
    """How many candidates and tasks an episode has."""
    candidates_left_out: int
    tasks_left_out: int
    cells_filled: int

    def recommended(self, tolerance: float = TOLERANCE) -> Setting | None:
        """The first policy's smallest fraction from which on regret is surely within `tolerance` points."""
        own = [setting for setting in self.settings if setting.policy == self.settings[0].policy]
        choice = None
        for setting in reversed(own):
            if setting.figures.regret + setting.regret_margin > self.full.regret + tolerance:
                break
            choice = setting
        return choice


def replay(
    matrix: str | Path | Grid,
    policies: Sequence[str] = POLICIES,
    fractions: Sequence[float] = FRACTIONS,
    episodes: int = EPISODES,
    *,
    seed: int = 0,
    most_candidates: int = MOST_CANDIDATES,
    most_tasks: int = MOST_TASKS,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Replay:
    """Play the same seeded episodes under each policy and fraction. `progress` wraps their seeds."""
    seeds = range(whole(seed, "the seed"), seed + whole(episodes, "the number of episodes", 2))
    sizes = whole(most_candidates, "the number of candidates", 2), whole(most_tasks, "the number of tasks", 2)
    shares = sorted({number(fraction, "a fraction", 1) for fraction in fractions})
    if not policies or not shares:
        raise InputError("a replay needs a policy and a fraction")
    grid = matrix if isinstance(matrix, Grid) else Grid.read(Path(matrix))
    plays: dict[tuple[str, float], list[Figures]] = {
        (policy, share): [] for policy in policies for share in ([1.0] if policy == "full" else shares)
    }
    shown = list(plays)
    plays.setdefault(("full", 1.0), [])
    for episode_seed in progress(seeds):
        episode = grid.episode(episode_seed, *sizes)
        for (policy, share), played in plays.items():
            played.append(play(episode, policy, share))
    return Replay(
        [Setting(*key, _mean(plays[key]), _margin(plays[key])) for key in shown],
        _mean(plays["full", 1.0]),
        episodes,
        len(episode.parents),
        len(episode.groups),
        grid.candidates_left_out,
        grid.tasks_left_out,
        grid.filled,
    )


def play(episode: Episode, policy: str, fraction: float, **options: Any) -> Figures:
    """One search, a candidate an iteration, after two baselines. `options` go to `Selector`."""
    rows, columns = episode.scores.shape
    baselines = min(2, rows - 1)
    selector = Selector(
        map(str, range(columns)), fraction, episode.seed, policy=policy, groups=episode.groups, **options
    )
    ran = np.zeros((rows, columns), bool)

    def spend() -> None:
        while trials := selector.ask():
            for trial in trials:
                cell = int(trial.candidate), int(trial.task)
                ran[cell], cost = True, episode.costs[cell]
                selector.tell(trial, float(episode.scores[cell]), None if math.isnan(cost) else cost)

    for row, parent in enumerate(episode.parents):
        selector.add_candidate(str(row), None if parent is None else str(parent), baseline=row < baselines)
        spend()
    selector.finish()
    spend()

    truth, winner = episode.truth, int(selector.best().candidate)
    means, lows, highs = np.array([(e.mean, e.low, e.high) for e in selector.estimates().values()]).T
    held = (lows - 1e-9 <= episode.recorded) & (episode.recorded <= highs + 1e-9)
    return Figures(
        regret=float(100 * (truth.max() - truth[winner])),
        spearman=spearman(means.round(12), truth),
        winner_rank=rank_of(winner, truth),
        coverage=float(held[baselines:].mean()),
        winner_coverage=float(held[winner]),
        trials=int(ran[baselines:].sum()),
        trials_with_baselines=int(ran.sum()),
        dollars=_dollars(episode.costs, ran, baselines),
        dollars_with_baselines=_dollars(episode.costs, ran, 0),
    )


def _dollars(costs: Floats, ran: np.ndarray, first_row: int) -> float | None:
    """A trial without a recorded cost counts at the mean, unless most have none."""
    if np.isnan(costs).mean() > 0.5:
        return None
    return float((np.nan_to_num(costs, nan=float(np.nanmean(costs))) * ran)[first_row:].sum())


def _mean(plays: list[Figures]) -> Figures:
    known = ([value for value in values if value is not None] for values in zip(*plays, strict=True))
    return Figures._make(fmean(values) if values else None for values in known)


def _margin(plays: list[Figures]) -> float:
    regret = over_seeds(figures.regret for figures in plays)
    assert regret and regret.margin is not None  # there are two episodes or more
    return regret.margin
