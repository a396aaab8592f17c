"""What it means for a fit to hold the trials of several participants.

People differ, so an effect's evidence is in the number of people and not of trials. Maximum
likelihood allows for that in its intervals (`ml/jackknife.py`), and a Bayesian fit in its formulas.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from imm.arrays import Ints
from imm.data.trials import Trials
from imm.design.bayesian.distance_unit import in_distance_unit
from imm.design.bayesian.opposite import with_room_for_angles
from imm.design.conditions import levels_of, split
from imm.design.confounds import with_harmonics
from imm.design.formula import Formula, Variable, parse_formula, quote
from imm.design.model_matrix import is_categorical
from imm.design.settings import Settings
from imm.design.transforms import basis_of
from imm.errors import InputError


def person_of(trials: Trials) -> Ints:
    """Each trial's participant as a number. Trials that name nobody count as one person's."""
    if (column := trials.participant) is None:
        return np.zeros(len(trials), np.intp)
    return pd.factorize(trials.table[column], sort=True, use_na_sentinel=False)[0]


def in_force(trials: Trials, settings: Settings) -> Settings:
    """The settings that a fit runs with, and that its result keeps.

    Parameters
    ----------
    trials : Trials
    settings : Settings
        As the user gave them, or already in force.

    Returns
    -------
    Settings
        In a Bayesian fit of several people, each formula with predictors has participant effects.
        A pull towards the previous response comes with harmonics of the target.

    Examples
    --------
    >>> asked = Settings("mixture2p", ("kappa ~ group",), method="bayes")
    >>> in_force(trials, asked).formulas  # doctest: +SKIP
    ('kappa ~ group + (1|ID)',)
    """
    settings.check(trials)
    settings = with_harmonics(trials, settings)
    # From all the trials, so that every group's coefficients are in the same units.
    wanted = (v for formula in settings.free.values() for v in formula.variables if v.needs_basis)
    if bases := {str(v): basis_of(v, trials.table) for v in wanted if not v.basis}:
        settings = replace(settings, bases=bases)
    if settings.method != "bayes":
        return settings
    return with_room_for_angles(trials, _with_effects(trials, in_distance_unit(trials, settings)))


def _with_effects(trials: Trials, settings: Settings) -> Settings:
    column = trials.participant
    if settings.ignore_participants or column is None:
        return settings
    person = person_of(trials)
    groups = [rows for _, rows in split(trials.table, settings.by)]
    grouped_by = {term.group for each in settings.free.values() for term in each.effects}
    if grouped_by - {column} or not any(np.ptp(person[rows]) for rows in groups):
        return settings
    # A model with kinks can have no participant effects. It is refused only where it needs them
    # most, for a difference between people.
    kinked = settings.definition.kinks(trials.displays.set_size).keys() & settings.free.keys()
    formulas = []
    for text in settings.formulas:
        formula = parse_formula(text)
        within = {v for v in formula.terms.variables if _varies_within(trials, v, person, groups)}
        if column not in formula.terms.columns:
            terms = _missing_effects(formula, within, trials, slopes=not kinked)
            text = " + ".join([text, *(term + quote(column) + ")" for term in terms)])
        formulas.append(text)
    if tuple(formulas) != settings.formulas and not all(np.ptp(person[rows]) for rows in groups):
        raise InputError(
            f"Fits of several people need participant effects, but some of these fits have only "
            f"one value of {column}. Add {column} to by, or leave out the groups of one person."
        )
    return replace(settings, formulas=tuple(formulas))


def _varies_within(trials: Trials, variable: Variable, person: Ints, groups: list[Ints]) -> bool:
    """Whether two or more people of one fit each met several of its values."""
    values = pd.Series(levels_of(trials.table, variable.column)[0])
    met = (values.iloc[rows].groupby(person[rows]).nunique() for rows in groups)
    return any((each > 1).sum() > 1 for each in met)


def _missing_effects(
    formula: Formula, within: set[Variable], trials: Trials, slopes: bool
) -> list[str]:
    """Participant terms up to the bar. Slopes are added only if the user wrote no such term."""

    def factors(product: Sequence[Variable]) -> bool:
        return all(is_categorical(v, trials.table, trials.set_size_column) for v in product)

    terms: list[str] = []
    if slopes and not formula.effects:
        parts = [tuple(v for v in product if v in within) for product in formula.terms.products]
        products = {frozenset(part): part for part in parts if part}
        # A person's own value in every cell of a × b covers their effects of a and of b.
        terms = [
            f"(0 + {':'.join(map(str, product))} || "
            for key, product in products.items()
            if not any(key < other and factors(list(other - key)) for other in products)
        ]
    has_baseline = any(
        term.terms.intercept or any(map(factors, term.terms.products)) for term in formula.effects
    )
    between = set(formula.terms.variables) - within
    return ["(1|"] * bool(terms or (between and not has_baseline)) + terms
