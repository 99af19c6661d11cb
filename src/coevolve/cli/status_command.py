import argparse
import shlex

from coevolve.cli.display import emit, say, table

UNITS = {"context": "context (chars)", "dollars": "dollars", "latency": "latency (s)"}


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--top", type=int, default=20, metavar="N", help="candidates to list (default 20)")


def run(args: argparse.Namespace) -> None:
    from coevolve.search.summary import verdict
    from coevolve.search.summary.result import summarize
    from coevolve.search.summary.wording import figure, percent, span, visible_frontiers
    from coevolve.store import Reader
    from coevolve.store.analysis import SECOND_OBJECTIVES, frontier

    with Reader.of(args.folder) as stored, stored.frozen():
        result, leaderboard, stage = summarize(stored), stored.leaderboard(), stored.fact("stage")
    if args.json:
        frontiers = {metric: frontier(leaderboard, metric) for metric in SECOND_OBJECTIVES}
        lines = [line._asdict() for line in leaderboard]
        emit(result.to_json() | {"leaderboard": lines, "frontiers": frontiers})
        return
    if result.stopped is None:
        resume = f"coevolve run {shlex.quote(args.folder)}"
        say(f"Not finished; last seen at: {stage}. If it is not running, resume it with: {resume}")
    say("\n".join(verdict.sentences(result)) + "\n")
    shown = [metric for metric in SECOND_OBJECTIVES if any(line.metrics.get(metric) for line in leaderboard)]
    starred, rows = visible_frontiers(leaderboard), []
    for line in leaderboard[: args.top]:
        measured = [
            f"{figure(line.metrics[metric])}{'*' * (line.candidate in starred.get(metric, ()))}"
            if metric in line.metrics
            else ""
            for metric in shown
        ]
        remark = line.excluded or (f"{line.crashes} crashed" if line.crashes else "")
        rows.append((line.candidate, span(*line.fresh), percent(line.mean), line.trials, *measured, remark))
    table(("candidate", "new tasks", "score", "trials", *(UNITS[metric] for metric in shown), ""), rows)
    if starred:
        say(
            "* on the Pareto frontier: no other candidate has both a higher score and less of this, for one trial"
        )
