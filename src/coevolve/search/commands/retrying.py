"""`run --retry-failed`: give crashed trials another go, and reopen the search for those that stayed missing."""

from coevolve.benchmarks import Split
from coevolve.search.dispatch.runner import Runner
from coevolve.search.dispatch.sweep import Sweep
from coevolve.search.dispatch.trials import Job
from coevolve.search.spending.plan import Confirm, ask_if_paid, check_price, sweep_plan
from coevolve.search.spending.progress import Watcher
from coevolve.search.tracking.state import State
from coevolve.store import SEARCH_PHASES

SPLITS: tuple[Split, ...] = ("val", "test")


def retry_crashes(state: State, watcher: Watcher, confirm: Confirm) -> None:
    project, store = state.project, state.project.store
    tasks = {(task.split, task.id): task for split in SPLITS for task in project.tasks(split)}
    sweep = Sweep(
        Job(old.phase, project.harness(old.candidate), tasks[split, old.task], old.repeat, (old,))
        for split in SPLITS
        for old in store.outcomes((*SEARCH_PHASES, "test"), split)
        if old.crash
    )
    check_price(project)
    watcher.planned(plan := sweep_plan("retried", len(sweep.waiting), state.prices))
    ask_if_paid(project, plan, confirm)
    state.budget.start_clock()
    state.budget.reserve = state.forecast.test  # the winner may change
    store.set_fact("finished", None)
    with Runner(state.trials, state.health) as runner:
        runner.drive(sweep)
