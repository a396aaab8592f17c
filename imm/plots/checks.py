"""Data against prediction. Without a prediction, the same figures show the data alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from imm.arrays import Floats
from imm.plots.panels import category_ticks, grid_shape, label, legend, small_multiples
from imm.plots.theme import LIGHT, Theme, themed_figure
from imm.results.checks import ERROR_SIZE_EDGES, RT_QUANTILES, Check, Checks, level_text


def _percent(share: float, _: float) -> str:
    return f"{100 * share:.3g}%"


def around_target(checks: Checks, theme: Theme = LIGHT, width: float = 720) -> Figure:
    check = checks.around_target
    centres, step = np.linspace(
        -180 * checks.scale, 180 * checks.scale, check.observed.shape[1], retstep=True
    )
    edges = np.append(centres, centres[-1] + step) - step / 2

    def draw(axes: Axes, row: int) -> None:
        axes.stairs(check.observed[row], edges, fill=True, color=theme.bars, label="Data")
        _prediction(axes, centres, check, row, theme)
        _angles_and_shares(axes, checks.scale)

    words = ("Response minus target", f"Responses per {step:.3g}°")
    return _by_condition(checks, check, draw, words, theme, width)


def around_non_targets(checks: Checks, theme: Theme = LIGHT, width: float = 720) -> Figure:
    check = checks.around_non_targets
    centres, step = np.linspace(
        -180 * checks.scale, 180 * checks.scale, check.observed.shape[1], retstep=True
    )

    def draw(axes: Axes, row: int) -> None:
        _points(axes, centres, check, row, theme)
        _chance(axes, float(step) / checks.trials.period, theme)
        _angles_and_shares(axes, checks.scale)

    words = ("Response minus non-target", f"Responses per {step:.3g}°")
    return _by_condition(checks, check, draw, words, theme, width)


def _angles_and_shares(axes: Axes, scale: float) -> None:
    axes.set_xlim(-188 * scale, 188 * scale)
    axes.set_xticks(
        np.linspace(-180, 180, 5) * scale, ["", f"−{90 * scale:g}°", "0°", f"{90 * scale:g}°", ""]
    )
    axes.yaxis.set_major_formatter(_percent)


def swaps_by_distance(checks: Checks, theme: Theme = LIGHT, width: float = 720) -> Figure:
    check, distances = checks.swaps_by_distance, checks.distance_bins[1]

    def draw(axes: Axes, row: int) -> None:
        _points(axes, distances, check, row, theme)
        _chance(axes, checks.chance_of_near, theme)
        axes.set_xlim(0, distances.max() * 1.08 or 1)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(_percent)

    words = ("The non-target's distance from the cue", f"Within {checks.window} of it")
    return _by_condition(checks, check, draw, words, theme, width)


def rt_quantiles(checks: Checks, theme: Theme = LIGHT, width: float = 720) -> Figure:
    def draw(axes: Axes, row: int) -> None:
        _points(axes, np.array(RT_QUANTILES), checks.rt_quantiles, row, theme)
        axes.set_xticks(RT_QUANTILES, [f"{q:.1f}"[1:] for q in RT_QUANTILES])
        axes.set_xlim(0, 1)

    words = ("Quantile" + ", averaged over people" * (checks.people > 1), "Response time (s)")
    return _by_condition(checks, checks.rt_quantiles, draw, words, theme, width)


def rt_by_error(checks: Checks, theme: Theme = LIGHT, width: float = 720) -> Figure:
    centres = (ERROR_SIZE_EDGES[1:] + ERROR_SIZE_EDGES[:-1]) / 2 * checks.scale
    ticks = np.linspace(0, 180, 4) * checks.scale

    def draw(axes: Axes, row: int) -> None:
        _points(axes, centres, checks.rt_by_error, row, theme)
        axes.set_xticks(ticks, [*(f"{tick:g}°" for tick in ticks[:-1]), ""])
        axes.set_xlim(-5 * checks.scale, ticks[-1])

    words = ("Absolute error", "Mean response time (s)")
    return _by_condition(checks, checks.rt_by_error, draw, words, theme, width)


def bias_by(column: int, words: str, checks: Checks, theme: Theme, width: float) -> Figure:
    """The errors' mean direction against the target, or a difference from the previous trial."""
    centres, check = checks.bias_by(column)
    with small_multiples(["All trials"], (words, "Mean error (°)"), theme, width) as made:
        figure, (axes,) = made
        axes.axhline(0, color=theme.muted, lw=1, ls=(0, (3, 3)))
        _points(axes, centres, check, 0, theme)
        axes.set_xticks(np.linspace(-0.5, 0.5, 5) * checks.trials.period)
        legend(figure)
    return figure


