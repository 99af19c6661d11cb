"""The 90% intervals of a forecast. They are wider than its variance says, since the model may be wrong."""

import numpy as np

from coevolve.selection.ledger import Ledger
from coevolve.selection.model.breakage import breakage
from coevolve.selection.model.forecast import Forecast
from coevolve.selection.values import Z90, Floats

# Tasks that have not run were passed over for a reason, so all their log-odds may be off by this much,
MISFIT = 0.35
# and a prediction far from what anyone has scored on them by this share of the distance.
OVERREACH = 0.2
# What a generation of picking keeps of a full run's noise variance, and how much more if all ran in full.
INHERITED_LUCK, THOROUGH_LUCK = 0.17, 1.73
STREAK = 2  # after so many failures or passes and nothing else, only the prior speaks against an extreme


def bounds(forecast: Forecast, ledger: Ledger) -> Floats:
    """Four rows: the low and high ends on these tasks, and those on new tasks."""
    counts, totals, mean = forecast.evidence.counts, forecast.evidence.totals, forecast.mean
    runs = counts.sum(0)
    reach = (forecast.open * (forecast.predicted - totals.sum(0) / np.maximum(runs, 1))) @ (runs > 0)
    misfit = (MISFIT * forecast.by_easiness.sum(1)) ** 2 + (OVERREACH * reach) ** 2
    half_a_trial = (forecast.unit * (forecast.open > 0)).max(1) / 2  # scores move in steps
    variance = np.maximum(forecast.covariance.diagonal(), 0) + misfit
    below, above = Z90 * np.sqrt([variance + breakage(forecast, ledger) ** 2, variance]) + half_a_trial
    fresh_low, fresh_high = _on_new_tasks(forecast, misfit)
    fresh_low -= np.maximum(_overfit(forecast, ledger), below - above)

    ends = np.array([mean - below, mean + above, fresh_low, fresh_high])
    trials, total = counts.sum(1), totals.sum(1)
    ends[0::2, (trials >= STREAK) & (total == 0)] = 0
    ends[1::2, (trials >= STREAK) & (total == trials)] = 1
    ends[:2] = ends[:2].clip(forecast.banked, forecast.banked + forecast.open.sum(1))
    return ends


def _on_new_tasks(forecast: Forecast, misfit: Floats) -> tuple[Floats, Floats]:
    """The interval of each score where its luck on these tasks does not carry."""
    fit, pool = forecast.fit, forecast.pool
    by_easiness = forecast.slope * pool.weights
    by_ability = np.diag(by_easiness.sum(1)) - by_easiness @ fit.link.T
    variance = ((by_ability @ fit.covariance) * by_ability).sum(1) + by_easiness**2 @ fit.easiness.variance
    for members in pool.groups.values():  # these tasks are only a sample of their kind
        variance += forecast.chance[:, members].var(1) * (pool.weights[members] ** 2).sum()
    mean, margin = forecast.chance @ pool.weights, Z90 * np.sqrt(variance + misfit)
    # A normal interval closes up near 0 and 1. No model knows more than a full run's trials can tell.
    trials = pool.repeats / float(pool.weights @ pool.weights) / forecast.evidence.traits.dispersion
    low, high = _wilson(mean, trials)
    return np.minimum(mean - margin, low), np.maximum(mean + margin, high)


def _wilson(rate: Floats, trials: float) -> tuple[Floats, Floats]:
    pull = Z90**2 / trials
    reach = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return (rate + pull / 2 - reach) / (1 + pull), (rate + pull / 2 + reach) / (1 + pull)


def _overfit(forecast: Forecast, ledger: Ledger) -> Floats:
    """How much of each score may be luck that looks like ability.

    Each ancestor was chosen, and each change written, with an eye on these very tasks, and that luck is
    inherited. The prior discounts the luck of the final pick, but too little if the candidates are all but equal.
    """
    pool, entries = forecast.pool, [ledger.entries[row] for row in forecast.rows.tolist()]
    thoroughness = len(ledger) / (len(ledger.entries) * pool.size * pool.repeats)
    picks = (INHERITED_LUCK + THOROUGH_LUCK * thoroughness**2) * np.array(
        [entry.generation for entry in entries]
    )
    picks += np.log(len(ledger.entries)) / 4 * np.array([not entry.baseline for entry in entries])
    overfit: Floats = np.sqrt(picks * (forecast.scatter**2 @ pool.weights**2))
    return overfit
