import argparse
from dataclasses import asdict
from pathlib import Path

from coevolve.cli.display import confirm, emit, say


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("harness", metavar="HARNESS", help="a candidate, a shipped harness or a folder")
    parser.add_argument("--split", choices=("val", "test"), default="val", help="a look at test is recorded")
    parser.add_argument(
        "--retry-failed", action="store_true", help="run again what crashed in an earlier evaluation"
    )
    parser.add_argument("--yes", action="store_true", help="agree to paid trials with no max_cost")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    from coevolve.cli.watching import watching
    from coevolve.search.commands.evaluating import evaluate_in
    from coevolve.search.setup.config import load_config
    from coevolve.search.setup.project import Project
    from coevolve.search.spending.plan import agree
    from coevolve.search.summary.wording import figure, money, percent, span

    with Project(load_config(args.folder)) as project, watching() as watcher:
        found = evaluate_in(
            project, args.harness, args.split, watcher, agree if args.yes else confirm, args.retry_failed
        )
    if args.json:
        emit(asdict(found))
        return
    say(f"{found.candidate} on {found.split}: {percent(found.score)} (new tasks {span(*found.fresh)})")
    if len(found.groups) > 1:
        say(", ".join(f"{group} {percent(score)}" for group, score in found.groups.items()))
    say(f"{found.trials:,} trials, {found.crashes:,} crashed, {found.missing:,} missing, {money(found.cost)}")
    say("For one trial: " + ", ".join(f"{name} {figure(value)}" for name, value in found.metrics.items()))
