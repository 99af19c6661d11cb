"""`coevolve init terminal`. Tasks stay where they are, since they may be large."""

import argparse
import os
import tomllib
from contextlib import closing
from pathlib import Path

from coevolve.benchmarks.scaffolding import Scaffold, toml_value
from coevolve.benchmarks.terminal import dataset
from coevolve.benchmarks.terminal.host import HARBOR_MISSING, Host, harbor_installed
from coevolve.benchmarks.terminal.settings import TERMINAL_BENCH_2_0, TERMINAL_BENCH_2_1
from coevolve.errors import InfrastructureError, InputError


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        metavar="NAME_OR_FOLDER",
        help="a Harbor data set; by default Terminal-Bench 2.1, or else 2.0",
    )
    parser.add_argument(
        "--environment",
        help="docker, daytona, modal or another of Harbor's; by default docker, "
        "or bubblewrap for tasks that have no image",
    )


def scaffold(folder: Path, args: argparse.Namespace) -> Scaffold:
    notes = [] if harbor_installed() else [HARBOR_MISSING]
    data, environment = args.data, "docker"
    if data is None:
        data = _terminal_bench(notes) if harbor_installed() else TERMINAL_BENCH_2_1
    elif local := dataset.local_folder(Path.cwd(), data):
        if not any(map(_has_image, dataset.task_folders(local))):
            environment = "bubblewrap"
        inside = local.is_relative_to(folder.resolve())
        data = f"./{local.relative_to(folder.resolve()).as_posix()}" if inside else str(local)
    notes += [
        "Name a capable hosted model under [model]: a trial of Terminal-Bench reads millions of tokens.",
        "Every task is used to choose the winner, so its score is not held out unless you set test_tasks.",
    ]
    section = f"""\
[benchmark]
kind = "terminal"
data = {toml_value(data)}
environment = {toml_value(args.environment or environment)}  # or daytona, modal, ...
# test_tasks = ["a*", "b*"]  # hold these out for the final test; also tasks and exclude
# timeout = 900  # seconds for the agent, in place of each task's own limit
"""
    return Scaffold(section, ["terminus", "kira"], notes)


def _terminal_bench(notes: list[str]) -> str:
    with closing(Host(os.environ)) as host:
        try:
            host.ask({"lookup": {"name": TERMINAL_BENCH_2_1}})
        except InputError:
            notes.append("Harbor does not list Terminal-Bench 2.1, so this uses 2.0.")
            return TERMINAL_BENCH_2_0
        except InfrastructureError:
            notes.append("Harbor's registry did not answer, so the data set's name is unchecked.")
    return TERMINAL_BENCH_2_1


def _has_image(task: Path) -> bool:
    try:
        environment = tomllib.loads((task / "task.toml").read_text(encoding="utf-8")).get("environment")
    except ValueError as error:
        raise InputError(f"{task / 'task.toml'} is not valid TOML: {error}") from None
    named = isinstance(environment, dict) and environment.get("docker_image")
    return bool(named) or any(
        (task / "environment" / f).exists() for f in ("Dockerfile", "docker-compose.yaml")
    )
