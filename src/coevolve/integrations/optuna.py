"""An Optuna objective that scores parameters on many tasks, and runs only the trials that matter."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from coevolve.errors import InputError
from coevolve.integrations.rejoin import rejoin
from coevolve.plugins import extra
from coevolve.search.dispatch.scoring import Scored, by_name, spend
from coevolve.selection import Estimate, Selector, Trial
from coevolve.selection.values import whole
from coevolve.tables.matrix import Result

with extra("optuna"):
    import optuna

TOLERANCE, FRACTION = 0.001, 0.5
_RESULTS = "coevolve:results"
_PAGE = 50  # outcomes in one user attribute, which a storage writes anew whenever it grows


class Winner(NamedTuple):
    params: dict[str, Any]
    estimate: Estimate
    """Its `candidate` is the number of the first Optuna trial that had these parameters."""


class _Field(NamedTuple):
    """A race among a study's parameters. Each set is named by the number of the first trial that had it."""

    selector: Selector
    params: dict[str, dict[str, Any]]
    """Of those in the race, by name."""
    names: dict[str, str]
    """Of all that any trial had, by `_key`."""


class Objective:
    """Pass it to `study.optimize`, then call `finish(study)` for the winner.

    An Optuna trial only screens its parameters, which is enough to guide the sampler. So
    `study.best_trial` knows far less than `finish` does.

    Outcomes live in the study's user attributes and nowhere else. A stored study therefore resumes,
    and threads or processes can share one.

    Args:
        suggest: Calls `trial.suggest_*` for each parameter.
        score: `score(params, task)` gives a number from 0 to 1, or that and the dollars it cost.
        tasks: A list, or a mapping by name.
        tolerance: `finish` stops once its winner is expected to trail the best by no more than this.
        fraction: A cap: each new set of parameters adds this share of a full run to what may be spent.
        workers: Threads that call `score` within one Optuna trial.
    """

    def __init__(
        self,
        suggest: Callable[[optuna.Trial], object],
        score: Callable[[dict[str, Any], Any], Scored],
        tasks: Mapping[str, Any] | Iterable[Any],
        *,
        tolerance: float = TOLERANCE,
        fraction: float = FRACTION,
        workers: int = 1,
        seed: int = 0,
    ) -> None:
        self._suggest, self._score, self._tasks = suggest, score, by_name(tasks, "tasks")
        self._tolerance, self._fraction = tolerance, fraction
        self._workers, self._seed = whole(workers, "workers", 1), seed
        self._last: tuple[optuna.Study, int, _Field] | None = None

    def __call__(self, trial: optuna.Trial) -> float:
        if trial.study.directions != [optuna.study.StudyDirection.MAXIMIZE]:
            raise InputError('higher scores are better: create the study with direction="maximize"')
        self._suggest(trial)
        trials = trial.study.get_trials(deepcopy=False)
        alone = all(other.state.is_finished() for other in trials[: trial.number])
        field = self._carried_on(trial, trials) or self._restore(trial.study, trials, trial)
        self._race(field, trial)
        mean = field.selector.estimates()[field.names[_key(trial.params)]].mean
        self._last = (trial.study, trial.number, field) if alone else None
        return mean

    def finish(self, study: optuna.Study) -> Winner:
        """Race the leaders to the tolerance. The study can go on afterwards, and so can the race."""
        self._last = None
        field = self._restore(study, study.get_trials(deepcopy=False), None)
        if not field.params:
            raise InputError("the study has no completed trial of this objective")
        field.selector.finish()
        self._race(field, study)
        best = field.selector.best()
        return Winner(field.params[best.candidate], best)

    def _carried_on(self, new: optuna.Trial, trials: list[optuna.trial.FrozenTrial]) -> _Field | None:
        """The last trial's race with `new` in it, if nothing else has happened. It saves reading all outcomes."""
        if (last := self._last) is None or last[:2] != (new.study, new.number - 1):
            return None
        field, before = last[2], trials[new.number - 1]
        if _key(new.params) in field.names or not _completed(before) or _breaks_a_constraint(before):
            return None
        name = field.names[_key(new.params)] = str(new.number)
        field.params[name] = new.params
        field.selector.add_candidate(name)
        return field

    def _restore(
        self, study: optuna.Study, trials: list[optuna.trial.FrozenTrial], new: optuna.Trial | None
    ) -> _Field:
        """The race among the parameters of completed trials and of `new`."""
        first: dict[str, str] = {}
        names = {str(t.number): first.setdefault(_key(t.params), str(t.number)) for t in trials}
        # A trial that failed or still runs is left out, so that its crash cannot fail another.
        done = [t for t in trials if _completed(t)]
        params = {names[str(t.number)]: t.params for t in done}
        results = [
            Result(names[number], *rest)
            for holder in (*trials, study)
            for page in _pages(holder)
            for number, *rest in page
        ]
        if new is not None:
            params.setdefault(first.setdefault(_key(new.params), str(new.number)), new.params)
        selector = Selector(self._tasks, self._fraction, self._seed, tolerance=self._tolerance)
        rejoin(selector, self._tasks, params, results)
        for t in filter(_breaks_a_constraint, done):
            selector.exclude(names[str(t.number)])
        return _Field(selector, params, first)

    def _race(self, field: _Field, holder: optuna.Trial | optuna.Study) -> None:
        page: list[list[Any]] = []
        number = len(_pages(holder))

        def run(trial: Trial) -> Scored:
            return self._score(dict(field.params[trial.candidate]), self._tasks[trial.task])

        def keep(result: Result) -> None:
            nonlocal page, number
            if len(page) == _PAGE:
                page, number = [], number + 1
            page = [*page, list(result)]
            holder.set_user_attr(f"{_RESULTS}:{number}", page)

        holder.set_user_attr(f"{_RESULTS}:{number}", page)  # marks a trial as ours, even if it runs nothing
        spend(field.selector, run, keep, self._workers)


def _completed(trial: optuna.trial.FrozenTrial) -> bool:
    return trial.state == optuna.trial.TrialState.COMPLETE and bool(_pages(trial))


def _breaks_a_constraint(trial: optuna.trial.FrozenTrial) -> bool:
    return any(violation > 0 for violation in trial.constraints.values())


def _pages(holder: Any) -> list[list[list[Any]]]:
    return [page for key, page in holder.user_attrs.items() if key.startswith(_RESULTS)]


def _key(params: Mapping[str, Any]) -> str:
    return json.dumps(params, sort_keys=True, default=repr)
