"""One of the user's commands after it ran: what it printed, and what it wrote to its files."""

import json
from typing import Any

from coevolve.benchmarks.command.tasks import as_text
from coevolve.execution import Finished
from coevolve.execution.wire import decode
from coevolve.text import one_line

OUTPUT, RESULT = "COEVOLVE_OUTPUT", "COEVOLVE_RESULT"
_MOST_METRICS = 100


class Step:
    """Nonsense in the result is a `failure` with a reason. The score is left for the search to judge."""

    def __init__(self, key: str, finished: Finished, feeds_scorer: bool) -> None:
        written = finished.files.get(RESULT)
        parsed = decode(written or b"")
        self.result = parsed or {}
        self.output, self.value = finished.files.get(OUTPUT), None
        """`value` is the output as JSON holds it, if it came from the result."""
        if self.output is None and "output" in self.result:
            self.output, self.value = self.text("output").encode(), self.result["output"]
        elif self.output is None and feeds_scorer:  # All that it wrote is its output, which need not be JSON.
            self.output, self.value, written = written, self.result or None, None
        cost, failure = self.result.get("cost"), finished.explained(lines=1, limit=200)
        if not failure and written is not None and parsed is None:
            start = one_line(written[:200].decode(errors="replace"), 60)
            failure = f"wrote {start!r} to ${RESULT}, which is not a JSON object"
        elif not failure and cost is not None and not _is_amount(cost):
            failure = f"gave the cost {one_line(json.dumps(cost), 40)}, which is not a number of dollars"
        self.failure, self.seconds = failure and f"{key} {failure}", finished.seconds
        self.cost = float(cost or 0) if _is_amount(cost) else 0.0
        """It counts even where the trial failed."""
        self.printed = f"{finished.output.rstrip()}\n[{key} took {finished.seconds:.3f} s]".lstrip("\n")

    def metrics(self) -> dict[str, float]:
        given = self.result.get("metrics")
        pairs = list(given.items())[:_MOST_METRICS] if isinstance(given, dict) else []
        return {one_line(name, 60): float(value) for name, value in pairs if _is_amount(value)}

    def text(self, key: str) -> str:
        return as_text(self.result.get(key)).encode(errors="replace").decode()  # without lone surrogates


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= 1e15  # NaN is within no range
