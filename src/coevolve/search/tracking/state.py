"""All that a search knows, rebuilt from its store and its configuration. Building it spends nothing."""

import json
from dataclasses import replace
from typing import Any

from coevolve.search.dispatch.health import Health
from coevolve.search.dispatch.trials import Trials
from coevolve.search.setup import entrants, identity
from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import Amount, Budget
from coevolve.search.spending.plan import Plan, check_fit
from coevolve.search.spending.prices import Prices
from coevolve.search.tracking.forecast import Forecast
from coevolve.search.tracking.standings import Standings
from coevolve.store import Reader, Recorded


class State:
    def __init__(self, project: Project) -> None:
        self.project, store = project, project.store
        baselines = entrants.baselines(project)
        self.conditions = identity.conditions(project)
        self.conditions["baselines"] = [entrant.identity for entrant in baselines]
        self.conditions["[selection] or the seed"] = _method(project)
        identity.check_unchanged(project, self.conditions)
        begun = store.has_outcomes("val") or store.has_outcomes("test")
        running = store.candidates() if begun else []
        self.unadmitted = [] if running else baselines
        self.iterations_done = len(store.iterations()) if begun else 0
        outcomes = store.visible() if running else _evaluated_already(store, baselines)
        self.health = Health(sorted([*outcomes, *store.outcomes(("probe",))]))
        self.prices = Prices(project, outcomes)
        candidates = running or [entrant.candidate for entrant in self.unadmitted]
        self.standings = Standings(project, self.prices, candidates, outcomes)
        self.forecast = Forecast(project, self.prices, self.standings)
        self.budget = Budget(store, project.config.search)
        self.trials = Trials(project, self.budget, self.prices)
        self.trials.iteration = self.iterations_done

    @property
    def goal(self) -> Any:
        """What the user asked of the search, as JSON. A search that has reached it is not run again."""
        config, asked = self.project.config, {"iterations", "max_trials", "max_cost", "max_hours", "limits"}
        return json.loads(
            json.dumps([config.search.model_dump(include=asked), config.selection.model_dump()])
        )

    def iterations_left(self, done: int) -> int:
        return max(0, self.project.config.search.iterations - done)

    def plan(self, searching: bool, test: Amount) -> Plan:
        forecast = self.forecast
        iterations = self.iterations_left(self.iterations_done) if searching else 0
        owed = forecast.owed() if searching else Amount()
        total = owed + forecast.iteration() * iterations + test
        # Until a candidate has been proposed, all that is owed is the baselines'.
        starting = len(self.standings.candidates) == len(self.standings.baselines)
        baseline = owed.trials if starting else 0
        trials = {"baseline": baseline, "search": total.trials - baseline - test.trials, "test": test.trials}
        return replace(
            Plan.of(trials, total, self.prices),
            iterations=iterations,
            proposer_cost=forecast.attempt.cost * iterations,
            cap=self.budget.room().lacks(total),
        )

    def check_start_fits(self) -> None:
        """A search is of no use without its baselines, one iteration and the test."""
        forecast, config = self.forecast, self.project.config
        if config.selection.start == "race" and not config.search.iterations:
            return  # a comparison is of use wherever its cap ends it
        if not self.trials.iteration:
            needed = (
                forecast.owed()
                + forecast.iteration() * min(1, self.iterations_left(0))
                + forecast.test(False)
            )
            check_fit(self.budget, needed, "the baselines, one iteration and the test")


def _evaluated_already(store: Reader, baselines: list[entrants.Entrant]) -> list[Recorded]:
    """What `evaluate` ran of a baseline before the search began is not paid for twice."""
    names = {entrant.candidate.digest: entrant.candidate.name for entrant in baselines}
    twins = {
        guest.name: names[guest.digest] for guest in store.candidates(guests=True) if guest.digest in names
    }
    return [o._replace(candidate=twins[o.candidate]) for o in store.scored("val") if o.candidate in twins]


def _method(project: Project) -> dict[str, Any]:
    """A published policy's estimates hold only for its own draws. A race can be given more or less at will."""
    config = project.config
    racing = "race" in (config.selection.policy, config.selection.start)  # only a race can race its start
    free = {"fraction", "counts", "dollars", "history"} if racing else set()
    return {"seed": config.search.seed, **config.selection.model_dump(exclude=free)}
