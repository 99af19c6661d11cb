"""`coevolve study`: run every arm as an ordinary search in a record of its own."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from coevolve.search.commands.running import plan_in, run_project
from coevolve.search.dispatch.sweep import unscored
from coevolve.search.setup import entrants, identity
from coevolve.search.setup.config import Config
from coevolve.search.setup.project import Project, claim
from coevolve.search.spending.budget import NOTHING, Amount
from coevolve.search.spending.plan import Confirm, Plan, TooSmall, agree, ask_if_paid, sweep_plan
from coevolve.search.spending.prices import Prices
from coevolve.search.spending.progress import Watcher
from coevolve.search.study.arms import Arm
from coevolve.search.study.audit import audit_in, read_audit
from coevolve.search.study.lending import Lender
from coevolve.store import CAPS, DATABASE, OUTSIDE_THE_SEARCH, Reader


class Study:
    """`project` lends its model to every arm. The caps under `[search]` bind the study as a whole."""

    def __init__(self, project: Project, arms: Sequence[Arm], audit: bool = False) -> None:
        self._project, self.arms, self._audit = project, arms, audit
        self.home = project.record / "studies" / _key(project)

    def database(self, arm: Arm) -> Path:
        return self.home / arm.folder_name / DATABASE

    def finished(self) -> list[Arm]:
        """Those that ran all their iterations and their test, and their audit if one was asked for."""
        return [arm for arm in self.arms if self.database(arm).exists() and self._is_finished(arm)]

    def plan(self) -> Plan:
        """An upper bound: it counts a trial for each search that needs it, though most are shared."""
        plans, done = [], self.finished()
        for arm in (arm for arm in self.arms if arm not in done):
            with self._opened(arm, self._capped(arm, None), writing=False) as project:
                plans.append(own := plan_in(project))
                if self._audit:
                    plans.append(_audit_plan(project, own))
        return Plan.total(plans)

    def run(self, watcher: Watcher, confirm: Confirm) -> str:
        """Returns why a cap stopped it early, or nothing."""
        with claim(self._project.record, self.home):
            watcher.planned(plan := self.plan())
            ask_if_paid(self._project, plan, confirm)
            done = self.finished()
            for number, arm in enumerate(self.arms, 1):
                if arm not in done:
                    watcher.happened(f"search {number} of {len(self.arms)}: {arm}")
                    try:
                        self._run(arm, watcher)
                    except TooSmall as error:
                        if not self.finished():
                            raise
                        return f"{arm}: {error}"
        return ""

    def _run(self, arm: Arm, watcher: Watcher) -> None:
        with self._opened(arm, self._capped(arm, self._spent(but_for=arm))) as project:
            stopped = run_project(project, watcher=watcher, confirm=agree).stopped
        if stopped in CAPS:
            raise TooSmall(f"it reached {stopped}")
        if self._audit:
            with self._opened(arm, self._capped(arm, self._spent())) as project:
                audit_in(project, False, None, watcher, agree)

    def _is_finished(self, arm: Arm) -> bool:
        with Reader(self.database(arm)) as run:
            finished = run.fact("finished")
            if not finished or finished["stopped"] in CAPS:
                return False
            tested = finished["tested"] or not run.fact("about")["has_test"]
            return bool(tested and (not self._audit or read_audit(run)))

    def _spent(self, but_for: Arm | None = None) -> Amount:
        """By every arm that the study has ever had, less what one arm's own budget remembers."""
        total = NOTHING
        for path in self.home.glob(f"*/{DATABASE}"):
            with Reader(path) as run:
                spending = run.spending()
                own = but_for is not None and path == self.database(but_for)
                counted = [
                    spent for purpose, spent in spending.items() if not own or purpose == OUTSIDE_THE_SEARCH
                ]
                seconds = 0 if own else run.fact("seconds", 0.0)
                total += Amount(sum(s.trials for s in counted), sum(s.cost for s in counted), seconds)
        return total

    def _capped(self, arm: Arm, spent: Amount | None) -> Config:
        """The arm's configuration, with what is left of the caps; without `spent`, with none."""
        config, used = arm.configure(self._project.config), spent or NOTHING
        left = {
            name: None
            if spent is None or (cap := getattr(config.search, name)) is None
            else max(0, cap - amount)
            for name, amount in (
                ("max_trials", used.trials),
                ("max_cost", used.cost),
                ("max_hours", used.seconds / 3600),
            )
        }
        return replace(config, search=config.search.model_copy(update=left))

    @contextmanager
    def _opened(self, arm: Arm, config: Config, writing: bool = True) -> Iterator[Project]:
        with ExitStack() as stack:
            others = [
                path for path in self.home.glob(f"*-{arm.seed}/{DATABASE}") if path != self.database(arm)
            ]
            lender = Lender(others if writing else [], stack)
            home = self.database(arm).parent
            with Project(config, home, writing, model=self._project.context.model, lender=lender) as project:
                yield project


def _audit_plan(project: Project, search: Plan) -> Plan:
    """The trials that the search leaves out, at the price of its own."""
    config, names = project.config, [candidate.name for candidate in project.store.candidates()]
    in_full = len(project.tasks("val")) * config.selection.repeats
    lacking = len(unscored(project, names, "val")) + search.iterations * config.search.candidates * in_full
    return sweep_plan(
        "audit", max(0, lacking - search.trials["search"]), Prices(project, project.store.visible())
    )


def _key(project: Project) -> str:
    """A digest of all that a study holds constant, so that one with other conditions starts anew."""
    config = project.config
    constant = [
        identity.conditions(project),
        [entrant.identity for entrant in entrants.baselines(project)],
        [config.proposer.kind, config.proposer.settings.model_dump(mode="json")],
        config.search.model_dump(include={"iterations", "candidates", "limits", "editable"}),
        config.selection.model_dump(include={"repeats", "start", "history"}),
    ]
    return hashlib.sha256(json.dumps(constant, sort_keys=True).encode()).hexdigest()[:12]
