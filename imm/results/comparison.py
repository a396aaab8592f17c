"""Several models of the same trials, ranked."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from imm.errors import InputError
from imm.results.marginals import compare_marginals
from imm.results.matching import aligned_rows, require_same_trials
from imm.results.posterior_frames import compare_loo
from imm.results.result import Result
from imm.results.tables.ranking import Comparison

CRITERIA = ("aic", "aicc", "bic")
BAYESIAN_CRITERIA = ("loo", "bridge")
_TIE = 0.01  # searches that end on one plateau differ by less


def compare(results: Sequence[Result] | Mapping[str, Result], criterion: str = "aic") -> Comparison:
    """Rank fits of the same trials.

    Parameters
    ----------
    results : sequence of Result, or mapping of str to Result
        Fits by one method, all with response times or all without. A mapping names the rows.
    criterion : {"aic", "aicc", "bic", "loo", "bridge"}, default "aic"
        It is summed over groups. Bayesian fits are ranked by PSIS-LOO, unless "bridge" asks for
        their marginal likelihoods, which bridge sampling estimates.

    Returns
    -------
    DataFrame
        A row per result, best first. For maximum likelihood, `delta` is the distance from the
        best, `weight` the Akaike or Schwarz weight, and `best_for` the number of groups in which
        the model wins, with a tie shared out. For Bayesian fits, `log_bf` is the log Bayes factor
        against the model with the highest `log_marginal`, and `log_bf_error` its Monte Carlo SE.

    Examples
    --------
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors}))
    >>> free = imm.fit(trials, "mixture2p")
    >>> no_guesses = imm.fit(trials, "mixture2p", fix="p_mem=1")
    >>> imm.compare({"no guesses": no_guesses, "free": free})["model"].tolist()
    ['free', 'no guesses']
    """
    named = dict(results) if isinstance(results, Mapping) else labelled(results)
    _check(list(named.values()), criterion)
    if next(iter(named.values())).sampled:
        rows = dict(zip(named, aligned_rows(list(named.values())), strict=True))
        fits = {name: each.fits for name, each in named.items()}
        table = compare_loo(fits, rows).merge(compare_marginals(fits, criterion == "bridge"))
        ranked = Comparison(table)
        if criterion == "bridge":
            ranked = Comparison(table.sort_values("log_bf", ascending=False, ignore_index=True))
            ranked.attrs["criterion"] = criterion
        return ranked
    table = pd.DataFrame(
        {"model": name} | {key: table[key].sum(skipna=False) for key in ("k", "loglik", *CRITERIA)}
        for name, table in zip(named, (each.statistics for each in named.values()), strict=True)
    )
    table["delta"] = table[criterion] - table[criterion].min()
    support = np.exp(-table["delta"] / 2)
    table["weight"] = support / support.sum()
    table["best_for"] = _wins(list(named.values()), criterion)
    table["not_converged"] = [sum(not fit.converged for fit in r.fits) for r in named.values()]
    ranked = Comparison(table.sort_values(criterion, kind="stable", ignore_index=True))
    ranked.attrs["criterion"] = criterion
    return ranked


def labelled(results: Sequence[Result]) -> dict[str, Result]:
    """Each result under its model's name, with its settings where the name alone is ambiguous."""
    models = [result.settings.model for result in results]
    same_groups = len({result.settings.by for result in results}) == 1
    named: dict[str, Result] = {}
    for result in results:
        name, settings = result.settings.model, result.settings
        details = [*settings.variants, *settings.formulas, *settings.fix]
        details += [] if same_groups or not settings.by else [f"by {', '.join(settings.by)}"]
        if models.count(name) > 1 and details:
            name += f" ({'; '.join(details)})"
        named[f"{name} #{len(named) + 1}" if name in named else name] = result
    return named


def _check(results: list[Result], criterion: str) -> None:
    if criterion not in (known := CRITERIA + BAYESIAN_CRITERIA):
        raise InputError(f"There is no criterion {criterion!r}. Use one of {', '.join(known)}.")
    if criterion in BAYESIAN_CRITERIA and not all(result.sampled for result in results):
        raise InputError(f"The criterion {criterion!r} needs fits with the method 'bayes'.")
    if not results:
        raise InputError("There is nothing to compare. Give at least one result.")
    if len({result.model.uses_times for result in results}) > 1:
        raise InputError(
            "A model of errors alone and a model of errors and times explain different data, so "
            "their likelihoods cannot be compared. Compare each kind by itself."
        )
    if stopped := [result.settings.model for result in results if result.incomplete]:
        raise InputError(f"The run of {stopped[0]} was stopped early. Let it finish, then compare.")
    require_same_trials(results)
    if len({result.settings.method for result in results}) > 1:
        raise InputError("Some of these fits are Bayesian and some are not. Use one method.")


def _wins(results: list[Result], criterion: str) -> list[float]:
    """Groups are the levels of the `by` columns that all the results share."""
    shared = [c for c in results[0].settings.by if all(c in each.settings.by for each in results)]

    def scores(result: Result) -> dict[tuple[object, ...], float]:
        totals: dict[tuple[object, ...], float] = {}
        for fit, score in zip(result.fits, result.statistics[criterion], strict=True):
            key = tuple(fit.group[column] for column in shared)
            totals[key] = totals.get(key, 0.0) + score
        return totals

    tables = [scores(result) for result in results]
    table = np.array([[each.get(key, np.nan) for key in tables[0]] for each in tables])
    best = table <= np.fmin.reduce(table) + _TIE
    return list((best / best.sum(axis=0).clip(1)).sum(axis=1))
