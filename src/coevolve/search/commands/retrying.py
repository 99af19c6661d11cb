"""`run --retry-failed`: give crashed trials another go, and reopen the search for those that stayed missing."""

from coevolve.search.dispatch.sweep import crashed, run_all
from coevolve.search.spending.oversight import Oversight
from coevolve.search.spending.plan import Confirm, check_price, sweep_plan
from coevolve.search.spending.progress import Watcher
from coevolve.search.tracking.state import State


def retry_crashes(state: State, testing: bool, watcher: Watcher, confirm: Confirm) -> None:
    """Every crash that counts in the result, also one that `evaluate` ran before the search needed it."""
    project, store = state.project, state.project.store
    baselines, visible = set(store.baselines()), store.visible()
    jobs = crashed(project, (o for o in visible if o.candidate in baselines), "baseline")
    jobs += crashed(project, (o for o in visible if o.candidate not in baselines), "search")
    if testing and (winners := {look.candidate for look in store.looks() if look.phase == "test"}):
        tested = winners | baselines
        jobs += crashed(project, (o for o in store.scored("test") if o.candidate in tested), "test")
    check_price(project)
    oversight = Oversight(project, state.budget, state.prices, watcher, confirm)
    oversight.announce(sweep_plan("retried", len(jobs), state.prices))
    state.budget.reserve = state.forecast.test  # the winner may change
    state.reopen()
    run_all(jobs, "retrying", state.trials, state.health, oversight)
