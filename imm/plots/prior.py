"""What the priors predict, before they have seen the responses."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from imm.arrays import Floats
from imm.data.trials import Trials
from imm.design.settings import Settings
from imm.fitting.bayes.prior_simulation import prior_predictive
from imm.models.observations import Responses
from imm.plots.panels import grid_shape, label, legend
from imm.plots.theme import LIGHT, Theme, themed_figure

_CURVES = 40
_EDGES = np.linspace(-180, 180, 26)
_ERROR, _TIME = "Mean absolute error (°)", "Median response time (s)"


class PriorPredictive:
    """Experiments simulated from the priors, on these trials' displays.

    Parameters
    ----------
    trials : Trials
        The displays to simulate, and the responses to set against the simulations.
    settings : Settings
        The model, formulas and priors, such as a Bayesian fit's `result.settings`.

    Examples
    --------
    >>> from imm.design.settings import Settings
    >>> from imm.plots.prior import PriorPredictive
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors}))
    >>> PriorPredictive(trials, Settings("mixture2p", method="bayes")).title
    'Prior predictive check'
    """

    title = "Prior predictive check"

    def __init__(self, trials: Trials, settings: Settings) -> None:
        shown, self._simulated = prior_predictive(trials, settings)
        self._observed = shown.responses
        self._scale = trials.period / 360

    @cached_property
    def _statistics(self) -> dict[str, tuple[float, Floats]]:
        summaries: dict[str, Callable[[Responses], float]] = {
            _ERROR: lambda each: float(np.degrees(np.abs(each.error).mean())) * self._scale
        }
        if self._simulated[0].rt is not None:
            summaries[_TIME] = lambda each: float(np.median(np.asarray(each.rt)))
        return {
            name: (summary(self._observed), np.array([summary(each) for each in self._simulated]))
            for name, summary in summaries.items()
        }

    def describe(self) -> str:
        """A text alternative to the figure.

        Returns
        -------
        str
            The central 95% of what the priors expect of each statistic, and its value in the data.

        Examples
        --------
        >>> from imm.design.settings import Settings
        >>> from imm.plots.prior import PriorPredictive
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> PriorPredictive(trials, Settings("mixture2p", method="bayes")).describe()
        'Mean absolute error (°): the priors expect ... (95%), and the data have ...'
        """
        return " ".join(
            "{}: the priors expect {:.3g} to {:.3g} (95%), and the data have {:.3g}.".format(
                name, *np.quantile(simulated, [0.025, 0.975]), observed
            )
            for name, (observed, simulated) in self._statistics.items()
        )

    def draw(self, theme: Theme = LIGHT, width: float = 720) -> Figure:
        """The simulated errors and their statistics, against those of the data.

        Parameters
        ----------
        theme : Theme, optional
            The colours: `LIGHT` or `DARK` from `imm.plots.theme`.
        width : float, optional
            In points, 72 to the inch.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> from imm.design.settings import Settings
        >>> from imm.plots.prior import PriorPredictive
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> check = PriorPredictive(trials, Settings("mixture2p", method="bayes"))
        >>> check.draw().savefig("prior.png")
        """
        count = 1 + len(self._statistics)
        rows, columns = grid_shape(count, width, 215)
        with themed_figure(theme, width, 150 * rows + 75) as figure:
            grid = figure.add_gridspec(rows, columns)
            first, *rest = panels = [figure.add_subplot(grid[index]) for index in range(count)]
            self._errors(first, theme)
            for axes, name in zip(rest, self._statistics, strict=True):
                self._statistic(axes, name, theme)
            for axes in panels:
                axes.set_yticks([])
                axes.spines["left"].set_visible(False)
            legend(figure)
            label(figure, theme, "Each simulated experiment has its own draw from the priors")
        return figure

    def _errors(self, axes: Axes, theme: Theme) -> None:
        centres = (_EDGES[1:] + _EDGES[:-1]) / 2 * self._scale
        observed, *simulated = (
            np.histogram(np.degrees(each.error), _EDGES)[0]
            for each in [self._observed, *self._simulated[:_CURVES]]
        )
        axes.plot(centres, np.transpose(simulated), color=theme.accent, lw=0.8, alpha=0.35)
        axes.plot(centres, observed, color=theme.ink, lw=1.8)
        axes.set_xticks(np.linspace(-180, 180, 5) * self._scale)
        axes.set_ylim(bottom=0)
        axes.set_title("Errors (°)")

    def _statistic(self, axes: Axes, name: str, theme: Theme) -> None:
        observed, simulated = self._statistics[name]
        edges = np.linspace(0, max(100 * self._scale, simulated.max()), 26)
        if name == _TIME:
            edges = np.geomspace(simulated.min(), simulated.max() * 1.001, 26)
            axes.set_xscale("log")
            narrow = edges[-1] / edges[0] < 100
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,), numticks=6))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_locator(NullLocator())
        heights = np.histogram(simulated, edges)[0]
        axes.stairs(
            heights, edges, fill=True, color=theme.accent, alpha=0.6, label="From the priors"
        )
        axes.axvline(observed, color=theme.ink, lw=1.8, label="Data")
        axes.set_title(name)
