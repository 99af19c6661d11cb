"""A change that mends some tasks breaks others, and the race skips the tasks that look sure to pass."""

import math

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.model.forecast import Forecast
from coevolve.selection.values import Floats

BROKEN_SHARE = 0.2  # of the tasks that look sure from two outcomes, until the run shows less
PRIOR_TASKS = 20  # what that guess counts for
SOLVED = 0.9  # a mean score


def breakage(forecast: Forecast, ledger: Ledger) -> Floats | float:
    """The score that each of a family may have lost unseen.

    It fades as others run the tasks that it skipped, and its own fair sample of the tasks leaves none.
    """
    if not ledger.children:
        return 0.0
    counts = forecast.evidence.counts
    runs = counts.sum(0) + ledger.pool.history_runs
    on_trust = np.maximum(2 * forecast.chance - 1, 0) * 2 / np.maximum(runs, 2)
    checked = (counts * on_trust).sum(1) / np.maximum(counts.sum(1), 1)
    at_stake: Floats = np.maximum((forecast.open * (on_trust - checked[:, None])).sum(1), 0)
    return _broken_share(forecast, ledger) * at_stake


def _broken_share(forecast: Forecast, ledger: Ledger) -> float:
    """Judged by the tasks that the baselines solved. Only the first candidate on each counts: failures run again."""
    counts, totals = forecast.evidence.counts, forecast.evidence.totals
    in_full = np.array([ledger.entries[row].in_full for row in forecast.rows.tolist()])
    before = totals[in_full].sum(0) / np.maximum(counts[in_full].sum(0), 1)
    tried = (counts > 0) & ~in_full[:, None]
    tasks = np.flatnonzero((before >= SOLVED) & tried.any(0))
    first = tried[:, tasks].argmax(0), tasks
    lost = float((before[tasks] - totals[first] / counts[first]).sum())
    guess = BROKEN_SHARE * math.sqrt(forecast.evidence.traits.dispersion)
    return min(guess, (PRIOR_TASKS * guess + max(lost, 0)) / (PRIOR_TASKS + len(tasks)))
