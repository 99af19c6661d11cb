"""Share trials among the searches of one seed.

A search borrows only what it would have run itself, so it sees what it could have seen alone, and the policies
are compared on the same luck. Seeds share nothing, or the intervals over them would leave out that luck.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from coevolve.benchmarks import Harness, Outcome, Task
from coevolve.store import Reader, Recorded


class Lender:
    def __init__(self, databases: Iterable[Path], stack: ExitStack) -> None:
        self._known: dict[tuple[str, str, str, int], tuple[Reader, Recorded]] = {}
        for path in databases:
            run = stack.enter_context(Reader(path))
            digests = {candidate.name: candidate.digest for candidate in run.candidates(guests=True)}
            for o in (*run.scored("val"), *run.scored("test")):
                self._known[digests[o.candidate], o.split, o.task, o.repeat] = run, o

    def __call__(self, harness: Harness, task: Task, repeat: int) -> Outcome | None:
        """Free, but with the metrics that say what it took the first time."""
        if (found := self._known.get((harness.digest, task.split, task.id, repeat))) is None:
            return None
        run, earlier = found
        return Outcome(earlier.score, earlier.crash, *run.trace(earlier.id), 0.0, earlier.metrics)
