"""Notice when a run is resumed under other conditions, so that old and new outcomes never mix."""

import hashlib
import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from coevolve.benchmarks import Task
from coevolve.errors import InputError
from coevolve.search.setup.entrants import Entrant
from coevolve.search.setup.project import Project
from coevolve.store import Reader
from coevolve.text import one_line

TEST_TASKS, BASELINES = "test tasks", "baselines"


def conditions(project: Project) -> dict[str, Any]:
    """What decides a trial's score, whatever the candidate, by the name under which a change is reported."""
    config = project.config
    return {
        "benchmark": config.benchmark.kind,
        "tasks": _digest(project.tasks("val")),
        TEST_TASKS: _digest(project.tasks("test")),
        **project.benchmark.fingerprint(),
        **({"model": config.model.identity(config.folder)} if project.benchmark.uses_model else {}),
    }


def of_a_search(project: Project, baselines: Sequence[Entrant]) -> dict[str, Any]:
    """A published policy's estimates hold only for its own draws. A race can be given more or less at will."""
    config = project.config
    racing = "race" in (config.selection.policy, config.selection.start)  # only a race can race its start
    free = {"fraction", "counts", "dollars", "history"} if racing else set()
    return conditions(project) | {
        BASELINES: [entrant.identity for entrant in baselines],
        "[selection] or the seed": {"seed": config.search.seed, **config.selection.model_dump(exclude=free)},
    }


def check_unchanged(project: Project, now: Mapping[str, Any], baselines: Sequence[Entrant] = ()) -> None:
    """Refuse conditions that differ from those of the outcomes in the store."""
    store = project.store
    if not store.has_outcomes():
        return
    before = store.fact("conditions", {})
    changed = [
        name + (_altered_files(store, baselines) if name == BASELINES else "")
        for name, value in json.loads(json.dumps(now)).items()
        if before.get(name, value) != value and (name != TEST_TASKS or store.has_outcomes("test"))
    ]
    if changed:
        raise InputError(
            f"the {' and the '.join(changed)} changed since this run's trials were recorded; undo the change, "
            "or set the old run aside and start anew with: "
            f"coevolve run {shlex.quote(str(project.config.folder))} --restart"
        )


def adopt(project: Project, now: Mapping[str, Any] | None = None) -> None:
    """Check the conditions, and make them the run's own. One without outcomes starts over: it may be mended."""
    store, now = project.store, now or conditions(project)
    check_unchanged(project, now)
    with store.transaction():
        if not store.has_outcomes():
            store.forget_candidates()
            store.set_tasks("val", project.tasks("val"))
        store.set_fact("conditions", store.fact("conditions", {}) | dict(now))


def _altered_files(run: Reader, baselines: Sequence[Entrant]) -> str:
    paths: set[str] = set()
    for candidate, now, _ in baselines:
        before = run.files(candidate.name) or now  # nothing to compare, if it is another baseline altogether
        paths.update(path for path, _ in before.items() ^ now.items())
    return f" ({one_line(', '.join(sorted(paths)))})" if paths else ""


def _digest(tasks: Sequence[Task]) -> str:
    rows = [(task.id, task.group, task.input, task.expected, task.data) for task in tasks]
    return hashlib.sha256(json.dumps(rows, sort_keys=True, default=dict).encode()).hexdigest()
