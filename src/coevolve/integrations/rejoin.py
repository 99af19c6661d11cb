"""Rebuild a race from stored outcomes."""

from collections.abc import Container, Iterable, Mapping

from coevolve.errors import InputError
from coevolve.selection import Selector
from coevolve.tables.matrix import Result
from coevolve.text import one_line


def rejoin(
    selector: Selector,
    tasks: Mapping[str, object],
    candidates: Iterable[str],
    results: Iterable[Result],
    baseline: str | None = None,
    free: Container[Result] = (),
) -> None:
    """Enter `candidates` in order, with their outcomes, which count against the budget unless `free`."""
    entered = dict.fromkeys(candidates)
    for name in entered:
        selector.add_candidate(name, baseline=name == baseline)
        selector.close_iteration()
    # Two processes may have run the same trial at once.
    for result in {result[:2]: result for result in results}.values():
        if result.task not in tasks:
            task = one_line(result.task, 60)
            raise InputError(f"the tasks have changed: {task!r} has results but is gone; start a new search")
        if result.candidate in entered:
            selector.observe(
                result.candidate, result.task, result.score, cost=result.cost, charge=result not in free
            )
