"""`coevolve run`: check the plan, run the loop, and return the result."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from coevolve.errors import CoevolveError
from coevolve.search.commands.retrying import retry_crashes
from coevolve.search.dispatch.runner import Runner
from coevolve.search.loop import Search
from coevolve.search.setup import identity
from coevolve.search.setup.archive import earlier_looks
from coevolve.search.setup.config import Config, Overrides, load_config
from coevolve.search.setup.project import Project
from coevolve.search.spending.oversight import Oversight
from coevolve.search.spending.plan import Confirm, Plan, agree, refuse_unconfirmed
from coevolve.search.spending.progress import Watcher
from coevolve.search.summary.result import Result, summarize
from coevolve.search.tracking.reporter import Reporter, save_leaderboard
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
        watcher: Is told the plan and the progress.
        sections: Keys that replace those in coevolve.toml, such as `search={"iterations": 20}`.
    """
    with Project(configure(folder, sections)) as project:
        return run_project(project, test, retry_failed, watcher, agree if yes else refuse_unconfirmed)


def configure(folder: str | Path, sections: Overrides) -> Config:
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


def plan(config: Config, test: bool = True) -> Plan:
    """What a run would spend. It spends and writes nothing."""
    with Project(config, writing=False) as project:
        return plan_in(project, test)


def plan_in(project: Project, test: bool = True) -> Plan:
    return State(project).plan(test)


def run_project(
    project: Project,
    test: bool = True,
    retry_failed: bool = False,
    watcher: Watcher | None = None,
    confirm: Confirm = refuse_unconfirmed,
) -> Result:
    store, watcher = project.store, watcher or Watcher()
    with _keeping_the_leaderboard_true(project):
        if retry_failed:
            retry_crashes(State(project), test, watcher, confirm)
        state = State(project)
        oversight = Oversight(project, state.budget, state.prices, watcher, confirm)
        oversight.announce(plan := state.plan(test))
        if state.searched and not state.comparing and not any(plan.trials.values()):
            watcher.happened(
                "This search has finished. To go on, raise its iterations, or the cap that ended it."
            )
        identity.adopt(project, state.conditions)
        reporter = Reporter(state, oversight, test)
        with Runner(state.trials, state.health, reporter.tick) as runner:
            _search_and_test(Search(state, runner, reporter), test)
    store.sync()
    return summarize(store)


def _search_and_test(search: Search, test: bool) -> None:
    state, project, store = search.state, search.state.project, search.state.project.store
    if not state.searched:
        state.reopen()
        _describe(project)
        stopped = search.search()
        save_leaderboard(state)
        state.finish(stopped, tested=False)
        search.proposing.history.update()
    finished = store.fact("finished")
    if test and project.tasks("test") and not finished["tested"] and not state.barren:
        looks = earlier_looks(project, state.conditions[identity.TEST_TASKS])
        store.set_fact("about", store.fact("about") | {"earlier_looks": looks})
        state.finish(search.test() or finished["stopped"], tested=True)
    state.budget.save_clock()


@contextmanager
def _keeping_the_leaderboard_true(project: Project) -> Iterator[None]:
    """A run that stops on a broken set-up has voided outcomes that the stored leaderboard may count."""
    try:
        yield
    except CoevolveError:
        with suppress(CoevolveError):
            store = project.store
            if store.leaderboard() and not store.fact("finished"):  # or only the test was cut short
                save_leaderboard(State(project))
        raise


def _describe(project: Project) -> None:
    """Store what a reader of the run needs of its configuration."""
    config = project.config
    about = {
        "benchmark": config.benchmark.kind,
        "proposer": config.proposer.kind,
        "model": config.model.name if project.benchmark.uses_model else None,
        "search": config.search.model_dump(),
        "iterations_in_file": config.iterations_in_file,
        "selection": config.selection.model_dump(),
        "has_test": bool(project.tasks("test")),
        "caveats": project.benchmark.caveats(),
    }
    project.store.set_fact("about", about)
