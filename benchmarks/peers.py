"""The real GEPA and Optuna, alone and with the race, on the same recorded candidates, tasks and seeds.

    python benchmarks/peers.py [MATRIX ...] [--episodes N] [--first-seed S] [--peer gepa|optuna]

An episode hands the optimiser a matrix's candidates one by one, in place of a proposer: on even seeds in
their recorded order, in which later ones tend to be better, and on odd seeds shuffled. The order matters to
a pruner, which runs every new best in full, so each half is also given alone. Every call of the evaluator
counts: the first candidate's runs, GEPA's minibatches and the final race. Regret is against the best
candidate offered. Matrices weigh alike: their regrets are pooled as shares of a blind pick's, and their
trials as shares of a full run's. Recorded candidates do not depend on their parents, so `parents` shows
what GEPA builds on: the points by which a parent trails the best offered so far.
"""

import argparse
import copy
import itertools
import json
import math
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import gepa
import numpy as np
import optuna
import scipy.optimize
import scipy.special
import scipy.stats

from coevolve.integrations import gepa as with_gepa
from coevolve.integrations import optuna as with_optuna
from coevolve.search.replays.episodes import Grid
from coevolve.tables.matrix import read_matrix

TARGET = 2
CANDIDATES, TASKS = 30, 150
# The pruner seldom misses, so its regret takes many episodes to measure.
EPISODES = {"gepa": 12, "optuna": 150}
TOLERANCES = {"gepa": (0.02, 0.01, 0.005, 0.001), "optuna": (0.005, 0.002, 0.001, 0.0005, 0.0002, 0.00005)}
DEFAULTS = {"gepa": with_gepa.TOLERANCE, "optuna": with_optuna.TOLERANCE}
MATRICES = Path(__file__).resolve().parents[2] / "shared" / "data" / "matrices"


