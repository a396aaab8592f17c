"""Figures of a Bayesian fit's draws."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from imm.arrays import Floats
from imm.design.bayesian.priors import parse_prior
from imm.errors import InputError
from imm.plots.panels import grid_shape, label, legend, wrapped
from imm.plots.theme import LIGHT, Theme, themed_figure
from imm.results.posterior import AT_MEANS, Coefficient, Posterior

MOST_PANELS = 24
_TRACE_POINTS = 500
_LETTER = 7.2  # px


def trace_figure(
    posterior: Posterior, names: Sequence[str] = (), theme: Theme = LIGHT, width: float = 720
) -> Figure:
    """Each chain's path. Chains that have mixed overlap like grass."""
    shown, note = _chosen(posterior, names)
    rows, columns = _grid(shown, width, 300)
    draws = posterior.columns()
    every = math.ceil(posterior.draws.shape[1] / _TRACE_POINTS)
    with themed_figure(theme, width, 115 * rows + 55) as figure:
        for axes, name in zip(_panels(figure, len(shown), columns), shown, strict=True):
            each = posterior.coefficients[name]
            axes.plot(np.arange(posterior.draws.shape[1])[::every], draws[name].T[::every], lw=0.5)
            axes.set_title(
                f"{wrapped(name, width / columns - 30)}\n"
                f"ESS {int(each.ess):,}, R-hat {each.rhat:.3f}"
                + ("" if each.converged else ": not converged"),
                color=theme.ink if each.converged else theme.contrast,
                fontsize=11,
            )
            axes.margins(x=0)
        label(figure, theme, f"Draw after warm-up; a colour for each chain{note}")
    return figure


def prior_posterior_figure(
    posterior: Posterior, names: Sequence[str] = (), theme: Theme = LIGHT, width: float = 720
) -> Figure:
    """What the trials added to the priors, on the link scale."""
    shown, note = _chosen(posterior, names)
    rows, columns = _grid(shown, width, 210)
    draws = posterior.columns()
    with themed_figure(theme, width, 115 * rows + 60) as figure:
        for axes, name in zip(_panels(figure, len(shown), columns), shown, strict=True):
            values, each = draws[name].ravel(), posterior.coefficients[name]
            heights, edges = np.histogram(values, 30, density=True)
            axes.stairs(heights, edges, fill=True, color=theme.accent, label="Posterior")
            if each.prior and not each.centred:
                curve = _prior_curve(name, each, edges[0], edges[-1])
                axes.plot(*curve, color=theme.contrast, label="Prior")
            prior = f"prior {AT_MEANS}" if each.centred else each.prior or ""
            axes.set_title(f"{wrapped(name, width / columns)}\n{prior}", fontsize=11)
            axes.set_yticks([])
            axes.spines["left"].set_visible(False)
        legend(figure)
        label(figure, theme, f"Link scale{note}")
    return figure


