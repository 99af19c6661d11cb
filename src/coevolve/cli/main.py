"""The `coevolve` command. Each subcommand is a module with `arguments(parser)` and `run(args)`."""

import argparse
import os
import signal
import sys
from importlib import import_module

from coevolve import __version__
from coevolve.errors import CoevolveError, InputError
from coevolve.text import printable

COMMANDS = {
    "demo": "run a whole search on a small synthetic data set, with no key",
    "init": "set up a folder for a search",
    "run": "search; run it again to resume or to go on",
    "status": "show where a search stands",
    "show": "show a candidate: hypothesis, diff and traces",
    "evaluate": "score one harness on a whole split",
    "export": "copy out the winner, or a patch for your repository",
    "report": "write one HTML page about a search",
    "compare": "find the best of harnesses, prompts or models that you already have",
    "study": "compare policies and fractions on your benchmark",
    "audit": "run every candidate of a finished search in full, to check its estimates",
    "replay": "try policies on recorded results, at no cost",
    "import": "turn Harbor jobs or Inspect logs into a matrix",
    "harnesses": "list the shipped harnesses",
    "download": "fetch the papers' classification data",
}
_SPENDING = ("run", "evaluate", "compare", "study", "audit")
_ON_A_PROJECT = (*_SPENDING, "status", "show", "export", "report")
_WITHOUT_JSON = ("init", "export", "report", "download")


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="coevolve", description="Find the best harness around a fixed LLM in few trials."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:  # only the chosen command pays for its imports
            module = import_module(f"coevolve.cli.{name}_command")
            if name in _ON_A_PROJECT:
                command.add_argument("folder", metavar="DIR", help="the folder with coevolve.toml")
            module.arguments(command)
            if name in _SPENDING:
                command.add_argument("--yes", action="store_true", help="agree to spend with no max_cost")
            if name not in _WITHOUT_JSON:
                command.add_argument("--json", action="store_true", help="print one JSON object")
            command.set_defaults(run=module.run)
    return parser.parse_args(words)


def main(argv: list[str] | None = None) -> int:
    args = parse(sys.argv[1:] if argv is None else argv)
    # Both stop it cleanly. SIGINT is named too, since a shell starts a background job with it ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        args.run(args)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (CoevolveError, OSError) as error:
        return _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        return _fail("interrupted; what was recorded is kept, and the same command goes on from there", 1)
    return 0


def _fail(message: str, status: int) -> int:
    print(f"coevolve: {printable(message)}", file=sys.stderr)
    return status
