"""Find the best of candidates that already exist, within a budget, through a scoring function."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from coevolve.errors import InputError
from coevolve.search.comparisons.conclusion import Comparison, conclude
from coevolve.search.comparisons.record import resume
from coevolve.search.comparisons.until_sure import POLICY
from coevolve.search.dispatch.scoring import Scored, by_name, spend
from coevolve.selection import Selector
from coevolve.selection.values import number, whole
from coevolve.tables.matrix import Result, append_result


def compare(
    candidates: Mapping[str, Any] | Iterable[Any],
    tasks: Mapping[str, Any] | Iterable[Any],
    score: Callable[[Any, Any], Scored],
    *,
    max_trials: int | None = None,
    max_cost: float | None = None,
    workers: int = 1,
    seed: int = 0,
    record: Path | str | None = None,
) -> Comparison:
    """Race the candidates on the tasks, and say which is best and how surely.

    Args:
        candidates: Prompts, model names or anything else: a mapping by name, or a list.
        tasks: Likewise.
        score: `score(candidate, task)` gives a number from 0 to 1, or that and the dollars it cost.
        max_trials: The most calls of `score`.
        max_cost: The most dollars. A trial starts only if it and those in flight fit at the dearest
            price seen so far.
        workers: Threads that call `score`.
        record: A CSV file that keeps every outcome. What it holds is not run again, and counts
            against the budget.
    """
    entrants, pool = by_name(candidates, "candidates"), by_name(tasks, "tasks")
    if max_trials is None and max_cost is None:
        raise InputError("a comparison needs a budget: max_trials or max_cost")
    cells = len(entrants) * len(pool)
    most = cells if max_trials is None else min(cells, whole(max_trials, "max_trials", len(entrants)))
    dollars = None if max_cost is None else number(max_cost, "max_cost") / len(entrants)
    selector = Selector(pool, most / cells, seed, policy=POLICY, dollars=dollars)
    for name in entrants:
        selector.add_candidate(name)
    selector.finish()

    path = None if record is None else Path(record)
    results = resume(path, entrants, pool) if path else []
    for result in results:
        selector.observe(result.candidate, result.task, result.score, cost=result.cost, charge=True)

    spent = sum(result.cost or 0.0 for result in results)
    dearest = max((result.cost or 0.0 for result in results), default=0.0)

    def keep(result: Result) -> None:
        nonlocal spent, dearest
        results.append(result)
        spent, dearest = spent + (result.cost or 0.0), max(dearest, result.cost or 0.0)
        if path:
            append_result(path, result)
        if max_cost is not None and result.cost is None:
            raise InputError("with max_cost, the scoring function must return (score, dollars)")

    def affordable(out: int) -> bool:
        if len(results) + out >= most:
            return False
        if max_cost is None:
            return True
        # Until a price is known, one trial runs at a time.
        return spent + (out + 1) * dearest <= max_cost + 1e-9 if results else not out

    spend(
        selector,
        lambda trial: score(entrants[trial.candidate], pool[trial.task]),
        keep,
        whole(workers, "workers", 1),
        affordable,
    )
    return conclude(selector.best(), selector.estimates().values(), results, [""] * len(pool), spent)
