import argparse
from importlib import import_module
from pathlib import Path
from types import ModuleType

from coevolve.benchmarks import BENCHMARKS
from coevolve.cli.display import say
from coevolve.errors import InputError

AGENTS = ("claude", "codex", "opencode", "model")
ITERATIONS = 6


def arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True, help=", ".join(BENCHMARKS))
    for kind in BENCHMARKS:
        own = kinds.add_parser(kind)
        own.add_argument("folder", metavar="DIR", type=Path)
        _scaffolding(kind).arguments(own)
        if kind != "command":
            own.add_argument("--model", help="such as openai:gpt-5.4-mini (default: a small local model)")
        own.add_argument(
            "--proposer", choices=AGENTS, help="a coding agent, which costs money (default: a free one)"
        )
        own.add_argument(
            "--proposer-model", metavar="NAME", help="the agent's model; opencode and model need one"
        )


def run(args: argparse.Namespace) -> None:
    import shlex

    from coevolve.proposers.agents import installed_agents

    say("\n".join(initialize(args)))
    if "model" in args and not args.model:
        say("The default model is tiny and only good for trying things out; name yours under [model].")
    if not args.proposer and (found := installed_agents()):
        say(
            f'Found {", ".join(found)}. To let one propose, which costs money, set kind = "{found[0]}" in [proposer].'
        )
    say(f"Next: coevolve run {shlex.quote(str(args.folder))}")


def initialize(args: argparse.Namespace, iterations: int = ITERATIONS) -> list[str]:
    """Write the folder, and return what the user should know of it."""
    from coevolve.search.setup.config import CONFIG
    from coevolve.search.setup.initializing import with_agent, write_config

    folder: Path = args.folder
    if (folder / CONFIG).exists():
        raise InputError(f"{folder / CONFIG} already exists; nothing was overwritten")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    if args.proposer in ("opencode", "model") and not args.proposer_model:
        raise InputError(
            f"--proposer {args.proposer} needs --proposer-model, such as anthropic/claude-sonnet-4-5"
        )
    if args.proposer_model and not args.proposer:
        raise InputError("--proposer-model needs --proposer")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        scaffold = _scaffolding(args.kind).scaffold(folder, args)
    except BaseException:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
        raise
    if args.proposer:
        scaffold = with_agent(scaffold, args.proposer, args.proposer_model)
    model = getattr(args, "model", None)
    if model and Path(model).is_dir():  # coevolve.toml counts paths from its own folder
        model = str(Path(model).resolve())
    write_config(folder, scaffold, "model" in args, model, iterations)
    return [*scaffold.notes, f"Wrote {folder / CONFIG}."]


def _scaffolding(kind: str) -> ModuleType:
    return import_module(f"coevolve.benchmarks.{kind}.scaffold")
