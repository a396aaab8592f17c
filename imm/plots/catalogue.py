"""Every figure of trials and fits. The page, the command line and notebooks all read this list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from matplotlib.figure import Figure

from imm.data.trials import Trials
from imm.errors import InputError
from imm.models.stimulus_bias import PREVIOUS, TARGET
from imm.plots import check_texts, checks, posterior
from imm.plots.condition_means import ConditionMeans, Panel
from imm.plots.effects import effects_caption, effects_figure, effects_text
from imm.plots.paper import for_paper
from imm.plots.parameters import parameters_figure, parameters_text
from imm.plots.theme import LIGHT, Theme
from imm.results import replicates
from imm.results.checks import Checks
from imm.results.estimate import Fit
from imm.results.posterior import Posterior
from imm.results.posterior_frames import posterior_in
from imm.results.result import Result


@dataclass(frozen=True, eq=False)
class Figures:
    """The figures of trials, of a fit, or of both. Predictions are simulated once, when needed.

    Parameters
    ----------
    trials : Trials, optional
        The data to show. With a result, they must be the trials that were fitted.
    result : Result, optional
        The fit whose estimates and predictions are shown.
    group : int, optional
        An index into `result.fits`. By default all groups are pooled.
    seed : int, default 1
        For the simulated predictions.
    axis : str, optional
        The factor on the axis of the figure "conditions": one of `factors`.

    Examples
    --------
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors}))
    >>> imm.Figures(trials, imm.fit(trials, "mixture2p")).names
    ['around_target', 'means', 'parameters']
    """

    trials: Trials | None = None
    result: Result | None = None
    group: int | None = None
    seed: int = 1
    axis: str | None = None

    def __post_init__(self) -> None:
        count = len(self.result.fits) if self.result else 0
        if self.group is not None and not 0 <= self.group < count:
            raise InputError(f"There are {count} fits, counted from 0. Choose one as the group.")

    @property
    def names(self) -> list[str]:
        """The figures that apply to these trials and this fit.

        Returns
        -------
        list of str
            What `draw`, `describe` and `title` take.

        Examples
        --------
        >>> trials = imm.read(pd.DataFrame({"error": [0.1, -2.4, 2.5], "rt": [0.9, 1.2, 2.0]}))
        >>> imm.Figures(trials).names
        ['around_target', 'means']
        """
        return [plot.name for plot in PLOTS if plot.applies(self)]

    def title(self, name: str) -> str:
        """A figure's heading.

        Parameters
        ----------
        name : str
            One of `names`.

        Returns
        -------
        str

        Examples
        --------
        >>> trials = imm.read(pd.DataFrame({"error": [0.1, -2.4, 2.5], "rt": [0.9, 1.2, 2.0]}))
        >>> imm.Figures(trials).title("around_target")
        'Errors around the target'
        """
        return self._plot(name).title

    def describe(self, name: str) -> str:
        """A text alternative, with the figure's numbers.

        Parameters
        ----------
        name : str
            One of `names`.

        Returns
        -------
        str

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> caption = imm.Figures(trials).describe("around_target")
        """
        return self._plot(name).describe(self)

    def draw(
        self, name: str, theme: Theme = LIGHT, width: float = 720, width_mm: float | None = None
    ) -> Figure:
        """Draw one figure.

        Parameters
        ----------
        name : str
            One of `names`.
        theme : Theme, optional
            The colours: `LIGHT` or `DARK` from `imm.plots.theme`.
        width : float, optional
            In points, 72 to the inch.
        width_mm : float, optional
            In place of `width`, for a paper: the printed width, with lettering of 8 points.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.Figures(trials).draw("around_target").savefig("errors.png", dpi=200)
        """
        draw = partial(self._plot(name).draw, self, theme)
        return draw(width) if width_mm is None else for_paper(draw, width_mm)

    def caption(self, name: str) -> str:
        """What a figure's marks and intervals are, where the figure does not say.

        Parameters
        ----------
        name : str
            One of `names`.

        Returns
        -------
        str

        Examples
        --------
        >>> table = pd.DataFrame({"error": imm.rsdm(200, c=5, kappa=4, rng=1), "cue": [0, 1] * 100})
        >>> imm.Figures(result=imm.fit(imm.read(table), "sdm", by="cue")).caption("conditions")
        'Estimates, with 95% confidence intervals.'
        """
        return self._plot(name).caption(self)

    @property
    def factors(self) -> list[str]:
        """The columns that can go on the axis of the figure "conditions". The first is the default.

        Returns
        -------
        list of str

        Examples
        --------
        >>> table = pd.DataFrame({"error": imm.rsdm(200, c=5, kappa=4, rng=1), "cue": [0, 1] * 100})
        >>> imm.Figures(result=imm.fit(imm.read(table), "sdm", by="cue")).factors
        ['cue']
        """
        return self._means.factors if self.result and self.group is None else []

    @cached_property
    def _means(self) -> ConditionMeans:
        return ConditionMeans(self.fitted)

    @cached_property
    def _panels(self) -> list[Panel]:
        return self._means.panels(self.axis) if self.factors else []

    def _plot(self, name: str) -> "Plot":
        for plot in PLOTS:
            if plot.name == name and plot.applies(self):
                return plot
        raise InputError(f"There is no figure {name!r} here. Use one of {', '.join(self.names)}.")

    @property
    def fitted(self) -> Result:
        """The fit, for a figure that needs one.

        Returns
        -------
        Result
            Without one, an `InputError` is raised.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.Figures(result=imm.fit(trials, "mixture2p")).fitted.model.name
        'mixture2p'
        """
        if self.result is None:
            raise InputError("This figure needs a fit.")
        return self.result

    @property
    def fits(self) -> Sequence[Fit]:
        """The fits that the figures show.

        Returns
        -------
        sequence of Fit
            That of `group`, or else all.

        Examples
        --------
        >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
        >>> imm.Figures(trials, imm.fit(trials, "mixture2p", by="ID"), group=0).fits[0].group
        {'ID': 1}
        """
        fits = self.result.fits if self.result else ()
        return fits if self.group is None else [fits[self.group]]

    @cached_property
    def shown(self) -> Trials | None:
        """The trials that the figures show.

        Returns
        -------
        Trials or None
            With a result, only those of `group`, or of all the fits that converged.

        Examples
        --------
        >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
        >>> len(imm.Figures(trials, imm.fit(trials, "mixture2p", by="ID"), group=0).shown)
        200
        """
        if self.trials is None or self.result is None:
            return self.trials
        return replicates.covered(self.result, self.trials, self.group)

    @cached_property
    def checks(self) -> Checks:
        """The numbers behind the figures of data against prediction.

        Returns
        -------
        Checks
            Summaries of the trials and, with a result, of data sets simulated from it.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> checks = imm.Figures(trials, imm.fit(trials, "mixture2p")).checks
        """
        trials, result = self.shown, self.result
        if trials is None:
            raise InputError("This figure needs trials.")
        if result is None:
            return Checks(trials, [trials.set_size_column], (), trials.participant)
        count = replicates.data_set_count(trials)
        simulated = replicates.simulate(result, trials, count, self.seed)
        return replicates.checks_of(result, trials, simulated)


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    applies: Callable[[Figures], bool]
    draw: Callable[[Figures, Theme, float], Figure]
    describe: Callable[[Figures], str]
    caption: Callable[[Figures], str] = lambda _: ""


def _of_checks(
    draw: Callable[[Checks, Theme, float], Figure],
    describe: Callable[[Checks], str],
    title: str,
    applies: Callable[[Trials, Result | None], bool] = lambda *_: True,
) -> Plot:
    return Plot(
        draw.__name__,
        title,
        lambda figures: figures.shown is not None and applies(figures.shown, figures.result),
        lambda figures, theme, width: draw(figures.checks, theme, width),
        lambda figures: describe(figures.checks),
    )


def _of_posterior(
    name: str, draw: Callable[..., Figure], describe: Callable[[Posterior], str], title: str
) -> Plot:
    """Draws belong to one fit, so several fits need a `group`."""
    return Plot(
        name,
        title,
        lambda figures: len(figures.fits) == 1 and figures.fits[0].posterior is not None,
        lambda figures, theme, width: draw(posterior_in(figures.fits[0]), theme=theme, width=width),
        lambda figures: describe(posterior_in(figures.fits[0])),
    )


def _of_bias(name: str, column: int, title: str, words: str) -> Plot:
    def applies(figures: Figures) -> bool:
        terms = figures.result.settings.bias_terms if figures.result else ()
        wanted = any(column in (TARGET, term.column) for term in terms)
        return wanted and figures.shown is not None

    return Plot(
        name,
        title,
        applies,
        lambda figures, theme, width: checks.bias_by(column, words, figures.checks, theme, width),
        lambda figures: check_texts.bias_by(column, words, figures.checks),
    )


def _has_non_targets(trials: Trials, _: Result | None) -> bool:
    return bool(trials.displays.colours.shape[1] and trials.displays.set_size.max() > 1)


def _has_distances(trials: Trials, result: Result | None) -> bool:
    known = trials.displays.distances is not None
    return result is not None and known and _has_non_targets(trials, result)


def _predicts_times(_: Trials, result: Result | None) -> bool:
    return result is not None and result.model.uses_times


PLOTS = [
    _of_checks(checks.around_target, check_texts.around_target, "Errors around the target"),
    _of_checks(
        checks.around_non_targets,
        check_texts.around_non_targets,
        "Errors around the non-targets",
        _has_non_targets,
    ),
    _of_checks(
        checks.swaps_by_distance, check_texts.swaps_by_distance, "Swaps by distance", _has_distances
    ),
    _of_checks(
        checks.means,
        check_texts.means,
        "Means by condition",
        lambda trials, result: result is not None or trials.responses.rt is not None,
    ),
    _of_checks(
        checks.rt_quantiles, check_texts.rt_quantiles, "Response-time quantiles", _predicts_times
    ),
    _of_checks(
        checks.rt_by_error, check_texts.rt_by_error, "Response time against error", _predicts_times
    ),
    _of_bias("bias_by_target", TARGET, "Error against the target", "Target (°)"),
    *(
        _of_bias(
            f"bias_by_previous_{word}",
            column,
            f"Error against the previous {word}",
            f"Previous {word} minus target (°)",
        )
        for word, column in PREVIOUS.items()
    ),
    Plot(
        "conditions",
        "Effects of the conditions",
        lambda figures: bool(figures._panels),
        lambda figures, theme, width: effects_figure(figures.fitted, figures._panels, theme, width),
        lambda figures: effects_text(figures.fitted, figures._panels),
        lambda figures: effects_caption(figures.fitted, figures._panels),
    ),
    Plot(
        "parameters",
        "Parameters by condition",
        lambda figures: any(fit.k for fit in figures.fits),
        lambda figures, theme, width: parameters_figure(figures.fitted, figures.fits, theme, width),
        lambda figures: parameters_text(figures.fitted, figures.fits),
    ),
    _of_posterior(
        "intervals", posterior.interval_figure, posterior.interval_text, "Posterior intervals"
    ),
    _of_posterior("trace", posterior.trace_figure, posterior.trace_text, "The chains"),
    _of_posterior(
        "prior_posterior",
        posterior.prior_posterior_figure,
        posterior.prior_posterior_text,
        "Prior against posterior",
    ),
]
