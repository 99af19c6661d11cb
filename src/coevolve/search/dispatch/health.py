"""Tell a broken set-up from bad candidates, so that an outage is never kept as a row of zeros."""

from collections.abc import Iterable

from coevolve.errors import CoevolveError, InputError
from coevolve.search.dispatch.trials import OFF_SCALE, Job, Missing, Trials
from coevolve.search.spending.budget import CapReached
from coevolve.store import Recorded, Store
from coevolve.text import one_line

STREAK = 6
"""So many failures in a row put the set-up in doubt."""
STAGE_STREAK = 3
"""The same, at the end of a stage."""
PROBES = ("probe", "evaluate-probe")
"""The phase of a trial that checks the set-up: in a search, and outside one."""


class Health:
    def __init__(self, trials: Trials, earlier: Iterable[Recorded] = ()) -> None:
        self._trials, self._store = trials, trials.project.store
        self.proven: Recorded | None = None
        """The latest trial that worked."""
        self._streak, self._fault = 0, ""
        self._suspect: list[Recorded] = []
        """Crashes that no trial has yet begun after and worked. A slow one that began before shows nothing."""
        self._usual: set[tuple[str, str]] = set()
        """How each candidate and task has crashed while the set-up was sound."""
        self._guilty: set[str] = set()
        """Candidates whose crashes a probe has shown to be their own, and that have not worked since."""
        self._broken = False
        for outcome in earlier:
            self.note(outcome._replace(at=0, seconds=0))  # their clocks differ, so only their order counts

    def note(self, result: Recorded | Missing) -> None:
        if isinstance(result, Missing):
            self._streak, self._fault = self._streak + 1, result.reason
        elif result.crash and self._broken:
            self._store.void([result])
        elif result.crash:
            self._streak += result.candidate not in self._guilty
            self._suspect.append(result)
        else:
            self._vouch(result)

    def in_doubt(self) -> bool:
        return self._streak >= STREAK

    def in_doubt_at_the_end(self, last: bool) -> bool:
        """After a stage. After the `last`, no trial is left to expose an outage, so one new crash is enough."""
        unusual = (
            crash.candidate not in self._guilty and self._usual.isdisjoint(_habits(crash))
            for crash in self._suspect
        )
        return self._streak >= (STAGE_STREAK if self.proven else 1) or (last and any(unusual))

    def probe_fails(self) -> bool:
        """Run the trial that worked again. If it fails now, the streak was not the candidates' fault."""
        trials, proven = self._trials, self.proven
        if proven is None:
            return True
        task = next(task for task in trials.project.tasks(proven.split) if task.id == proven.task)
        # A repeat that no trial uses, so that the reply cache cannot hide an outage.
        repeat = trials.project.config.selection.repeats
        try:
            self.note(result := trials.run(Job(PROBES[trials.budget.apart], proven.candidate, task, repeat)))
        except CapReached:
            return False  # the doubt stands, and is looked into as soon as there is room
        return isinstance(result, Missing) or bool(result.crash)

    def condemn(self) -> CoevolveError:
        """Void the suspect crashes and all that are still to come. Returns the error to stop with."""
        self._broken, cause = True, self._fault
        self._store.void(self._suspect)
        if self._suspect:
            cause, output = self._suspect[-1].crash, self._store.trace(self._suspect[-1].id).trace[-600:]
            news = [line for line in output.splitlines() if line not in cause]
            if len(news) > 1:  # more than its timing
                cause += f"; its output ended: {output}"
        advice = f"None of the failures was kept; mend it and run again. Cause: {one_line(cause, 900)}"
        if self.proven:
            return CoevolveError(f"the set-up seems broken: a trial that worked before fails now. {advice}")
        return (InputError if self._suspect else CoevolveError)(f"the first trials all failed. {advice}")

    def _vouch(self, working: Recorded) -> None:
        began, probing = working.at - working.seconds, working.phase in PROBES
        cleared = [crash for crash in self._suspect if crash.at <= began or probing]
        self._suspect = [crash for crash in self._suspect if crash.at > began and not probing]
        self._usual.update(habit for crash in cleared for habit in _habits(crash))
        if probing:
            self._guilty.update(crash.candidate for crash in cleared)
        self._guilty.discard(working.candidate)
        self.proven, self._streak, self._fault = working, 0, ""


def check_scale(store: Store) -> None:
    """Where a right answer scores 100 or true, the baselines have only zeros and crashes, and no streak."""
    outcomes = store.outcomes(("baseline", "probe"))
    wrong = [outcome.crash for outcome in outcomes if OFF_SCALE in outcome.metrics]
    if wrong and not any(outcome.score for outcome in store.visible()):
        store.void(outcomes)
        raise InputError(
            f"the baselines got no valid score above 0, so none was kept; mend it and run again. Cause: {wrong[0]}"
        )


def _habits(crash: Recorded) -> list[tuple[str, str]]:
    return [(f"candidate {crash.candidate}", crash.crash), (f"{crash.split} task {crash.task}", crash.crash)]
