"""Estimates by condition. One that is flagged never looks like an ordinary number."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from imm.circular import wrap
from imm.design.conditions import name_in
from imm.plots.panels import category_ticks, label, legend, wrapped
from imm.plots.theme import LIGHT, Theme, themed_figure
from imm.results.checks import level_text
from imm.results.estimate import WITH_VALUE, Estimate, Fit
from imm.results.result import Result
from imm.results.summary import centre

_MOST_CONDITIONS = 24
_TOP, _BOTTOM = 0.98, 0.035
_FLAGS = {
    "at_bound": ("D", "At a bound"),
    "unlimited": ("^", "Not limited by the data"),
    "imprecise": ("P", "Very imprecise"),
    "prior_tail": ("v", "Limited only by the prior"),
    "not_converged": ("X", "Did not converge"),
    "not_estimable": ("o", "Not estimable"),
    "fixed": ("s", "Fixed"),
}

Condition: TypeAlias = tuple[tuple[str, Any], ...]  # columns and their levels
Pools: TypeAlias = dict[Condition, list[Estimate]]  # an estimate for each participant


def _pools(result: Result, fits: Sequence[Fit]) -> dict[str, Pools]:
    shown = [name for name in result.settings.free if not result.model.parameter(name).nuisance]
    shown = shown or list(result.settings.free)
    shown += [each.parameter for fit in fits[:1] for each in fit.derived.values()]
    found: dict[str, Pools] = {name: {} for name in shown}
    person = result.participant
    for fit in fits:
        group = {c: level for c, level in fit.group.items() if c != person}
        for each in fit.quantities.values():
            if each.parameter in found:
                condition = tuple({**(group if len(fits) > 1 else {}), **each.cell}.items())
                found[each.parameter].setdefault(condition, []).append(each)
    return {name: dict(sorted(pools.items())) for name, pools in found.items() if pools}


def parameters_text(result: Result, fits: Sequence[Fit]) -> str:
    def words(pool: list[Estimate]) -> str:
        if len(pool) == 1:
            return str(pool[0])
        flagged = sum(each.status not in ("ok", "fixed") for each in pool)
        middle = centre(pool, result.model, result.settings)
        median = f"median {middle}" if np.isfinite(middle.estimate) else "no median"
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
    needs = {
        name: min(max(95 + 24 * len(pools), 70 + 8 * len(name)), width)
        for name, pools in found.items()
    }
    rows = _packed(needs, width)
    heights = [160 + 40 * any(len(found[name]) > 1 for name in row) for row in rows]
    with themed_figure(theme, width, sum(heights) + 60) as figure:
        grid = figure.add_gridspec(len(rows), 1, hspace=0.05)
        for place, row in enumerate(rows):
            widths = np.array([needs[name] for name in row])
            cells = grid[place].subgridspec(1, len(row), width_ratios=widths - 50, wspace=0.06)
            for index, name in enumerate(row):
                axes, room = figure.add_subplot(cells[index]), widths[index] * width / widths.sum()
                _panel(axes, result, name, found[name], room, theme)
        legend(figure)
        notes = [f"Each point is one {result.participant}"] * (
            len(fits) > 1 and bool(result.participant)
        )
        notes += ["kappa and radians are on the doubled circle"] * bool(result.units)
        if notes:
            label(figure, theme, "\n".join(notes))
    return figure


def _packed(needs: dict[str, float], width: float) -> list[list[str]]:
    """The panels in order, in as few rows as hold them, filled about evenly."""

    def fill(limit: float) -> list[list[str]]:
        rows: list[list[str]] = []
        for name, need in needs.items():
            if not rows or sum(needs[other] for other in rows[-1]) + need > limit:
                rows.append([])
            rows[-1].append(name)
        return rows

    return min(map(fill, np.linspace(width / 2, width, 11)), key=len)


def _panel(axes: Axes, result: Result, name: str, pools: Pools, width: float, theme: Theme) -> None:
    shown, model = dict(list(pools.items())[:_MOST_CONDITIONS]), result.model
    middle = partial(centre, model=model, settings=result.settings)
    if model.quantity(name).is_angle:
        shown = {cell: _side_by_side(pool, middle(pool)) for cell, pool in shown.items()}
    title = name + " (°)" * name.startswith("circular_sd")
    axes.set_title(title + f" (first {len(shown)} of {len(pools)})" * (len(shown) < len(pools)))
    medians = list(map(middle, shown.values()))
    _scale(axes, shown, medians, model.quantity(name).link)
    for x, pool in enumerate(shown.values()):
        _draw_pool(axes, x, pool, medians[x], theme)
    category_ticks(axes, [[level_text(level) for _, level in cell] for cell in shown], width)
    axes.set_xlabel(wrapped(", ".join(column for column, _ in next(iter(shown))), width))
    axes.tick_params(axis="x", bottom=len(shown) > 1)


def _side_by_side(pool: list[Estimate], median: Estimate) -> list[Estimate]:
    """Angles on either side of ±π are neighbours."""
    middle = np.nan_to_num(median.estimate)
    return [replace(each, estimate=middle + wrap(each.estimate - middle).item()) for each in pool]


def _scale(axes: Axes, pools: Pools, medians: list[Estimate], link: str) -> None:
    """Ordinary values and the ends of drawn intervals set the range. The rest sit at its edge."""
    every = [each for pool in pools.values() for each in pool]
    values = [each.estimate for each in every if each.status in ("ok", "fixed", "prior_tail")]
    pairs = zip(pools.values(), medians, strict=True)
    drawn = [median for pool, median in pairs if len(pool) == 1 or median.status in WITH_VALUE]
    ends = [end for each in drawn for end in (each.lower, each.upper) if np.isfinite(end)]
    values += [end for end in ends if end or link != "log"]
    values = values or [each.estimate for each in every if each.status in WITH_VALUE]
    low, high = (min(values), max(values)) if values else (0.0, 1.0)
    if link == "log" and low > 0 and high > 20 * low:
        axes.set_yscale("log")
        margin = (high / low) ** 0.18
        axes.set_ylim(low / margin, high * margin)
        steps = (1, 3) if high < 300 * low else (1,)
        axes.yaxis.set_major_locator(LogLocator(subs=steps, numticks=6))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        margin = 0.18 * ((high - low) or abs(high) or 1)
        axes.set_ylim(low - margin, high + margin)
        ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(*axes.get_ylim()))
        least = -np.inf if link == "identity" else 0
        largest = 1 if link in ("logit", "share") else np.inf
        # A tick beside the flags at the edges would pass for their value.
        inside = (ticks >= max(low - margin / 2, least)) & (
            ticks <= min(high + margin / 2, largest)
        )
        axes.set_yticks(ticks[inside] if values else [])
    axes.yaxis.set_major_formatter(lambda value, _: f"{round(value, 12) + 0:g}".replace("-", "−"))
    axes.grid(axis="y")


def _draw_pool(axes: Axes, x: int, pool: list[Estimate], median: Estimate, theme: Theme) -> None:
    alone = len(pool) == 1
    places = x + (np.zeros(1) if alone else np.linspace(-0.24, 0.24, len(pool)))
    plain = np.array([each.status == "ok" for each in pool])
    values = np.array([each.estimate for each in pool])
    if plain.any():
        style: dict[str, Any] = {"ms": 6} if alone else {"ms": 4.5, "alpha": 0.75, "mew": 0}
        axes.plot(places[plain], values[plain], "o", color=theme.accent, zorder=3, **style)
    if alone and pool[0].status in (*WITH_VALUE, "unlimited"):
        ends = np.clip([pool[0].lower, pool[0].upper], *axes.get_ylim())
        if plain[0]:
            axes.plot([x, x], ends, color=theme.accent, lw=1.6, label="95% interval")
        else:
            axes.plot([x, x], ends, color=theme.contrast, lw=1.3, ls=":")
    if not alone and median.status in WITH_VALUE and median.status != "fixed":
        ends = np.clip([median.lower, median.upper], *axes.get_ylim())
        line: dict[str, Any] = {"color": theme.ink, "lw": 1.8, "label": "Median, 95% interval"}
        axes.plot([x - 0.32, x + 0.32], [median.estimate] * 2, **line)
        axes.plot([x, x], ends, color=theme.ink, lw=1.2)
    for status in _FLAGS:
        rows = [row for row, each in enumerate(pool) if each.status == status]
        if rows:
            # What is fixed or not estimable for everyone needs only one mark.
            same = len(rows) == len(pool) and status in ("fixed", "not_estimable")
            flagged = [pool[row] for row in (rows[:1] if same else rows)]
            _draw_flags(axes, [x] if same else places[rows].tolist(), flagged, theme)


def _draw_flags(axes: Axes, places: list[float], flagged: list[Estimate], theme: Theme) -> None:
    def height(each: Estimate) -> float:
        if each.status not in (*WITH_VALUE, "unlimited") or each.estimate <= axes.get_ylim()[0]:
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
