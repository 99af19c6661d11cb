import argparse
from pathlib import Path

from coevolve.cli.display import emit, say, table

TRACES = 2
"""Shown unasked, the worst trials first."""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument(
        "candidate", metavar="CANDIDATE", nargs="?", help="a name or its start; default: the leader"
    )
    parser.add_argument("--task", metavar="ID", help="show only the whole trace of this task")
    parser.add_argument("--traces", action="store_true", help="show every trace whole")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    from coevolve.errors import InputError
    from coevolve.search.summary.wording import standing
    from coevolve.store import Reader
    from coevolve.store.analysis import change, origin, trace_text
    from coevolve.text import clip

    with Reader.of(args.folder) as stored:
        leaderboard = stored.leaderboard()
        if not (name := args.candidate or next((line.candidate for line in leaderboard), "")):
            raise InputError("the search has no leader yet; name a candidate")
        candidate, tasks = stored.find(name), {task.id: task for task in stored.tasks()}
        outcomes = [
            o for o in stored.scored("val") if o.candidate == candidate.name and args.task in (None, o.task)
        ]
        outcomes.sort(key=lambda outcome: outcome.score)
        if args.task and not outcomes:
            raise InputError(f"{candidate.name} has not run a validation task {args.task!r}")
        whole = args.traces or args.task
        traces = [
            trace_text(stored, outcome, tasks[outcome.task].input, tasks[outcome.task].expected)
            for outcome in (outcomes if whole else outcomes[:TRACES])
        ]
        line = next((line for line in leaderboard if line.candidate == candidate.name), None)
        diff, before = change(stored, candidate), origin(stored, candidate)
    if args.json:
        details = {"diff": diff, "outcomes": [outcome._asdict() for outcome in outcomes], "traces": traces}
        emit(candidate._asdict() | {"standing": line and line._asdict()} | details)
        return
    if not args.task:
        say(standing(line) if line else candidate.name)
        say(
            f"{candidate.role}, iteration {candidate.iteration}; parents: {', '.join(candidate.parents) or 'none'}"
        )
        say(f"Hypothesis: {candidate.hypothesis or 'none given'}\n")
        if before:
            say(f"Against {before}:\n{diff}")
        table(("task", "score", "crash"), [(o.task, f"{o.score:g}", o.crash) for o in outcomes])
    for trace in traces:
        say(f"\n{'-' * 60}\n{trace if whole else clip(trace, 3000)}")
    if len(traces) < len(outcomes):
        say("See more with --task ID or --traces.")
