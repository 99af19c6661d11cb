import argparse
from dataclasses import asdict

from coevolve.cli.display import emit, say


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("harness", metavar="HARNESS", help="a candidate, a shipped harness or a folder")
    add("--split", choices=("val", "test"), default="val", help="a look at test is recorded")
    add("--retry-failed", action="store_true", help="run again what crashed in an earlier evaluation")


def run(args: argparse.Namespace) -> None:
    from coevolve.cli.watching import watching
    from coevolve.search.commands.evaluating import evaluate
    from coevolve.search.summary.wording import figure, money, percent, span

    with watching() as watcher:
        options = {"yes": args.yes, "retry_failed": args.retry_failed, "watcher": watcher}
        found = evaluate(args.folder, args.harness, args.split, **options)
    if args.json:
        emit(asdict(found))
        return
    say(f"{found.candidate} on {found.split}: {percent(found.score)} (new tasks {span(*found.fresh)})")
    if len(found.groups) > 1:
        say(", ".join(f"{group} {percent(score)}" for group, score in found.groups.items()))
    say(f"{found.trials:,} trials, {found.crashes:,} crashed, {found.missing:,} missing, {money(found.cost)}")
    say("For one trial: " + ", ".join(f"{name} {figure(value)}" for name, value in found.metrics.items()))
