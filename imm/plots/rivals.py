"""Several models over the same data, with what each leaves unexplained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from matplotlib.figure import Figure

from imm.data.trials import Trials
from imm.errors import InputError
from imm.plots.panels import grid_shape, label, legend
from imm.plots.theme import FONT_SIZE, LIGHT, Theme, themed_figure
from imm.results import replicates
from imm.results.checks import Check, Checks, condition_columns
from imm.results.comparison import labelled
from imm.results.result import Result

MOST_MODELS = 4
_SIMULATED_TRIALS = 200_000
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)))


@dataclass(frozen=True, eq=False)
class Rivals:
    """Predictions are simulated once, for any number of drawings."""

    trials: Trials
    results: Mapping[str, Result]

    @cached_property
    def _data(self) -> Checks:
        """Only the trials that every model has a converged fit for."""
        fitted = np.ones(len(self.trials), bool)
        for result in self.results.values():
            replicates.covered(result, self.trials)  # refuses other trials
            usable = [index for index, fit in enumerate(result.fits) if fit.has_values]
            fitted &= np.isin(result.fit_of(self.trials), usable)
        if not fitted.any():
            raise InputError("No trials have a converged fit of each of these models.")
        timed = next(iter(self.results.values())).model.uses_times
        trials = self.trials.subset(fitted).seen_by(timed)
        return Checks(trials, condition_columns(trials, []))

    @cached_property
    def _histograms(self) -> dict[str, Check]:
        trials, columns = self._data.trials, self._data.columns
        count = int(np.clip(_SIMULATED_TRIALS // len(trials), 1, 200))
        return {
            name: Checks(trials, columns, replicates.simulate(result, trials, count)).around_target
            for name, result in self.results.items()
        }

    def describe(self) -> str:
        worst = []
        for name, check in self._histograms.items():
            misses = np.abs(check.observed - np.asarray(check.predicted)).max(axis=1)
            where = self._data.labels[misses.argmax()].lower()
            worst.append(f"{name} by {100 * misses.max():.1f} at {where}")
        return (
            "Histograms of the errors with each model's prediction, and the residuals below them. "
            f"In percentage points of one bin, the largest misses are: {'; '.join(worst)}."
        )

    def draw(self, theme: Theme = LIGHT, width: float = 720) -> Figure:
        data, half = self._data, 180 * self._data.scale
        observed, counts = data.around_target.observed, np.bincount(data.condition_of_trial)
        centres, step = np.linspace(-half, half, observed.shape[1], retstep=True)
        edges = np.append(centres, centres[-1] + step) - step / 2
        rows, columns = grid_shape(len(counts), width - 60, 135)
        with themed_figure(theme, width, 80 + 215 * rows) as figure:
            grid = figure.add_gridspec(2 * rows, columns, height_ratios=[2, 1] * rows)
            for index, title in enumerate(data.labels):
                row, column = divmod(index, columns)
                shared = [*figure.axes[:2], None, None]
                top, below = (
                    figure.add_subplot(grid[2 * row + part, column], sharey=shared[part])
                    for part in (0, 1)
                )
                seen = observed[index]
                top.stairs(100 * seen, edges, fill=True, color=theme.bars, label="Data")
                noise = 196 * np.sqrt(seen * (1 - seen) / counts[index])
                below.fill_between(centres, -noise, noise, color=theme.bars, alpha=0.6, lw=0)
                for number, (name, check) in enumerate(self._histograms.items()):
                    predicted = np.asarray(check.predicted)[index]
                    colour, dashes = theme.series[number % 6], _DASHES[number % len(_DASHES)]
                    top.plot(centres, 100 * predicted, c=colour, ls=dashes, lw=1.5, label=name)
                    below.plot(centres, 100 * (seen - predicted), c=colour, ls=dashes, lw=1.2)
                top.set_title(title, fontsize=FONT_SIZE)
                for axes, words in ((top, f"% per {step:.3g}°"), (below, "Residual")):
                    axes.set_xlim(-half, half)
                    axes.set_xticks(
                        [-half / 2, 0, half / 2], [f"−{half / 2:g}°", "0°", f"{half / 2:g}°"]
                    )
                    axes.tick_params(labelleft=column == 0, labelbottom=axes is below)
                    axes.set_ylabel("" if column else words)
            label(figure, theme, "Response minus target. Residual: data minus model, in a 95% band")
            legend(figure)
        return figure


def comparison_figure(
    trials: Trials,
    results: Sequence[Result] | Mapping[str, Result],
    most: int = MOST_MODELS,
    theme: Theme = LIGHT,
    width: float = 720,
) -> Figure:
    """Lay several models over the errors at each set size, with their residuals.

    Parameters
    ----------
    trials : Trials
        Those that were fitted.
    results : sequence of Result, or mapping of str to Result
        A mapping names the lines. The `results` of `imm.compare_all` have the best first.
    most : int, default 4
        Only the first so many are drawn.
    theme : Theme, optional
        The colours: `LIGHT` or `DARK` from `imm.plots.theme`.
    width : float, optional
        In points, 72 to the inch.

    Returns
    -------
    matplotlib.figure.Figure
        The band around the residuals is the data's sampling error in each bin.

    Examples
    --------
    >>> trials = imm.read(pd.DataFrame({"error": imm.rmixture2p(300, kappa=8, rng=1)}))
    >>> results = [imm.fit(trials, name) for name in ("mixture2p", "sdm")]
    >>> imm.comparison_figure(trials, results).savefig("models.png", dpi=200)
    """
    named = results if isinstance(results, Mapping) else labelled(results)
    if not named or most < 1:
        raise InputError("There is nothing to draw. Give at least one result.")
    return Rivals(trials, dict(list(named.items())[:most])).draw(theme, width)
