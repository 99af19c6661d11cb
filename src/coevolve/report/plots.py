"""The charts of one search. Each draws on the axes that it is given."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from coevolve.report.charts import COLORS, label
from coevolve.report.findings import DRIFT
from coevolve.store import Leader, Ranked
from coevolve.store.analysis import frontier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

UNITS = {"context": "characters of context", "dollars": "dollars a trial", "latency": "seconds a trial"}
_DRIFT_COLORS = ("#b8431f", "#e69f00", "#a8a8a8", "#56b4e9", "#0072b2")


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
    legend_above(axes)


def legend_above(axes: "Axes") -> None:
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize="small", columnspacing=1)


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
