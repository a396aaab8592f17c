"""Figures of a plan: recovery, precision, trade-offs, power and model recovery."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from imm.planning.findings import FAILED, Plan
from imm.planning.wording import WANTED_POWER, incomplete, short
from imm.plots.panels import grid_shape, label, legend
from imm.plots.theme import LIGHT, Theme, themed_figure

_PANEL_WIDTH, _PANEL_HEIGHT, _MARGINS = 145, 165, 65
_MOST_POINTS = 1500
_MOST_PAIRS = 6
_TRIALS = "Trials per participant and condition"


@contextmanager
def _figure(plan: Plan, theme: Theme, width: float, height: float) -> Iterator[Figure]:
    """The figure of a plan that was stopped says so, at its foot."""
    with themed_figure(theme, width, height) as figure:
        yield figure
        if text := incomplete(plan.fits, plan.design):
            label(figure, theme, f"{figure.get_supxlabel()} ({text})".strip())


def recovered(
    plan: Plan, trials: int | None = None, theme: Theme = LIGHT, width: float = 760
) -> Figure:
    """Estimates against the truth. Those off the scale are drawn on its edge.

    Parameters
    ----------
    plan : Plan
        As `imm.plan` returns it.
    trials : int, optional
        One of the plan's numbers of trials. By default, the largest that has results.
    theme : Theme, optional
        The colours: `LIGHT` or `DARK` from `imm.plots.theme`.
    width : float, optional
        In points, 72 to the inch.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from imm.plots.planning import recovered
    >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
    >>> recovered(plan).savefig("recovered.png")
    """
    groups = list(plan.at(trials).groupby("parameter", observed=True))
    rows, columns = grid_shape(len(groups), width, _PANEL_WIDTH)
    with _figure(plan, theme, width, rows * _PANEL_HEIGHT + _MARGINS) as figure:
        for index, (name, fits) in enumerate(groups):
            axes = figure.add_subplot(rows, columns, index + 1, title=short(str(name)))
            _against_truth(axes, fits.head(_MOST_POINTS), plan.is_ratio(str(name)), theme)
        label(figure, theme, "True value", "Estimate")
        legend(figure)
    return figure


def _against_truth(axes: Axes, fits: pd.DataFrame, log: bool, theme: Theme) -> None:
    true, estimate = fits["true"], fits["estimate"]
    plain = estimate[~fits["flagged"] & ~fits["failed"]]
    low, high = _limits(pd.concat([true, plain]), log)
    shown = estimate.fillna(low).clip(low, high)
    odd = (fits["flagged"] | (shown != estimate)) & ~fits["failed"]
    axes.plot([low, high], [low, high], color=theme.muted, linewidth=1)
    for chosen, marker, colour, text in (
        (~odd & ~fits["failed"], ".", theme.accent, "estimate"),
        (odd, "+", theme.contrast, "flagged or off scale"),
        (fits["failed"], "x", theme.ink, "failed"),
    ):
        if chosen.any():
            points = true[chosen].clip(low, high), shown[chosen]
            axes.plot(*points, marker, color=colour, ms=7, alpha=0.6, label=text, clip_on=False)[
                0
            ].set_in_layout(False)
    _scale(axes, "x", (low, high), log)
    _scale(axes, "y", (low, high), log)


@np.errstate(divide="ignore")
def _limits(values: "pd.Series[float]", log: bool) -> tuple[float, float]:
    """A range for nearly all of the values, with a margin."""
    scaled = np.log(values.to_numpy()) if log else values.to_numpy()
    scaled = scaled[np.isfinite(scaled)]
    if not len(scaled):
        return 0.5, 2.0
    first, low, high, last = np.quantile(scaled, [0.005, 0.25, 0.75, 0.995])
    reach = 4 * (high - low) or np.inf
    first, last = max(first, low - reach), min(last, high + reach)
    margin = 0.08 * (last - first) or 0.5
    ends = np.array([first - margin, last + margin])
    low, high = np.exp(ends) if log else ends
    return float(low), float(high)


def _scale(axes: Axes, which: str, limits: tuple[float, float], log: bool) -> None:
    axes.set(**{f"{which}scale": "log" if log else "linear"})
    axes.set(**{f"{which}lim": limits})
    axis = axes.xaxis if which == "x" else axes.yaxis
    span = limits[1] / limits[0] if log else 0
    if span > 5:
        axis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if span < 20 else (1, 3) if span < 150 else (1,), numticks=4)
        )
    else:
        axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def precision(plan: Plan, theme: Theme = LIGHT, width: float = 760) -> Figure:
    """How the size of the errors falls with the number of trials.

    Parameters
    ----------
    plan : Plan
        As `imm.plan` returns it.
    theme : Theme, optional
        The colours: `LIGHT` or `DARK` from `imm.plots.theme`.
    width : float, optional
        In points, 72 to the inch.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from imm.plots.planning import precision
    >>> plan = imm.plan("mixture2p", trials=[50, 200], participants=3, experiments=1)
    >>> precision(plan).savefig("precision.png")
    """
    groups = list(plan.recovery().groupby("parameter", observed=True))
    rows, columns = grid_shape(len(groups), width, _PANEL_WIDTH)
    with _figure(plan, theme, width, rows * _PANEL_HEIGHT + _MARGINS) as figure:
        for index, (name, curve) in enumerate(groups):
            axes = figure.add_subplot(rows, columns, index + 1, title=short(str(name)))
            axes.plot(
                curve["trials"],
                curve["error_90"],
                "s--",
                color=theme.contrast,
                label="9 in 10 below",
            )
            axes.plot(
                curve["trials"], curve["median_error"], "o-", color=theme.accent, label="median"
            )
            sizes = curve[["median_error", "error_90"]].to_numpy()
            if len(sizes := sizes[sizes > 0]):
                _scale(axes, "y", (sizes.min() / 1.3, sizes.max() * 1.3), log=True)
            _trials_axis(axes, plan, most=3)
        label(figure, theme, _TRIALS, "Absolute error")
        legend(figure)
    return figure


def _trials_axis(axes: Axes, plan: Plan, most: int) -> None:
    counts = sorted(plan.design.trials)
    _scale(axes, "x", (counts[0] / 1.2, counts[-1] * 1.2), log=True)
    axes.set_xticks(counts[:: -(-len(counts) // most)])
    axes.grid(axis="y")


def strongest_pairs(plan: Plan, trials: int | None) -> list[tuple[str, str, float]]:
    """Pairs of parameters with the correlation of their errors, strongest first.

    Parameters
    ----------
    plan : Plan
        As `imm.plan` returns it.
    trials : int or None
        One of the plan's numbers of trials. None is the largest that has results.

    Returns
    -------
    list of (str, str, float)
        At most six pairs, each with its rank correlation.

    Examples
    --------
    >>> from imm.plots.planning import strongest_pairs
    >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
    >>> strongest_pairs(plan, None)[0][:2]
    ('kappa', 'p_mem')
    """
    table = plan.tradeoffs(trials)
    names, values = [str(name) for name in table.columns], table.to_numpy()
    pairs = [(names[i], names[j], values[i, j]) for i, j in combinations(range(len(names)), 2)]
    return sorted((p for p in pairs if np.isfinite(p[2])), key=lambda p: -abs(p[2]))[:_MOST_PAIRS]


def tradeoffs(
    plan: Plan, trials: int | None = None, theme: Theme = LIGHT, width: float = 760
) -> Figure:
    """The errors of one parameter against those of another, for the most entangled pairs.

    Parameters
    ----------
    plan : Plan
        As `imm.plan` returns it.
    trials : int, optional
        One of the plan's numbers of trials. By default, the largest that has results.
    theme : Theme, optional
        The colours: `LIGHT` or `DARK` from `imm.plots.theme`.
    width : float, optional
        In points, 72 to the inch.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from imm.plots.planning import tradeoffs
    >>> plan = imm.plan("mixture2p", trials=100, participants=6, experiments=1)
    >>> tradeoffs(plan).savefig("tradeoffs.png")
    """
    errors, pairs = plan.errors(trials).head(_MOST_POINTS), strongest_pairs(plan, trials)
    rows, columns = grid_shape(max(len(pairs), 1), width, _PANEL_WIDTH)
    with _figure(plan, theme, width, rows * (_PANEL_HEIGHT + 15) + 10) as figure:
        for index, (x, y, correlation) in enumerate(pairs):
            axes = figure.add_subplot(
                rows, columns, index + 1, title=f"ρ = {correlation:.2f}".replace("-", "−")
            )
            points = []
            for which, name, line in ("x", x, axes.axvline), ("y", y, axes.axhline):
                log = plan.is_ratio(name)
                limits = _limits(errors[name], log)
                _scale(axes, which, limits, log)
                axes.set(**{f"{which}label": f"{short(name)} {'÷' if log else '−'} true"})
                line(float(log), color=theme.muted, linewidth=0.7)
                points.append(errors[name].clip(*limits))
            axes.plot(*points, ".", color=theme.accent, ms=7, mew=0, alpha=0.5)
    return figure


def power(plan: Plan, theme: Theme = LIGHT, width: float = 760) -> Figure:
    """Power against participants, or else trials, with each point's 95% Monte Carlo interval.

    Parameters
    ----------
    plan : Plan
        One with a `condition_b`.
    theme : Theme, optional
        The colours: `LIGHT` or `DARK` from `imm.plots.theme`.
    width : float, optional
        In points, 72 to the inch.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from imm.plots.planning import power
    >>> design = {"trials": 100, "participants": 6, "experiments": 1}
    >>> plan = imm.plan("mixture2p", condition_b={"kappa": 12}, **design)
    >>> power(plan).savefig("power.png")
    """
    with _figure(plan, theme, width, 280) as figure:
        sizes, people = (
            plan.design.sample_sizes,
            "Participants" + " in each group" * plan.design.between,
        )
        x, lines = ("participants", "trials") if len(sizes) > 1 else ("trials", "participants")
        axes = figure.add_subplot(
            xlabel=people if len(sizes) > 1 else _TRIALS, ylabel="Power", ylim=(-0.02, 1.04)
        )
        axes.axhline(WANTED_POWER, color=theme.muted, linewidth=1, linestyle=":")
        curves = plan.power().dropna(subset="power").groupby(lines)
        for place, (count, curve) in enumerate(curves):
            reach = np.abs(curve[["lower", "upper"]].to_numpy().T - curve["power"].to_numpy())
            nudge = (place - (len(curves) - 1) / 2) * 0.008 * (sizes[-1] - sizes[0])
            style = "osD^v"[place % 5] + "-"
            text = f"{count:,} {lines}" + " a group" * (plan.design.between and x == "trials")
            axes.errorbar(
                curve[x] + nudge, curve["power"], reach, fmt=style, elinewidth=1, label=text
            )
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        if len(sizes) > 1:
            axes.set_xticks(sizes[:: -(-len(sizes) // 8)])
            axes.grid(axis="y")
        else:
            _trials_axis(axes, plan, most=6)
        if len(curves):
            legend(figure)
        elif plan.inestimable:
            text = f"This design cannot estimate {', '.join(plan.inestimable)}"
            axes.text(0.5, 0.5, text, ha="center", color=theme.ink, transform=axes.transAxes)
    return figure


def confusion(
    plan: Plan,
    trials: int | None = None,
    criterion: str = "aic",
    theme: Theme = LIGHT,
    width: float = 760,
) -> Figure:
    """Which model wins, for the participants simulated from each.

    Parameters
    ----------
    plan : Plan
        One with `rivals`.
    trials : int, optional
        One of the plan's numbers of trials. By default, the largest that has results.
    criterion : {"aic", "bic"}, default "aic"
        What picks the winner.
    theme : Theme, optional
        The colours: `LIGHT` or `DARK` from `imm.plots.theme`.
    width : float, optional
        In points, 72 to the inch.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from imm.plots.planning import confusion
    >>> plan = imm.plan("mixture2p", rivals="sdm", trials=100, participants=2, experiments=1)
    >>> confusion(plan).savefig("confusion.png")
    """
    table, models = plan.confusion(criterion), list(plan.design.candidates)
    table = table[table["trials"] == (trials or table["trials"].max())].set_index("generator")
    shares = table.reindex(models)[[*models, FAILED]].to_numpy(dtype=float)
    shades = LinearSegmentedColormap.from_list("", [theme.grid, theme.accent])
    with _figure(plan, theme, width, 46 * len(models) + 110) as figure:
        axes = figure.add_subplot(xlabel=f"Winner by {criterion.upper()}", ylabel="True model")
        axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1, edgecolors=theme.background, lw=2)
        for (row, column), share in np.ndenumerate(shares):
            ink = theme.background if share > 0.65 else theme.ink
            text = f"{share:.0%}" if np.isfinite(share) else "…"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink)
        slant: dict[str, Any] = (
            {"rotation": 35, "ha": "right"} if width < 110 * (len(models) + 2) else {}
        )
        axes.set_xticks(np.arange(len(models) + 1) + 0.5, [*models, FAILED], **slant)
        axes.set_yticks(np.arange(len(models)) + 0.5, models)
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    return figure
