"""Regret against trials for each policy of a replay, one panel a matrix."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from coevolve.report import charts
from coevolve.search.replays.replaying import Replay

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def save_plot(replays: Mapping[str, Replay], path: Path) -> None:
    across = min(2, len(replays))
    down = math.ceil(len(replays) / across)

    def draw(figure: "Figure") -> None:
        for place, (name, replay) in enumerate(replays.items(), 1):
            _panel(figure.add_subplot(down, across, place), name, replay)

    charts.save(draw, path, width=6.0 * across, height=3.8 * down)


def _panel(axes: "Axes", name: str, replay: Replay) -> None:
    for policy in dict.fromkeys(setting.policy for setting in replay.settings):
        own = [setting for setting in replay.settings if setting.policy == policy]
        axes.errorbar(
            [setting.figures.trials_with_baselines for setting in own],
            [setting.figures.regret for setting in own],
            [setting.regret_margin for setting in own],
            marker="o",
            elinewidth=0.8,
            label=charts.label(policy),
        )
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.set_xlabel(f"trials, with the baselines' (a full run: {replay.full.trials_with_baselines:,.0f})")
    axes.set_ylabel("regret, in points")
    axes.set_title(charts.label(name, 60), loc="left")
    axes.legend()