def _by_condition(
    checks: Checks,
    check: Check,
    draw: Callable[[Axes, int], None],
    words: tuple[str, str],
    theme: Theme,
    width: float,
) -> Figure:
    shown = np.flatnonzero(np.isfinite(check.observed).any(axis=1)).tolist() or [0]
    titles = [checks.labels[row] for row in shown]
    with small_multiples(titles, words, theme, width) as (figure, panels):
        for axes, row in zip(panels, shown, strict=True):
            draw(axes, row)
            axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=3))
        if len(panels[0].get_legend_handles_labels()[0]) > 1:
            legend(figure)
    return figure


def _prediction(axes: Axes, x: Floats, check: Check, row: int, theme: Theme) -> None:
    if check.predicted is not None:
        known = np.isfinite(check.predicted[row])
        alone = "o" if known.sum() == 1 else ""
        line = check.predicted[row, known]
        axes.plot(x[known], line, color=theme.accent, lw=1.6, marker=alone, label="Model")
        if check.band is not None:
            low, high = check.band[:, row, known]
            axes.fill_between(
                x[known], low, high, color=theme.accent, alpha=0.22, lw=0, label="95% band"
            )


def _points(axes: Axes, x: Floats, check: Check, row: int, theme: Theme) -> None:
    style, size = "o-" if check.predicted is None else "o", 4.5 if len(x) < 10 else 3.2
    data = check.observed[row]
    axes.plot(x, data, style, color=theme.ink, ms=size, lw=0.8, zorder=3, label="Data")
    _prediction(axes, x, check, row, theme)


def _chance(axes: Axes, level: float, theme: Theme) -> None:
    axes.axhline(level, color=theme.muted, lw=1, ls=(0, (3, 3)), label="Chance")


def means(checks: Checks, theme: Theme = LIGHT, width: float = 720) -> Figure:
    """Mean absolute error, and mean response time if there is one, with standard errors."""
    panels = {"Mean absolute error (°)": checks.mean_error}
    if checks.has_times:
        panels = {"Mean response time (s)": checks.mean_rt, **panels}
    rows, columns = grid_shape(len(panels), width, 280)
    levels = [[level_text(level) for level in cell] for cell in checks.levels]
    with themed_figure(theme, width, rows * (215 - 25 * (rows > 1)) + 75) as figure:
        grid = figure.subplots(rows, columns, squeeze=False).ravel()
        for axes, (title, check) in zip(grid, panels.items(), strict=True):
            _mean_panel(axes, check, checks.levels, theme)
            axes.set_title(title)
            category_ticks(axes, levels, width / columns)
        over = f"{checks.people} people" if checks.people > 1 else "trials"
        label(figure, theme, f"{', '.join(checks.names)}\nBars: ±1 standard error over {over}")
        if checks.simulated:
            legend(figure)
    return figure


def _mean_panel(axes: Axes, check: Check, levels: list[Any], theme: Theme) -> None:
    x = np.arange(len(levels))
    gap = 0 if check.predicted is None else 0.008 * len(levels) + 0.02
    mean, error = check.observed.T
    axes.errorbar(x - gap, mean, error, fmt="o", color=theme.ink, lw=1.3, label="Data")
    if check.predicted is not None:
        mean, error = check.predicted.T
        marks: dict[str, Any] = {
            "color": theme.accent,
            "mfc": theme.background,
            "mew": 1.4,
            "lw": 1.3,
        }
        style = "s-" if len(levels[0]) == 1 else "s"
        axes.errorbar(x + gap, mean, error, fmt=style, label="Model", **marks)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
