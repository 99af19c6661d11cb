"""A study's tables as people read them, in the terminal and on the page."""

from collections.abc import Sequence

from coevolve.search.study.figures import Step, Summary
from coevolve.search.summary.measures import Mean
from coevolve.search.summary.wording import figure

MEASURE_TITLES = {
    "test": "test score, %",
    "score": "validation score, %",
    "trials": "trials",
    "trials_with_baselines": "with baselines",
    "tokens": "tokens",
    "dollars": "dollars",
    "trial_hours": "trial hours",
    "ties": "tied at top",
    "spearman": "Spearman",
    "winner_rank": "true rank",
    "regret": "regret, points",
}
_IN_POINTS = ("test", "score", "regret")
_WITH_MARGIN = (*_IN_POINTS, "spearman", "winner_rank")


def summary_table(lines: Sequence[Summary]) -> tuple[list[str], list[list[str]]]:
    """The header and the rows, without the columns that are empty or 0 throughout."""
    shown = [
        name for name in MEASURE_TITLES if any((mean := line.means[name]) and mean.mean for line in lines)
    ]
    rows = [
        [
            line.policy,
            f"{line.fraction:g}",
            str(line.seeds),
            *(_cell(name, line.means[name]) for name in shown),
        ]
        for line in lines
    ]
    return ["policy", "fraction", "seeds", *(MEASURE_TITLES[name] for name in shown)], rows


def step_rows(steps: Sequence[Step]) -> list[list[str]]:
    rows = []
    for fraction, before, after, change in steps:
        if change is None:
            verdict = "one method under Hájek's estimator; no effect to measure"
        else:
            clear = change.margin is not None and abs(change.mean) > change.margin
            verdict = f"{_cell('test', change)} points: {'more than noise' if clear else 'within noise'}"
        rows.append([f"{before} → {after}", f"{fraction:g}", verdict])
    return rows


def _cell(name: str, mean: Mean | None) -> str:
    if mean is None:
        return ""
    if name not in _WITH_MARGIN:
        return figure(mean.mean)
    scale, digits = (100, 1) if name in _IN_POINTS else (1, 2)
    return " ± ".join(f"{scale * value:.{digits}f}" for value in mean if value is not None)
