"""The charts that only a study has. Each draws on the axes that it is given."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from coevolve.report.charts import label
from coevolve.report.plots import legend_above
from coevolve.report.study_tables import MEASURE_TITLES
from coevolve.search.study.figures import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_APART = 0.015
"""Of the axis. Policies that spent alike would hide each other."""


def against_trials(axes: "Axes", means: Sequence[Summary], measure: str) -> None:
    points: dict[str, list[tuple[float, float, float]]] = {}
    for line in means:
        spent, score = line.means["trials_with_baselines"], line.means[measure]
        if spent and score:
            points.setdefault(line.policy, []).append(
                (spent.mean, 100 * score.mean, 100 * (score.margin or 0))
            )
    spent_by = Counter(trials for own in points.values() for trials, _, _ in own)
    step, drawn = _APART * max(spent_by), Counter[float]()
    for policy, own in points.items():
        trials, scores, margins = zip(*sorted(own), strict=True)
        shifted = [count + step * (drawn[count] - (spent_by[count] - 1) / 2) for count in trials]
        drawn.update(trials)
        axes.errorbar(shifted, scores, margins, marker="o", markersize=4, elinewidth=0.8, label=label(policy))
    axes.set(xlabel="trials, with the baselines'", ylabel=MEASURE_TITLES[measure])
    axes.set_xlim(left=0)
    legend_above(axes)


def against_test(axes: "Axes", pairs: Sequence[tuple[str, float, float]]) -> None:
    axes.axline((0, 0), slope=1, color="#999999", linewidth=0.8)
    axes.scatter([100 * pair[1] for pair in pairs], [100 * pair[2] for pair in pairs], s=18)
    axes.set(xlabel="validation score, %", ylabel="test score, %", xlim=(-3, 103), ylim=(-3, 103))
