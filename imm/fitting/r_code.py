"""An R script that gives the same data and model to bmm."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from imm.errors import InputError
from imm.fitting.bayes.priors import parse_prior
from imm.fitting.fixes import Fix
from imm.fitting.formula import Formula, Terms, Variable
from imm.fitting.matrix import as_in_brms
from imm.fitting.r_data import RData
from imm.fitting.result import Result
from imm.fitting.settings import Settings
from imm.models.bmm import BMM, constructor, r_string, r_vector

_ZERO = -100  # bmm's own stand-in for the log of zero
_TAKEN = re.compile(
    r"error|(nt|dist|column|mu|kappa|theta)\d*|[abcs]|thetan?t|Intercept|if|else|repeat|while|for"
    r"|function|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA.*"
)


def bmm_code(results: Result | Sequence[Result]) -> str:
    """Results on the same trials. A comment says what bmm cannot be told."""
    results = [results] if isinstance(results, Result) else results
    known = [result.settings for result in results if result.settings.model in BMM]
    others = dict.fromkeys(r.settings.model for r in results if r.settings.model not in BMM)
    lines = [f"# bmm has no model like {name}." for name in others]
    if not known:
        return "\n".join(lines) + "\n"
    data = RData(results[0].source)
    size = data.source["set_size_column"]
    columns = dict.fromkeys(
        [size, *(column for settings in known for column in settings.named_columns)]
    )
    names = {column: _r_name(column, place) for place, column in enumerate(columns, 1)}
    items = {"nt" for settings in known if BMM[settings.model].non_targets}
    items |= {"dist" for settings in known if BMM[settings.model].distances}
    lines += ["library(bmm)", ""]
    try:
        lines += data.lines(names, sum(fit.n for fit in results[0].fits), items)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            "This fit's record of which column holds what is damaged. Fit the files again."
        ) from error
    for number, settings in enumerate(known, 1):
        lines += ["", *_Fit(settings, data, names).lines("fit" + str(number) * (len(known) > 1))]
    return "\n".join(lines) + "\n"


def _r_name(column: str, place: int) -> str:
    """The column's own name if brms takes it in a formula."""
    plain = re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", column) and not _TAKEN.fullmatch(column)
    return column if plain else f"column{place}"


