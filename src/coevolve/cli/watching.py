"""Questions and progress, on standard error: one moving line on a terminal, and plain lines anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from coevolve.cli.display import note
from coevolve.errors import InputError
from coevolve.search.spending.oversight import Progress, Watcher
from coevolve.search.spending.plan import Plan
from coevolve.search.summary.wording import duration, money, standing
from coevolve.text import printable

if TYPE_CHECKING:
    from rich.live import Live

PLAIN_PAUSE = 15
"""Seconds between plain lines within one stage."""


@contextmanager
def watching() -> Iterator[Watcher]:
    if not sys.stderr.isatty():
        yield Lines()
        return
    from rich.console import Console
    from rich.live import Live

    live = Live(console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4)
    try:
        yield Moving(live)
    finally:
        live.stop()


class Lines(Watcher):
    def __init__(self) -> None:
        self._stage, self._line, self._due = "", "", 0.0

    def planned(self, plan: Plan) -> None:
        if any(plan.trials.values()):
            note("\n".join((plan.describe(), *plan.caveats)))

    def happened(self, event: str) -> None:
        note(event)

    def confirm(self, question: str) -> None:
        if not sys.stdin.isatty():
            raise InputError(f"{question} Set max_cost under [search], or pass --yes")
        print(f"{question} Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("not confirmed; nothing more is spent")

    def progressed(self, progress: Progress) -> None:
        if progress.stage != self._stage or time.monotonic() >= self._due:
            self._stage, self._due = progress.stage, time.monotonic() + PLAIN_PAUSE
            if (line := " | ".join(_parts(progress))) != self._line:
                note(line)
            self._line = line


class Moving(Lines):
    def __init__(self, live: "Live") -> None:
        self._live = live

    def confirm(self, question: str) -> None:
        self._live.stop()
        super().confirm(question)

    def progressed(self, progress: Progress) -> None:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        stage, *facts = (printable(part) for part in _parts(progress))
        bar = ProgressBar(total=1, completed=progress.share, width=40)
        self._live.update(Group(Text(stage, style="bold"), Text(" | ".join(facts)), bar))
        self._live.start()


def _parts(progress: Progress) -> list[str]:
    parts = [progress.stage]
    if progress.leader:
        parts.append(f"leader {standing(progress.leader)}")
    parts += [
        f"{progress.trials:,} of at most {progress.trials + progress.trials_left:,} trials",
        money(progress.cost),
    ]
    if progress.seconds_left is not None:
        parts.append(f"about {duration(max(1, progress.seconds_left))} left")
    return parts
