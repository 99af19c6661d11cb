import argparse
from pathlib import Path

from coevolve.cli.display import emit, say, table


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--test", action="store_true", help="also run everyone on the test split; each is a look")
    add("--matrix", metavar="FILE", type=Path, help="write the results for `coevolve replay`")


def run(args: argparse.Namespace) -> None:
    from coevolve.cli.watching import watching
    from coevolve.search.study.audit import audit
    from coevolve.search.summary.wording import money, percent

    with watching() as watcher:
        found = audit(args.folder, test=args.test, matrix=args.matrix, yes=args.yes, watcher=watcher)
    if args.json:
        emit(found._asdict() | {"candidates": [row._asdict() for row in found.candidates]})
        return
    rows = [(name, *("" if s is None else percent(s) for s in scores)) for name, *scores in found.candidates]
    tested = any(row.test is not None for row in found.candidates)
    table(("candidate", "estimate", "in full", "test" * tested), rows)
    say(f"{found.describe()} An audit never changes the winner.")
    say(f"Spent {found.trials:,} trials and {money(found.cost)}, apart from the search's bill.")
    if args.matrix:
        say(f"Wrote {args.matrix}, for `coevolve replay`.")
