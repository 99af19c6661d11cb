"""`coevolve replay`: what each policy and fraction would have cost and lost on recorded results."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from coevolve.cli import display
from coevolve.report import charts
from coevolve.report.replay_plot import save_plot
from coevolve.search.replays import replaying
from coevolve.search.replays.episodes import Grid
from coevolve.search.replays.replaying import Figures, Replay, Setting
from coevolve.selection.values import number

_HEADER = (
    *("policy", "fraction", "regret, points", "Spearman", "winner's rank", "coverage", "winner's coverage"),
    *("trials", "trials with baselines", "dollars", "dollars with baselines"),
)


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("matrices", metavar="MATRIX", nargs="+", type=Path, help="a table of candidate, task and score")
    policies = f"the first gets the recommendation (default: {' '.join(replaying.POLICIES)})"
    add("--policies", nargs="+", default=replaying.POLICIES, metavar="NAME", help=policies)
    fractions = f"(default: {' '.join(map(str, replaying.FRACTIONS))})"
    add("--fractions", nargs="+", type=float, default=replaying.FRACTIONS, metavar="F", help=fractions)
    for option, default, meaning in (
        ("--episodes", replaying.EPISODES, "searches to play for each policy and fraction"),
        ("--candidates", replaying.MOST_CANDIDATES, "the most candidates in an episode"),
        ("--tasks", replaying.MOST_TASKS, "the most tasks in an episode"),
        ("--tolerance", replaying.TOLERANCE, "the regret that you accept, in points"),
        ("--seed", 0, "of the first episode"),
    ):
        add(option, type=type(default), default=default, metavar="N", help=f"{meaning} (default: {default})")
    add("--plot", type=Path, metavar="FILE", help="draw regret against trials, as .svg or .png")


def run(args: argparse.Namespace) -> None:
    tolerance = number(args.tolerance, "the tolerance", 100)
    if args.plot:
        charts.check_path(args.plot)
    grids = {str(path): Grid.read(path) for path in args.matrices}  # all are checked before one is played
    replays = {}
    for name, grid in grids.items():
        replays[name] = replaying.replay(
            grid,
            args.policies,
            args.fractions,
            args.episodes,
            seed=args.seed,
            most_candidates=args.candidates,
            most_tasks=args.tasks,
            progress=_progress,
        )
        if not args.json:
            _show(name, replays[name], tolerance)
    if args.plot:
        save_plot(replays, args.plot)
        display.note(f"Wrote {args.plot}")
    if args.json:
        matrices = [_as_json(name, played, tolerance) for name, played in replays.items()]
        fractions = [matrix["recommended_fraction"] for matrix in matrices]
        enough = None if None in fractions else max(fractions)
        display.emit({"matrices": matrices, "recommended_fraction": enough})


def _progress(seeds: range) -> Iterable[int]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(seeds, "episodes", console=console, transient=True) if sys.stderr.isatty() else seeds


def _show(name: str, played: Replay, tolerance: float) -> None:
    display.say(
        f"{name}: {played.episodes} episodes of {played.candidates} candidates on {played.tasks} tasks"
    )
    if played.candidates_left_out or played.tasks_left_out or played.cells_filled:
        display.say(
            f"For missing results, {played.candidates_left_out} candidates and {played.tasks_left_out} tasks "
            f"were left out, and {played.cells_filled} cells filled from a candidate of like strength."
        )
    rows = [
        (s.policy, f"{s.fraction:g}", _regret(s), *_cells(s.figures))
        for s in played.settings
        if s.policy != "full"
    ]
    rows.append(("full", "1", f"{played.full.regret:.2f}", *_cells(played.full)))
    width = len(_HEADER) - 2 * (played.full.dollars is None)
    display.table(_HEADER[:width], (row[:width] for row in rows))
    points = f"{tolerance:g} point{'s' * (tolerance != 1)}"
    if choice := played.recommended(tolerance):
        mine, full = choice.figures, played.full
        display.say(
            f"Recommended: fraction {choice.fraction:g} with {choice.policy}. "
            f"In these episodes it ended within {points} of a full run on average, "
            f"with {full.trials / max(mine.trials, 1):.1f} times fewer trials "
            f"({full.trials_with_baselines / mine.trials_with_baselines:.1f} with the baselines').\n"
        )
    else:
        policy = played.settings[0].policy
        display.say(
            f"No fraction tried surely keeps {policy} within {points}: "
            "try more --episodes or larger --fractions.\n"
        )


def _regret(setting: Setting) -> str:
    """Episodes that all came out alike give no interval, which is not the same as certainty."""
    margin = f"±{setting.regret_margin:.2f}" if setting.regret_margin else "each time"
    return f"{setting.figures.regret:.2f} {margin}"


def _cells(figures: Figures) -> list[str]:
    styles = (".2f", ".1f", ".0%", ".0%", ",.0f", ",.0f", ",.2f", ",.2f")
    return ["-" if v is None else format(v, style) for v, style in zip(figures[1:], styles, strict=True)]


def _as_json(name: str, played: Replay, tolerance: float) -> dict[str, Any]:
    choice = played.recommended(tolerance)
    settings = [
        {"policy": s.policy, "fraction": s.fraction, **s.figures._asdict(), "regret_margin": s.regret_margin}
        for s in played.settings
    ]
    return {
        "matrix": name,
        **vars(played),
        "settings": settings,
        "full": played.full._asdict(),
        "recommended_fraction": choice and choice.fraction,
    }