def interval_figure(posterior: Posterior, theme: Theme = LIGHT, width: float = 720) -> Figure:
    """Natural-scale medians with 50% and 95% intervals, and each participant's median."""
    parameters: dict[str, list[str]] = {}
    for name in posterior.estimates:
        parameters.setdefault(name.partition("[")[0], []).append(name)
    heights = [22 * min(len(names), MOST_PANELS) + 8 for names in parameters.values()]
    draws = posterior.columns()
    with themed_figure(theme, width, sum(heights) + 52 * len(heights) + 40) as figure:
        panels = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        for axes, (parameter, names) in zip(panels, parameters.items(), strict=True):
            shown = names[:MOST_PANELS]
            for row, name in enumerate(shown):
                people = [each.estimate for each in posterior.persons if each.name == name]
                axes.plot(people, [row + 0.3] * len(people), "|", color=theme.muted, ms=5)
                _interval(
                    axes, row, np.quantile(draws[name], [0.025, 0.25, 0.5, 0.75, 0.975]), theme
                )
            axes.set_yticks(
                range(len(shown)), [wrapped(n.partition("[")[2][:-1], width / 2, 1) for n in shown]
            )
            axes.tick_params(axis="y", length=0)
            axes.set_ylim(len(shown) - 0.4, -0.5)
            axes.set_title(parameter + _left_out(len(names)))
            axes.xaxis.set_major_locator(MaxNLocator(int(width // 90)))
            axes.grid(axis="x")
        ticks = "\nTicks: each participant's median" if posterior.persons else ""
        label(figure, theme, f"Median, 50% and 95% intervals{ticks}")
    return figure


def trace_text(posterior: Posterior) -> str:
    chains, draws, _ = posterior.draws.shape
    rhat = max(each.rhat for each in posterior.coefficients.values())
    ess = int(min(each.ess for each in posterior.coefficients.values()))
    return f"{chains} chains of {draws:,} draws. Highest R-hat {rhat:.3f}, lowest ESS {ess:,}."


def prior_posterior_text(posterior: Posterior) -> str:
    shown = {name: posterior.coefficients[name] for name in _chosen(posterior, ())[0]}
    return " ".join(
        f"{name}: prior {each.stated_prior}; posterior mean {each.mean:.3g}, SD {each.sd:.2g}."
        for name, each in shown.items()
    )


def interval_text(posterior: Posterior) -> str:
    draws = posterior.columns()
    return "Medians and 95% intervals. " + " ".join(
        "{}: {:.3g}, from {:.3g} to {:.3g}.".format(
            name, *np.quantile(draws[name], [0.5, 0.025, 0.975])
        )
        for name in posterior.estimates
    )


def _interval(axes: Axes, row: int, quantiles: Floats, theme: Theme) -> None:
    axes.plot(quantiles[[0, 4]], [row, row], color=theme.accent, lw=1.5)
    axes.plot(quantiles[[1, 3]], [row, row], color=theme.accent, lw=4.5, solid_capstyle="butt")
    axes.plot(quantiles[2], row, "o", color=theme.accent, mfc=theme.background, ms=6.5, mew=1.5)


def _prior_curve(name: str, each: Coefficient, low: float, high: float) -> tuple[Floats, Floats]:
    from scipy import stats

    least = 0 if name.startswith("sd_") else -np.inf
    if each.block_size:
        shape = parse_prior(each.prior or "", "cor").shape - 1 + each.block_size / 2
        distribution = stats.beta(shape, shape, -1, 2)
    else:
        distribution = parse_prior(each.prior or "", "sd").distribution()
    mass = distribution.sf(least)
    # As much of the prior's middle as leaves the posterior visible.
    reach = 3 * (high - low)
    start = np.clip(distribution.isf(mass * 0.98), low - reach, low)
    stop = np.clip(distribution.isf(mass * 0.02), high, high + reach)
    x = np.linspace(start, stop, 200)
    return x, distribution.pdf(x) / mass


def _chosen(posterior: Posterior, names: Sequence[str]) -> tuple[list[str], str]:
    """The coefficients asked for, or else the population's: the worst mixed, if there are many."""
    if names:
        for name in set(names) - posterior.coefficients.keys():
            raise InputError(f"There is no coefficient {name!r}. See the table of coefficients.")
        return list(names), ""
    population = [name for name, each in posterior.coefficients.items() if each.prior]
    worst = sorted(population, key=lambda name: -posterior.coefficients[name].rhat)[:MOST_PANELS]
    note = f"\nThe {len(worst)} of {len(population)} with the highest R-hat"
    return [name for name in population if name in worst], note * (len(worst) < len(population))


def _left_out(count: int) -> str:
    return f" (first {MOST_PANELS} of {count})" if count > MOST_PANELS else ""


def _grid(names: Sequence[str], width: float, least: float) -> tuple[int, int]:
    return grid_shape(len(names), width, max(least, _LETTER * max(map(len, names)) + 40))


def _panels(figure: Figure, count: int, columns: int) -> list[Axes]:
    grid = figure.add_gridspec(math.ceil(count / columns), columns)
    return [figure.add_subplot(grid[index]) for index in range(count)]
