"""What differs between benchmarks, estimated from the run by moments. Each starts from a weak guess."""

import numpy as np

from coevolve.selection.model.fit import Evidence, Fit, Traits, residuals
from coevolve.selection.values import Floats

GUESS_WEIGHT = 15.0  # how many tasks or pairs of outcomes a guess is worth
# The normal approximation overstates how far apart the tasks lie that everyone passes or fails.
SPREAD_SHRINKAGE = 0.85
# The parts of a fractional score fail together on like tasks, so they tell less than their scatter suggests.
CLUSTERING = 2.3
# A pass where the parent passed cannot show a gain, so agreement must never count as proof of equality.
KINSHIP_BOUNDS = 0.05, 0.75


def learn(evidence: Evidence, fit: Fit, squares: float, repeats: int) -> Traits:
    """The traits that this fit suggests. `squares` is the sum of the squared scores in the evidence."""
    traits, trials, scores = evidence.traits, evidence.trials, evidence.scores
    surprise, slope = residuals(evidence, fit.ability, fit.easiness)
    variance = (slope * traits.dispersion) ** 2  # of one trial in each cell
    fitted = float((1 - fit.easiness.variance / traits.task_spread**2).sum())  # tasks' worth of freedom

    # A score scatters less than a coin flip of the same mean by exactly the mean of x (1 - x).
    softness = max(0.0, float(trials @ scores) - squares)
    within = max(0.0, squares - float(trials @ scores**2))
    between = float(trials @ (surprise**2 * variance)) * len(trials) / max(len(trials) - fitted, 1)
    scatter = CLUSTERING * (between + within) + 0.2
    dispersion = max(0.02, scatter / (scatter + softness))

    guess = Traits().task_spread ** 2 * dispersion
    squared = SPREAD_SHRINKAGE * fit.easiness.mean @ fit.easiness.mean
    task_spread = np.sqrt((squared + GUESS_WEIGHT * guess) / (fitted + GUESS_WEIGHT))

    inflation = caution(traits)
    persistence = 1.0
    if repeats > 1:
        if_independent = float((trials - 1) @ variance) / inflation
        persistence = min(max(1 - (within + 0.5) / (if_independent + 1), 0.05), 0.99)
    kinship = _kinship(evidence, surprise * np.sqrt(inflation), persistence)
    return Traits(float(task_spread), dispersion, persistence, kinship)


def caution(traits: Traits) -> float:
    """The model's variance over the real one."""
    return CLUSTERING - (CLUSTERING - 1) * traits.dispersion


def _kinship(evidence: Evidence, surprise: Floats, persistence: float) -> float:
    """From how far children's surprises lie from their parents' on the same tasks."""
    if not (elders := evidence.elders):
        return Traits().kinship
    pairs = (elders.inherited > 0) & (evidence.distance[evidence.rows, elders.rows] == 1)
    if_unrelated = (1 / evidence.worth + 1 / evidence.worth[elders.index])[pairs].sum()
    found = ((surprise - surprise[elders.index])[pairs] ** 2).sum()
    shared = (if_unrelated - found) / 2 / persistence
    kinship = (shared + GUESS_WEIGHT * Traits().kinship) / (pairs.sum() + GUESS_WEIGHT)
    return float(np.clip(kinship, *KINSHIP_BOUNDS))
