"""Data sets simulated from a fit, on the displays that people really saw."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np

from imm.data.trials import Trials
from imm.errors import InputError
from imm.models.contaminants import Spans
from imm.models.diffusion.process import Diffusion
from imm.models.model import Values
from imm.models.observations import Responses
from imm.models.wheel import on_wheel_of
from imm.results.checks import Checks, condition_columns
from imm.results.matching import difference
from imm.results.result import Result

_SIMULATED_TRIALS = 850_000
_MOST_DATA_SETS = 200


def data_set_count(trials: Trials) -> int:
    """How many copies of the experiment fit into a fixed budget of time and memory."""
    return int(np.clip(_SIMULATED_TRIALS // len(trials), 1, _MOST_DATA_SETS))


def simulate(result: Result, trials: Trials, count: int = 1, seed: int = 1) -> list[Responses]:
    """Simulate the experiment again from a fit, on the same displays.

    Parameters
    ----------
    result : Result
        Its estimates are the truth. A Bayesian fit gives each data set its own posterior draw.
    trials : Trials
        The displays and conditions. A converged fit must cover each trial.
    count : int, default 1
        The number of data sets.
    seed : int, default 1
        The same seed gives the same responses.

    Returns
    -------
    list of Responses
        Each has an `error` per trial, in radians, and for a diffusion model an `rt` in seconds.

    Examples
    --------
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors}))
    >>> simulated = imm.simulate(imm.fit(trials, "mixture2p"), trials, count=3)
    >>> len(simulated), simulated[0].error.shape
    (3, (200,))
    """
    values = result.values(trials)
    if any(np.isnan(value).any() for value in values.values()):
        raise InputError("Some of these trials have no converged fit. Leave them out.")
    draws: Iterable[Values] = repeat(values, count)
    if result.sampled:
        from imm.results.posterior_values import posterior_values

        draws = posterior_values(result, trials, count)
    rng = np.random.default_rng(seed)
    if not isinstance(result.model, Diffusion):
        simulated = [result.model.simulate(each, trials.displays, rng) for each in draws]
    else:
        spans = Spans.of(trials.responses.durations, result.fit_of(trials))
        simulated = [_in_time(result.model, each, trials, spans, rng) for each in draws]
    return [on_wheel_of(trials.responses, each) for each in simulated]


def _in_time(
    model: Diffusion, values: Values, trials: Trials, spans: Spans, rng: np.random.Generator
) -> Responses:
    """A response that misses the deadline has neither an angle nor a time, as in the data."""
    responses, deadline = (
        model.simulate(values, trials.displays, rng, spans),
        trials.responses.deadline,
    )
    if deadline is None:
        return responses
    rt = np.asarray(responses.rt)
    late = rt >= deadline
    return Responses(np.where(late, np.nan, responses.error), np.where(late, np.nan, rt), deadline)


def covered(result: Result, trials: Trials, group: int | None = None) -> Trials | None:
    """The trials of one fit, or of all those that converged. None if there are none."""
    if what := difference(result, trials):
        raise InputError(
            f"These are not the trials that were fitted: the {what} differ. "
            "Read the same files with the same options."
        )
    trials = trials.seen_by(result.model.uses_times)
    usable = [
        index for index, fit in enumerate(result.fits) if group in (None, index) and fit.has_values
    ]
    return trials.subset(np.isin(result.fit_of(trials), usable)) if usable else None


def checks_of(result: Result, trials: Trials, simulated: list[Responses]) -> Checks:
    """Summaries by set size and by the other conditions that the fit tells apart."""
    person = trials.participant or result.varies_by
    wanted = [name for name in (*result.settings.columns, *result.settings.by) if name != person]
    return Checks(trials, condition_columns(trials, wanted), simulated, person)
