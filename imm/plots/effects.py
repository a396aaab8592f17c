"""The figure of effects: one factor on the axis, another as lines, and a panel per quantity."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from imm.plots.condition_means import Panel, Point, unlimited
from imm.plots.panels import category_ticks, grid_shape, legend, wrapped
from imm.plots.theme import FONT_SIZE, Theme, themed_figure
from imm.results.checks import level_text
from imm.results.effects.scales import is_logged
from imm.results.result import Result
from imm.results.tables.table import interval, number

# Shapes and dashes keep the lines apart in grey print.
_MARKERS, _DASHES = "os^DvP<X", ("-", "--", ":", "-.")
_LEFT, _RIGHT, _ABOVE, _BELOW, _TALL = 44, 14, 26, 48, 150


def effects_caption(result: Result, panels: Sequence[Panel]) -> str:
    """What the marks are, for under the figure."""

    def where(chosen: list[Panel]) -> str:
        some = ", ".join(panel.quantity.name for panel in chosen)
        return f" for {some}" * (len(chosen) < len(panels))

    if result.is_by_person:
        parts = ["Means over participants."]
        if within := [panel for panel in panels if panel.within]:
            kind = "within-participant 95% intervals (Cousineau, 2005; Morey, 2008)"
            parts += [f"Bars{where(within)} are {kind}, and do not compare groups of people."]
        if between := [panel for panel in panels if not panel.within]:
            parts += [f"Bars{where(between)} are 95% confidence intervals."]
        parts += ["Faint marks are participants, joined across the conditions that they met."]
        if logged := [panel for panel in panels if is_logged(panel.quantity)]:
            parts += [f"Means{where(logged)} are geometric, on a log axis."]
    elif result.sampled:
        parts = ["Posterior medians, with 95% credible intervals."]
    else:
        parts = ["Estimates, with 95% confidence intervals."]
    points = (p for panel in panels for some in (panel.means, *panel.people) for p in some.values())
    if any(point.flagged for point in points):
        shown = ", shown as it enters the tests" * result.is_by_person
        parts += [f"An open mark is a flagged estimate{shown}."]
    if left := [each.name for each in unlimited(result)]:
        parts += [f"Not drawn, as the data do not limit most estimates: {', '.join(left)}."]
    if others := dict.fromkeys(name for panel in panels for name in panel.averaged_over):
        parts += [f"Averaged over {', '.join(others)}."]
    return " ".join(filter(None, [*parts, result.units]))


def effects_text(result: Result, panels: Sequence[Panel]) -> str:
    def words(panel: Panel) -> str:
        means = (
            f"{', '.join(map(level_text, levels))}: {number(p.value)} {interval(p.lower, p.upper)}"
            for levels, p in panel.means.items()
        )
        return f"{panel.quantity.name} by {' and '.join(panel.factors)}. {'; '.join(means)}."

    return " ".join([effects_caption(result, panels), *map(words, panels)])


def effects_figure(result: Result, panels: Sequence[Panel], theme: Theme, width: float) -> Figure:
    """Panels are placed by arithmetic, as an automatic layout takes longer than the drawing."""
    most = max((len({levels[0] for levels in panel.means}) for panel in panels), default=1)
    rows, columns = grid_shape(max(len(panels), 1), width, min(max(170, 70 + 22 * most), width))
    room = min(width / columns, 380)
    lines = sorted({(p.factors[1], lv[1]) for p in panels if p.factors[1:] for lv in p.means})
    words = sum(0.6 * FONT_SIZE * len(_line_name(*line)) + 32 for line in lines)
    top = (
        1.8 * FONT_SIZE * (1 if words < width else np.ceil(1.6 * words / width)) + 8 if lines else 0
    )
    longest = max((len(level_text(levels[0])) for p in panels for levels in p.means), default=0)
    turned = (0.6 * FONT_SIZE * min(longest, 12) + 4) * most > room - _LEFT - _RIGHT
    below = _BELOW + turned * 0.6 * FONT_SIZE * min(longest, 12)
    step = _ABOVE + _TALL + below
    height = top + rows * step
    with themed_figure(theme, width, height, layout=None) as figure:
        for index, panel in enumerate(panels):
            row, column = divmod(index, columns)
            x, y = column * room + _LEFT, (rows - 1 - row) * step + below
            inner = room - _LEFT - _RIGHT
            axes = figure.add_axes((x / width, y / height, inner / width, _TALL / height))
            _draw(axes, panel, lines, inner, theme)
        legend(figure)
    return figure


def _line_name(factor: str, level: Any) -> str:
    return wrapped(f"{factor} {level_text(level)}", 200, 1).lstrip("_")


def _draw(
    axes: Axes, panel: Panel, every: list[tuple[str, Any]], width: float, theme: Theme
) -> None:
    ticks = sorted({levels[0] for levels in panel.means})
    lines = sorted({levels[1:] for levels in panel.means})
    gap = min(0.22, 0.5 / len(lines))
    for place, line in enumerate(lines):
        style = every.index((panel.factors[1], line[0])) if line else 0
        colour = theme.series[style % len(theme.series)]
        x = np.arange(len(ticks)) + gap * (place - (len(lines) - 1) / 2)
        keys = [(tick, *line) for tick in ticks]
        paired = _draw_people(axes, x, [_points(p, keys) for p in panel.people], colour, gap)
        value, lower, upper, flagged = _points(panel.means, keys).T
        look: dict[str, Any] = {
            "color": colour,
            "marker": _MARKERS[style % 8],
            "ms": 6,
            "zorder": 4,
        }
        dashes = _DASHES[style % 4] if paired or line or not panel.people else ""
        name = _line_name(panel.factors[1], *line) if line else None
        axes.plot(x, value, ls=dashes, lw=1.8, label=name, **look)
        if flagged.any():
            axes.plot(x[flagged > 0], value[flagged > 0], ls="", mfc=theme.background, **look)
        ends = np.column_stack([lower, upper, np.full(len(x), np.nan)]).ravel()
        axes.plot(np.repeat(x, 3), ends.clip(-1e12, 1e12), color=colour, lw=1.4, marker="_", ms=5)
    _scale(axes, panel)
    name = panel.quantity.name
    axes.set_title(wrapped(name + " (°)" * name.startswith("circular_sd"), width, 1), y=1)
    category_ticks(axes, [[level_text(tick)] for tick in ticks], width + 50)
    axes.set_xlim(-0.45, len(ticks) - 0.55)
    axes.set_xlabel(wrapped(panel.factors[0], width, 1))


def _points(points: dict[Any, Point], keys: Sequence[Any]) -> Any:
    return np.array([points.get(key, Point(np.nan)) for key in keys], float)


def _draw_people(axes: Axes, x: Any, people: list[Any], colour: str, gap: float) -> bool:
    """Gives whether anybody has two points to join."""
    if not people:
        return False
    # A column of NaN parts each person's line from the next, so that one artist draws them all.
    padded = np.pad(np.array(people), ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    values, flagged = padded[..., 0], padded[..., 3] > 0
    paired = bool((np.isfinite(values).sum(axis=1) > 1).any())
    scatter = (np.arange(len(values)) * 0.618 % 1 - 0.5) * gap * (0.3 if paired else 1.4)
    places = np.append(x, np.nan) + scatter[:, None]
    axes.plot(places.ravel(), values.ravel(), color=colour, lw=0.6, alpha=0.2)
    axes.plot(places[~flagged], values[~flagged], "o", color=colour, ms=3, mew=0, alpha=0.35)
    axes.plot(
        places[flagged], values[flagged], "o", color=colour, ms=3, mew=0.6, mfc="none", alpha=0.5
    )
    return paired


def _scale(axes: Axes, panel: Panel) -> None:
    points = [point for some in (panel.means, *panel.people) for point in some.values()]
    values = np.array([v for p in points for v in p[: 1 if p.flagged else 3]])
    logged = is_logged(panel.quantity) and bool(panel.people)
    values = values[np.isfinite(values) & ((values > 0) | (not logged))]
    low, high = (values.min(), values.max()) if len(values) else (0.5, 1.0)
    if logged:
        axes.set_yscale("log")
        margin = max((high / low) ** 0.06, 1.01)
        axes.set_ylim(low / margin, high * margin)
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        margin = 0.06 * ((high - low) or abs(high) or 1)
        axes.set_ylim(low - margin, high + margin)
    if logged and high > 6 * low:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda value, _: f"{round(value, 12) + 0:g}".replace("-", "−"))
    axes.grid(axis="y")
