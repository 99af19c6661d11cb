"""`coevolve compare`: a search with no proposals, whose baselines are the entrants and are raced."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coevolve.benchmarks import Split, Task
from coevolve.candidates import Files, digest, write
from coevolve.errors import InputError
from coevolve.models import ModelSettings
from coevolve.search.commands.running import run_project
from coevolve.search.comparisons.conclusion import Comparison, conclude
from coevolve.search.comparisons.lineup import ByModel, line_up, sibling
from coevolve.search.comparisons.until_sure import POLICY
from coevolve.search.setup import identity
from coevolve.search.setup.config import Config, load_config
from coevolve.search.setup.project import Project
from coevolve.search.spending.oversight import Oversight
from coevolve.selection.values import number
from coevolve.store import Ranked
from coevolve.tables.matrix import Result


@dataclass(frozen=True)
class Compared:
    comparison: Comparison
    leaderboard: list[Ranked]
    caveats: list[str]
    record: Path


class _Untested(Project):
    """A comparison neither runs the test split nor keeps a reserve for it."""

    def tasks(self, split: Split) -> list[Task]:
        return [] if split == "test" else super().tasks(split)


def compare_in(
    folder: str,
    sources: Sequence[str],
    into: str | None,
    models: Sequence[str],
    trials: int | None,
    dollars: float | None,
    oversight: Oversight,
) -> Compared:
    """Race on the project's validation tasks. The same entrants under the same conditions resume."""
    config = load_config(folder)
    with _Untested(config, writing=False) as project:
        if models and not project.benchmark.uses_model:
            raise InputError("this benchmark does not call [model]; put each model's name in a harness")
        entrants = line_up(project, sources, into, models)
        settings = [sibling(config.model, name) for name in models]
        budget = _budget(project.tasks("val"), len(entrants), config.selection.repeats, trials, dollars)
        home = project.record / "comparisons" / _key(project, entrants, settings)
        expected_tokens = project.benchmark.expected_tokens
    with TemporaryDirectory() as scratch:
        for name, files in entrants.items():
            write(files, Path(scratch, name))
        budget["search"] |= {"baselines": [str(Path(scratch, name)) for name in entrants], "iterations": 0}
        budget["selection"] |= {"policy": POLICY, "start": "race", "estimator": None, "fraction": 1.0}
        config = load_config(folder, budget)
        if settings:
            config = _with_models(config, settings, expected_tokens)
        with _Untested(config, home) as project:
            return _read(project, run_project(project, oversight).cost)


def _budget(
    tasks: Sequence[Task], entrants: int, repeats: int, trials: int | None, dollars: float | None
) -> dict[str, dict[str, Any]]:
    """The cap, and each entrant's share of it."""
    if trials is None:
        if not (dollars := number(dollars, "--dollars")):
            raise InputError("--dollars must be above 0")
        return {"search": {"max_cost": dollars}, "selection": {"dollars": dollars / entrants, "counts": None}}
    sizes = Counter(task.group for task in tasks)
    share = min(len(tasks), trials // (entrants * repeats))
    if share < len(sizes):
        raise InputError(f"{entrants} entrants need at least {entrants * repeats * len(sizes)} trials")
    counts = dict.fromkeys(sizes, 1)
    for _ in range(share - len(sizes)):
        counts[min(sizes, key=lambda group: counts[group] / sizes[group])] += 1
    return {"search": {"max_trials": trials}, "selection": {"dollars": None, "counts": counts}}


def _key(project: Project, entrants: Mapping[str, Files], models: Sequence[ModelSettings]) -> str:
    """A digest of all that decides the outcomes, so that those of different comparisons never mix."""
    config = project.config
    deciding = [
        {name: digest(files) for name, files in entrants.items()},
        identity.conditions(project),
        {model.name: model.identity(config.folder) for model in models},
        [config.search.seed, config.selection.repeats],
    ]
    return identity.digest_of(deciding)[:12]


def _with_models(config: Config, models: Sequence[ModelSettings], tokens: tuple[int, int]) -> Config:
    for model in models:
        model.key()  # a missing key shows before the others have spent anything
        if config.search.max_cost is not None:
            model.require_price()
    # The plan and the question about money are made for the dearest.
    dearest = max(models, key=lambda model: (model.paid, model.price(*tokens) or 0, model.name))
    benchmark = replace(config.benchmark, factory=partial(ByModel, config.benchmark, models))
    return replace(config, benchmark=benchmark, model=dearest)


def _read(project: Project, cost: float) -> Compared:
    store, lines = project.store, project.store.leaderboard()
    estimates = [line.estimate for line in lines]
    results = [Result(outcome.candidate, outcome.task, outcome.score) for outcome in store.scored("val")]
    groups = [task.group for task in project.tasks("val")]
    comparison = conclude(estimates[0], estimates, results, groups, cost)
    return Compared(comparison, lines, project.benchmark.caveats(), project.home)
