"""`coevolve-try FOLDER [EXAMPLES]`: how a sandboxed proposer has a draft run on training examples.

The two ends talk through files, which needs no socket. The sandboxed end reads the draft and sends its
content: given a path, the coordinator could be led by a link to read what the proposer may not.
"""

import argparse
import json
import shlex
import sys
import tempfile
import time
from pathlib import Path
from uuid import uuid4

from coevolve.atomic import replace_file
from coevolve.benchmarks import Outcome, Task
from coevolve.candidates import snapshot, write
from coevolve.candidates.files import from_json, read_file, to_json
from coevolve.candidates.snapshot import MAX_BYTES, MAX_FILES
from coevolve.errors import CandidateError
from coevolve.execution.installations import code_calling
from coevolve.proposers.process.attempt import Attempt
from coevolve.text import clip, one_line, printable

_REQUESTS, _ANSWERS = "draft-requests", "drafts"


class DraftDesk:
    """The coordinator's end."""

    def __init__(self, attempt: Attempt) -> None:
        self._try_draft = attempt.round.try_draft
        self._requests, self._answers = attempt.folder(_REQUESTS), attempt.root / _ANSWERS
        self._answers.mkdir()
        self._served: set[Path] = set()
        self.cost = 0.0
        """Dollars of the trials that it has run."""
        self.command = attempt.root / "coevolve-try"
        client = [sys.executable, "-I", "-c", code_calling(__name__), str(attempt.root)]
        self.command.write_text(f'#!/bin/sh\nexec {shlex.join(client)} "$@"\n')
        self.command.chmod(0o755)

    def serve(self) -> None:
        """Answer the next request that is waiting, if there is one."""
        request = min(set(self._requests.glob("*.json")) - self._served, default=None)
        if request is None:
            return
        self._served.add(request)
        try:
            results = self._run(request)
            self.cost += sum(outcome.cost for _, outcome in results)
            answer = {"status": 0, "text": self._report(results)}
        except CandidateError as error:
            answer = {"status": 1, "text": f"The draft was not run: {error}"}
        replace_file(self._answers / request.name, json.dumps(answer))

    def _run(self, request: Path) -> list[tuple[Task, Outcome]]:
        with tempfile.TemporaryDirectory(prefix="coevolve-draft-") as folder:
            try:
                asked = json.loads(read_file(request, 2 * MAX_BYTES).data)
                count = max(1, int(asked["count"]))
                write(from_json(asked["files"][: MAX_FILES + 1]), Path(folder))  # one more, to be refused
            except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError, OSError) as error:
                raise CandidateError(f"the request cannot be read: {one_line(str(error))}") from None
            return self._try_draft(Path(folder), count)

    def _report(self, results: list[tuple[Task, Outcome]]) -> str:
        traces = Path(tempfile.mkdtemp(prefix="traces-", dir=self._answers))
        lines = []
        for number, (task, outcome) in enumerate(results, 1):
            trace = traces / f"{number}.txt"
            trace.write_text(printable(outcome.trace), encoding="utf-8")
            lines.append(f"{one_line(task.id)}: score {outcome.score:g}, trace {trace}")
            details = {"input": task.input, "expected": task.expected, "output": outcome.output}
            details |= {"feedback": outcome.feedback, "crash": outcome.crash}
            lines += [f"  {name}: {one_line(clip(text, 300), 400)}" for name, text in details.items() if text]
        mean = sum(outcome.score for _, outcome in results) / max(1, len(results))
        return "\n".join([*lines, f"Mean score {mean:.2f} on {len(results)} training examples."])


def main() -> None:
    """The proposer's end."""
    root = sys.argv.pop(1)
    parser = argparse.ArgumentParser(prog="coevolve-try", description="Run a draft on training examples.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("examples", type=int, nargs="?", default=5)
    args = parser.parse_args()
    try:
        files = snapshot(args.folder)
    except CandidateError as error:
        sys.exit(f"The draft was not run: {error}")
    name = f"{time.time_ns()}-{uuid4().hex}.json"
    request, answer = Path(root, _REQUESTS, name), Path(root, _ANSWERS, name)
    replace_file(request, json.dumps({"files": to_json(files), "count": args.examples}))
    while not answer.exists():  # The proposer's time limit ends this, should no answer come.
        time.sleep(0.05)
    request.unlink()
    reply = json.loads(answer.read_bytes())
    print(reply["text"])
    sys.exit(reply["status"])
