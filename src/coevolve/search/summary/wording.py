"""How figures are written for people, the same in the terminal and in the report."""

from collections.abc import Sequence

from coevolve.store import Ranked
from coevolve.store.analysis import SECOND_OBJECTIVES, frontier


def percent(score: float) -> str:
    return f"{100 * score:.1f}%"


def span(low: float, high: float) -> str:
    return f"{100 * low:.1f} to {100 * high:.1f}%"


def standing(line: Ranked) -> str:
    """`fresh` comes first, since it is the interval that says what to expect in use."""
    return f"{line.candidate} {percent(line.mean)} (new tasks {span(*line.fresh)})"


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def visible_frontiers(leaderboard: Sequence[Ranked]) -> dict[str, list[str]]:
    """By each second objective on which candidates differ in the figures shown."""
    return {
        metric: frontier(leaderboard, metric)
        for metric in SECOND_OBJECTIVES
        if len({figure(line.metrics[metric]) for line in leaderboard if metric in line.metrics}) > 1
    }


def money(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${dollars:.2g}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
