"""`run --retry-failed`: give crashed trials another go, and reopen the search for those that stayed missing."""

from coevolve.benchmarks import Split
from coevolve.search.dispatch.sweep import run_all
from coevolve.search.dispatch.trials import Job
from coevolve.search.spending.oversight import Oversight
from coevolve.search.spending.plan import Confirm, check_price, sweep_plan
from coevolve.search.spending.progress import Watcher
from coevolve.search.tracking.state import State
from coevolve.store import SEARCH_PHASES

SCORED: tuple[Split, ...] = ("val", "test")


def retry_crashes(state: State, watcher: Watcher, confirm: Confirm) -> None:
    project, store = state.project, state.project.store
    tasks = {(task.split, task.id): task for split in SCORED for task in project.tasks(split)}
    jobs = [
        Job(old.phase, old.candidate, tasks[split, old.task], old.repeat, replaces=(old,))
        for split in SCORED
        for old in store.outcomes((*SEARCH_PHASES, "test"), split)
        if old.crash
    ]
    check_price(project)
    oversight = Oversight(project, state.budget, state.prices, watcher, confirm)
    oversight.announce(sweep_plan("retried", len(jobs), state.prices))
    state.budget.reserve = state.forecast.test  # the winner may change
    store.set_fact("finished", None)
    run_all(jobs, "retrying", state.trials, state.health, oversight)
