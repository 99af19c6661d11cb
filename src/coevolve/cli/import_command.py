"""`coevolve import`: turn Harbor jobs or Inspect logs into a matrix."""

import argparse
from pathlib import Path

from coevolve.cli import display
from coevolve.errors import InputError
from coevolve.plugins import resolve

_READERS = {
    "harbor": "coevolve.integrations.harbor_jobs:read_harbor",
    "inspect": "coevolve.integrations.inspect_logs:read_inspect",
}


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tool", choices=_READERS, help="what wrote the results")
    add("paths", metavar="PATH", nargs="+", type=Path, help="a job folder or a log, or a folder of them")
    add("--output", "-o", type=Path, default=Path("matrix.csv"), metavar="FILE", help="(default: matrix.csv)")
    add("--score", metavar="NAME", help="the reward or scorer to take, where there are several")
    add("--force", action="store_true", help="replace the output if it exists")


def run(args: argparse.Namespace) -> None:
    from coevolve.tables.matrix import write_matrix

    for path in (*args.paths, args.output.parent):
        if not path.exists():
            raise InputError(f"{path} does not exist")
    if args.output.suffix.lower() != ".csv":
        raise InputError(f"the output is CSV, so its name must end in .csv: {args.output}")
    if args.output.exists() and not args.force:
        raise InputError(f"{args.output} exists; choose another --output, or replace it with --force")
    imported = resolve("tool", args.tool, _READERS)(args.paths, args.score)
    matrix = imported.matrix
    write_matrix(args.output, matrix)
    sizes = {"trials": len(matrix.results), "candidates": len(matrix.candidates), "tasks": len(matrix.tasks)}
    if args.json:
        display.emit({"output": str(args.output), **sizes, "left_out": imported.left_out})
        return
    display.say(f"Wrote {args.output}: " + ", ".join(f"{what} {count:,}" for what, count in sizes.items()))
    if imported.left_out:
        display.say("Left out: " + ", ".join(f"{why} {count:,}" for why, count in imported.left_out.items()))