@dataclass(frozen=True)
class _Fit:
    settings: Settings
    data: RData
    names: dict[str, str]

    @property
    def _parameters(self) -> dict[str, str]:
        there = BMM[self.settings.model]
        return {**there.parameters, "b": "b", "bias": there.bias}

    def lines(self, name: str) -> list[str]:
        settings, notes = self.settings, list[str]()
        size = self.names[self.data.source["set_size_column"]]
        model = constructor(
            settings.model, "error", self.data.items("nt"), self.data.items("dist"), size
        )
        formulas = [*map(self._formula, settings.free.values()), *self._constants(notes)]
        priors = [*self._priors(notes), *self._fixed_cells(notes)]
        lines = [f"model <- {model}", "formula <- bmf(\n  " + ",\n  ".join(formulas) + "\n)"]
        if priors:
            lines.append("prior <- c(\n  " + ",\n  ".join(priors) + "\n)")
        options = "prior = prior, " * bool(priors) + f"seed = {settings.seed % 2**31}, cores = 4"
        if settings.by:
            groups = r_vector(r_string(self.names[column]) for column in settings.by)
            lines += [
                f"{name} <- lapply(split(data, data[{groups}], drop = TRUE), function(part) {{",
                f"  bmm(formula, droplevels(part), model, {options})",
                "})",
                f"lapply({name}, summary)",
            ]
        else:
            lines += [f"{name} <- bmm(formula, data, model, {options})", f"summary({name})"]
        return [f"# {note}" for note in dict.fromkeys([*self._cautions(), *notes])] + lines

    def _cautions(self) -> list[str]:
        settings, notes = self.settings, []
        needs_others, size = BMM[settings.model].non_targets, self.data.source["set_size_column"]
        if settings.method == "ml":
            notes.append("bmm samples a posterior, so its priors will move these estimates.")
        if needs_others and not self.data.items("nt"):
            notes.append("bmm needs non-targets for this model. At set size 1, use mixture2p().")
        elif needs_others and size in settings.by:
            notes.append("Give each set size a model with only its own non-target columns.")
        terms = [formula.terms for formula in settings.free.values()]
        if needs_others and any(each.intercept and size in each.columns for each in terms):
            notes.append("If bmm refuses an intercept beside the set size, write 0 + for 1 +.")
        if "bias" in settings.free:
            notes.append("bmm's bias has a tan-half link, and may move only the target's peak.")
        return notes

    def _variable(self, variable: Variable) -> str:
        name = self.names[variable.column]
        if (
            variable.coding == "as.numeric"
            and variable.column == self.data.source["set_size_column"]
        ):
            return f"as.numeric(as.character({name}))"  # not the factor's codes
        return f"{variable.coding}({name})" if variable.coding else name

    def _terms(self, terms: Terms) -> str:
        products = [":".join(map(self._variable, product)) for product in terms.products]
        return " + ".join([str(int(terms.intercept)), *products])

    def _formula(self, formula: Formula) -> str:
        effects = [
            f"({self._terms(e.terms)} {'|' if e.correlated else '||'} {self.names[e.group]})"
            for e in formula.effects
        ]
        right = " + ".join([self._terms(formula.terms), *effects])
        return f"{self._parameters[formula.parameter]} ~ {right}"

    def _linked(self, fix: Fix) -> float | None:
        """The value on bmm's link scale, if one constant there holds it."""
        model, value = self.settings.definition, fix.value
        link = model.parameter(fix.parameter).link
        if link == "identity":
            return math.tan(value / 2)
        if link == "log" or value == 0:
            return math.log(value) if value else _ZERO
        rest = [p.name for p in model.parameters if p.link == "share" and p.name != fix.parameter]
        if any(name not in self.settings.constants for name in rest):
            return None
        guess = 1 - value - sum(self.settings.constants[name] for name in rest)
        return math.log(value / guess) if guess > 0 else -_ZERO

    def _constants(self, notes: list[str]) -> list[str]:
        lines = []
        for fix in (fix for fix in self.settings.fixes if not fix.cell):
            name, value = self._parameters[fix.parameter], self._linked(fix)
            if value is None:
                notes.append(f"bmm cannot hold {fix.parameter} alone, so it is estimated here.")
            lines.append(f"{name} ~ 1" if value is None else f"{name} = {value:.10g}")
        return lines

    def _fixed_cells(self, notes: list[str]) -> list[str]:
        priors = []
        for fix in (fix for fix in self.settings.fixes if fix.cell):
            terms = self.settings.free.get(fix.parameter, Formula("")).terms
            (column, level), *more = fix.cell.items()
            value, own = self._linked(fix), len(terms.products) == 1 and terms.columns == [column]
            if value is None or more or terms.intercept or not own:
                notes.append(f"{fix.parameter} is not fixed here in single cells. bmm needs each")
                notes.append("such cell to have a coefficient of its own, with a constant prior.")
                continue
            coefficient = as_in_brms(self._variable(terms.variables[0]) + level)
            priors.append(self._prior(f"constant({value:.10g})", "b", fix.parameter, coefficient))
        return priors

    def _priors(self, notes: list[str]) -> list[str]:
        free, found = self.settings.free, dict[tuple[str, str, str, str], str]()
        # brms refuses two priors for one thing, so the longer, more particular key replaces.
        for key in sorted(self.settings.priors, key=len):
            kind, parameter, coefficient, group = _prior_target(key, list(free))
            text = parse_prior(self.settings.priors[key], "cor" if kind == "cor" else "sd").text
            coefficient = ":".join(map(self._renamed, coefficient.split(":")))
            if kind == "cor":
                found[kind, "", "", ""] = text
                notes += ["In bmm, one prior covers all correlations."] * (key != "cor")
            elif kind == "sd":
                for name in [parameter] if parameter else [p for p in free if free[p].effects]:
                    found[kind, name, coefficient, self.names.get(group, group)] = text
            elif parameter:
                whole = "Intercept" * (kind == "b" and free[parameter].terms.intercept)
                found["b", parameter, coefficient or whole, ""] = text
            else:
                notes.append(f"Add the prior {text} for {r_string(key)} yourself.")
        return [self._prior(text, *target) for target, text in found.items()]

    def _renamed(self, coefficient: str) -> str:
        """A coefficient's name starts with its column's, which may be another one in R."""
        for column in sorted(self.names, key=len, reverse=True):
            if coefficient.startswith(start := as_in_brms(column)) and coefficient != "Intercept":
                return self.names[column] + coefficient.removeprefix(start)
        return coefficient

    def _prior(self, text: str, kind: str, parameter: str, coef: str, group: str = "") -> str:
        # The mixtures' parameters are non-linear ones in brms; the SDM's are distributional.
        slot = "dpar" if self.settings.model == "sdm" or parameter == "bias" else "nlpar"
        if slot == "dpar" and (kind, coef) == ("b", "Intercept"):
            kind, coef = "Intercept", ""
        name = self._parameters.get(parameter, "")
        named = {"class": kind, "coef": coef, "group": group, slot: "" if name == "mu" else name}
        arguments = [f"{key} = {r_string(value)}" for key, value in named.items() if value]
        return f"brms::set_prior({', '.join([r_string(text), *arguments])})"


def _prior_target(key: str, parameters: list[str]) -> tuple[str, str, str, str]:
    """The class, parameter, coefficient and group that a prior's key names."""
    names = "|".join(parameters)
    if key in parameters:
        return "b", key, "", ""
    if found := re.fullmatch(rf"(b|sd|effects)_(?:(.+)__)?({names})(?:_(.+))?", key):
        return found[1], found[3], found[4] or "", found[2] or ""
    return ("sd" if key == "sd" else "cor" if key.startswith("cor") else "b"), "", "", ""
