"""A simulated search in which the policy's choices feed back into the proposals.

    python benchmarks/closed_loop.py [--episodes N]

A harness solves a task when its margin on that task is positive. A child copies the margins of the
current leader and changes them: most changes are neutral or harmful, some help, and a rare one unlocks
a kind of task that nobody solved. The proposer also overfits: it patches some of the failures that it
was shown, which helps on those validation tasks and nowhere else. Winners are judged on fresh tasks.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from coevolve import Selector

VALIDATION, FRESH = 130, 4000
ITERATIONS, CHILDREN = 20, 3
LOCKED_KINDS, LOCKED_SHARE, LOCK = 4, 0.16, 8.0
CHANGES = {"neutral": 0.45, "harmful": 0.35, "helpful": 0.17, "unlocking": 0.03}
CHURN = 0.9  # how much of a parent's luck with each task its child keeps
SHOWN, PATCHED = 5, 0.3  # the failures that the proposer reads, and the chance that it patches each
SETTINGS = [("race", 0.05), ("race", 0.2), ("coevolve", 0.2), ("full", 1.0)]


@dataclass
class Harness:
    """Arrays cover the validation tasks and then the fresh ones."""

    skill: np.ndarray
    luck: np.ndarray
    patches: np.ndarray

    @property
    def solves(self):
        return self.skill + self.luck + self.patches > 0

    @property
    def true_score(self):
        return self.solves[VALIDATION:].mean()


class World:
    def __init__(self, seed):
        rng, size = np.random.default_rng(seed), VALIDATION + FRESH
        self.seed = seed
        self.kind = np.where(rng.random(size) < LOCKED_SHARE, rng.integers(LOCKED_KINDS, size=size), -1)
        easiness = rng.normal(0, 1.5, size) - LOCK * (self.kind >= 0)
        self.baselines = [Harness(easiness + a, rng.normal(size=size), np.zeros(size)) for a in (-0.6, -0.2)]

    def child(self, parent, failures, number):
        """The same kind and size of change for the same `number`, whatever the policy."""
        rng = np.random.default_rng([self.seed, number, 1])
        change = rng.choice(list(CHANGES), p=list(CHANGES.values()))
        skill = parent.skill + rng.exponential() * {"harmful": -0.3, "helpful": 0.12}.get(change, 0)
        if change == "unlocking":
            kind = self.kind == rng.integers(LOCKED_KINDS)
            skill = skill + LOCK * kind * (skill[kind].mean() < -LOCK / 2)
        luck = CHURN * parent.luck + np.sqrt(1 - CHURN**2) * rng.normal(size=len(skill))
        shown = rng.permutation(failures)[:SHOWN].astype(int)
        patches = CHURN * parent.patches
        patches[shown[rng.random(len(shown)) < PATCHED]] += 1.5
        return Harness(skill, luck, patches)


def search(seed, policy, fraction):
    """The winner's true score, whether `fresh` holds it, how far it is off, and the trials spent."""
    world, harnesses, failures, spent = World(seed), {}, {}, 0
    selector = Selector(range(VALIDATION), fraction, seed, policy=policy)

    def add(harness, parent=None):
        name = len(harnesses)
        harnesses[name], failures[name] = harness, []
        selector.add_candidate(name, parent, baseline=parent is None)

    def spend():
        nonlocal spent
        while trials := selector.ask():
            solves = {name: harnesses[name].solves for name in {trial.candidate for trial in trials}}
            for trial in trials:
                selector.tell(trial, score := float(solves[trial.candidate][trial.task]))
                spent += 1
                if not score:
                    failures[trial.candidate].append(trial.task)

    for baseline in world.baselines:
        add(baseline)
    spend()
    for _ in range(ITERATIONS):
        leader = selector.leader()
        for _ in range(CHILDREN):
            add(world.child(harnesses[leader], failures[leader], len(harnesses)), leader)
        spend()
    selector.finish()
    spend()
    best = selector.best()
    truth, (low, high) = harnesses[best.candidate].true_score, best.fresh
    return 100 * truth, low <= truth <= high, 100 * ((low + high) / 2 - truth), spent


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=200)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.episodes)
    print(f"the better baseline: {np.mean([100 * World(s).baselines[1].true_score for s in seeds]):.1f}")
    runs, summary = {}, {}
    for policy, fraction in SETTINGS:
        with ProcessPoolExecutor() as pool:
            searches = pool.map(partial(search, policy=policy, fraction=fraction), seeds, chunksize=5)
            runs[policy, fraction] = np.array(list(searches))
        score, cover, bias, trials = runs[policy, fraction].mean(0)
        summary[f"{policy}_{fraction}"] = {"score": round(score, 2), "fresh_cover": round(cover, 3)}
        print(
            f"{policy:>8} {fraction:<4}  winner {score:.2f} on fresh tasks; `fresh` holds it {cover:.0%} "
            f"(target 85 to 95%), centred {bias:+.1f} off; {trials:.0f} trials with the baselines'"
        )
    for ours, theirs, target in [(SETTINGS[0], SETTINGS[2], 0), (SETTINGS[1], SETTINGS[3], -1)]:
        gains = runs[ours][:, 0] - runs[theirs][:, 0]
        margin = 1.645 * gains.std() / np.sqrt(len(gains))
        print(f"{ours} less {theirs}: {gains.mean():+.2f} ± {margin:.2f} points (target {target} or more)")
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
