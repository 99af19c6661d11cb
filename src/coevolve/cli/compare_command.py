"""`coevolve compare`: which of the harnesses, prompts or models that you have is best, and how surely."""

import argparse
from typing import TYPE_CHECKING

from coevolve.cli import display

if TYPE_CHECKING:
    from coevolve.search.comparisons.in_project import Compared


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    entrants = "candidates, shipped harnesses or folders; files with --into (default: the baselines)"
    add("sources", metavar="HARNESS", nargs="*", help=entrants)
    add("--into", metavar="PATH", help="each HARNESS is a file, to replace PATH in the first baseline")
    add("--models", nargs="+", default=[], metavar="NAME", help="run each harness with each of these models")
    budget = parser.add_mutually_exclusive_group(required=True)
    budget.add_argument("--trials", type=int, metavar="N", help="the most trials in all")
    budget.add_argument("--dollars", type=float, metavar="D", help="the most dollars in all")


def run(args: argparse.Namespace) -> None:
    from coevolve.cli.watching import watching
    from coevolve.search.comparisons.in_project import compare_in
    from coevolve.search.spending.oversight import Oversight

    with watching() as watcher:
        oversight = Oversight(watcher, args.yes)
        compared = compare_in(
            args.folder, args.sources, args.into, args.models, args.trials, args.dollars, oversight
        )
    if not args.json:
        return _show(compared)
    comparison = compared.comparison
    leads = {name: lead._asdict() for name, lead in comparison.leads.items()}
    return display.emit(
        {
            "best": comparison.best._asdict(),
            "contenders": comparison.contenders,
            "candidates": [
                line._asdict() | {"behind": leads.get(line.candidate)} for line in compared.leaderboard
            ],
            "trials": sum(comparison.trials.values()),
            "cost": comparison.cost,
            "record": str(compared.record),
        }
    )


def _show(compared: "Compared") -> None:
    from coevolve.search.summary.wording import money, percent, span

    comparison = compared.comparison
    behind = {
        name: f"{100 * lead.mean:.1f} ({100 * lead.low:.1f} to {100 * lead.high:.1f})"
        for name, lead in comparison.leads.items()
    }
    display.table(
        ("candidate", "score", "new tasks", "these tasks", "points behind", "trials", "crashes", ""),
        (
            (
                *(line.candidate, percent(line.mean), span(*line.fresh)),
                "all run" if line.exact else span(line.low, line.high),
                *(behind.get(line.candidate, ""), line.trials, line.crashes, line.excluded),
            )
            for line in compared.leaderboard
        ),
    )
    best, rivals = comparison.best.candidate, ", ".join(comparison.contenders)
    if not rivals:
        display.say(f"{best} is the best: its lead over each of the others is clear, at 90%.")
    elif all(line.exact for line in compared.leaderboard if line.candidate in (best, *comparison.contenders)):
        display.say(f"{best} leads, but these tasks are too few to tell it from {rivals}.")
    else:
        display.say(f"{best} leads, but is not yet told from {rivals}. A larger budget goes on from here.")
    display.say(f"Spent {sum(comparison.trials.values()):,} trials and {money(comparison.cost)}.")
    for caveat in compared.caveats:
        display.say(caveat)
