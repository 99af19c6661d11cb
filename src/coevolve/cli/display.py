"""Terminal output that every command shares. Results go to standard output, progress to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence

from coevolve.text import one_line, printable


def say(text: str) -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def emit(value: object) -> None:
    """The one object that `--json` promises."""
    print(json.dumps(value, allow_nan=False))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    grid = Table(*(Column(title, overflow="fold") for title in header), box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(one_line(str(cell)) for cell in row))
    # In a pipe, a row stays on one line for grep.
    width = None if sys.stdout.isatty() else 10_000
    Console(markup=False, emoji=False, highlight=False, width=width).print(grid)
