"""A diagram of the diffusion mixture: a memory process beside a guessing process."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from imm.display import equidistant
from imm.models.diffusion.time_curves import Timing
from imm.models.error_curves import Prediction, stacked
from imm.models.registry import MODELS
from imm.plots.theme import LIGHT, Theme, themed_figure

_VALUES = {"threshold": 1.6, "ndt": 0.3, "drift": 2.8, "p_guess": 0.3}
_SOURCES = {"memory": "Memory: drift", "guess": "Guess: no drift"}


def mixture_picture(theme: Theme = LIGHT, width: float = 640) -> Figure:
    prediction = Prediction(MODELS["cdm_mixture"], _VALUES, stacked([equidistant(1)]))
    timing = Timing(prediction, _VALUES)
    walks = timing.walks(np.random.default_rng(3).standard_normal((9, 300, 2)).cumsum(axis=1))
    colours = {"memory": theme.accent, "guess": theme.contrast}
    with themed_figure(theme, width, min(width / 2, 230) + 160) as figure:
        panels = figure.subplot_mosaic([[*_SOURCES], ["times"] * 2], height_ratios=[2.1, 1])
        for source, title in _SOURCES.items():
            _disc(panels[source], title, theme)
            for path in (path for path, guess in walks if guess == (source == "guess")):
                panels[source].plot(*path.T, color=colours[source], linewidth=0.8, alpha=0.8)
                panels[source].plot(*path[-1], "o", color=colours[source], markersize=6)
            times, density = timing.times, timing.densities[source]
            panels["times"].fill_between(times, density, color=colours[source], alpha=0.15, lw=0)
            panels["times"].plot(times, density, color=colours[source], label=source)
        _time_axis(panels["times"], theme)
    return figure


def _disc(axes: Axes, title: str, theme: Theme) -> None:
    axes.add_patch(Circle((0, 0), 1, fill=False, color=theme.muted, linewidth=1.5))
    axes.plot(0, 0, "o", color=theme.ink, markersize=5, zorder=3)
    axes.plot(0, 1.12, "v", color=theme.ink, markersize=6)
    axes.text(0.1, 1.13, "target", va="center", color=theme.muted)
    axes.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.25), aspect="equal")
    axes.set_title(title, loc="center")
    axes.set_axis_off()


def _time_axis(axes: Axes, theme: Theme) -> None:
    axes.axvspan(0, _VALUES["ndt"], color=theme.grid)
    middle = axes.get_xaxis_transform()
    axes.text(_VALUES["ndt"] / 2, 0.5, "ndt", ha="center", color=theme.muted, transform=middle)
    axes.set(xlim=(0, 3), ylim=(0, None), yticks=[], xlabel="Response time (s)")
    axes.spines["left"].set_visible(False)
    axes.legend()
