"""All that a search knows, rebuilt from its store and its configuration. Building it spends nothing."""

from dataclasses import replace
from typing import Any

from coevolve.search.dispatch.health import Health
from coevolve.search.dispatch.sweep import unscored
from coevolve.search.dispatch.trials import Job, Trials
from coevolve.search.setup import entrants, identity
from coevolve.search.setup.project import Project
from coevolve.search.spending.budget import Budget
from coevolve.search.spending.plan import Plan
from coevolve.search.spending.prices import Amount
from coevolve.search.tracking.forecast import Forecast
from coevolve.search.tracking.standings import Standings
from coevolve.store import CAPS, Leader, Ranked, Reader, Recorded


class State:
    def __init__(self, project: Project, test: bool = True) -> None:
        self.project, self._store = project, (store := project.store)
        self.testing = test and bool(project.tasks("test"))
        baselines = entrants.baselines(project)
        self.conditions = identity.check(project, baselines)
        running = store.candidates() if store.has_outcomes() else []
        self.unadmitted = [] if running else baselines
        done = len(store.iterations()) if running else 0
        self.iterations = range(done + 1, project.config.search.iterations + 1)
        """Those that are still to be proposed."""
        outcomes = store.visible() if running else _evaluated_already(store, baselines)
        self.budget = Budget(project, outcomes)
        candidates = running or [entrant.candidate for entrant in baselines]
        self.standings = Standings(project, self.budget.prices, candidates, outcomes)
        self.forecast = Forecast(project, self.budget.prices, self.standings)
        self.trials = Trials(self.budget, done)
        self.health = Health(self.trials, sorted([*outcomes, *store.outcomes(("probe",))]))
        self.leaderboard: list[Ranked] = []

    @property
    def comparing(self) -> bool:
        """A comparison races its baselines and proposes nothing."""
        return self.project.config.selection.start == "race" and not self.project.config.search.iterations

    @property
    def searched(self) -> bool:
        """Whether the search has ended, and the user asks no more of it than they did then."""
        finished = not self.unadmitted and self._store.fact("finished")
        return bool(finished and identity.same(finished["goal"], self._goal(finished["stopped"])))

    def finish(self, stopped: str, tested: bool) -> None:
        """Note that the search, or its test too, has ended and is not to be run again."""
        self._store.set_fact("finished", {"goal": self._goal(stopped), "stopped": stopped, "tested": tested})

    def reopen(self) -> None:
        """Undo `finish`, and store what a reader of the run needs of its configuration."""
        config, benchmark = self.project.config, self.project.benchmark
        about = {
            "benchmark": config.benchmark.kind,
            "proposer": config.proposer.kind,
            "model": config.model.name if benchmark.uses_model else None,
            "search": config.search.model_dump(),
            "iterations_in_file": config.iterations_in_file,
            "selection": config.selection.model_dump(),
            "has_test": bool(self.project.tasks("test")),
            "caveats": benchmark.caveats(),
        }
        self._store.set_fact("finished", None)
        self._store.set_fact("about", about)

    def left(self) -> Amount:
        return self.forecast.rest(len(self.iterations), self.testing)

    def test_trials(self) -> list[Job]:
        """What the test of a finished search still lacks."""
        store = self._store
        if not self.testing or store.fact("finished")["tested"]:
            return []
        return unscored(self.project, [store.leaderboard()[0].candidate, *store.baselines()], "test", "test")

    def plan(self) -> Plan:
        """Raises InputError for a run that its caps rule out, or could not bind."""
        forecast, total = self.forecast, self.left()
        if self.searched:
            return Plan.of({"baseline": 0, "search": 0, "test": len(self.test_trials())}, self.budget.prices)
        if self.iterations and self.project.config.search.max_cost is not None:
            self.project.proposer.require_price()
        self.check_start_fits()
        baseline, test = (
            forecast.owed().trials * self.standings.starting,
            forecast.test().trials * self.testing,
        )
        trials = {"baseline": baseline, "search": total.trials - baseline - test, "test": test}
        return replace(
            Plan.of(trials, self.budget.prices, total),
            iterations=len(self.iterations),
            proposer_cost=forecast.attempt.cost * len(self.iterations),
            cap=self.budget.room().lacks(total),
            caveats=tuple(self.project.benchmark.caveats() if self.unadmitted else ()),
        )

    def check_start_fits(self) -> None:
        """A search is of no use without its baselines, one iteration and the test. A comparison always is."""
        if not self.trials.iteration and not self.comparing:
            needed = self.forecast.rest(min(1, len(self.iterations)), testing=True)
            self.budget.check_fit(needed, "the baselines, one iteration and the test")

    def save_leaderboard(self) -> list[Ranked]:
        """Store it for the proposer, `status` and the report. It is empty until a trial has ended."""
        trials, spent = self.budget.prices.seconds.count, self.budget.spent
        self.leaderboard = leaderboard = self.standings.leaderboard() if trials else []
        self.forecast.note_leaders(leaderboard)
        with self._store.transaction():
            self._store.set_fact("leaderboard", [line._asdict() for line in leaderboard])
            for line in leaderboard[:1]:
                self._store.add_leader(
                    Leader(self.trials.iteration, trials, spent.cost, spent.seconds, *line[:4])
                )
        return leaderboard

    def _goal(self, stopped: str) -> list[dict[str, Any]]:
        """What the user asks of a search that so stopped."""
        config = self.project.config
        asked = config.search.model_dump(include={"iterations", "limits", *CAPS})
        if finished := self._store.fact("finished"):  # fewer iterations than it had are no new goal
            asked["iterations"] = max(asked["iterations"], finished["goal"][0]["iterations"])
        proposer = [{"proposer": config.proposer.kind}] if stopped == "exhausted" else []
        return [asked, config.selection.model_dump(), *proposer]


def _evaluated_already(store: Reader, baselines: list[entrants.Entrant]) -> list[Recorded]:
    """What `evaluate` ran of a baseline before the search began is not paid for twice."""
    names = {entrant.candidate.digest: entrant.candidate.name for entrant in baselines}
    twins = {
        guest.name: names[guest.digest] for guest in store.candidates(guests=True) if guest.digest in names
    }
    return [o._replace(candidate=twins[o.candidate]) for o in store.scored("val") if o.candidate in twins]
