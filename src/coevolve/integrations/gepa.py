"""GEPA with its validation runs raced: it proposes, and the race says whom to build on and who won.

GEPA asks its evaluation policy for one batch of tasks a candidate, and does not say which candidate.
That allows no race. So the policy here answers "none", and races through the adapter when GEPA next
asks for a score: by then the newcomer and its parent are in GEPA's state. Every outcome is written to
that state, so GEPA counts it, saves it and can merge on it.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from coevolve.errors import InputError
from coevolve.plugins import extra
from coevolve.search.dispatch.scoring import checked
from coevolve.selection import Estimate, Selector, Trial
from coevolve.selection.values import Z90

with extra("gepa"):
    import gepa
    from gepa.adapters.default_adapter.default_adapter import DefaultAdapter
    from gepa.core.data_loader import ensure_loader
    from gepa.core.state import GEPAState

# Looser than under Optuna: GEPA's minibatches turn good candidates away, which no final race makes up for.
TOLERANCE, FRACTION = 0.005, 0.5
# The most that is held back for the final race: as a share of `max_metric_calls`, and in full runs.
RESERVE_SHARE, RESERVE_RUNS = 1 / 3, 4
# Of each candidate's doubt, when a parent is drawn. With all of it, the many that were barely screened win too often.
DARING = 0.5
_CAPS = ("max_metric_calls", "max_reflection_cost")


@dataclass(frozen=True, kw_only=True)
class RacedResult(gepa.GEPAResult):  # type: ignore[misc]
    """GEPA's result, with the race's winner and estimates in place of means over unequal tasks."""

    best: Estimate
    estimates: list[Estimate]

    @property
    def best_idx(self) -> int:
        return int(self.best.candidate)


def optimize(
    seed_candidate: dict[str, str],
    trainset: Any,
    valset: Any = None,
    *,
    tolerance: float = TOLERANCE,
    fraction: float = FRACTION,
    **options: Any,
) -> RacedResult:
    """`gepa.optimize` with the same arguments, and two more.

    Args:
        tolerance: The final race stops once its winner is expected to trail the best by no more than this.
        fraction: A cap: each accepted candidate adds this share of a full run to what may be spent.
    """
    if options.get("adapter") is None:
        if options.get("task_lm") is None:
            raise InputError("give an adapter or a task_lm")
        options["adapter"] = DefaultAdapter(options.pop("task_lm"), options.pop("evaluator", None))
    if not options.get("stop_callbacks") and all(options.get(cap) is None for cap in _CAPS):
        raise InputError(f"nothing would stop this run: give {', '.join(_CAPS)} or stop_callbacks")
    race = Race(options["adapter"], trainset if valset is None else valset, tolerance, fraction, options)
    options = {"candidate_selection_strategy": race} | race.added_to(options)
    gepa.optimize(seed_candidate, trainset, valset, **options)
    return race.finish()


class Race:
    """GEPA's evaluation policy, parent selector and stopper in one.

    `options` holds arguments of `gepa.optimize` by name, and is read as the run goes on.
    """

    def __init__(
        self, adapter: Any, valset: Any, tolerance: float, fraction: float, options: Mapping[str, Any]
    ) -> None:
        if options.get("val_evaluation_policy") or options.get("frontier_type", "instance") != "instance":
            raise InputError(
                "the race takes the place of val_evaluation_policy and frontier_type; leave them out"
            )
        self._adapter, self._loader, self._options = adapter, ensure_loader(valset), options
        self._ids = list(self._loader.all_ids())
        self._task = {id_: str(place) for place, id_ in enumerate(self._ids)}
        self._seed = options.get("seed") or 0
        self._selector = Selector(self._task.values(), fraction, self._seed, tolerance=tolerance)
        self._rng = random.Random(self._seed)
        self._entered, self._finishing = 0, False
        self._state: Any = None

    def added_to(self, options: Mapping[str, Any]) -> dict[str, Any]:
        stoppers = options.get("stop_callbacks") or []
        stoppers = [stoppers] if callable(stoppers) else list(stoppers)
        return {
            # A tie on a minibatch of three says nothing, and a closer look is now cheap.
            "acceptance_criterion": "improvement_or_equal",
            **options,
            "val_evaluation_policy": self,
            "stop_callbacks": [*stoppers, self._must_stop],
        }

    def finish(self) -> RacedResult:
        """Run the final race, once GEPA has returned."""
        state, run_dir = self._state, self._options.get("run_dir")
        self._finishing = True
        self._selector.finish()
        self._race(state)
        estimates = list(self._selector.estimates().values())
        plain = gepa.GEPAResult.from_state(state, run_dir=run_dir, seed=self._seed)
        fields = vars(plain) | {"val_aggregate_scores": [estimate.mean for estimate in estimates]}
        return RacedResult(**fields, best=self._selector.best(), estimates=estimates)

    def get_seed_eval_batch(self, loader: Any) -> list[Any]:
        """The seed is raced like the others. GEPA needs one score of it, and asks again on each resume."""
        return self._ids[:1]

    def get_eval_batch(
        self, loader: Any, state: GEPAState, target_program_idx: int | None = None
    ) -> list[Any]:
        return []

    def get_valset_score(self, program_idx: int, state: GEPAState) -> float:
        self._catch_up(state)
        return self._selector.estimates()[str(program_idx)].mean

    def get_best_program(self, state: GEPAState) -> int:
        self._catch_up(state)
        return int(self._selector.best().candidate)

    def select_candidate_idx(self, state: GEPAState) -> int:
        """Draw a parent among those that may be the best (a tempered Thompson sampling)."""
        self._catch_up(state)
        estimates = self._selector.estimates().values()
        # Only the upper half of an interval is room to be the best, and the lower half can be far longer.
        draws = [self._rng.gauss(e.mean, DARING * (e.high - e.mean) / Z90) for e in estimates]
        return draws.index(max(draws))

    def _must_stop(self, state: GEPAState) -> bool:
        self._catch_up(state)
        reserve = min(
            self._selector.remaining(), RESERVE_SHARE * self._most_calls(), RESERVE_RUNS * len(self._ids)
        )
        iteration = 2 * (self._options.get("reflection_minibatch_size") or 3)
        return bool(state.total_num_evals + iteration + reserve > self._most_calls())

    def _most_calls(self) -> int:
        most = self._options.get("max_metric_calls")
        return sys.maxsize if most is None else int(most)

    def _catch_up(self, state: GEPAState) -> None:
        """Enter the candidates that are new to us: the latest, or after a resume all of them."""
        self._state, news = state, range(self._entered, len(state.program_candidates))
        for index in news:
            parent = state.parent_program_for_candidate[index][0]
            self._selector.add_candidate(str(index), None if parent is None else str(parent))
            self._selector.close_iteration()
            self._entered += 1
            for id_, score in state.prog_candidate_val_subscores[index].items():
                if id_ not in self._task:
                    raise InputError("the valset is not the one that run_dir was started with")
                result = checked(Trial(str(index), self._task[id_]), score)
                self._selector.observe(result.candidate, result.task, result.score, charge=True)
        if news and not state.prog_candidate_val_subscores[-1]:
            self._race(state)

    def _race(self, state: GEPAState) -> None:
        try:
            while trials := self._selector.ask()[: max(0, self._most_calls() - state.total_num_evals)]:
                batches = defaultdict(list)
                for trial in trials:
                    batches[int(trial.candidate)].append(trial)
                for index, batch in batches.items():
                    self._run(state, index, batch)
        finally:  # over the limit, or lost to an exception that GEPA may go on after
            for trial in self._selector.pending():
                self._selector.abandon(trial)

    def _run(self, state: GEPAState, index: int, trials: list[Trial]) -> None:
        ids = [self._ids[int(trial.task)] for trial in trials]
        # Not through GEPA's cache, where a training example and a validation task can share an id.
        done = self._adapter.evaluate(
            self._loader.fetch(ids), state.program_candidates[index], capture_traces=False
        )
        state.increment_evals(len(ids))
        for trial, id_, returned, output in zip(trials, ids, done.scores, done.outputs, strict=True):
            score = checked(trial, returned).score
            self._selector.tell(trial, score)
            state.prog_candidate_val_subscores[index][id_] = score
            # GEPA has no public way to add a score to a candidate that it already holds.
            state._update_pareto_front_for_val_id(id_, score, index, output, None, state.i + 1)
        if self._finishing:  # GEPA saves only between its own iterations
            state.save(
                self._options.get("run_dir"), use_cloudpickle=self._options.get("use_cloudpickle", False)
            )
