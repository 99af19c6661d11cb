"""An Optuna objective that scores parameters on many tasks, and runs only the trials that matter."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from coevolve.errors import InputError
from coevolve.integrations.rejoin import on_arrival, rejoin
from coevolve.plugins import extra
from coevolve.search.dispatch.scoring import Scored, by_name, spend
from coevolve.selection import Estimate, Selector
from coevolve.selection.values import whole
from coevolve.tables.matrix import Result

with extra("optuna"):
    import optuna

_RESULTS = "coevolve:results"


class Winner(NamedTuple):
    params: dict[str, Any]
    estimate: Estimate
    """Its `candidate` is the number of the first Optuna trial that had these parameters."""


class Objective:
    """Pass it to `study.optimize`, then call `finish(study)` for the winner.

    Optuna freezes a trial's value when the trial ends, while the race goes on testing earlier
    parameters. So `study.best_trial` knows less than `finish` does.

    Outcomes live in the study's user attributes and nowhere else. A stored study therefore resumes,
    and threads or processes can share one.

    Args:
        suggest: Calls `trial.suggest_*` for each parameter.
        score: `score(params, task)` gives a number from 0 to 1, or that and the dollars it cost.
        tasks: A list, or a mapping by name.
        fraction: Each new set of parameters adds this share of the tasks to the budget.
        workers: Threads that call `score` within one Optuna trial.
    """

    def __init__(
        self,
        suggest: Callable[[optuna.Trial], object],
        score: Callable[[dict[str, Any], Any], Scored],
        tasks: Mapping[str, Any] | Iterable[Any],
        *,
        fraction: float = 0.2,
        workers: int = 1,
        seed: int = 0,
    ) -> None:
        self._suggest, self._score, self._tasks = suggest, score, by_name(tasks, "tasks")
        self._fraction, self._workers, self._seed = fraction, whole(workers, "workers", 1), seed

    def __call__(self, trial: optuna.Trial) -> float:
        if trial.study.directions != [optuna.study.StudyDirection.MAXIMIZE]:
            raise InputError('higher scores are better: create the study with direction="maximize"')
        self._suggest(trial)
        selector, params = self._restore(trial.study, trial)
        self._race(selector, params, trial, on_arrival(selector))
        own = next(name for name, values in params.items() if _key(values) == _key(trial.params))
        return selector.estimates()[own].mean

    def finish(self, study: optuna.Study) -> Winner:
        """Spend what was saved on the leaders. The study can go on afterwards."""
        selector, params = self._restore(study, None)
        if not params:
            raise InputError("the study has no completed trial of this objective")
        selector.finish()
        self._race(selector, params, study, selector.remaining())
        best = selector.best()
        return Winner(params[best.candidate], best)

    def _restore(self, study: optuna.Study, new: optuna.Trial | None) -> tuple[Selector, dict[str, Any]]:
        """The race among the parameters of completed trials and of `new`, and those parameters by name."""
        trials = study.get_trials(deepcopy=False)
        first: dict[str, str] = {}
        names = {str(t.number): first.setdefault(_key(t.params), str(t.number)) for t in trials}
        # A trial that failed or still runs is left out, so that its crash cannot fail another.
        params = {
            names[str(t.number)]: t.params
            for t in trials
            if t.state == optuna.trial.TrialState.COMPLETE and _RESULTS in t.user_attrs
        }
        holders: list[Any] = [*trials, study]
        results = [
            Result(names[number], *rest)
            for holder in holders
            for number, *rest in holder.user_attrs.get(_RESULTS, ())
        ]
        if new is not None:
            params.setdefault(first.get(_key(new.params), str(new.number)), new.params)
        # Each trial has its own seed, or two at once would pick the same tasks for the leader.
        selector = Selector(self._tasks, self._fraction, self._seed + (new.number if new else 0))
        rejoin(selector, self._tasks, params, results)
        return selector, params

    def _race(
        self, selector: Selector, params: dict[str, Any], holder: optuna.Trial | optuna.Study, most: int
    ) -> None:
        kept = list(holder.user_attrs.get(_RESULTS, ()))
        limit = len(kept) + most

        def keep(result: Result) -> None:
            kept.append(list(result))
            holder.set_user_attr(_RESULTS, list(kept))

        holder.set_user_attr(_RESULTS, list(kept))
        spend(
            selector,
            lambda trial: self._score(dict(params[trial.candidate]), self._tasks[trial.task]),
            keep,
            self._workers,
            lambda out: len(kept) + out < limit,
        )


def _key(params: Mapping[str, Any]) -> str:
    return json.dumps(params, sort_keys=True, default=repr)
