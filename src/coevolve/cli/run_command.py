import argparse
import shlex
from dataclasses import asdict

from coevolve.cli.display import emit, note, say


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--iterations", type=int, help="in all, in place of the number in coevolve.toml")
    add("--dry-run", action="store_true", help="estimate trials, dollars and hours; spend nothing")
    add("--no-test", action="store_true", help="leave the test split for a later run")
    add("--retry-failed", action="store_true", help="run crashed and missing trials again")
    add("--restart", action="store_true", help="set the stored run aside and start anew")


def run(args: argparse.Namespace) -> None:
    from coevolve.cli.watching import watching
    from coevolve.errors import InputError
    from coevolve.search.commands import running
    from coevolve.search.setup.archive import set_aside
    from coevolve.search.setup.config import load_config
    from coevolve.search.summary import verdict

    if args.dry_run and (args.restart or args.retry_failed):
        raise InputError("--dry-run plans a plain run; it does not go with --restart or --retry-failed")
    search = {} if args.iterations is None else {"iterations": args.iterations}
    if args.dry_run:
        plan = running.plan(args.folder, not args.no_test, search=search)
        if args.json:
            return emit(asdict(plan))
        say("\n".join((plan.describe(), *plan.caveats)))
        unknown = {"trial_cost": plan.cost, "trial_seconds": plan.hours}
        if keys := " and ".join(key for key, figure in unknown.items() if figure is None):
            say(f"For a fuller estimate, guess {keys} under [search], or evaluate a baseline.")
        return None
    if args.restart and (archive := set_aside(load_config(args.folder, {"search": search}).folder)):
        note(f"The earlier run is kept in {archive}.")
    with watching() as watcher:
        options = {"test": not args.no_test, "yes": args.yes, "retry_failed": args.retry_failed}
        result = running.run(args.folder, watcher=watcher, search=search, **options)
    if args.json:
        return emit(result.to_json())
    say("\n".join(verdict.sentences(result)))
    folder = shlex.quote(args.folder)
    return note(f"Next: coevolve report {folder}; coevolve export {folder} OUT")
