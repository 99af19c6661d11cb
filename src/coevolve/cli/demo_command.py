import argparse
from pathlib import Path

from coevolve.cli.display import emit, note, say
from coevolve.errors import InputError

ITERATIONS = 4


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path("coevolve-demo"))


def run(args: argparse.Namespace) -> None:
    import shlex

    from coevolve.cli import init_command, main
    from coevolve.cli.watching import watching
    from coevolve.demo import TICKETS
    from coevolve.search.commands import running
    from coevolve.search.setup.config import CONFIG
    from coevolve.search.summary import verdict

    config = args.folder / CONFIG
    if config.exists() and b"coevolve/demo/tickets" not in config.read_bytes():  # its own seals these files
        raise InputError(
            f"{args.folder} holds another search, which may cost money; give the demo a new folder"
        )
    note(
        "The demo sorts synthetic support tickets with a small local model, which is downloaded once (270 MB)."
    )
    if not config.exists():
        words = ["init", "classification", str(args.folder.absolute()), "--data", str(TICKETS)]
        init_command.initialize(main.parse(words), ITERATIONS)
    with watching() as watcher:
        result = running.run(args.folder, watcher=watcher)
    if args.json:
        emit(result.to_json())
        return
    folder = shlex.quote(str(args.folder))
    say("\n".join(verdict.sentences(result)))
    say(
        f"\nLook further: coevolve show {folder} {result.best.candidate}\n              coevolve report {folder}"
    )
