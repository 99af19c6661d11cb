"""How figures are written for people, the same in the terminal and in the report."""

from coevolve.store import Ranked


def percent(score: float) -> str:
    return f"{100 * score:.1f}%"


def span(low: float, high: float) -> str:
    return f"{100 * low:.1f} to {100 * high:.1f}%"


def standing(line: Ranked) -> str:
    """`fresh` comes first, since it is the interval that says what to expect in use."""
    return f"{line.candidate} {percent(line.mean)} (new tasks {span(*line.fresh)})"


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def money(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${dollars:.2g}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
