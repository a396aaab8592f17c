"""Each group's trials, regression and priors, set up before any sampling."""

from dataclasses import dataclass, replace

import pandas as pd

from imm.arrays import Ints
from imm.data.trials import Trials
from imm.design.bayesian.regression import Regression, Unknown
from imm.design.conditions import Cell, split
from imm.design.participants import in_force
from imm.design.settings import Settings
from imm.errors import InputError
from imm.fitting.bayes.chains import kinked_coefficient
from imm.fitting.bayes.diagnostics import some
from imm.results.posterior import AT_MEANS

_FEWEST_DRAWS = 20


@dataclass(frozen=True)
class Group:
    index: int
    cell: Cell
    rows: Ints  # of its trials, among all
    trials: Trials
    regression: Regression


def groups_of(trials: Trials, settings: Settings) -> list[Group]:
    """One for each fit. Settings that cannot be sampled are refused here."""
    settings = in_force(trials, settings)
    if settings.max_draws < _FEWEST_DRAWS:
        raise InputError(f"The cap on each chain's draws must be at least {_FEWEST_DRAWS}.")
    groups = []
    for index, (cell, rows) in enumerate(split(trials.table, settings.by)):
        own = trials.subset(rows)
        groups.append(Group(index, cell, rows, own, Regression(own, settings)))
        kinked_coefficient(groups[-1].regression, own)
    unknowns = _unknowns(groups)
    for key in settings.priors.keys() - {key for each in unknowns for key in each.keys}:
        known = ", ".join(dict.fromkeys(each.key for each in unknowns))
        raise InputError(
            f"There is a prior for {key!r}, which this fit does not estimate. "
            f"Use {known}, or one coefficient's name such as {unknowns[0].name}."
        )
    return groups


def priors_in_force(trials: Trials, settings: Settings) -> pd.DataFrame:
    """The priors that a Bayesian fit of these trials uses.

    Parameters
    ----------
    trials : Trials
        They decide which coefficients there are.
    settings : Settings
        Such as a Bayesian fit's `result.settings`.

    Returns
    -------
    DataFrame
        A row per `key` that `priors=` takes, with its `label`, its present `prior`, its `default`
        and the `coefficients` that it covers.

    Examples
    --------
    >>> from imm.design.settings import Settings
    >>> from imm.fitting.bayes.groups import priors_in_force
    >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    >>> trials = imm.read(pd.DataFrame({"error": errors}))
    >>> settings = Settings("mixture2p", method="bayes", priors={"kappa": "normal(2, 0.5)"})
    >>> priors_in_force(trials, settings).set_index("key").loc["kappa", "prior"]
    'normal(2, 0.5)'
    """
    usual = in_force(trials, replace(settings, priors={})).priors
    settings = in_force(trials, settings)
    rows: dict[str, tuple[Unknown, list[str]]] = {}
    for each in _unknowns(groups_of(trials, settings)):
        key = each.name if each.name in settings.priors else each.key
        rows.setdefault(key, (each, []))[1].append(each.name)
    return pd.DataFrame(
        {
            "key": key,
            "label": _label(each, settings),
            "prior": each.prior(settings.priors).text,
            "default": usual.get(key, each.default),
            "coefficients": some(names),
        }
        for key, (each, names) in rows.items()
    )


def _unknowns(groups: list[Group]) -> list[Unknown]:
    return list(dict.fromkeys(each for group in groups for each in group.regression.unknowns))


def _label(each: Unknown, settings: Settings) -> str:
    link = settings.definition.parameter(each.parameter).link
    scaled = {"log": "log ", "identity": ""}.get(link, "log-odds of ") + each.parameter
    if each.is_effect:
        return f"effects on {scaled}"
    if each.role == "coefficient":
        return f"{scaled} {AT_MEANS}" if each.centred else scaled
    if each.role == "cor" and each.key != f"cor_{each.parameter}":
        return f"correlations of the participant effects marked |{each.key.removeprefix('cor_')}|"
    return f"{'SD' if each.role == 'sd' else 'correlations'} of {scaled} between participants"
