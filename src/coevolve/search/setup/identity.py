"""Notice when a run is resumed under other conditions, so that old and new outcomes never mix."""

import hashlib
import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from coevolve.errors import InputError
from coevolve.search.setup.entrants import Entrant
from coevolve.search.setup.project import Project
from coevolve.store import Reader
from coevolve.text import one_line

TEST_TASKS, BASELINES = "test tasks", "baselines"


def conditions(project: Project, baselines: Sequence[Entrant] = ()) -> dict[str, Any]:
    """What decides a trial's score, by the name under which a change is reported. With `baselines`, a search's."""
    config = project.config
    val, test = (
        digest_of([(task.id, task.group, task.input, task.expected, task.data) for task in tasks])
        for tasks in (project.tasks("val"), project.tasks("test"))
    )
    now: dict[str, Any] = {"benchmark": config.benchmark.kind, "tasks": val, TEST_TASKS: test}
    now |= project.benchmark.fingerprint()
    if project.benchmark.uses_model:
        now["model"] = config.model.identity(config.folder)
    if baselines:
        # A published policy's estimates hold only for its own draws. A race can be given more or less at will.
        racing = "race" in (config.selection.policy, config.selection.start)  # only a race can race its start
        budget = {"fraction", "counts", "dollars", "point_value", "history"} if racing else set()
        selection = config.selection.model_dump(exclude=budget)
        now[BASELINES] = [entrant.identity for entrant in baselines]
        now["[selection] or the seed"] = {"seed": config.search.seed, **selection}
    return now


def check(
    project: Project, baselines: Sequence[Entrant] = (), now: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Return the conditions, or the part of them in `now`, unless they differ from those of the stored outcomes."""
    store = project.store
    checked: dict[str, Any] = json.loads(json.dumps(conditions(project, baselines) if now is None else now))
    before = store.fact("conditions", {}) if store.has_outcomes() else {}
    changed = [
        name + (_altered_files(store, baselines) if name == BASELINES else "")
        for name, value in checked.items()
        if not same(before.get(name, value), value) and (name != TEST_TASKS or store.has_outcomes("test"))
    ]
    if changed:
        raise InputError(
            f"the {' and the '.join(changed)} changed since this run's trials were recorded; undo the change, "
            "or set the old run aside and start anew with: "
            f"coevolve run {shlex.quote(str(project.config.folder))} --restart"
        )
    return checked


def adopt(project: Project, checked: dict[str, Any]) -> None:
    """Make what `check` returned the run's own. A run without outcomes starts over: it may have been mended."""
    store = project.store
    with store.transaction():
        if not store.has_outcomes():
            store.forget_candidates()
            store.set_tasks("val", project.tasks("val"))
        store.set_fact("conditions", store.fact("conditions", {}) | checked)


def same(stored: object, now: object) -> bool:
    """Unset settings do not count, so that one which a later release adds is no change."""
    if isinstance(stored, dict) and isinstance(now, dict):
        return all(same(stored.get(name), now.get(name)) for name in stored | now)
    if isinstance(stored, list) and isinstance(now, list):
        return len(stored) == len(now) and all(map(same, stored, now))
    return stored == now


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=dict).encode()).hexdigest()


def _altered_files(run: Reader, baselines: Sequence[Entrant]) -> str:
    paths: set[str] = set()
    for candidate, now, _ in baselines:
        before = run.files(candidate.name) or now  # nothing to compare, if it is another baseline altogether
        paths.update(path for path, _ in before.items() ^ now.items())
    return f" ({one_line(', '.join(sorted(paths)))})" if paths else ""
