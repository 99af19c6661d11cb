"""What `race` saves on recorded results: against successive halving, in dollars, and by racing the baselines.

    python benchmarks/race_savings.py {halving,dollars,budgets,start} [MATRIX ...] [--episodes N]

An episode takes up to 42 of a matrix's candidates, in a random order, on up to 150 of its tasks. Regret
is the best true score less the winner's. Matrices weigh alike: regrets are pooled as shares of a blind
pick's.
"""

import argparse
import json
import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from coevolve.search.replays.episodes import Grid
from coevolve.search.replays.replaying import play
from coevolve.selection import Policy
from coevolve.selection.ledger import FREE
from coevolve.tables.matrix import read_matrix

MATRICES = Path(__file__).resolve().parents[2] / "shared" / "data" / "matrices"
CANDIDATES, TASKS = 42, 150
FRACTIONS = (0.0125, 0.025, 0.05, 0.1, 0.2)
BILLS = "trials", "trials_with_baselines", "dollars", "dollars_with_baselines"


class Halving(Policy):
    """Successive halving on one shared uniform sample. It waits for all candidates, which favours it."""

    def __init__(self, ledger, options):
        super().__init__(ledger, options)
        self.rng = np.random.default_rng(options.seed)
        self.order, self.depth, self.survivors = self.rng.permutation(self.pool.size), 0, None

    def plan(self):
        if not self.ledger.finished:
            return []
        if self.survivors is None:
            self.survivors = self.rng.permutation(len(self.ledger.entries)).tolist()
        while len(self.survivors) > 1:
            if self.depth:
                means = self.scores()
                self.survivors.sort(key=lambda row: -means[row])
                del self.survivors[math.ceil(len(self.survivors) / 2) :]
            if len(self.survivors) > 1 and (cells := self.next_round()):
                return cells
        return []

    def next_round(self):
        paying = max(1, sum(not self.ledger.entries[row].in_full for row in self.survivors))
        share = self.remaining() // math.ceil(math.log2(len(self.survivors))) // paying
        self.depth += max(share, self.remaining() >= paying)
        sample = self.order[: self.depth]
        return [(row, c) for row in self.survivors for c in sample[self.ledger.count(row, FREE)[sample] > 0]]

    def scores(self):
        log, size = self.ledger.outcomes(), len(self.ledger.entries)
        sampled = np.isin(log.columns, self.order[: self.depth])
        totals = np.bincount(log.rows[sampled], log.scores[sampled], size) / max(self.depth, 1)
        return np.where(np.isin(np.arange(size), self.survivors), totals, -1.0)


def measure(seasons, policy, fraction, **options):
    """[matrix, episode, figure]: the regret as a share of a blind pick's, and the bills."""
    results = []
    for episodes in seasons:
        with ProcessPoolExecutor() as pool:
            plays = pool.map(
                partial(play, policy=policy, fraction=fraction, **options), episodes, chunksize=5
            )
            blind = 100 * np.mean([episode.truth.max() - episode.truth.mean() for episode in episodes])
            results.append([(f.regret / blind, *(getattr(f, name) for name in BILLS)) for f in plays])
    results = np.array(results, float)
    margin = 1.645 * np.sqrt(results[:, :, 0].var(1).mean() / results[:, :, 0].size)
    shown = {**pooled(results), "regret_margin": margin}
    figures = "  ".join(f"{name} {value:.4g}" for name, value in shown.items() if np.isfinite(value))
    print(f"{policy.split(':')[-1]:>9} {fraction:<6} {options or ''}  {figures}", flush=True)
    return results


def pooled(results):
    return dict(zip(("regret", *BILLS), results.mean((0, 1)), strict=True))


def saving(published, curve, unit):
    """How many times less is spent where the curve comes down to the published regret for good; 0 if never."""
    published, curve = pooled(published), [pooled(point) for point in curve]
    worse = [i for i, point in enumerate(curve) if point["regret"] > published["regret"]]
    if worse and worse[-1] == len(curve) - 1:
        return 0.0
    low, high = curve[worse[-1] : worse[-1] + 2] if worse else (curve[0], curve[0])
    part = (low["regret"] - published["regret"]) / (low["regret"] - high["regret"]) if worse else 0
    return round(published[unit] / (low[unit] * (high[unit] / low[unit]) ** part), 2)


def savings(published, curve, unit):
    """Without the baselines and with them, and the first one's 90% interval over episodes."""
    episodes = published.shape[1]
    draws = np.random.default_rng(0).integers(episodes, size=(400, episodes))
    again = [saving(published[:, draw], [point[:, draw] for point in curve], unit) for draw in draws]
    figures = {key: saving(published, curve, key) for key in (unit, f"{unit}_with_baselines")}
    return {**figures, "interval": np.percentile(again, [5, 95]).round(2).tolist()}


def halving(seasons):
    regrets = {
        fraction: [
            round(pooled(measure(seasons, policy, fraction))["regret"], 3)
            for policy in ("race", "__main__:Halving")
        ]
        for fraction in FRACTIONS
    }
    print("target: race has the lower regret at every fraction")
    return {"race_and_halving": regrets, "race_wins": all(race < other for race, other in regrets.values())}


def dollars(seasons):
    """The race stops by itself where a point would cost more than a share of the published method's bill."""
    published = measure(seasons, "coevolve", 0.2)
    bill = float(pooled(published)["dollars"])
    curve = [measure(seasons, "race", 0.2, point_value=round(bill / times, 2)) for times in (32, 24, 18)]
    print("target: the published method's regret for 10 times fewer dollars, the baselines' apart")
    return savings(published, curve, "dollars")


def budgets(seasons):
    """The race spends all that it is given."""
    published = measure(seasons, "coevolve", 0.2)
    a_candidate = float(pooled(published)["dollars"]) / (len(seasons[0][0].parents) - 2)
    curves = {
        "in_dollars": [
            measure(seasons, "race", 0.2, dollars=round(a_candidate / times, 3)) for times in (10, 7, 5)
        ],
        "in_trials": [measure(seasons, "race", fraction) for fraction in FRACTIONS[:3]],
    }
    return {name: savings(published, curve, "dollars") for name, curve in curves.items()}


def start(seasons):
    published = measure(seasons, "coevolve", 0.2)
    return {
        start: savings(published, [measure(seasons, "race", f, start=start) for f in FRACTIONS[:4]], "trials")
        for start in ("full", "race")
    }


def main():
    questions = {"halving": halving, "dollars": dollars, "budgets": budgets, "start": start}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("question", choices=questions)
    parser.add_argument("matrices", nargs="*", type=Path)
    parser.add_argument("--episodes", type=int, default=20, help="for each matrix")
    args = parser.parse_args()
    priced = args.question in ("dollars", "budgets")
    paths = args.matrices or sorted(MATRICES.glob("*costs.csv" if priced else "*.csv"))
    if not paths:
        parser.error(f"there are no matrices in {MATRICES}; name some")
    grids = [Grid(read_matrix(path)) for path in paths]
    seasons = [
        [
            grid.episode(seed, min(CANDIDATES, len(grid.candidates) - 2), TASKS)
            for seed in range(args.episodes)
        ]
        for grid in grids
    ]
    print(json.dumps(questions[args.question](seasons)))


if __name__ == "__main__":
    main()
