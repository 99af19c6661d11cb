import argparse
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from coevolve.cli.display import confirm, emit, note, say

if TYPE_CHECKING:
    from coevolve.search.spending.plan import Plan


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--iterations", type=int, help="in all, in place of the number in coevolve.toml")
    parser.add_argument(
        "--dry-run", action="store_true", help="estimate trials, dollars and hours; spend nothing"
    )
    parser.add_argument("--no-test", action="store_true", help="leave the test split for a later run")
    parser.add_argument("--retry-failed", action="store_true", help="run crashed and missing trials again")
    parser.add_argument("--restart", action="store_true", help="set the stored run aside and start anew")
    parser.add_argument("--yes", action="store_true", help="agree to a paid run that has no max_cost")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    from coevolve.cli.watching import watching
    from coevolve.errors import InputError
    from coevolve.search.commands import running
    from coevolve.search.setup.archive import set_aside
    from coevolve.search.setup.config import load_config
    from coevolve.search.setup.project import Project
    from coevolve.search.spending.plan import agree
    from coevolve.search.summary import verdict

    if args.dry_run and (args.restart or args.retry_failed):
        raise InputError("--dry-run plans a plain run; it does not go with --restart or --retry-failed")
    overrides = {} if args.iterations is None else {"search": {"iterations": args.iterations}}
    config = (load_config if args.restart else running.configure)(args.folder, overrides)
    if args.dry_run:
        return _show_plan(running.plan(config, not args.no_test), args.json)
    if args.restart and (archive := set_aside(config.folder)):
        note(f"The earlier run is kept in {archive}.")
    with Project(config) as project, watching() as watcher:
        result = running.run_project(
            project, not args.no_test, args.retry_failed, watcher, agree if args.yes else confirm
        )
    if args.json:
        return emit(result.to_json())
    say("\n".join(verdict.sentences(result)))
    folder = shlex.quote(str(args.folder))
    return None if result.barren else note(f"Next: coevolve report {folder}; coevolve export {folder} OUT")


def _show_plan(plan: "Plan", as_json: bool) -> None:
    if as_json:
        emit(asdict(plan))
        return
    say("\n".join((plan.describe(), *plan.caveats)))
    unknown = {"trial_cost": plan.cost, "trial_seconds": plan.hours}
    if keys := " and ".join(key for key, figure in unknown.items() if figure is None):
        say(f"For a fuller estimate, guess {keys} under [search], or evaluate a baseline.")
