"""Run every candidate of a finished search in full, and see how good its estimates were."""

import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from coevolve.benchmarks import Split
from coevolve.errors import InputError
from coevolve.search.commands.evaluating import complete
from coevolve.search.setup import identity
from coevolve.search.setup.config import load_config
from coevolve.search.setup.entrants import unique
from coevolve.search.setup.project import Project
from coevolve.search.spending.oversight import Oversight, Watcher
from coevolve.search.summary.measures import rank_of, spearman
from coevolve.search.summary.wording import percent
from coevolve.selection import mean_interval
from coevolve.store import Reader
from coevolve.store.analysis import score_grid
from coevolve.tables.matrix import Matrix, Result, write_matrix


class Unfinished(InputError):
    """The work stopped short, and goes on if it is run again."""


class Audited(NamedTuple):
    candidate: str
    estimate: float
    score: float
    """On every validation task."""
    test: float | None


class Audit(NamedTuple):
    spearman: float | None
    """Of the estimates with the full scores; None where either is the same for all."""
    winner_rank: int
    regret: float
    """The best full score less the winner's."""
    candidates: list[Audited]
    """The winner first."""
    trials: int = 0
    """What the call that made it spent, as is `cost`."""
    cost: float = 0.0

    def describe(self) -> str:
        name, _, score, _ = self.candidates[0]
        text = f"Run in full, the winner {name} scores {percent(score)} and ranks {self.winner_rank}"
        text += f" of {len(self.candidates)}"
        if self.regret:
            text += f", {100 * self.regret:.1f} points from the best"
        if self.spearman is not None:
            text += f". Spearman's correlation of the estimates with the full scores is {self.spearman:.2f}"
        return f"{text}."


def audit(
    folder: str | Path,
    *,
    test: bool = False,
    matrix: str | Path | None = None,
    yes: bool = False,
    watcher: Watcher | None = None,
    **sections: Mapping[str, Any],
) -> Audit:
    """`test` also runs everyone on the test split. `matrix` is a new file for `coevolve replay`."""
    if matrix and (Path(matrix).exists() or not Path(matrix).parent.is_dir()):
        raise InputError(f"{matrix} must be a new file in a folder that exists")
    with Project(load_config(folder, sections)) as project:
        if not project.store.fact("finished"):
            cure = f"coevolve run {shlex.quote(str(project.config.folder))}"
            raise InputError(f"only a finished search can be audited; finish it with: {cure}")
        if test and not project.tasks("test"):
            raise InputError("this benchmark has no test split")
        identity.adopt(project, identity.check(project))
        found = audit_project(project, Oversight(watcher, yes), ["val", "test"] if test else ["val"])
        if matrix:
            write_matrix(Path(matrix), matrix_of([project.store]))
        return found


def audit_project(project: Project, oversight: Oversight, splits: list[Split]) -> Audit:
    """The search never sees these trials, so its winner stands."""
    spent = complete(project, oversight, [line.candidate for line in project.store.leaderboard()], splits)
    if (found := read_audit(project.store)) is None:
        raise Unfinished("faults or a cap kept the audit from finishing; run it again to go on")
    return found._replace(trials=spent.trials, cost=round(spent.cost, 10))


def read_audit(run: Reader) -> Audit | None:
    """None unless every candidate has run every validation task."""
    leaderboard, scores, tested = run.leaderboard(), full_scores(run, "val"), full_scores(run, "test")
    if any(line.candidate not in scores for line in leaderboard):
        return None
    rows = [
        Audited(line.candidate, line.mean, scores[line.candidate], tested.get(line.candidate))
        for line in leaderboard
    ]
    estimates, truth = (np.array(column).round(12) for column in list(zip(*rows, strict=True))[1:3])
    # A candidate that breaks a limit was never in the running.
    eligible = truth[[not line.excluded or line is leaderboard[0] for line in leaderboard]]
    return Audit(spearman(estimates, truth), rank_of(0, eligible), float(eligible.max() - truth[0]), rows)


def full_scores(run: Reader, split: Split) -> dict[str, float]:
    """Of the candidates that have run the whole split."""
    tasks = run.tasks(split)
    groups = [task.group for task in tasks]
    return {
        name: mean_interval([scores[task.id] for task in tasks], groups)[0]
        for name, scores in score_grid(run.scored(split)).items()
        if len(scores) == len(tasks)
    }


def matrix_of(runs: Iterable[Reader]) -> Matrix:
    """Every candidate that ran all validation tasks, once, whatever each search called it."""
    results, parents, groups = list[Result](), dict[str, str](), dict[str, str]()
    names: dict[str, str] = {}
    for run in runs:
        whole, digests = full_scores(run, "val"), {c.name: c.digest for c in run.candidates()}
        new = {}
        for candidate in run.candidates():
            if candidate.name in whole and candidate.digest not in names:
                new[candidate.name] = names[candidate.digest] = unique(candidate.name, names.values())
                if candidate.parents and (parent := names.get(digests[candidate.parents[0]])):
                    parents[new[candidate.name]] = parent
        # Candidates in order of arrival and tasks in the benchmark's, whichever trial finished first.
        order = {name: place for place, name in enumerate(new)}
        places = {task.id: place for place, task in enumerate(run.tasks())}
        outcomes = sorted(
            (outcome for outcome in run.scored("val") if outcome.candidate in new),
            key=lambda outcome: (order[outcome.candidate], places[outcome.task]),
        )
        results += [Result(new[o.candidate], o.task, o.score, o.metrics["dollars"] or None) for o in outcomes]
        groups |= {task.id: task.group for task in run.tasks()}
    return Matrix(results, parents, groups if len(set(groups.values())) > 1 else {})
