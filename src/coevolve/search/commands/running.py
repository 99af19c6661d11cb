"""`coevolve run`: check the plan, run the loop, and return the result."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from coevolve.errors import CoevolveError
from coevolve.search.commands.retrying import retry_crashes
from coevolve.search.dispatch.runner import Runner
from coevolve.search.dispatch.sweep import unscored
from coevolve.search.loop import Search
from coevolve.search.setup import identity
from coevolve.search.setup.archive import earlier_looks
from coevolve.search.setup.config import Config, load_config
from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import Amount
from coevolve.search.spending.plan import Confirm, Plan, agree, ask_if_paid, check_price, refuse_unconfirmed
from coevolve.search.spending.progress import Watcher
from coevolve.search.summary.result import Result, summarize
from coevolve.search.tracking.reporter import Reporter
from coevolve.search.tracking.state import State
from coevolve.store.history import update_history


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
    with Project(load_config(folder, sections)) as project:
        return run_project(project, test, retry_failed, watcher, agree if yes else refuse_unconfirmed)


def plan(config: Config, test: bool = True) -> Plan:
    """What a run would spend. It spends and writes nothing."""
    with Project(config, writing=False) as project:
        return plan_in(project, test)


def plan_in(project: Project, test: bool = True) -> Plan:
    return _checked_plan(State(project), test)


def run_project(
    project: Project,
    test: bool = True,
    retry_failed: bool = False,
    watcher: Watcher | None = None,
    confirm: Confirm = refuse_unconfirmed,
) -> Result:
    store, watcher, state = project.store, watcher or Watcher(), State(project)
    if retry_failed:
        retry_crashes(state, watcher, confirm)
        state = State(project)
    planned = _checked_plan(state, test)
    watcher.planned(planned)
    ask_if_paid(project, planned, confirm, new=bool(state.unadmitted))
    state.budget.start_clock()
    identity.adopt(project, state.conditions)
    reporter = Reporter(state, watcher, test)
    with (
        _keeping_the_leaderboard_true(project),
        Runner(state.trials, state.health, reporter.tick) as runner,
    ):
        search = Search(state, runner, reporter)
        if not _searched(state):
            _describe(state)
            stopped = search.search()
            reporter.save_leaderboard()
            store.set_fact("finished", {"goal": state.goal, "stopped": stopped, "tested": False})
            update_history(store, project.home / "history")
        if test and project.tasks("test") and not (finished := store.fact("finished"))["tested"]:
            store.set_fact(
                "finished", finished | {"stopped": search.test() or finished["stopped"], "tested": True}
            )
        state.budget.save_clock()
    store.sync()
    return summarize(store)


@contextmanager
def _keeping_the_leaderboard_true(project: Project) -> Iterator[None]:
    """A run that stops on a broken set-up has voided outcomes that the stored leaderboard may count."""
    try:
        yield
    except CoevolveError:
        with suppress(CoevolveError):
            if not project.store.fact("finished"):  # or it is final, and only the test was cut short
                project.store.set_fact("leaderboard", [])
                Reporter(State(project), Watcher(), testing=False).save_leaderboard()
        raise


def _searched(state: State) -> bool:
    finished = state.project.store.fact("finished")
    return bool(finished and finished["goal"] == state.goal and not state.unadmitted)


def _checked_plan(state: State, test: bool) -> Plan:
    project, searching = state.project, not _searched(state)
    check_price(project, proposing=searching and bool(state.iterations_left(state.iterations_done)))
    testing = Amount()
    if searching:
        state.check_start_fits()
        testing = state.forecast.test(safe=False)
    elif not project.store.fact("finished")["tested"]:
        names = [project.store.leaderboard()[0].candidate, *state.standings.baselines]
        testing = state.prices.of(len(unscored(project, names, "test")))
    return state.plan(searching, testing if test else Amount())


def _describe(state: State) -> None:
    """Store what a reader of the run needs of its configuration."""
    project, config = state.project, state.project.config
    about = {
        "benchmark": config.benchmark.kind,
        "proposer": config.proposer.kind,
        "model": config.model.name if project.benchmark.uses_model else None,
        "search": config.search.model_dump(),
        "selection": config.selection.model_dump(),
        "has_test": bool(project.tasks("test")),
        "earlier_looks": earlier_looks(project, state.conditions[identity.TEST_TASKS]),
        "caveats": project.benchmark.caveats(),
    }
    with project.store.transaction():
        project.store.set_fact("about", about)
        project.store.set_fact("finished", None)
