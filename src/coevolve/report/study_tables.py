"""A study's tables as people read them, in the terminal and on the page."""

from collections.abc import Sequence

from coevolve.search.study.figures import Figures, Step, Summary
from coevolve.search.summary.measures import Mean
from coevolve.search.summary.wording import figure, percent

_FOUND = {"test": "test score, %", "gain": "gain, points", "score": "validation score, %"}
_SPENT = {
    "trials": "trials",
    "trials_with_baselines": "with baselines",
    "tokens": "tokens",
    "dollars": "dollars",
    "trial_hours": "trial hours",
}
_RANKED = {
    "ties": "tied at top",
    "spearman": "Spearman",
    "winner_rank": "true rank",
    "regret": "regret, points",
}
MEASURE_TITLES = _FOUND | _SPENT | _RANKED
_IN_POINTS = (*_FOUND, "regret")
_WITH_MARGIN = (*_IN_POINTS, "spearman", "winner_rank")

Table = tuple[list[str], list[list[str]]]
"""The header and the rows."""


def summary_tables(lines: Sequence[Summary]) -> dict[str, Table]:
    """By title, each narrow enough for a terminal. What is unknown throughout, or costs 0, is left out."""
    tables = {}
    for title, measures in (
        ("What they found", _FOUND),
        ("What they spent", _SPENT),
        ("How they ranked", _RANKED),
    ):
        shown = [
            name
            for name in measures
            if any((mean := line.means[name]) and (mean.mean or name in _WITH_MARGIN) for line in lines)
        ]
        rows = [
            [line.policy, f"{line.fraction:g}", str(line.seeds), *(_cell(n, line.means[n]) for n in shown)]
            for line in lines
        ]
        if shown:
            tables[title] = ["policy", "fraction", "seeds", *(measures[name] for name in shown)], rows
    return tables


def search_table(searches: Sequence[Figures]) -> Table:
    rows = [
        [s.policy, f"{s.fraction:g}", str(s.seed), s.winner]
        + ["" if score is None else percent(score) for score in (s.estimate, s.score, s.test)]
        for s in searches
    ]
    return ["policy", "fraction", "seed", "winner", "its estimate", "in full", "test"], rows


def step_table(steps: Sequence[Step]) -> Table:
    rows = [[f"{step.before} → {step.after}", f"{step.fraction:g}", _verdict(step.change)] for step in steps]
    return ["step", "fraction", "change in the winner's score"], rows


def _verdict(change: Mean | None) -> str:
    if change is None:
        return "one method under Hájek's estimator; no effect to measure"
    points = f"{100 * change.mean:+.1f}"
    if change.margin is None:
        return f"{points} points, from one seed"
    if change.margin < 1e-9:  # a few seeds that agree give no interval, which is not certainty
        return f"{points} points in every seed"
    strength = "more than noise" if abs(change.mean) > change.margin else "within noise"
    return f"{points} ± {100 * change.margin:.1f} points: {strength}"


def _cell(name: str, mean: Mean | None) -> str:
    if mean is None:
        return ""
    if name not in _WITH_MARGIN:
        return figure(mean.mean)
    scale, digits = (100, 1) if name in _IN_POINTS else (1, 2)
    margin = f" ± {scale * mean.margin:.{digits}f}" if mean.margin and mean.margin > 1e-9 else ""
    return f"{scale * mean.mean:.{digits}f}{margin}"
