"""A simulation: how well Optuna's TPE sampler searches when the race, or the pruner, gives it its values.

    python -m benchmarks.optuna_sampler [--seeds N]

Recorded candidates do not react to their scores, and a sampler does. Here a setting of 4 parameters solves
a task when its ability, which falls with the distance from a hidden optimum, outweighs the task's
difficulty and its own luck. Settings are judged by their expected score, in points under the optimum's.
"""

import argparse
import json

import numpy as np
import optuna
from scipy.special import ndtr

from benchmarks.peers import pruned_mean, quicker_pruner, quieten
from coevolve.integrations.optuna import Objective

PARAMETERS, PROPOSALS, TASKS = 4, 40, 150


class Landscape:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.optimum, self.easiness = self.rng.uniform(0.2, 0.8, PARAMETERS), self.rng.normal(0, 1.5, TASKS)
        self.calls = 0

    def margins(self, point):
        return 0.7 - 3 * ((np.array(point) - self.optimum) ** 2).sum() + self.easiness

    def score(self, params, task):
        """The race and the pruner both run a setting on a task at most once."""
        self.calls += 1
        return float(self.margins(list(params.values()))[task] + self.rng.normal() > 0)

    def shortfall(self, params):
        return 100 * (ndtr(self.margins(self.optimum)) - ndtr(self.margins(list(params.values())))).mean()


def suggest(trial):
    return {f"x{i}": trial.suggest_float(f"x{i}", 0, 1) for i in range(PARAMETERS)}


def pruned(study, landscape):
    def objective(trial):
        params = suggest(trial)
        return pruned_mean(
            trial, lambda task: landscape.score(params, task), landscape.rng.permutation(TASKS)
        )

    study.optimize(objective, n_trials=PROPOSALS)
    return study.best_params


def raced(study, landscape):
    objective = Objective(suggest, landscape.score, range(TASKS))
    study.optimize(objective, n_trials=PROPOSALS)
    return objective.finish(study).params


def search(method, seed):
    """The shortfalls of the best setting proposed and of the winner, and the trials."""
    landscape, sampler = Landscape(seed), optuna.samplers.TPESampler(seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=optuna.pruners.WilcoxonPruner())
    winner = method(study, landscape)
    proposed = min(landscape.shortfall(trial.params) for trial in study.trials)
    return proposed, landscape.shortfall(winner), landscape.calls


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=60)
    seeds = range(parser.parse_args().seeds)
    quieten()
    summary = {}
    for method in pruned, raced:
        with quicker_pruner():
            runs = np.array([search(method, seed) for seed in seeds])
        margins = 1.645 * runs.std(0) / np.sqrt(len(runs))
        figures = zip(("best_proposed", "winner", "trials"), runs.mean(0), margins, strict=True)
        summary[method.__name__] = {
            name: [round(mean, 2), round(margin, 2)] for name, mean, margin in figures
        }
    print("means over seeds, each with its 90% margin")
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
