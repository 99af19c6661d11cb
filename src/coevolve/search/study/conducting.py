"""`coevolve study`: run every arm as an ordinary search in a record of its own."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from coevolve.search.commands.running import run_project
from coevolve.search.dispatch.sweep import unscored
from coevolve.search.setup import entrants, identity
from coevolve.search.setup.project import Project, claim
from coevolve.search.spending.budget import Budget, TooSmall
from coevolve.search.spending.oversight import Oversight
from coevolve.search.spending.plan import Plan
from coevolve.search.spending.prices import Amount
from coevolve.search.study.account import Bill, bill_of, capped, priced, total
from coevolve.search.study.arms import Arm
from coevolve.search.study.audit import Unfinished, audit_project, read_audit
from coevolve.search.study.lending import Lender
from coevolve.search.tracking.state import State
from coevolve.store import CAPS, DATABASE, Reader


class Part(NamedTuple):
    """An arm's search, or its audit."""

    arm: Arm
    auditing: bool
    plan: Plan


class Study:
    """`project` lends its model to every arm. The caps under `[search]` bind the study as a whole."""

    def __init__(self, project: Project, arms: Sequence[Arm], audit: bool = False) -> None:
        self._project, self.arms, self._audit = project, arms, audit
        self.home, self._workers = project.record / "studies" / _key(project), project.config.search.workers
        self._bills: dict[Path, Bill] = {}
        """Of every search that the study has ever had."""
        for path in self.home.glob(f"*/{DATABASE}"):
            with Reader(path) as run:
                self._bills[path] = bill_of(run, self._workers)

    def database(self, arm: Arm) -> Path:
        return self.home / arm.folder_name / DATABASE

    def finished(self) -> list[Arm]:
        """Those that ran all their iterations and their test, and their audit if one was asked for."""
        return [arm for arm in self.arms if self.database(arm).exists() and self._is_finished(arm)]

    def plan(self, parts: Sequence[Part] | None = None) -> Plan:
        """An upper bound: it counts a trial for each search that needs it, though most are shared."""
        whole = sum((part.plan for part in (self._parts() if parts is None else parts)), Plan())
        return priced(whole, [*self._bills.values(), bill_of(self._project.store, self._workers)])

    def run(self, oversight: Oversight) -> str:
        """Returns why a cap or a failure stopped it early, or nothing."""
        with claim(self._project.record, self.home):
            parts, oversight.before = list(self._parts()), total(self._bills.values())
            oversight.announce(Budget(self._project, apart=True), self.plan(parts))
            for number, (arm, auditing, _) in enumerate(parts, 1):
                oversight.after = self.plan(parts[number:])
                try:
                    self._run(arm, auditing, oversight)
                except (TooSmall, Unfinished) as error:
                    if not self.finished():
                        raise
                    return f"{arm}: {error}"
        return ""

    def _parts(self) -> Iterator[Part]:
        """Of the arms that are not finished."""
        done = self.finished()
        for arm in (arm for arm in self.arms if arm not in done):
            with self._opened(arm, None) as project:
                state = State(project)
                yield Part(arm, False, plan := state.plan())
                if self._audit:
                    yield Part(arm, True, _audit_plan(state, plan))

    def _run(self, arm: Arm, auditing: bool, oversight: Oversight) -> None:
        database = self.database(arm)
        if not auditing:
            oversight.watcher.happened(f"search {self.arms.index(arm) + 1} of {len(self.arms)}: {arm}")
            # A search's own budget remembers what it has spent.
            self._bills[database] = Bill(audit=self._bills.get(database, Bill()).audit)
        oversight.before = total(self._bills.values())
        with self._opened(arm, oversight.before) as project:
            if auditing:
                audit_project(project, oversight, ["val"])
            elif (stopped := run_project(project, oversight).stopped) in CAPS:
                raise TooSmall(f"it reached {stopped}; raise that to go on")
            self._bills[database] = bill_of(project.store, self._workers)

    def _is_finished(self, arm: Arm) -> bool:
        with Reader(self.database(arm)) as run:
            finished = run.fact("finished")
            if not finished or finished["stopped"] in CAPS:
                return False
            tested = finished["tested"] or not run.fact("about")["has_test"]
            return bool(tested and (not self._audit or read_audit(run)))

    @contextmanager
    def _opened(self, arm: Arm, spent: Amount | None) -> Iterator[Project]:
        """Without `spent`, only for a look."""
        config, own = capped(arm.configure(self._project.config), spent), self.database(arm)
        writing = spent is not None
        others = [path for path in self.home.glob(f"*-{arm.seed}/{DATABASE}") if writing and path != own]
        with ExitStack() as stack:
            model, lender = self._project.context.model, Lender(others, stack)
            yield stack.enter_context(Project(config, own.parent, writing, model, lender))


def _audit_plan(state: State, search: Plan) -> Plan:
    """The trials that the search leaves out, at the price of its own."""
    project, config = state.project, state.project.config
    lacking = len(unscored(project, [candidate.name for candidate in project.store.candidates()], "val"))
    lacking += (
        search.iterations * config.search.candidates * len(project.tasks("val")) * config.selection.repeats
    )
    return Plan.of({"audit": max(0, lacking - search.trials["search"])}, state.budget.prices)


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
    return identity.digest_of(constant)[:12]
