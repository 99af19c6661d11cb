import argparse
from pathlib import Path

from coevolve.cli.display import confirm, emit, say, table


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument(
        "--test", action="store_true", help="also run everyone on the test split; each is a look"
    )
    parser.add_argument("--matrix", metavar="FILE", type=Path, help="write the results for `coevolve replay`")
    parser.add_argument("--yes", action="store_true", help="agree to paid trials with no max_cost")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    from coevolve.cli.watching import watching
    from coevolve.search.setup.config import load_config
    from coevolve.search.setup.project import Project
    from coevolve.search.spending.plan import agree
    from coevolve.search.study.audit import audit_in
    from coevolve.search.summary.wording import money, percent
    from coevolve.store import OUTSIDE_THE_SEARCH, Spending

    with Project(load_config(args.folder)) as project, watching() as watcher:
        before = project.store.spending().get(OUTSIDE_THE_SEARCH, Spending())
        audit = audit_in(project, args.test, args.matrix, watcher, agree if args.yes else confirm)
        after = project.store.spending().get(OUTSIDE_THE_SEARCH, before)
    spent = {"trials": after.trials - before.trials, "cost": round(after.cost - before.cost, 10)}
    if args.json:
        emit(audit._asdict() | {"candidates": [row._asdict() for row in audit.candidates]} | spent)
        return
    rows = [
        (name, *("" if score is None else percent(score) for score in scores))
        for name, *scores in audit.candidates
    ]
    tested = any(row.test is not None for row in audit.candidates)
    table(("candidate", "estimate", "in full", "test" * tested), rows)
    say(f"{audit.describe()} An audit never changes the winner.")
    say(f"Spent {spent['trials']:,} trials and {money(spent['cost'])}, apart from the search's bill.")
    if args.matrix:
        say(f"Wrote {args.matrix}, for `coevolve replay`.")