class Recording:
    """The evaluator that both sides call. It is also a GEPA adapter, which proposes the next candidate."""

    def __init__(self, episode):
        self.scores, self.seed, self.calls, self.offered = episode.scores, episode.seed, 0, 1
        self.candidates, self.tasks = len(self.scores), list(range(self.scores.shape[1]))
        self.truth, self.parent_regrets = episode.truth, []

    def score(self, candidate, task):
        self.calls += 1
        return float(self.scores[int(candidate), task])

    def verdict(self, winner):
        """The regret of choosing `winner`, the trials so far, and the parents' regret."""
        regret = self.truth.max() - self.truth[int(winner)]
        return 100 * regret, self.calls, 100 * np.mean(self.parent_regrets or np.nan)

    def evaluate(self, batch, candidate, capture_traces=False):
        scores = [self.score(candidate["row"], task) for task in batch]
        return gepa.EvaluationBatch(scores, scores, scores if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {"row": [{"Feedback": ""}]}

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        self.parent_regrets.append(self.truth[: self.offered].max() - self.truth[int(candidate["row"])])
        self.offered += 1
        return {"row": str(self.offered - 1)}


def run_gepa(episode, search=gepa.optimize, **options):
    world = Recording(episode)
    result = search(
        {"row": "0"},
        world.tasks,
        adapter=world,
        stop_callbacks=lambda state: world.offered == world.candidates,
        logger=SimpleNamespace(log=lambda message: None),
        seed=world.seed,
        **options,
    )
    return world.verdict(result.best_candidate["row"])


def gepa_on_a_third(episode):
    """Its documentation advises the smallest validation set that will do. The tasks come shuffled."""
    return run_gepa(episode, valset=list(range(episode.scores.shape[1] // 3)), cache_evaluation=True)


def gepa_raced(episode):
    return [run_gepa(episode, with_gepa.optimize, tolerance=tolerance) for tolerance in TOLERANCES["gepa"]]


def quieten():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)


def queued_study(world, pruner=None):
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(0), pruner=pruner)
    for row in range(world.candidates):
        study.enqueue_trial({"row": row})
    return study, lambda trial: trial.suggest_int("row", 0, world.candidates - 1)


def pruned_mean(trial, score, shuffled_tasks):
    """As the pruner's documentation has it: shuffle, report by task, and return the mean when pruned."""
    scores = []
    for task in shuffled_tasks.tolist():
        scores.append(score(task))
        trial.report(scores[-1], task)
        if trial.should_prune():
            break
    return np.mean(scores)


def optuna_alone(episode, threshold):
    world = Recording(episode)
    study, suggest = queued_study(world, optuna.pruners.WilcoxonPruner(p_threshold=threshold))
    rng = np.random.default_rng(world.seed)

    def objective(trial):
        return pruned_mean(trial, partial(world.score, suggest(trial)), rng.permutation(world.tasks))

    study.optimize(objective, n_trials=world.candidates)
    return world.verdict(study.best_params["row"])


def optuna_raced(episode):
    """One search at the defaults, whose final race is taken up again at each tighter tolerance."""
    world = Recording(episode)
    study, suggest = queued_study(world)
    objective = partial(
        with_optuna.Objective,
        suggest,
        lambda params, task: world.score(params["row"], task),
        world.tasks,
        seed=world.seed,
    )
    study.optimize(objective(), n_trials=world.candidates)
    return [world.verdict(objective(tolerance=t).finish(study).params["row"]) for t in TOLERANCES["optuna"]]


# The first of each is the peer with its defaults, and gives the headline. GEPA's cache only saves it calls.
ALONE = {
    "gepa": {
        "defaults": partial(run_gepa, cache_evaluation=True),
        "accepting ties": partial(
            run_gepa, cache_evaluation=True, acceptance_criterion="improvement_or_equal"
        ),
        "a third of the tasks": gepa_on_a_third,
    },
    "optuna": {
        "Wilcoxon, p 0.1": partial(optuna_alone, threshold=0.1),
        "Wilcoxon, p 0.3": partial(optuna_alone, threshold=0.3),
    },
}
RACED = {"gepa": gepa_raced, "optuna": optuna_raced}


def play(peer, episode):
    """Each run's regret, trials and parents' regret, then those of a blind pick and a full run."""
    blind = 100 * (episode.truth.max() - episode.truth.mean()), episode.scores.size, np.nan
    with quicker_pruner():
        return [*(run(episode) for run in ALONE[peer].values()), *RACED[peer](episode), blind]


def pooled(played):
    """From (matrix, episode, run, figure) to each run's shares of the blind regret and of the full run."""
    means = played.mean(1)[..., :2]
    return (means[:, :-1] / means[:, -1:]).mean(0)


def times_fewer(peer, raced):
    """The peer's trials over ours at its regret, on an exponential fitted to our regrets by tolerance.

    Misses are so rare that one episode can reorder the points, so no pair of them is read off. The fit is
    a Poisson regression, which takes regrets of 0. It is never followed below our cheapest point.
    """
    (regret, trials), cheapest = raced.T, raced[0, 1]
    if not regret.any():
        return peer[1] / cheapest
    if not peer[0]:  # which no exponential reaches
        flawless = trials[np.flatnonzero(regret)[-1] + 1 :]
        return peer[1] / flawless[0] if len(flawless) else 0.0
    spend, log_sum = trials / cheapest, scipy.special.logsumexp
    centre = np.average(spend, weights=regret)
    decay = scipy.optimize.minimize_scalar(lambda d: log_sum(-d * spend) + d * centre, bounds=(1e-3, 50)).x
    needed = (math.log(regret.sum() / peer[0]) - log_sum(-decay * spend)) / decay
    return peer[1] / (cheapest * max(needed, 1))


def saving(played, run, first_raced):
    """How many times fewer trials the race takes than this run of the peer, and that with its 90% interval."""
    rng, count = np.random.default_rng(0), played.shape[1]
    resampled = [pooled(np.array([m[rng.integers(count, size=count)] for m in played])) for _ in range(400)]
    shares = pooled(played)
    figure, *others = (times_fewer(s[run], s[first_raced:]) for s in [shares, *resampled])
    low, high = np.percentile(others, [5, 95])
    beyond = ", extrapolated" * bool(0 < figure < shares[run, 1] / shares[-1, 1])
    return figure, f"{figure:.2f} ({low:.2f} to {high:.2f}){beyond}"


def measure(peer, episodes):
    alone = ALONE[peer]
    with ProcessPoolExecutor(initializer=quieten) as pool:
        played = np.array([list(pool.map(partial(play, peer), matrix)) for matrix in episodes])
    shares, means = pooled(played), played.mean((0, 1))
    savings = [saving(played, i, len(alone)) for i in range(len(alone))]
    print(f"{peer:<30} regret  of blind  trials  of full  parents  times fewer with the race (90%)")
    raced = [
        f"raced to {t:.5f}".rstrip("0") + ", the default" * (t == DEFAULTS[peer]) for t in TOLERANCES[peer]
    ]
    for i, name in enumerate([*(f"alone, {name}" for name in alone), *raced]):
        line = (
            f"  {name:<28} {means[i, 0]:6.3f}  {shares[i, 0]:8.2%}  {means[i, 1]:6.0f}  {shares[i, 1]:7.1%}"
        )
        line += f"  {means[i, 2]:7.2f}".replace("nan", "  -")
        if i < len(alone):
            line += f"  {savings[i][1]}" + f", target {TARGET}" * (not i)
        print(line, flush=True)
    odd = np.array([episode.seed % 2 == 1 for episode in episodes[0]])
    for order, half in ("in their recorded order", played[:, ~odd]), ("shuffled", played[:, odd]):
        if half.size:
            print(f"  against the defaults, only candidates {order}: {saving(half, 0, len(alone))[1]}")
    unweighted = times_fewer(means[0, :2], means[len(alone) : -1, :2])
    print(f"  {played[..., 0, 0].size} episodes; in plain points and trials, {unweighted:.2f} times fewer")
    return math.floor(100 * savings[0][0]) / 100


@cache
def signed_rank_p(differences):
    """SciPy's one-sided p-value with zeros split, without its overhead of milliseconds."""
    differences, n = np.array(differences), len(differences)
    _, level, ties = np.unique(abs(differences), return_inverse=True, return_counts=True)
    ranks = (2 * ties.cumsum() - ties + 1)[level]  # doubled, to be whole
    above = ranks[differences > 0].sum()
    if n <= 13 or (n <= 50 and len(ties) == n and differences.all()):
        sums = np.ones(1)
        for rank in ranks[differences != 0]:
            sums = (np.append(sums, np.zeros(rank)) + np.append(np.zeros(rank), sums)) / 2
        return sums[: above + 1].sum()
    statistic = above / 2 + ranks[differences == 0].sum() / 4
    variance = (n * (n + 1) * (2 * n + 1) - (ties**3 - ties).sum() / 2) / 24
    return scipy.special.ndtr((statistic - n * (n + 1) / 4) / math.sqrt(variance))


@contextmanager
def quicker_pruner():
    """The same decisions sooner. SciPy checks a sample of the p-values; the best trial is read, not copied."""
    original, calls = scipy.stats.wilcoxon, itertools.count()

    def wilcoxon(differences, **options):
        p = signed_rank_p(tuple(np.sort(differences).tolist()))
        # With ties SciPy loops over every pattern of signs, which takes up to a second for 9 to 13 tasks.
        if next(calls) % 200 == 0 and not 8 < len(differences) <= 13:
            np.testing.assert_allclose(p, original(differences, **options).pvalue)
        return SimpleNamespace(pvalue=p)

    with (
        mock.patch("scipy.stats.wilcoxon", wilcoxon),
        mock.patch("optuna.study.study.copy", SimpleNamespace(deepcopy=copy.copy)),
    ):
        yield


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("matrices", nargs="*", type=Path, default=sorted(MATRICES.glob("*.csv")))
    parser.add_argument("--episodes", type=int, help=f"for each matrix (default: {EPISODES})")
    parser.add_argument("--peer", choices=ALONE, help="only this one")
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    if not args.matrices:
        parser.error(f"there are no matrices in {MATRICES}; name some")
    grids = [Grid(read_matrix(path)) for path in args.matrices]
    savings = {}
    for peer in [args.peer] if args.peer else ALONE:
        seeds = range(args.first_seed, args.first_seed + (args.episodes or EPISODES[peer]))
        episodes = [[g.episode(s, CANDIDATES, TASKS, shuffled=s % 2 == 1) for s in seeds] for g in grids]
        savings[peer] = measure(peer, episodes)
    print(f"gepa {version('gepa')}, optuna {version('optuna')}; {sum(os.times()[:4]):.0f} s of CPU")
    print(json.dumps(savings))


if __name__ == "__main__":
    main()
