import argparse

from coevolve.cli.display import emit, say, table

TRACES = 2
"""Shown unasked, the worst trials first."""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("candidate", metavar="CANDIDATE", nargs="?", help="a name or its start; default: the leader")
    add("--task", metavar="ID", help="show only the whole trace of this task")
    add("--traces", action="store_true", help="show every trace whole")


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
        own = (o for o in stored.scored("val") if o.candidate == candidate.name)
        outcomes = sorted((o for o in own if args.task in (None, o.task)), key=lambda o: o.score)
        if args.task and not outcomes:
            raise InputError(f"{candidate.name} has not run a validation task {args.task!r}")
        whole = args.traces or args.task
        traces = [trace_text(stored, o, tasks[o.task]) for o in (outcomes if whole else outcomes[:TRACES])]
        line = next((line for line in leaderboard if line.candidate == candidate.name), None)
        diff, before = change(stored, candidate), origin(stored, candidate)
    if args.json:
        details = {"diff": diff, "outcomes": [outcome._asdict() for outcome in outcomes], "traces": traces}
        emit(candidate._asdict() | {"standing": line and line._asdict()} | details)
        return
    if not args.task:
        say(standing(line) if line else candidate.name)
        parents = ", ".join(candidate.parents) or "none"
        say(f"{candidate.role}, iteration {candidate.iteration}; parents: {parents}")
        say(f"Hypothesis: {candidate.hypothesis or 'none given'}\n")
        if before:
            say(f"Against {before}:\n{diff}")
        table(("task", "score", "crash"), [(o.task, f"{o.score:g}", o.crash) for o in outcomes])
    for trace in traces:
        say(f"\n{'-' * 60}\n{trace if whole else clip(trace, 3000)}")
    if len(traces) < len(outcomes):
        say("See more with --task ID or --traces.")
