"""What a watcher is told of an iteration."""

from collections.abc import Sequence

from coevolve.search.spending.oversight import Watcher
from coevolve.search.summary.caveats import early_warnings
from coevolve.store import Candidate, Reader
from coevolve.text import one_line

EARLY = 10
"""Iterations before each of which it looks for signs of a wrong set-up."""


class News:
    def __init__(self, run: Reader, watcher: Watcher) -> None:
        self._run, self._tell, self._warned = run, watcher.happened, set[str]()

    def warn(self, iteration: int) -> None:
        """Each kind once, and only early on: the summary has them all."""
        for kind, warning in early_warnings(self._run).items() if iteration <= EARLY else ():
            if kind not in self._warned:
                self._warned.add(kind)
                self._tell(warning)

    def proposed(self, iteration: int, accepted: Sequence[Candidate]) -> None:
        for candidate in accepted:
            self._tell(f"new: {candidate.name}. {one_line(candidate.hypothesis)}")
        for rejection in self._run.rejections():
            if rejection.iteration == iteration:
                self._tell(f"rejected: {rejection.name}: {one_line(rejection.reason)}")
        if failure := self._run.iterations()[-1]:
            self._tell(f"the proposer failed: {one_line(failure)}")
