"""Several models of the same trials, ranked."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from imm.errors import InputError
from imm.results.exceedance import protected_exceedance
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
        the model wins, with a tie shared out. Where participants were fitted apart, `mean_delta`
        and `sd_delta` describe their own differences from the best model, which are in the
        table's `by_person`; `wins` counts the people that a model fits best, `frequency` is its
        estimated share in the population, and `pxp` the protected probability that no other model
        is more frequent. `formulas` says what was fitted.
        For Bayesian fits, `log_bf` is the log Bayes factor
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
        table["formulas"] = table["model"].map({n: _formulas(r) for n, r in named.items()})
        ranked = Comparison(table)
        if criterion == "bridge":
            ranked = Comparison(table.sort_values("log_bf", ascending=False, ignore_index=True))
            ranked.attrs["criterion"] = criterion
        return ranked
    statistics = {name: each.statistics for name, each in named.items()}
    table = pd.DataFrame(
        {"model": name} | {key: own[key].sum(skipna=False) for key in ("k", "loglik", *CRITERIA)}
        for name, own in statistics.items()
    )
    by_fit = {name: own[criterion].tolist() for name, own in statistics.items()}
    table["delta"] = table[criterion] - table[criterion].min()
    support = np.exp(-table["delta"] / 2)
    table["weight"] = support / support.sum()
    first, *others = named.values()
    shared = [c for c in first.settings.by if all(c in each.settings.by for each in others)]
    table["best_for"] = _wins(_scores(named, by_fit, shared))
    table["not_converged"] = [sum(not fit.converged for fit in r.fits) for r in named.values()]
    table["formulas"] = list(map(_formulas, named.values()))
    people = {}
    if first.participant in shared:
        scores = _scores(named, by_fit, [str(first.participant)]).dropna()
        if len(scores) > 1:
            best = scores.to_numpy()[:, table[criterion].fillna(np.inf).argmin()]
            deltas = scores.sub(best, axis=0)
            table["mean_delta"], table["sd_delta"] = deltas.mean().array, deltas.std().array
            table["wins"] = _wins(scores)
            table["frequency"], table["pxp"] = protected_exceedance(-scores.to_numpy() / 2)
            people = {str(first.participant): [person for (person,) in deltas.index]}
            people |= {str(name): deltas[name].tolist() for name in deltas}
    ranked = Comparison(table.sort_values(criterion, kind="stable", ignore_index=True))
    ranked.attrs |= {"criterion": criterion, "by_person": people}
    ranked.attrs["pooled"] = any(r.pooling for r in named.values())
    return ranked


def rankings(results: Sequence[Result], criterion: str = "aic") -> list[Comparison]:
    """One of the models of errors alone and one of those of times, for each kind that is there."""
    kinds = ([r for r in results if r.model.uses_times == timed] for timed in (False, True))
    return [compare(kind, criterion) for kind in kinds if kind]


def _formulas(result: Result) -> str:
    """Such as "c, kappa ~ log(set_size); swap ~ 1"."""
    settings, sharing = result.settings, dict[str, list[str]]()
    for name, _, terms in (text.partition("~") for text in settings.formulas):
        sharing.setdefault(terms.strip(), []).append(name.strip())
    formulas = [f"{', '.join(names)} ~ {terms}" for terms, names in sharing.items()]
    return "; ".join([*settings.variants, *formulas, *settings.fix])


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


def _scores(
    named: Mapping[str, Result], by_fit: Mapping[str, list[float]], columns: list[str]
) -> pd.DataFrame:
    """A column per result, and a row for each combination of these columns of `by`."""

    def totals(name: str) -> dict[tuple[object, ...], float]:
        found: dict[tuple[object, ...], float] = {}
        for fit, score in zip(named[name].fits, by_fit[name], strict=True):
            key = tuple(fit.group[column] for column in columns)
            found[key] = found.get(key, 0.0) + score
        return found

    tables = list(map(totals, named))
    rows = [[each.get(key, np.nan) for each in tables] for key in tables[0]]
    return pd.DataFrame(rows, pd.Index(list(tables[0]), tupleize_cols=False), list(named))


def _wins(scores: pd.DataFrame) -> list[float]:
    table = scores.to_numpy().T
    best = table <= np.fmin.reduce(table) + _TIE
    return list((best / best.sum(axis=0).clip(1)).sum(axis=1))
