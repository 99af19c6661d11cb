"""The selector, fed from the store: who is in the running, what to run next, and who leads."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from coevolve.errors import InputError
from coevolve.search.dispatch.trials import Job
from coevolve.search.setup.project import Project
from coevolve.search.spending.prices import Prices
from coevolve.selection import Selector, Trial
from coevolve.store import SEARCH_PHASES, Candidate, Ranked, Recorded
from coevolve.tables.matrix import read_matrix

FIRST_SHARE = 1 / 3
"""A newcomer's first trials are this share of its allowance, or fewer if the race moves on from it."""
SURE = 3
"""Trials needed to rule a candidate out by a limit before the end."""


class Standings:
    """A Source of trials. A new run and a resumed one are built alike: from the stored outcomes."""

    def __init__(
        self, project: Project, prices: Prices, candidates: Sequence[Candidate], outcomes: Sequence[Recorded]
    ) -> None:
        self._project, self._prices = project, prices
        self._tasks = {task.id: task for task in project.tasks("val")}
        self.selector = _selector(project)
        self.candidates: dict[str, Candidate] = {}
        self.baselines = [candidate.name for candidate in candidates if candidate.role == "baseline"]
        self._excluded: dict[str, str] = {}
        self._ending = False
        self._newcomers: set[str] = set()
        self._first: dict[Trial, bool] = {}
        """The newcomers' first trials, and whether each is back."""
        own = defaultdict(list)
        for outcome in outcomes:
            own[outcome.candidate].append(outcome)
        for _, arrivals in groupby(candidates, key=lambda candidate: candidate.iteration):
            self.enter(batch := list(arrivals))
            for o in (outcome for candidate in batch for outcome in own[candidate.name]):
                dollars, asked = o.metrics["dollars"], o.phase in SEARCH_PHASES
                self.selector.observe(o.candidate, o.task, o.score, o.repeat, dollars, o.seconds, asked)
        for name in self.candidates:
            self._apply_limits(name)

    def enter(self, arrivals: Sequence[Candidate]) -> None:
        """Add the candidates of one iteration."""
        for candidate in arrivals:
            parent = candidate.parents[0] if candidate.parents else None
            self.selector.add_candidate(candidate.name, parent, baseline=candidate.role == "baseline")
            self.candidates[candidate.name] = candidate
        self.selector.close_iteration()
        self._newcomers, self._first = {candidate.name for candidate in arrivals}, {}
        for name in self.baselines:
            self._apply_limits(name)

    @property
    def starting(self) -> bool:
        """Whether no candidate has been proposed yet."""
        return len(self.candidates) == len(self.baselines)

    def finish(self) -> None:
        """Spend what was saved, on candidates that meet the limits as far as is known."""
        self.selector.finish()
        self._ending = True
        for name in self.candidates:
            self._apply_limits(name)

    def screened(self) -> bool:
        """Whether most of the newcomers' first trials are back, for the proposer to learn from."""
        back = sum(self._first.values())
        return not self._newcomers and (2 * back > len(self._first) or not self._first)

    def take(self, most: int) -> list[Job]:
        trials = self.selector.ask(most)
        for trial in trials:
            room = math.ceil(FIRST_SHARE * self.selector.allowance) * len(self._newcomers) - len(self._first)
            if trial.candidate in self._newcomers and room > 0:
                self._first[trial] = False
            else:
                self._newcomers = set()
        if len(trials) < most:
            self._newcomers = set()
        return [
            Job("baseline" if name in self.baselines else "search", name, self._tasks[task], repeat)
            for name, task, repeat in trials
        ]

    def give_back(self, job: Job, again: bool) -> None:
        self.selector.abandon(trial := _trial(job), retry=again)
        self._first.pop(trial, None)

    def finished(self, job: Job, outcome: Recorded) -> None:
        self.selector.tell(trial := _trial(job), outcome.score, outcome.metrics["dollars"], outcome.seconds)
        if trial in self._first:
            self._first[trial] = True
        self._apply_limits(outcome.candidate)

    def leaderboard(self) -> list[Ranked]:
        """The leader first. Where nobody meets the limits, the best of all is, marked as excluded."""
        lines = []
        for name, estimate in self.selector.estimates().items():
            tally = self._prices.tallies.get(name)
            measured = (tally.trials, tally.crashes, tally.means()) if tally else (0, 0, {})
            lines.append(Ranked(*estimate, *measured, self._excluded.get(name, "")))
        leader = self.selector.leader() if len(self._excluded) < len(lines) else None
        lines.sort(
            key=lambda line: (not line.trials, line.candidate != leader, bool(line.excluded), -line.mean)
        )
        return lines

    def _apply_limits(self, name: str) -> None:
        """Before the end, only a candidate that is clearly past a limit is ruled out."""
        tally = self._prices.tallies.get(name)
        if name in self._excluded or not tally or (self.starting and not self._ending):  # they run in full
            return
        for metric, limit in self._project.config.search.limits.items():
            if (mean := tally.metrics.get(metric)) is None:
                if tally.trials > tally.crashes:
                    raise InputError(f"[search] limits names {metric}, which this benchmark does not measure")
                continue
            clearly = mean.count >= SURE and mean.value - 2 * mean.spread / mean.count**0.5 > limit
            if clearly or (self._ending and mean.value > limit):
                self._excluded[name] = f"{metric} {mean.value:.6g} is over the limit of {limit:g}"
                self.selector.exclude(name)
                return


def _trial(job: Job) -> Trial:
    return Trial(job.candidate, job.task.id, job.repeat)


def _selector(project: Project) -> Selector:
    config, tasks = project.config, project.tasks("val")
    if not tasks:
        raise InputError("the benchmark has no validation tasks")
    known = {task.id for task in tasks}
    scores: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for path in config.selection.history:
        results = [result for result in read_matrix(config.folder / path).results if result.task in known]
        if not results:
            raise InputError(f"[selection] history: {path} has none of this benchmark's task ids")
        for result in results:
            scores[f"{path}:{result.candidate}"][result.task].append(result.score)
    history = {name: {task: fmean(values) for task, values in row.items()} for name, row in scores.items()}
    return Selector(
        [task.id for task in tasks],
        seed=config.search.seed,
        groups={task.id: task.group for task in tasks} if any(task.group for task in tasks) else None,
        history=history or None,
        **config.selection.model_dump(exclude={"history"}),
    )
