"""From draws to a fit: natural-scale estimates for the population and for each person."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imm.arrays import Floats, Stored
from imm.circular import unwrapped
from imm.design.bayesian.regression import Regression
from imm.design.cell_design import Reported
from imm.design.conditions import Cell, label, name_in
from imm.design.values import Status
from imm.fitting.batch import Batch
from imm.fitting.bayes.derived import derived_draws, derived_persons, derived_places
from imm.fitting.bayes.diagnostics import problems, some
from imm.fitting.bayes.differences import differences, series_of
from imm.fitting.bayes.sampler import Sample
from imm.fitting.bayes.tails import tail_is_prior
from imm.fitting.contamination import contamination
from imm.progress import Ticks
from imm.results.baselines import explained
from imm.results.estimate import Estimate, Fit
from imm.results.individual import Individual
from imm.results.posterior import PersonEstimate, Posterior

_QUANTILES = (0.5, 0.025, 0.975)
_LINES_AT_ONCE = 200
_MOSTLY_PRIOR = 0.85  # of the prior's 95% interval
_DIFFERENCE_DRAWS = 1_000
_FOLLOWS = 0.8  # a correlation
_PRIOR_TAIL = 0.0005
_PRIOR_CHECK_DRAWS = 4_000


def posterior_of(regression: Regression, sample: Sample, incomplete: bool) -> Ticks[Posterior]:
    draws, given = sample.draws, regression.design.settings.priors
    summaries = list(sample.summaries)
    for index, each in enumerate(regression.unknowns):
        prior = each.prior(given).text
        summaries[index] = replace(
            summaries[index], prior=prior, block_size=each.block_size, centred=each.centred
        )
    lines = [line for line in regression.design.reported if line.status == "ok"]
    natural = _natural(regression, draws, lines, typical=True)
    natural = np.hstack([natural, (yield from derived_draws(regression, draws))])
    derived = (name_in(*place) for place in derived_places(regression))
    return Posterior(
        coefficients=dict(zip(regression.names, summaries, strict=True)),
        draws=draws,
        estimates=(*(line.name for line in lines), *derived),
        estimate_draws=natural.reshape(*draws.shape[:2], -1),
        person_column=regression.person_column,
        persons=(yield from _persons(regression, draws)),
        divergences=sample.divergences,
        warmup=sample.warmup,
        incomplete=incomplete,
        individual=(yield from _individual(regression, draws)),
    )


def fit_of(regression: Regression, batch: Batch, posterior: Posterior, group: Cell) -> Fit:
    """The log-likelihood and the cells' values are those at the coefficients' posterior means."""
    design = regression.design
    means = np.array([[each.mean for each in posterior.coefficients.values()]])
    predictors = regression.predictors(*regression.split(means))
    values = design.links.values(predictors)[0]
    outliers = batch.likelihood.outliers(values)
    status: Status = "ok" if posterior.converged else "not_converged"
    where = f" ({label(group)})" if group else ""
    estimates = _estimates(design.reported, values, posterior, status)
    for name in _with_prior_tails(regression, posterior) if posterior.converged else ():
        estimates[name] = replace(estimates[name], status="prior_tail")
    derived = [Reported(name, cell, 0, 0, "ok") for name, cell in derived_places(regression)]
    fit = Fit(
        group=group,
        n=len(design.of_trial),
        loglik=float(batch(predictors)[0][0]),
        k=len(regression.unknowns),
        estimates=estimates,
        derived=_estimates(derived, values, posterior, status),
        effects=_effects(regression, posterior, status),
        cells=design.cell_values(values),
        converged=posterior.converged,
        outliers=None if outliers is None else int((outliers > 0.5).sum()),
        warnings=(
            *contamination(batch, values, np.array([len(design.of_trial)]))[0],
            *(text + where for text in problems(posterior)),
            *design.notes,
            *_priors_say(regression, posterior),
        ),
        posterior=posterior,
    )
    return explained(design, fit)


def _natural(
    regression: Regression, draws: Stored, lines: Sequence[Reported], typical: bool = False
) -> Stored:
    """(draw, line), with the chains pooled."""
    cells, places = np.unique([line.index for line in lines], return_inverse=True)
    rows = [line.row for line in lines]
    parts = regression.values(draws.reshape(-1, draws.shape[2]), cells, typical)
    values = np.concatenate([part[:, rows, places] for part in parts])
    for place, line in enumerate(lines):
        if regression.design.model.parameter(line.parameter).is_angle:
            values[:, place] = unwrapped(values[:, place])
    return np.asarray(np.minimum(values, np.finfo(np.float32).max), np.float32)


def _people_lines(regression: Regression) -> list[Reported]:
    design, column = regression.design, regression.person_column
    return [
        line
        for name in (design.matrices if column else ())
        for line in design.lines(name, effects=True)
        if column in line.cell and line.status == "ok"
    ]


def _individual(regression: Regression, draws: Stored) -> Ticks[tuple[Individual, ...]]:
    thinned = draws[:, :: max(len(draws) * draws.shape[1] // _DIFFERENCE_DRAWS, 1)]
    found: list[Individual] = []
    for series in series_of(regression, _people_lines(regression)):
        own, typical = (_natural(regression, thinned, series, flag) for flag in (False, True))
        found += differences(regression, series, own, typical)
        yield
    return tuple(found)


def _persons(regression: Regression, draws: Stored) -> Ticks[tuple[PersonEstimate, ...]]:
    lines, column = _people_lines(regression), regression.person_column
    found = []
    for first in range(0, len(lines), _LINES_AT_ONCE):
        some = lines[first : first + _LINES_AT_ONCE]
        quantiles = np.quantile(_natural(regression, draws, some), _QUANTILES, axis=0)
        for line, (median, lower, upper) in zip(some, quantiles.T.tolist(), strict=True):
            rest = {key: level for key, level in line.cell.items() if key != column}
            person = str(line.cell[str(column)])
            name = name_in(line.parameter, rest)
            found.append(PersonEstimate(person, name, median, lower, upper, line.parameter, rest))
        yield
    found += yield from derived_persons(regression, draws)
    order = {str(person): place for place, person in enumerate(regression.people)}
    return tuple(sorted(found, key=lambda each: order[each.person]))


def _estimates(
    lines: Sequence[Reported], values: Floats, posterior: Posterior, status: Status
) -> dict[str, Estimate]:
    found, draws = {}, posterior.columns()
    for line in lines:
        each = Estimate(line.parameter, line.cell, np.nan, status=line.status)
        if line.status == "fixed":
            each = replace(each, estimate=float(values[line.row, line.index]))
        elif line.status == "ok":
            median, lower, upper = np.quantile(draws[line.name], _QUANTILES).tolist()
            each = replace(each, estimate=median, lower=lower, upper=upper, status=status)
        found[line.name] = each
    return found


def _effects(regression: Regression, posterior: Posterior, status: Status) -> dict[str, Estimate]:
    return {
        unknown.name: Estimate(unknown.parameter, {}, each.mean, each.lower, each.upper, status)
        for unknown, each in zip(regression.unknowns, posterior.coefficients.values(), strict=False)
        if unknown.is_effect
    }


def _with_prior_tails(regression: Regression, posterior: Posterior) -> set[str]:
    """The estimates that follow a coefficient whose tail is only its prior.

    Only on a log link: a probability's interval ends near 0 or 1 then, whatever the prior.
    """
    draws = posterior.draws.reshape(-1, posterior.draws.shape[2]).astype(np.float64)
    centred, natural = regression.as_centred(regression.split(draws)[0]), posterior.columns()
    found = set()
    for prior, unknown, values in zip(
        regression.prior.priors, regression.unknowns, centred.T, strict=False
    ):
        parameter = regression.design.model.parameter(unknown.parameter)
        if parameter.link != "log" or parameter.nuisance or not tail_is_prior(values, prior):
            continue
        for line in regression.design.reported:
            if line.parameter == parameter.name and line.status == "ok":
                logs = np.log(natural[line.name].ravel().clip(1e-30))
                if abs(np.corrcoef(values, logs)[0, 1]) > _FOLLOWS:
                    found.add(line.name)
    return found


def _priors_say(regression: Regression, posterior: Posterior) -> list[str]:
    """Where a coefficient's prior decides the result, or fights the data."""
    silent, conflicting = [], []
    levels = [_PRIOR_TAIL, 0.025, 0.975, 1 - _PRIOR_TAIL]
    quantiles = {prior: prior.distribution().ppf(levels) for prior in set(regression.prior.priors)}
    centred = regression.as_centred(regression.split(posterior.spaced(_PRIOR_CHECK_DRAWS))[0])
    for prior, name, draws in zip(
        regression.prior.priors, posterior.coefficients, centred.T, strict=False
    ):
        least, lower, upper, most = quantiles[prior]
        if not least < draws.mean() < most:
            conflicting.append(name)
        elif np.ptp(np.quantile(draws, _QUANTILES)) > _MOSTLY_PRIOR * (upper - lower):
            silent.append(name)
    # A share near 0 is as the prior expects, and a large one is not the user's concern.
    silent, conflicting = (
        [name for name in names if name != "b_p_contaminant_Intercept"]
        for names in (silent, conflicting)
    )
    sentences = {
        "The trials say little about {}: the posterior is about as wide as the prior.": silent,
        "The trials pull {} far outside the prior, which may bias the estimates. Check the "
        "predictors' and distances' units, or widen the prior.": conflicting,
    }
    return [text.format(some(names)) for text, names in sentences.items() if names]
