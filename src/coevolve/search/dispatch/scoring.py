"""Run a selector's trials through a user's own Python function."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import Any, TypeVar

import numpy as np

from coevolve.errors import InputError
from coevolve.selection import Selector, Trial
from coevolve.selection.values import number
from coevolve.tables.matrix import Result
from coevolve.text import one_line

T = TypeVar("T")
Scored = float | tuple[float, float]
"""What a scoring function returns: a score from 0 to 1 or a bool, alone or with its cost in dollars."""


def by_name(things: Mapping[str, T] | Iterable[T], what: str) -> dict[str, T]:
    """Name what has no name by its content, so that a record still fits when a list is reordered."""
    if isinstance(things, str):
        raise InputError(f"the {what} must be a list or a mapping by name, not one string")
    if isinstance(things, Mapping):
        pairs = [(_name(key, place), thing) for place, (key, thing) in enumerate(things.items())]
    else:
        pairs = [(_name(thing, place), thing) for place, thing in enumerate(things)]
    if not pairs:
        raise InputError(f"there are no {what}")
    named: dict[str, T] = {}
    copies: dict[str, int] = {}
    for name, thing in pairs:
        unique = name
        while unique in named:
            copies[name] = copies.get(name, 1) + 1
            unique = f"{name}#{copies[name]}"
        named[unique] = thing
    return named


def _name(thing: object, place: int) -> str:
    if isinstance(thing, str) and thing and thing == one_line(thing):
        return thing
    return json.dumps(thing) if isinstance(thing, int | float) else content_digest(thing)[:12] or f"#{place}"


def content_digest(thing: object) -> str:
    """Nothing for what JSON cannot hold, such as a function."""
    try:
        return hashlib.sha256(json.dumps(thing, sort_keys=True).encode()).hexdigest()
    except (TypeError, ValueError):
        return ""


def checked(trial: Trial, returned: Any) -> Result:
    score, cost = returned if isinstance(returned, tuple) and len(returned) == 2 else (returned, None)
    where = f"of {one_line(trial.candidate, 60)} on the task {one_line(trial.task, 60)}"
    return Result(
        trial.candidate,
        trial.task,
        number(int(score) if isinstance(score, bool | np.bool_) else score, f"the score {where}", 1),
        None if cost is None else number(cost, f"the cost {where}"),
    )


def spend(
    selector: Selector,
    run: Callable[[Trial], Scored],
    keep: Callable[[Result], None],
    workers: int = 1,
    affordable: Callable[[int], bool] = lambda out: True,
) -> None:
    """Run trials until none is wanted, or `affordable` refuses one more beside those that are out.

    An exception is never a score. It is raised once the other trials that were out have been kept.
    """

    def another(out: int) -> Trial | None:
        return next(iter(selector.ask(1)), None) if affordable(out) else None

    def settle(trial: Trial, returned: Scored) -> None:
        result = checked(trial, returned)
        keep(result)
        selector.tell(trial, result.score, result.cost)

    if workers == 1:  # in the caller's thread, where signals and thread-bound objects work
        while trial := another(0):
            settle(trial, run(trial))
        return
    out: dict[Future[Scored], Trial] = {}
    failure: BaseException | None = None
    with ThreadPoolExecutor(workers) as pool:
        while True:
            try:
                while not failure and len(out) < workers and (trial := another(len(out))):
                    out[pool.submit(copy_context().run, run, trial)] = trial
                if not out:
                    break
                for future in wait(out, return_when=FIRST_COMPLETED).done:
                    settle(out.pop(future), future.result())
            except BaseException as error:
                failure = failure or error
    if failure:
        raise failure
