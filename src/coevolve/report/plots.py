"""The charts of a search and of a study. Each draws on the axes that it is given."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from coevolve.report.charts import COLORS, label
from coevolve.report.findings import DRIFT
from coevolve.report.study_tables import MEASURE_TITLES
from coevolve.search.study.figures import Summary
from coevolve.store import Leader, Ranked
from coevolve.store.analysis import frontier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

UNITS = {"context": "characters of context", "dollars": "dollars a trial", "latency": "seconds a trial"}
_DRIFT_COLORS = ("#b8431f", "#e69f00", "#a8a8a8", "#56b4e9", "#0072b2")
_APART = 0.015
"""Of the axis. Policies that spent alike would hide each other."""


def leader(axes: "Axes", leaders: Sequence[Leader], against: str) -> None:
    spent = [getattr(point, against) for point in leaders]
    low, mean, high = ([100 * getattr(point, name) for point in leaders] for name in ("low", "mean", "high"))
    axes.fill_between(spent, low, high, step="post", alpha=0.2, linewidth=0)
    axes.step(spent, mean, where="post", marker="o" if len(leaders) < 3 else "")
    axes.set(xlabel="dollars" if against == "cost" else against, ylabel="the leader's score, %")
    axes.set_xlim(left=0)


def task_drift(axes: "Axes", rows: Sequence[Sequence[float]]) -> None:
    iterations, *counts = zip(*rows, strict=True)
    edges = [iterations[0] - 0.5, *(iteration + 0.5 for iteration in iterations)]
    axes.stackplot(edges, [(row[0], *row) for row in counts], step="pre", labels=DRIFT, colors=_DRIFT_COLORS)
    axes.set(xlabel="iteration (0 is the baselines)", ylabel="tasks")
    axes.margins(0)
    axes.locator_params(integer=True, min_n_ticks=1)
    _legend_above(axes)


def pareto(axes: "Axes", leaderboard: Sequence[Ranked], metric: str) -> None:
    lines = [line for line in leaderboard if metric in line.metrics]
    points = {line.candidate: (line.metrics[metric], 100 * line.mean) for line in lines}
    efficient = frontier(leaderboard, metric)
    across, scores = zip(*points.values(), strict=True)
    axes.vlines(
        across, [100 * line.low for line in lines], [100 * line.high for line in lines], "#999999", alpha=0.4
    )
    axes.scatter(across, scores, s=14, color="#999999")
    axes.step(
        *zip(*map(points.__getitem__, efficient), strict=True), where="post", marker="o", color=COLORS[0]
    )
    middle = (min(across) + max(across)) / 2
    # More names would overlap; the table marks them all.
    for name in dict.fromkeys((efficient[0], efficient[-1])):
        side = "right" if points[name][0] > middle else "left"
        axes.annotate(
            label(name, 28), points[name], (0, 7), textcoords="offset points", ha=side, fontsize="small"
        )
    axes.set(xlabel=UNITS[metric], ylabel="score, %")
    axes.margins(y=0.12)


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
    _legend_above(axes)


def against_test(axes: "Axes", pairs: Sequence[tuple[str, float, float]]) -> None:
    axes.axline((0, 0), slope=1, color="#999999", linewidth=0.8)
    axes.scatter([100 * pair[1] for pair in pairs], [100 * pair[2] for pair in pairs], s=18)
    axes.set(xlabel="validation score, %", ylabel="test score, %", xlim=(-3, 103), ylim=(-3, 103))


def _legend_above(axes: "Axes") -> None:
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize="small", columnspacing=1)
