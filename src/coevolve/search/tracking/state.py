"""All that a search knows, rebuilt from its store and its configuration. Building it spends nothing."""

import json
from dataclasses import replace
from typing import Any

from coevolve.search.dispatch.health import Health
from coevolve.search.dispatch.sweep import unscored
from coevolve.search.dispatch.trials import Job, Trials
from coevolve.search.setup import entrants, identity
from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import Budget
from coevolve.search.spending.plan import Plan, check_fit, check_price
from coevolve.search.spending.prices import Prices
from coevolve.search.tracking.forecast import Forecast
from coevolve.search.tracking.standings import Standings
from coevolve.store import CAPS, Reader, Recorded


class State:
    def __init__(self, project: Project) -> None:
        self.project, store = project, project.store
        baselines = entrants.baselines(project)
        self.conditions = identity.of_a_search(project, baselines)
        identity.check_unchanged(project, self.conditions, baselines)
        running = store.candidates() if store.has_outcomes() else []
        self.unadmitted = [] if running else baselines
        done = len(store.iterations()) if running and not self.barren else 0
        self.iterations = range(done + 1, project.config.search.iterations + 1)
        """Those that are still to be proposed."""
        outcomes = store.visible() if running else _evaluated_already(store, baselines)
        self.prices = Prices(project, outcomes)
        candidates = running or [entrant.candidate for entrant in baselines]
        self.standings = Standings(project, self.prices, candidates, outcomes)
        self.forecast = Forecast(project, self.prices, self.standings)
        self.budget = Budget(store, project.config.search)
        self.trials = Trials(project, self.budget, self.prices)
        self.trials.iteration = done
        self.health = Health(self.trials, sorted([*outcomes, *store.outcomes(("probe",))]))

    @property
    def comparing(self) -> bool:
        """A comparison races its baselines and proposes nothing."""
        return self.project.config.selection.start == "race" and not self.project.config.search.iterations

    @property
    def searched(self) -> bool:
        """Whether the search has ended, and the user asks no more of it than they did then."""
        finished = self.project.store.fact("finished")
        if not finished or self.unadmitted or self.barren:
            return False
        return bool(self._goal(finished["stopped"]) == finished["goal"])

    @property
    def barren(self) -> bool:
        """Whether it ended with a proposer that never worked. It is then not tested, and gets a new start."""
        return self.project.store.barren() and bool(self.project.store.fact("finished"))

    def finish(self, stopped: str, tested: bool) -> None:
        """Note that the search, or its test too, has ended and is not to be run again."""
        self.project.store.set_fact(
            "finished", {"goal": self._goal(stopped), "stopped": stopped, "tested": tested}
        )

    def reopen(self) -> None:
        """Undo `finish`. A barren search gets its iterations back."""
        store = self.project.store
        with store.transaction():
            store.reopen_iterations(self.iterations.start)
            store.set_fact("finished", None)

    def _goal(self, stopped: str) -> Any:
        """What the user asks of a search that so stopped, as JSON."""
        config = self.project.config
        goal = [
            config.search.model_dump(include={"iterations", "limits", *CAPS}),
            config.selection.model_dump(),
        ]
        if finished := self.project.store.fact("finished"):  # fewer iterations than it had are no new goal
            goal[0]["iterations"] = max(config.search.iterations, finished["goal"][0]["iterations"])
        if stopped == "exhausted":
            goal.append({"proposer": config.proposer.kind})
        return json.loads(json.dumps(goal))

    def test_trials(self) -> list[Job]:
        """What the test of a finished search still lacks."""
        store = self.project.store
        if store.fact("finished")["tested"]:
            return []
        return unscored(self.project, [store.leaderboard()[0].candidate, *store.baselines()], "test", "test")

    def plan(self, testing: bool) -> Plan:
        """Raises InputError for a run that its caps rule out, or could not bind."""
        forecast, searched = self.forecast, self.searched
        check_price(self.project, proposing=not searched and bool(self.iterations))
        if searched:
            test = len(self.test_trials()) if testing else 0
            return Plan.of({"baseline": 0, "search": 0, "test": test}, self.prices.of(test), self.prices)
        self.check_start_fits()
        total, test = forecast.rest(len(self.iterations), testing), forecast.test().trials * testing
        # Until a candidate has been proposed, all that is owed is the baselines'.
        starting = len(self.standings.candidates) == len(self.standings.baselines)
        baseline = forecast.owed().trials if starting else 0
        trials = {"baseline": baseline, "search": total.trials - baseline - test, "test": test}
        return replace(
            Plan.of(trials, total, self.prices),
            iterations=len(self.iterations),
            proposer_cost=forecast.attempt.cost * len(self.iterations),
            cap=self.budget.room().lacks(total),
            caveats=tuple(self.project.benchmark.caveats() if self.unadmitted else ()),
        )

    def check_start_fits(self) -> None:
        """A search is of no use without its baselines, one iteration and the test. A comparison always is."""
        if not self.trials.iteration and not self.comparing:
            needed = self.forecast.rest(min(1, self.project.config.search.iterations), testing=True)
            check_fit(self.budget, needed, "the baselines, one iteration and the test")


def _evaluated_already(store: Reader, baselines: list[entrants.Entrant]) -> list[Recorded]:
    """What `evaluate` ran of a baseline before the search began is not paid for twice."""
    names = {entrant.candidate.digest: entrant.candidate.name for entrant in baselines}
    twins = {
        guest.name: names[guest.digest] for guest in store.candidates(guests=True) if guest.digest in names
    }
    return [o._replace(candidate=twins[o.candidate]) for o in store.scored("val") if o.candidate in twins]
