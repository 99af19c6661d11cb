"""`coevolve study`: run every arm as an ordinary search in a record of its own."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from coevolve.search.commands.running import plan_in, run_project
from coevolve.search.dispatch.sweep import unscored
from coevolve.search.setup import entrants, identity
from coevolve.search.setup.project import Project, claim
from coevolve.search.spending.budget import Amount
from coevolve.search.spending.plan import Confirm, Plan, TooSmall, ask_if_paid, sweep_plan
from coevolve.search.spending.prices import Prices
from coevolve.search.spending.progress import Watcher
from coevolve.search.study.account import Account, capped
from coevolve.search.study.arms import Arm
from coevolve.search.study.audit import Unfinished, audit_in, read_audit
from coevolve.search.study.lending import Lender
from coevolve.store import CAPS, DATABASE, Reader


class Study:
    """`project` lends its model to every arm. The caps under `[search]` bind the study as a whole."""

    def __init__(self, project: Project, arms: Sequence[Arm], audit: bool = False) -> None:
        self._project, self.arms, self._audit = project, arms, audit
        self.home = project.record / "studies" / _key(project)
        self._account = Account(project, self.home.glob(f"*/{DATABASE}"))

    def database(self, arm: Arm) -> Path:
        return self.home / arm.folder_name / DATABASE

    def finished(self) -> list[Arm]:
        """Those that ran all their iterations and their test, and their audit if one was asked for."""
        return [arm for arm in self.arms if self.database(arm).exists() and self._is_finished(arm)]

    def plan(self) -> Plan:
        """An upper bound: it counts a trial for each search that needs it, though most are shared."""
        return self._account.priced(Plan.total(list(self._plans().values())))

    def run(self, watcher: Watcher, confirm: Confirm) -> str:
        """Returns why a cap or a failure stopped it early, or nothing."""

        def ask(_about_one_search: str = "") -> None:
            """A yes covers the whole study, so the question is always about all that is left of it."""
            nonlocal confirm
            self._account.update(self.database(arm))
            left = self._account.priced(Plan.total(list(plans.values())))
            confirm = ask_if_paid(self._project, left, confirm, self._account.spent().cost)

        with claim(self._project.record, self.home):
            plans = self._plans()
            watcher.planned(self._account.priced(Plan.total(list(plans.values()))))
            for arm in list(plans):
                ask()
                watcher.happened(f"search {self.arms.index(arm) + 1} of {len(self.arms)}: {arm}")
                try:
                    self._run(arm, watcher, ask)
                except (TooSmall, Unfinished) as error:
                    if not self.finished():
                        raise
                    return f"{arm}: {error}"
                del plans[arm]
        return ""

    def _plans(self) -> dict[Arm, Plan]:
        """Of the searches that are not finished."""
        plans, done = {}, self.finished()
        for arm in (arm for arm in self.arms if arm not in done):
            with self._opened(arm, None, writing=False) as project:
                own = plan_in(project)
                plans[arm] = Plan.total([own, _audit_plan(project, own)]) if self._audit else own
        return plans

    def _run(self, arm: Arm, watcher: Watcher, confirm: Confirm) -> None:
        account, database = self._account, self.database(arm)
        with self._opened(arm, account.spent(but_for=database)) as project:
            stopped = run_project(project, watcher=watcher, confirm=confirm).stopped
            barren = project.store.barren()
        account.update(database)
        if stopped in CAPS:
            raise TooSmall(f"it reached {stopped}; raise that to go on")
        if barren:
            raise Unfinished("the proposer never gave a candidate; mend it and run the study again")
        if self._audit:
            with self._opened(arm, account.spent()) as project:
                audit_in(project, False, None, watcher, confirm)
            account.update(database)

    def _is_finished(self, arm: Arm) -> bool:
        with Reader(self.database(arm)) as run:
            finished = run.fact("finished")
            if not finished or finished["stopped"] in CAPS or run.barren():
                return False
            tested = finished["tested"] or not run.fact("about")["has_test"]
            return bool(tested and (not self._audit or read_audit(run)))

    @contextmanager
    def _opened(self, arm: Arm, spent: Amount | None, writing: bool = True) -> Iterator[Project]:
        config = capped(arm.configure(self._project.config), spent)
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
