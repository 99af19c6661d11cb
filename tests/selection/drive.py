"""Made-up searches for the selection tests."""

import numpy as np

from coevolve import Selector


def outcomes(seed, candidates=10, tasks=40, spread=0.6):
    """Pass or fail for each candidate on each task, from abilities and difficulties."""
    rng = np.random.default_rng(seed)
    margin = rng.normal(0, spread, (candidates, 1)) + rng.normal(0, 1.2, tasks)
    return (margin + rng.normal(size=margin.shape) > 0).astype(float)


def selector_for(table, **options):
    return Selector([f"t{t}" for t in range(table.shape[1])], **options)


def score_of(table, trial):
    return float(table[int(trial.candidate[1:]), int(trial.task[1:])])


def drain(selector, table):
    asked = []
    while trials := selector.ask():
        asked += trials
        for trial in trials:
            selector.tell(trial, score_of(table, trial))
    return asked


def bill(selector, table, prices):
    """Run all that it asks for. Returns what each trial cost."""
    paid = []
    while trials := selector.ask():
        for trial in trials:
            paid.append(price := float(prices[int(trial.candidate[1:]), int(trial.task[1:])]))
            selector.tell(trial, score_of(table, trial), cost=price)
    return paid


def started(table, **options):
    """A selector whose two baselines have run."""
    selector = selector_for(table, **options)
    selector.add_candidate("c0", baseline=True)
    selector.add_candidate("c1", baseline=True)
    drain(selector, table)
    return selector


def add(selector, row):
    selector.add_candidate(f"c{row}", parent=f"c{row // 2}" if row > 1 else None, baseline=row < 2)


def search(table, **options):
    """Run a whole search. Returns the selector, and the trials after each arrival and after `finish`."""
    selector, rounds = selector_for(table, **options), []
    for row in range(len(table)):
        add(selector, row)
        rounds.append(drain(selector, table))
    selector.finish()
    return selector, [*rounds, drain(selector, table)]


def replay(table, rounds, **options):
    """Rebuild a search from its outcomes without asking for anything, as a resumed run does."""
    selector = selector_for(table, **options)
    for row, trials in enumerate(rounds):
        if row < len(table):
            add(selector, row)
            selector.close_iteration()
        for trial in trials:
            selector.observe(trial.candidate, trial.task, score_of(table, trial), trial.repeat, charge=True)
    return selector
