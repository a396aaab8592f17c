"""A fit's formulas in the form that bmm accepts, where there is one for the same model."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from imm.design.formula import FACTORS, Formula, GroupTerm, Terms, Variable
from imm.design.model_matrix import as_in_brms
from imm.design.settings import Settings
from imm.design.transforms import names_of
from imm.export.bmm_names import BMM
from imm.results.estimate import Fit


class NotInBmmError(Exception):
    """Why bmm cannot fit the same model, as a sentence."""


@dataclass(frozen=True)
class RFormulas:
    """`names` maps the trials' columns to their names in R."""

    settings: Settings
    fits: Sequence[Fit]
    source: Mapping[str, Any]
    names: Mapping[str, str]

    @property
    def size(self) -> str:
        return str(self.source["set_size_column"])

    @cached_property
    def free(self) -> dict[str, Formula]:
        """The formula that bmm gets for each estimated parameter."""
        if self.settings.bias_terms:
            raise NotInBmmError("it has no bias that follows the stimulus.")
        return {name: self._accepted(formula) for name, formula in self._plain.items()}

    @property
    def recoded(self) -> list[str]:
        """The parameters whose intercept gave way to a value for each level."""
        return [name for name, formula in self.free.items() if formula != self._plain[name]]

    @cached_property
    def _plain(self) -> dict[str, Formula]:
        return {
            name: replace(
                formula,
                terms=self._varying(formula.terms),
                effects=tuple(replace(e, terms=self._varying(e.terms)) for e in formula.effects),
            )
            for name, formula in self.settings.free.items()
        }

    def is_factor(self, variable: Variable) -> bool:
        listed = variable.column == self.size or variable.column in self.source["text_columns"]
        return variable.coding in FACTORS or (listed and not variable.coding)

    def _varying(self, terms: Terms) -> Terms:
        """Without factors of one level, which R refuses."""
        constant = set()
        for variable in filter(self.is_factor, terms.variables):
            single = {len(set(f.cells.levels.get(variable.column, ()))) == 1 for f in self.fits}
            if len(single) > 1:
                raise NotInBmmError(f"some groups have one level of {self.names[variable.column]}.")
            constant |= {variable} if all(single) else set()
        products = dict.fromkeys(tuple(v for v in p if v not in constant) for p in terms.products)
        return Terms(terms.intercept or () in products, tuple(filter(None, products)))

    def _accepted(self, formula: Formula) -> Formula:
        terms = formula.terms
        sized = any(v.column == self.size and self.is_factor(v) for v in formula.variables)
        if not (BMM[self.settings.model].non_targets and terms.intercept and sized):
            return formula
        # Without an intercept, R gives the first term with a factor a column for every level.
        first = next((p for p in terms.products if any(map(self.is_factor, p))), ())
        if not first or not all(map(self.is_factor, first)):
            raise NotInBmmError(
                f"it refuses an intercept beside the set size, and {formula.parameter} needs one."
            )
        return replace(formula, terms=replace(terms, intercept=False))

    def text(self, name: str) -> str:
        """The right side of a parameter's formula."""

        def in_sum(variable: Variable) -> str:
            names = self._names(name, variable)
            return f"({' + '.join(names)})" if names[1:] else names[0]

        def written(terms: Terms) -> str:
            products = [":".join(map(in_sum, product)) for product in terms.products]
            return " + ".join([str(int(terms.intercept)), *products])

        effects = [f"({written(e.terms)} {self._grouping(e)})" for e in self.free[name].effects]
        return " + ".join([written(self.free[name].terms), *effects])

    def _grouping(self, effect: GroupTerm) -> str:
        # brms takes a name or a number between the bars, and R must be able to parse it.
        label = (
            effect.label if re.fullmatch(r"[a-zA-Z]\d*|\d+", effect.label) else f"id_{effect.label}"
        )
        bar = f"| {label} |" if effect.label else "|" if effect.correlated else "||"
        group = self.names[effect.group]
        return f"{bar} gr({group}, by = {self.names[effect.by]})" if effect.by else f"{bar} {group}"

    def variable(self, parameter: str, variable: Variable) -> str:
        return self._names(parameter, variable)[0]

    def _names(self, parameter: str, variable: Variable) -> list[str]:
        """A variable as R writes it. A polynomial has a name for each degree."""
        name = self.names[variable.column]
        if self.is_factor(variable):
            return [f"{variable.coding}({name})" if variable.coding else name]
        end = "_centred" * (self._is_centred(parameter, variable) and not variable.needs_basis)
        if variable.coding in ("", "as.numeric"):
            return [name + (end or "_number" * (variable.column == self.size))]
        return [each + end for each in names_of(replace(variable, column=name))]

    def coefficient(self, parameter: str, ours: str) -> str:
        """bmm's name for a coefficient. Each part starts with its variable, which may differ."""
        starts = {
            as_in_brms(own): as_in_brms(theirs)
            for v in self.free[parameter].variables
            for own, theirs in zip(names_of(v), self._names(parameter, v), strict=True)
        }
        found = "" if ours != "Intercept" else ours
        while ours not in ("", "Intercept"):
            start = max(filter(ours.startswith, starts), key=len, default="")
            level, colon, ours = ours.removeprefix(start).partition(":")
            found += starts.get(start, "") + level + colon
        return found

    def columns(self) -> dict[str, str]:
        """The columns that the formulas need beside the data's own, as R expressions."""
        found = {}
        for parameter, formula in self.free.items():
            for variable in (v for v in formula.variables if not self.is_factor(v)):
                own, names = self.names[variable.column], self._names(parameter, variable)
                # The set size is a factor, whose codes are not its numbers.
                value = f"as.numeric(as.character({own}))" if variable.column == self.size else own
                for name, made in zip(names, _transformed(variable, value), strict=True):
                    if name != own:
                        found[name] = made + f" - mean({made})" * name.endswith("_centred")
        return found

    @property
    def with_equal_priors(self) -> list[str]:
        """The parameters whose priors in this fit are not those of R's treatment contrasts."""
        tests = (x for fit in self.fits if fit.posterior for x in fit.posterior.bayes_factors)
        several = {x.parameter for x in tests if x.contrasts > 1 or ":" in x.term}
        return [
            name
            for name, formula in self.free.items()
            if name in several and formula.terms.intercept + len(formula.terms.products) > 1
            if any(map(self.is_factor, formula.terms.variables))
        ]

    def has_centred_priors(self, parameter: str) -> bool:
        """Whether this fit's own priors for a parameter are at the means of its predictors."""
        return any(
            each.centred and (key.startswith(f"b_{parameter}_") or f"__{parameter}_" in key)
            for fit in self.fits
            for key, each in (fit.posterior.coefficients.items() if fit.posterior else ())
        )

    def _is_centred(self, parameter: str, variable: Variable) -> bool:
        """As the fit did, or else so that bmm's priors spare the slope; never to another model."""
        formula = self.free[parameter]
        wanted = self.settings.method == "ml" or self.has_centred_priors(parameter)
        levels = [formula.terms], [effect.terms for effect in formula.effects]
        return wanted and all(self._absorbs_shift(terms, variable) for terms in levels)

    def _absorbs_shift(self, terms: Iterable[Terms], variable: Variable) -> bool:
        products = [set(p) for each in terms for p in (*each.products, *[()] * each.intercept)]
        return all(
            any(rest <= other and all(map(self.is_factor, other - rest)) for other in products)
            for rest in (product - {variable} for product in products if variable in product)
        )


def _transformed(variable: Variable, value: str) -> list[str]:
    """R's scale() and poly() would use each group's own trials, so the fit's numbers are given."""
    if not variable.basis:
        return [f"log({value})" if variable.coding == "log" else value]
    (mean, sd), *rows = variable.basis
    z = f"(({value} - {mean!r}) / {sd!r})"
    return [" + ".join(f"{c!r} * {z}^{power}" for power, c in enumerate(row) if c) for row in rows]
