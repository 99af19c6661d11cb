import argparse

from coevolve.cli.display import emit, table
from coevolve.harnesses import shipped


def arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace) -> None:
    header = ("name", "benchmark", "summary", "folder")
    rows = [(each.name, each.benchmark, each.summary, str(each.folder)) for each in shipped()]
    if args.json:
        emit({"harnesses": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        table(header[:3], [row[:3] for row in rows])
