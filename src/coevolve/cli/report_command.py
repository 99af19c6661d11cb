import argparse
from pathlib import Path

from coevolve.cli.display import say


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", metavar="FILE", type=Path, help="default: DIR/.coevolve/report.html")
    add("--tables", metavar="FOLDER", type=Path, help="also write every table as CSV and JSON")


def run(args: argparse.Namespace) -> None:
    from coevolve.report.search_report import write_report

    say(str(write_report(args.folder, args.output, args.tables)))
