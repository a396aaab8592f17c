"""Every prior and fixed value in force, in bmm's terms. Its own defaults change with releases."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from imm.design.bayesian.priors import DEFAULT_COR, DEFAULT_SD, parse_prior
from imm.design.fixes import Fix
from imm.design.model_matrix import as_in_brms, model_matrix
from imm.export.bmm_formulas import NotInBmmError, RFormulas
from imm.export.bmm_names import BMM, r_string
from imm.models.parameter import BIAS
from imm.results.estimate import Fit

_ZERO = -100  # bmm's own stand-in for the log of zero

T = TypeVar("T")


class _Target(NamedTuple):
    kind: str
    coefficient: str = ""
    group: str = ""


@dataclass(frozen=True)
class RPriors:
    """`parameters` maps those that bmm's model has to its names for them."""

    formulas: RFormulas
    parameters: Mapping[str, str]

    def calls(self) -> list[str]:
        """Calls of brms::set_prior."""
        found = [
            self._call(name, target, text)
            for name in self.formulas.free
            if name in self.parameters
            # brms refuses two priors for one thing, so a more particular one replaces.
            for target, text in dict(self._priors(name)).items()
        ]
        return found + [_set_prior(text, {"class": "cor"}) for text in self._correlations()]

    def linked(self, fix: Fix) -> float:
        """A fixed value on bmm's link scale."""
        settings, value = self.formulas.settings, fix.value
        link = settings.definition.parameter(fix.parameter).link
        if link == "identity":
            return math.tan(value / 2)
        if link == "log" or value == 0:
            return math.log(value) if value else _ZERO
        rest = [
            name
            for name in self.parameters
            if settings.definition.parameter(name).link == "share" and name != fix.parameter
        ]
        if any(name not in settings.constants for name in rest):
            raise NotInBmmError(f"it cannot hold {fix.parameter} while {rest[0]} is estimated.")
        guess = 1 - value - sum(settings.constants[name] for name in rest)
        return math.log(value / guess) if guess > 1e-12 else math.log(value) - _ZERO

    def _priors(self, name: str) -> Iterator[tuple[_Target, str]]:
        """From the most general to the most particular."""
        settings, formula = self.formulas.settings, self.formulas.free[name]
        parameter, given, terms = (
            settings.definition.parameter(name),
            settings.priors,
            formula.terms,
        )
        on_contrasts = any(key.startswith((f"effects_{name}", f"b_{name}_")) for key in given)
        if on_contrasts and name in self.formulas.recoded:
            raise NotInBmmError(
                f"it refuses an intercept beside the set size, and the priors of {name} are for "
                "a formula with one. Write 0 + and give priors for that."
            )
        of_cells = self._scaled(name, given.get(name, parameter.prior))
        of_effects = self._scaled(name, given.get(f"effects_{name}", parameter.effect_prior))
        if terms.intercept:
            yield _Target("b", "Intercept"), of_cells
            if terms.products:
                yield _Target("b"), of_effects
        elif len(terms.products) == 1 and all(map(self.formulas.is_factor, terms.variables)):
            yield _Target("b"), of_cells
        else:
            yield _Target("b"), of_effects
            yield from ((_Target("b", cell), of_cells) for cell in self._cells(name))
        if formula.effects:
            text = given.get(f"sd_{name}", given.get("sd", DEFAULT_SD))
            yield _Target("sd"), self._scaled(name, text)
        yield from self._at_set_size_1(name, of_cells, of_effects)
        for key, text in given.items():
            if found := re.fullmatch(rf"(b|sd)_(?:(.+)__)?{name}_(.+)", key):
                if found[1] == "sd" and any(effect.by for effect in formula.effects):
                    raise NotInBmmError(f"it gives every group's SD of {name} the same prior.")
                group = self.formulas.names.get(found[2], "")
                coefficient = self.formulas.coefficient(name, found[3])
                yield _Target(found[1], coefficient, group), self._scaled(name, text)
        for fix in settings.fixes:
            if fix.cell and fix.parameter == name:
                yield from self._fixed_cell(fix)

    def _scaled(self, name: str, text: str) -> str:
        """bmm's bias is tan(bias / 2), which near 0 is half of it."""
        prior = parse_prior(text, "sd")
        if name != BIAS.name:
            return prior.text
        family = prior.text.partition("(")[0]
        numbers = [prior.shape] * (family == "student_t")
        numbers += [math.tan(prior.location / 2), prior.scale / 2]
        numbers = [2 / prior.scale] if family == "exponential" else numbers
        return f"{family}({', '.join(f'{number:.10g}' for number in numbers)})"

    def _coefficients(self, name: str, fit: Fit) -> Iterator[tuple[str, bool, list[int]]]:
        """Each one's name in bmm, whether it is a cell's mean, and the cells that it sets."""
        terms, table = self.formulas.free[name].terms, pd.DataFrame(fit.cells.levels)
        if terms.columns and set(terms.columns) <= set(table):
            found = model_matrix(terms, table, self.formulas.size)
            for ours, cell, column in zip(
                found.names, found.intercepts, found.matrix.T, strict=True
            ):
                yield self.formulas.coefficient(name, ours), cell, np.flatnonzero(column).tolist()

    def _cells(self, name: str) -> list[str]:
        fits = self.formulas.fits
        return _alike(
            name, [[n for n, cell, _ in self._coefficients(name, f) if cell] for f in fits]
        )

    def _at_set_size_1(
        self, name: str, of_cells: str, of_effects: str
    ) -> list[tuple[_Target, str]]:
        """What the fit held there for want of non-targets, and what it could still estimate."""
        idle = self.formulas.settings.definition.parameter(name).without_non_targets
        size, found = self.formulas.size, []
        if idle is None or size not in self.formulas.free[name].terms.columns:
            return []
        for fit in self.formulas.fits:
            own = []
            for coefficient, cell, rows in self._coefficients(name, fit):
                if rows and all(fit.cells.levels[size][row] == 1 for row in rows):
                    held = all(fit.cells.values[name][row] == idle for row in rows)
                    value = self.linked(Fix(name, {}, idle)) if cell else 0
                    text = _constant(value) if held else of_cells if cell else of_effects
                    own.append((_Target("b", coefficient), text))
            found.append(own)
        return _alike(name, found)

    def _fixed_cell(self, fix: Fix) -> Iterator[tuple[_Target, str]]:
        name, value = fix.parameter, self.linked(fix)
        formula, ((column, level), *more) = self.formulas.free[name], fix.cell.items()
        terms = formula.terms
        own = not (more or terms.intercept) and len(terms.products) == 1
        if not (own and terms.columns == [column] and self.formulas.is_factor(terms.variables[0])):
            raise NotInBmmError(f"it can fix {name} only in a cell with a coefficient of its own.")
        found = [
            [
                n
                for n, _, rows in self._coefficients(name, fit)
                if fix.covers({column: levels[rows[0]]})
            ]
            if (levels := fit.cells.levels.get(column))
            else [as_in_brms(self.formulas.variable(name, terms.variables[0]) + level)]
            for fit in self.formulas.fits
        ]
        for coefficient in _alike(name, found):
            yield _Target("b", coefficient), _constant(value)
            for effect in formula.effects if value != _ZERO else ():
                if effect.terms != terms:
                    raise NotInBmmError(f"participant effects would move the fixed cell of {name}.")
                yield _Target("sd", coefficient, self.formulas.names[effect.group]), _constant(1e-8)

    def _correlations(self) -> set[str]:
        given = self.formulas.settings.priors
        effects = [
            (name, effect)
            for name, formula in self.formulas.free.items()
            for effect in formula.effects
            if effect.correlated and name in self.parameters
        ]
        labels = [effect.label for _, effect in effects if effect.label]
        usual = given.get("cor", DEFAULT_COR)
        found = {
            parse_prior(given.get(f"cor_{effect.label or name}", usual), "cor").text
            for name, effect in effects
            if effect.terms.intercept + len(effect.terms.products) > 1
            or any(map(self.formulas.is_factor, effect.terms.variables))
            or labels.count(effect.label) > 1
        }
        if len(found) > 1:
            raise NotInBmmError("it has one prior for all correlations.")
        return found

    def _call(self, name: str, target: _Target, text: str) -> str:
        # The mixtures' parameters are non-linear ones in brms; the SDM's are distributional.
        distributional = BMM[self.formulas.settings.model].distributional
        slot = "dpar" if distributional or name == BIAS.name else "nlpar"
        if slot == "dpar" and target == _Target("b", "Intercept"):
            target = _Target("Intercept")
        named = dict(zip(("class", "coef", "group"), target, strict=True))
        there = self.parameters[name]
        return _set_prior(text, named | {slot: "" if there == "mu" else there})


def _alike(name: str, by_fit: list[list[T]]) -> list[T]:
    """One list of priors serves every group, and brms refuses one for an absent coefficient."""
    if any(each != by_fit[0] for each in by_fit):
        raise NotInBmmError(f"the groups differ in the levels that the priors of {name} name.")
    return by_fit[0]


def _constant(value: float) -> str:
    return f"constant({value:.10g})"


def _set_prior(text: str, named: Mapping[str, str]) -> str:
    arguments = [f"{key} = {r_string(value)}" for key, value in named.items() if value]
    return f"brms::set_prior({', '.join([r_string(text), *arguments])})"
