"""`coevolve evaluate`: one harness on a whole split, outside any search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coevolve.benchmarks import Split
from coevolve.errors import CoevolveError, InputError
from coevolve.search.dispatch.health import Health
from coevolve.search.dispatch.runner import Runner
from coevolve.search.dispatch.sweep import crashed, record_looks, unscored
from coevolve.search.dispatch.trials import Trials
from coevolve.search.proposals.admission import Admission
from coevolve.search.setup import identity
from coevolve.search.setup.config import load_config
from coevolve.search.setup.entrants import Entrant, from_source
from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import Budget
from coevolve.search.spending.oversight import Oversight, Watcher
from coevolve.search.spending.plan import Plan
from coevolve.search.spending.prices import Amount, Prices
from coevolve.selection import mean_interval
from coevolve.store import OUTSIDE_THE_SEARCH, Recorded
from coevolve.store.analysis import score_grid


@dataclass(frozen=True)
class Evaluation:
    candidate: str
    split: Split
    score: float
    fresh: tuple[float, float]
    """The 90% interval for the score on new tasks."""
    trials: int
    crashes: int
    missing: int
    """Trials that faults or a cap kept from a score."""
    cost: float
    groups: dict[str, float]
    metrics: dict[str, float]
    """Means for one trial."""


def evaluate(
    folder: str | Path,
    harness: str | Path,
    split: Split = "val",
    *,
    yes: bool = False,
    retry_failed: bool = False,
    watcher: Watcher | None = None,
    **sections: Mapping[str, Any],
) -> Evaluation:
    """Score a candidate, a shipped harness or a folder. Trials that the project already has are not run again."""
    with Project(load_config(folder, sections)) as project:
        if split not in ("val", "test") or not project.tasks(split):
            raise InputError(f"this benchmark has no {split} split to evaluate on")
        identity.adopt(project, identity.check(project))
        name, guests = _find(project, str(harness))
        evaluated = project.store.outcomes((OUTSIDE_THE_SEARCH,), split) if retry_failed else []
        retried = [outcome for outcome in evaluated if outcome.candidate == name]
        complete(project, Oversight(watcher, yes), [name], [split], guests, retried)
        return _evaluation(project, name, split)


def complete(
    project: Project,
    oversight: Oversight,
    names: Sequence[str],
    splits: Sequence[Split],
    guests: Sequence[Entrant] = (),
    retried: Sequence[Recorded] = (),
) -> Amount:
    """Run all that these candidates lack of the splits, and again the crashes among `retried`.

    The search never sees it, and the caps count from 0. Returns what it spent.
    """
    earlier = project.store.scored("val")
    trials = Trials(budget := Budget(project, earlier, apart=True))
    jobs = [job for split in splits for job in unscored(project, names, split)]
    jobs += crashed(project, retried, OUTSIDE_THE_SEARCH)
    budget.check_fit(budget.prices.of(len(jobs)), "the evaluation")
    oversight.announce(budget, Plan.of({" and ".join(splits): len(jobs)}, budget.prices))
    Admission(trials).admit_given(guests)
    if "test" in splits:
        record_looks(project, names, OUTSIDE_THE_SEARCH)
        earlier = project.store.scored("test") + earlier  # there may be no other trial that has worked
    # An outage here must not void what the search recorded, so its crashes are left out.
    health = Health(trials, [outcome for outcome in earlier if not outcome.crash][-1:])
    with Runner(trials, health, oversight) as runner:
        runner.sweep("evaluating", jobs)
    return budget.spent


def _find(project: Project, source: str) -> tuple[str, list[Entrant]]:
    """A harness's name in the store, with the harness itself if it is not there yet."""
    known = project.store.candidates(guests=True)
    if any(candidate.name == source and candidate.role != "guest" for candidate in known):
        return source, []
    try:
        entrant = from_source(project, source, "guest", [candidate.name for candidate in known], typed=True)
    except InputError:
        if any(candidate.name == source for candidate in known):
            return source, []
        raise
    same = [candidate.name for candidate in known if candidate.digest == entrant.candidate.digest]
    return (same[0], []) if same else (entrant.candidate.name, [entrant])


def _evaluation(project: Project, name: str, split: Split) -> Evaluation:
    outcomes = [outcome for outcome in project.store.scored(split) if outcome.candidate == name]
    if not outcomes:
        raise CoevolveError(f"no trial of {name} finished")
    scores, tally = score_grid(outcomes)[name], Prices(project, outcomes).tallies[name]
    groups = {task.id: task.group for task in project.tasks(split) if task.id in scores}
    mean, low, high = mean_interval([scores[task] for task in groups], list(groups.values()))
    by_group = {
        group: mean_interval([scores[task] for task in groups if groups[task] == group])[0]
        for group in dict.fromkeys(groups.values())
        if group
    }
    return Evaluation(
        name, split, mean, (low, high), len(outcomes), tally.crashes, len(unscored(project, [name], split)),
        sum(outcome.cost for outcome in outcomes), by_group, tally.means(),
    )  # fmt: skip
