"""`coevolve run`: check the plan, run the loop, and return the result."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from coevolve.errors import CoevolveError
from coevolve.search.dispatch.runner import Runner
from coevolve.search.dispatch.sweep import crashed
from coevolve.search.loop import Search
from coevolve.search.setup import identity
from coevolve.search.setup.config import Config, Overrides, load_config
from coevolve.search.setup.project import Project
from coevolve.search.spending.oversight import Oversight, Watcher
from coevolve.search.spending.plan import Plan
from coevolve.search.summary.result import Result, summarize
from coevolve.search.tracking.state import State
from coevolve.store import DATABASE, RECORD, Reader


def run(
    folder: str | Path,
    *,
    test: bool = True,
    yes: bool = False,
    retry_failed: bool = False,
    watcher: Watcher | None = None,
    **sections: Mapping[str, Any],
) -> Result:
    """Search in `folder`, or resume the search there, as `coevolve run` does.

    Args:
        test: False puts off the test.
        yes: Agrees to a paid run that has no `max_cost`.
        retry_failed: Runs crashed and missing trials again.
        watcher: Is told the plan and the progress, and asked about money.
        sections: Keys that replace those in coevolve.toml, such as `search={"iterations": 20}`.
    """
    with Project(_configure(folder, sections)) as project:
        return run_project(project, Oversight(watcher, yes), test, retry_failed)


def plan(folder: str | Path, test: bool = True, **sections: Mapping[str, Any]) -> Plan:
    """What a run would spend. It spends and writes nothing."""
    with Project(_configure(folder, sections), writing=False) as project:
        return State(project, test).plan()


def run_project(
    project: Project, oversight: Oversight, test: bool = True, retry_failed: bool = False
) -> Result:
    store, watcher = project.store, oversight.watcher
    try:
        if retry_failed:
            _retry_crashes(State(project, test), oversight)
        state = State(project, test)
        oversight.announce(state.budget, plan := state.plan())
        if state.searched and not state.comparing and not any(plan.trials.values()):
            watcher.happened("This search has finished. To go on, raise its iterations or its cap.")
        identity.adopt(project, state.conditions)
        with Runner(state.trials, state.health, oversight) as runner:
            search = Search(state, runner, watcher)
            if not state.searched:
                search.search()
            search.test()
    except CoevolveError:
        # A run that stops on a broken set-up has voided outcomes that the stored leaderboard may count.
        with suppress(CoevolveError):
            if store.leaderboard() and not store.fact("finished"):  # or only the test was cut short
                State(project).save_leaderboard()
        raise
    state.budget.save_clock()
    store.sync()
    return summarize(store)


def _retry_crashes(state: State, oversight: Oversight) -> None:
    """Every crash that counts in the result, also one that `evaluate` ran before the search needed it.

    The search is then open again, for the trials that stayed missing.
    """
    project, store = state.project, state.project.store
    baselines, visible = set(store.baselines()), store.visible()
    jobs = crashed(project, (o for o in visible if o.candidate in baselines), "baseline")
    jobs += crashed(project, (o for o in visible if o.candidate not in baselines), "search")
    if state.testing and (winners := {look.candidate for look in store.looks() if look.phase == "test"}):
        jobs += crashed(
            project, (o for o in store.scored("test") if o.candidate in winners | baselines), "test"
        )
    oversight.announce(state.budget, Plan.of({"retried": len(jobs)}, state.budget.prices))
    state.budget.reserve = state.forecast.test  # the winner may change
    state.reopen()
    with Runner(state.trials, state.health, oversight) as runner:
        runner.sweep("retrying", jobs)


def _configure(folder: str | Path, sections: Overrides) -> Config:
    """More iterations than coevolve.toml has, once asked for, stay the goal until its number is changed."""
    config = load_config(folder, sections)
    if "iterations" in sections.get("search", {}) or not (config.folder / RECORD / DATABASE).exists():
        return config
    with Reader.of(config.folder) as stored:
        about = stored.fact("about", {})
    if about.get("iterations_in_file") != config.iterations_in_file:
        return config
    iterations = max(config.search.iterations, about["search"]["iterations"])
    return replace(config, search=config.search.model_copy(update={"iterations": iterations}))
