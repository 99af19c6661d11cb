"""The real GEPA and Optuna, alone and with the race, on the same recorded candidates, tasks and seeds.

    python benchmarks/peers.py [MATRIX ...] [--episodes N]

An episode hands the optimiser a matrix's candidates one by one, in place of a proposer. Every call of
the evaluator counts: the first candidate's runs, GEPA's minibatches and the final race. Regret is
against the best candidate offered. Matrices weigh alike: their regrets are pooled as shares of a blind
pick's, and their trials as shares of a full run's. Recorded candidates do not depend on their parents, so
`parents` shows what GEPA builds on: the points by which a parent trails the best offered so far.
"""

import argparse
import json
import math
import time
import warnings
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import gepa
import numpy as np
import optuna
import scipy.stats

from coevolve.integrations.gepa import optimize
from coevolve.integrations.optuna import Objective
from coevolve.search.replays.episodes import Grid
from coevolve.tables.matrix import read_matrix

TARGET = 2
CANDIDATES, TASKS = 30, 150
FRACTIONS = (0.1, 0.2, 0.3, 0.5)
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

    def evaluate(self, batch, candidate, capture_traces=False):
        scores = [self.score(candidate["row"], task) for task in batch]
        return gepa.EvaluationBatch(scores, scores, scores if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {"row": [{"Feedback": ""}]}

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        self.parent_regrets.append(self.truth[: self.offered].max() - self.truth[int(candidate["row"])])
        self.offered += 1
        return {"row": str(self.offered - 1)}


def run_gepa(world, search, **options):
    result = search(
        {"row": "0"},
        world.tasks,
        adapter=world,
        stop_callbacks=lambda state: world.offered == world.candidates,
        logger=SimpleNamespace(log=lambda message: None),
        seed=world.seed,
        **options,
    )
    return int(result.best_candidate["row"])


def gepa_on_a_third(world):
    """Its documentation advises the smallest validation set that will do. The tasks come shuffled."""
    return run_gepa(world, gepa.optimize, valset=world.tasks[: len(world.tasks) // 3], cache_evaluation=True)


def queued_study(world, pruner=None):
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(0), pruner=pruner)
    for row in range(world.candidates):
        study.enqueue_trial({"row": row})
    return study, lambda trial: trial.suggest_int("row", 0, world.candidates - 1)


def optuna_alone(world, threshold):
    """As the pruner's documentation has it: shuffle, report by task, and return the mean when pruned."""
    study, suggest = queued_study(world, optuna.pruners.WilcoxonPruner(p_threshold=threshold))
    rng = np.random.default_rng(world.seed)

    def objective(trial):
        row, scores = suggest(trial), []
        for task in rng.permutation(world.tasks).tolist():
            scores.append(world.score(row, task))
            trial.report(scores[-1], task)
            if trial.should_prune():
                break
        return np.mean(scores)

    study.optimize(objective, n_trials=world.candidates)
    return study.best_params["row"]


def optuna_raced(world, fraction):
    study, suggest = queued_study(world)
    objective = Objective(
        suggest,
        lambda params, task: world.score(params["row"], task),
        world.tasks,
        fraction=fraction,
        seed=world.seed,
    )
    study.optimize(objective, n_trials=world.candidates)
    return objective.finish(study).params["row"]


# The first of each is the peer with its defaults, and gives the headline. GEPA's cache only saves it calls.
ALONE = {
    "gepa": {
        "defaults": partial(run_gepa, search=gepa.optimize, cache_evaluation=True),
        "accepting ties": partial(
            run_gepa, search=gepa.optimize, cache_evaluation=True, acceptance_criterion="improvement_or_equal"
        ),
        "a third of the tasks": gepa_on_a_third,
    },
    "optuna": {
        "Wilcoxon, p 0.1": partial(optuna_alone, threshold=0.1),
        "Wilcoxon, p 0.3": partial(optuna_alone, threshold=0.3),
    },
}
RACED = {"gepa": partial(run_gepa, search=optimize), "optuna": optuna_raced}


def play(episode, runs):
    """Each run's regret, trials and parents' regret, then those of a blind pick and a full run."""
    rows = []
    for run in runs:
        winner = run(world := Recording(episode))
        parents = 100 * np.mean(world.parent_regrets or np.nan)
        rows.append((100 * (episode.truth.max() - episode.truth[winner]), world.calls, parents))
    return [*rows, (100 * (episode.truth.max() - episode.truth.mean()), episode.scores.size, np.nan)]


def pooled(played):
    """From (matrix, episode, run, figure) to each run's shares of the blind regret and of the full run."""
    means = played.mean(1)[..., :2]
    return (means[:, :-1] / means[:, -1:]).mean(0)


def times_fewer(peer, raced):
    """The peer's trials over ours at the fraction from which on our regret is no higher; 0 if there is none."""
    worse = np.flatnonzero(raced[:, 0] > peer[0])
    if not len(worse):
        return peer[1] / raced[0, 1]
    if worse[-1] == len(raced) - 1:
        return 0.0
    (above, fewer), (below, more) = raced[worse[-1] : worse[-1] + 2]
    return peer[1] / (fewer * (more / fewer) ** ((above - peer[0]) / (above - below)))


def measure(peer, episodes):
    alone = ALONE[peer]
    runs = [*alone.values(), *(partial(RACED[peer], fraction=fraction) for fraction in FRACTIONS)]
    played = np.array([[play(episode, runs) for episode in matrix] for matrix in episodes])
    rng, count = np.random.default_rng(0), played.shape[1]
    resampled = [pooled(np.array([m[rng.integers(count, size=count)] for m in played])) for _ in range(400)]
    shares, means = pooled(played), played.mean((0, 1))
    savings = [times_fewer(shares[i], shares[len(alone) :]) for i in range(len(alone))]
    print(f"{peer:<30} regret  of blind  trials  of full  parents  times fewer with the race (90%)")
    for i, name in enumerate([*(f"alone, {name}" for name in alone), *(f"raced at {f}" for f in FRACTIONS)]):
        line = (
            f"  {name:<28} {means[i, 0]:6.2f}  {shares[i, 0]:8.1%}  {means[i, 1]:6.0f}  {shares[i, 1]:7.1%}"
        )
        line += f"  {means[i, 2]:7.2f}".replace("nan", "  -")
        if i < len(alone):
            low, high = np.percentile([times_fewer(s[i], s[len(alone) :]) for s in resampled], [5, 95])
            line += f"  {savings[i]:.2f} ({low:.2f} to {high:.2f})" + (f", target {TARGET}" if not i else "")
        print(line, flush=True)
    return math.floor(100 * savings[0]) / 100


def quicker_wilcoxon():
    """SciPy's own p-values, sooner: with ties it loops over up to 8,192 sign patterns, a second a call."""
    wilcoxon, permutation_test = cache(scipy.stats.wilcoxon), scipy.stats.permutation_test
    return mock.patch.multiple(
        scipy.stats,
        wilcoxon=lambda differences, **options: wilcoxon(tuple(sorted(differences)), **options),
        permutation_test=lambda data, statistic, **options: permutation_test(
            data, lambda sample, axis: statistic(sample), vectorized=True, **options
        ),
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("matrices", nargs="*", type=Path, default=sorted(MATRICES.glob("*.csv")))
    parser.add_argument("--episodes", type=int, default=10, help="for each matrix")
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    if not args.matrices:
        parser.error(f"there are no matrices in {MATRICES}; name some")
    seeds = range(args.first_seed, args.first_seed + args.episodes)
    grids = [Grid(read_matrix(path)) for path in args.matrices]
    episodes = [[grid.episode(seed, CANDIDATES, TASKS) for seed in seeds] for grid in grids]
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    with quicker_wilcoxon():
        savings = {peer: measure(peer, episodes) for peer in ALONE}
    print(f"gepa {version('gepa')}, optuna {version('optuna')}; {time.process_time():.0f} s of CPU")
    print(json.dumps(savings))


if __name__ == "__main__":
    main()
