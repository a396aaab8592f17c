"""Estimates by condition. One that is flagged never looks like an ordinary number."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from imm.fitting.checks import level_text
from imm.fitting.conditions import name_in
from imm.fitting.estimate import Estimate, Fit
from imm.fitting.predictive import person_column
from imm.fitting.result import Result
from imm.fitting.tables import _pooled as pooled
from imm.plots.panels import category_ticks, grid_shape, label, legend, wrapped
from imm.plots.theme import LIGHT, Theme, themed_figure

_MOST_CONDITIONS = 24
_TOP, _BOTTOM = 0.96, 0.04
_FLAGS = {
    "at_bound": ("D", "At a bound"),
    "unlimited": ("^", "Not limited by the data"),
    "not_converged": ("X", "Did not converge"),
    "not_estimable": ("o", "Not estimable"),
    "fixed": ("s", "Fixed"),
}

Condition: TypeAlias = tuple[tuple[str, Any], ...]  # columns and their levels
Pools: TypeAlias = dict[Condition, list[Estimate]]  # an estimate for each participant


def _pools(result: Result, fits: Sequence[Fit]) -> dict[str, Pools]:
    found: dict[str, Pools] = {name: {} for name in result.settings.free}
    person = person_column(result)
    for fit in fits:
        group = {c: level for c, level in fit.group.items() if c != person}
        for each in fit.estimates.values():
            if each.parameter in found:
                condition = tuple({**(group if len(fits) > 1 else {}), **each.cell}.items())
                found[each.parameter].setdefault(condition, []).append(each)
    return {name: dict(sorted(pools.items())) for name, pools in found.items() if pools}


def parameters_text(result: Result, fits: Sequence[Fit]) -> str:
    def words(pool: list[Estimate]) -> str:
        if len(pool) == 1:
            return str(pool[0])
        flagged = sum(each.status not in ("ok", "fixed") for each in pool)
        middle = pooled(pool, result.model)["median"]
        median = f"median {middle:.3g}" if np.isfinite(middle) else "no median"
        return f"{median} over {len(pool)} fits" + f", {flagged} flagged" * bool(flagged)

    return " ".join(
        f"{name_in(name, dict(condition))}: {words(pool)}."
        for name, pools in _pools(result, fits).items()
        for condition, pool in list(pools.items())[:_MOST_CONDITIONS]
    )


def parameters_figure(
    result: Result, fits: Sequence[Fit], theme: Theme = LIGHT, width: float = 720
) -> Figure:
    found = _pools(result, fits)
    most = min(max(map(len, found.values())), _MOST_CONDITIONS)
    rows, columns = grid_shape(len(found), width, min(max(165, 70 + 22 * most), 340))
    with themed_figure(theme, width, rows * (165 + 35 * (most > 1)) + 60) as figure:
        grid = figure.add_gridspec(rows, columns, wspace=0.06, hspace=0.06)
        for index, (name, pools) in enumerate(found.items()):
            axes = figure.add_subplot(grid[index])
            axes.set_title(name + f" (first {most} of {len(pools)})" * (len(pools) > most))
            shown = dict(list(pools.items())[:most])
            _scale(axes, shown, result.model.parameter(name).link)
            for x, pool in enumerate(shown.values()):
                _draw_pool(axes, x, pool, pooled(pool, result.model)["median"], theme)
            category_ticks(axes, [[level_text(v) for _, v in c] for c in shown], width / columns)
            axes.set_xlabel(wrapped(", ".join(c for c, _ in next(iter(shown))), width / columns))
            axes.tick_params(axis="x", bottom=len(shown) > 1)
        legend(figure)
        if len(fits) > 1 and person_column(result):
            label(figure, theme, f"Each point is one {result.participant}")
    return figure


def _scale(axes: Axes, pools: Pools, link: str) -> None:
    """Only ordinary values set the range; flagged ones beyond it sit at its edge."""
    values = [
        value
        for pool in pools.values()
        for each in pool
        for value in (
            (each.estimate, each.lower, each.upper) if len(pool) == 1 else [each.estimate]
        )
        if each.status in ("ok", "fixed") and np.isfinite(value)
    ]
    low, high = (min(values), max(values)) if values else (0.0, 1.0)
    if link == "log" and low > 0 and high > 20 * low:
        axes.set_yscale("log")
        margin = (high / low) ** 0.14
        axes.set_ylim(low / margin, high * margin)
        steps = (1, 3) if high < 300 * low else (1,)
        axes.yaxis.set_major_locator(LogLocator(subs=steps, numticks=6))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        margin = 0.14 * ((high - low) or abs(high) or 1)
        axes.set_ylim(low - margin, high + margin)
        ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*axes.get_ylim()))
        least = -np.inf if link == "identity" else 0
        largest = 1 if link in ("logit", "share") else np.inf
        inside = (ticks >= max(low - margin, least)) & (ticks <= min(high + margin, largest))
        axes.set_yticks(ticks[inside] if values else [])
    axes.yaxis.set_major_formatter(lambda value, _: f"{round(value, 12) + 0:g}".replace("-", "−"))
    axes.grid(axis="y")


def _draw_pool(axes: Axes, x: int, pool: list[Estimate], median: float, theme: Theme) -> None:
    alone = len(pool) == 1
    places = x + (np.zeros(1) if alone else np.linspace(-0.24, 0.24, len(pool)))
    plain = np.array([each.status == "ok" for each in pool])
    values = np.array([each.estimate for each in pool])
    if plain.any():
        style: dict[str, Any] = {"ms": 6} if alone else {"ms": 4.5, "alpha": 0.6, "mew": 0}
        axes.plot(places[plain], values[plain], "o", color=theme.accent, zorder=3, **style)
    if alone and pool[0].status in ("ok", "at_bound", "unlimited"):
        ends = np.clip([pool[0].lower, pool[0].upper], *axes.get_ylim())
        if plain[0]:
            axes.plot([x, x], ends, color=theme.accent, lw=1.6, label="95% interval")
        else:
            axes.plot([x, x], ends, color=theme.contrast, lw=1.3, ls=":")
    if not alone and plain.any() and np.isfinite(median):
        axes.plot([x - 0.32, x + 0.32], [median] * 2, color=theme.ink, lw=1.8, label="Median")
    for status in _FLAGS:
        rows = [row for row, each in enumerate(pool) if each.status == status]
        if rows:
            # What is fixed or not estimable for everyone needs only one mark.
            same = len(rows) == len(pool) and status in ("fixed", "not_estimable")
            flagged = [pool[row] for row in (rows[:1] if same else rows)]
            _draw_flags(axes, [x] if same else places[rows].tolist(), flagged, theme)


def _draw_flags(axes: Axes, places: list[float], flagged: list[Estimate], theme: Theme) -> None:
    def height(each: Estimate) -> float:
        if each.status == "unlimited":
            return _TOP if each.upper == np.inf else _BOTTOM
        if each.status not in ("at_bound", "fixed") or each.estimate <= axes.get_ylim()[0]:
            return _BOTTOM
        to_axes = axes.transScale + axes.transLimits
        return float(np.clip(to_axes.transform((0, each.estimate))[1], _BOTTOM, _TOP))

    status = flagged[0].status
    marker, words = _FLAGS[status]
    axes.plot(
        places,
        list(map(height, flagged)),
        marker,
        transform=axes.get_xaxis_transform(),
        color=theme.muted if status in ("fixed", "not_estimable") else theme.contrast,
        mfc=theme.background,
        ms=6 if marker in "^X" else 5,
        mew=1.2,
        zorder=4,
        clip_on=False,
        label=words,
    )
