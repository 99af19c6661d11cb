import argparse
import sys
from pathlib import Path

from coevolve.cli.display import note


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("out", metavar="OUT", type=Path, nargs="?", help="a new folder, or with --patch a new file")
    add("--candidate", metavar="NAME", help="any candidate, such as a point of the frontier")
    add("--patch", action="store_true", help="a diff for `git apply`; printed if there is no OUT")


def run(args: argparse.Namespace) -> None:
    from coevolve.errors import InputError
    from coevolve.search.commands.exporting import export, patch
    from coevolve.store import Reader
    from coevolve.text import one_line, printable

    if not args.patch and args.out is None:
        raise InputError("name the folder to export to, or pass --patch")
    with Reader.of(args.folder) as stored:
        if not args.candidate and not stored.fact("finished"):
            note("The search has not finished, so this is only its leader so far.")
    if not args.patch:
        note(f"Exported {export(args.folder, args.out, args.candidate)} to {args.out}.")
        if (args.out / "coevolve.json").exists():
            note(f'Use it with: coevolve.load({str(args.out)!r})("your text")')
        return
    if args.out and args.out.exists():
        raise InputError(f"{args.out} already exists; nothing was overwritten")
    name, diff, written, deleted = patch(args.folder, args.candidate)
    if args.out:
        args.out.write_bytes(diff.encode())
    else:  # exact for a pipe, harmless for a terminal
        sys.stdout.buffer.write((printable(diff) if sys.stdout.isatty() else diff).encode())
    if not diff:
        note(f"{name} is the baseline: the patch is empty.")
        return
    note(f"The patch of {name}, for `git apply`, writes: {one_line(', '.join(written), 1000) or 'nothing'}")
    if deleted:
        note(f"It DELETES what {name} was scored without: {one_line(', '.join(deleted), 1000)}")
