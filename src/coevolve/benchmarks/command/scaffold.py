"""`coevolve init command`: a small search that works as it is, for users to replace piece by piece."""

import argparse
import json
import random
from datetime import date, timedelta
from pathlib import Path

from coevolve.benchmarks.scaffolding import Scaffold
from coevolve.errors import InputError

_EXAMPLE = Path(__file__).parent / "example"
_STYLES = ("%Y-%m-%d", "%d.%m.%Y", "%B %d, %Y", "%d %b %Y", "%Y/%m/%d", "%A, %d %B %Y")
_SIZES = {"tasks": 30, "test": 30, "train": 12}
_BENCHMARK = """\
[benchmark]
kind = "command"
tasks = "tasks.jsonl"  # one object a line, with an "id"; its answer goes under "expected"
test = "test.jsonl"  # sealed until the search has ended
train = "train.jsonl"  # for a proposer to try its drafts on
command = ["python3", "run.py"]  # runs a harness on a task, and sees no answers
score_command = ["python3", "score.py"]  # scores the output, and runs no candidate code
check = ["python3", "run.py", "--check"]  # a candidate that fails this costs no trial
timeout = 600  # seconds
env = []  # names of the variables that the commands may see, such as "OPENAI_API_KEY"
"""
_PROPOSER = """\
[proposer]
kind = "command"  # or a coding agent: "claude", "codex", "opencode"; then drop the next line
command = ["python3", "propose.py"]
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    """The example has no options."""


def scaffold(folder: Path, args: argparse.Namespace) -> Scaffold:
    sources = [path for path in sorted(_EXAMPLE.rglob("*")) if path.suffix in (".py", ".txt")]
    files = {folder / path.relative_to(_EXAMPLE): path.read_text(encoding="utf-8") for path in sources}
    files |= {folder / f"{name}.jsonl": _tasks(name, size) for name, size in _SIZES.items()}
    if getattr(args, "proposer", None):
        del files[folder / "propose.py"]
    for path in files:
        if path.exists() or path.is_symlink():
            raise InputError(
                f"{path} already exists; nothing was written. This writes an example, so name a new folder. "
                "For a script of your own, write coevolve.toml as in docs/your-agent.md"
            )
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        for path in filter(Path.exists, files):
            path.unlink()
        raise InputError(f"cannot write the example into {folder}: {error.strerror}") from None
    notes = [
        "The example reads synthetic dates, with no model. It runs as it is.",
        "For a search of your own, replace the tasks, run.py, score.py and harnesses/start.",
    ]
    return Scaffold(_BENCHMARK, ["harnesses/start"], notes, _PROPOSER)


def _tasks(name: str, size: int) -> str:
    lines = []
    for number, days in enumerate(random.Random(name).sample(range(15_000), size)):
        day = date(1990, 1, 1) + timedelta(days)
        written = day.strftime(_STYLES[number % len(_STYLES)])
        lines.append(json.dumps({"id": f"{name}-{number + 1}", "input": written, "expected": str(day)}))
    return "\n".join(lines) + "\n"
