"""Everything that decides a fit, apart from the trials."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from imm.data.deadline import deadline_question
from imm.data.doubts import COLOURS, DISTANCES, TIMES, needs_of
from imm.data.options import Question
from imm.data.trials import Trials
from imm.design.analysis import Analysis
from imm.design.conditions import combinations, levels_of
from imm.design.fixes import Fix, parse_fix
from imm.design.formula import Formula, Terms, parse_formula, quote
from imm.design.model_matrix import is_categorical
from imm.design.transforms import Basis
from imm.errors import InputError
from imm.models.model import Model
from imm.models.registry import model_named
from imm.models.resources.swaps import SWAP
from imm.models.similarity import points_of
from imm.models.stimulus_bias import BiasTerm, with_bias_terms

METHODS = ("ml", "bayes")


@dataclass(frozen=True)
class Settings(Analysis):
    """A checked analysis. Settings that contradict each other cannot be made."""

    bases: Mapping[str, Basis] = field(default_factory=dict, hash=False)  # of scale() and poly()

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}. Use {' or '.join(METHODS)}.")
        if self.seed < 0:
            raise InputError("The seed must be a whole number from 0 up.")
        if len(set(self.by)) < len(self.by):
            raise InputError("by names a column twice. Name each once.")
        if self.outlier_density is not None:
            if not self.definition.uses_times:
                raise InputError(f"{self.model} has no outliers. Leave out the outlier density.")
            if not 0 <= self.outlier_density < math.inf:
                raise InputError("The outlier density must be a number from 0 up.")
        if self.method == "ml" and (self.priors or any(f.effects for f in self.free.values())):
            raise InputError(
                "Priors and participant effects such as (1|ID) need the method 'bayes'. "
                "For maximum likelihood, leave them out and fit each participant with by."
            )
        self._check_scale()

    @cached_property
    def definition(self) -> Model:
        model = model_named(self.model, self.collapse_form)
        if self.similarity:
            model = model.with_similarity(points_of(self.similarity))
        return with_bias_terms(model, self.bias_terms)

    @cached_property
    def bias_terms(self) -> tuple[BiasTerm, ...]:
        formulas = [each for each in map(parse_formula, self.formulas) if each.bias_terms]
        for formula in formulas:
            if not model_named(self.model).parameter(formula.parameter).is_angle:
                raise InputError(
                    f"{formula.parameter} is no bias, so it cannot follow the stimulus."
                )
        return formulas[0].bias_terms if formulas else ()

    @property
    def swaps(self) -> bool:
        """Whether the optional swaps are switched on, so that the fit reads the non-targets."""
        fixed = any(fix.value for fix in self.fixes if fix.parameter == SWAP.name)
        return fixed or SWAP.name in self.free

    @property
    def variants(self) -> list[str]:
        """The words for a threshold that collapses, or a similarity that was measured."""
        held = any(fix.value for fix in self.fixes if fix.parameter == "collapse")
        moves = self.definition.uses_times and (held or "collapse" in self.free)
        collapse = f"{self.collapse_form or 'linear'} collapse"
        return [collapse] * moves + ["measured similarity"] * bool(self.similarity)

    @cached_property
    def fixes(self) -> tuple[Fix, ...]:
        """The user's fixed values; those for single cells come last and so prevail."""
        fixes = sorted(map(parse_fix, self.fix), key=lambda fix: len(fix.cell))
        for index, fix in enumerate(fixes):
            self.definition.check({fix.parameter: fix.value})
            if any((fix.parameter, fix.cell) == (f.parameter, f.cell) for f in fixes[:index]):
                raise InputError(f"{fix.parameter} is fixed twice. Keep one value.")
        return tuple(fixes)

    @cached_property
    def constants(self) -> dict[str, float]:
        """The value of each parameter that is not estimated, outside any fixed cells."""
        defaults = {p.name: p.fixed for p in self.definition.parameters if p.fixed is not None}
        fixed = {fix.parameter: fix.value for fix in self.fixes if not fix.cell}
        for p in (p for p in self.definition.parameters if p.replaced_by):
            if self.outlier_density is not None or p.replaced_by in (*fixed, *self._written):
                defaults[p.name] = 0.0  # the user's own rule takes the default's place
        if self.collapse_form:
            del defaults["collapse"]
        for name in self._written:
            if name in fixed:
                raise InputError(f"{name} is fixed and has a formula. Leave out one of them.")
        # A formula with bias terms alone leaves no constant bias.
        empty = {n: 0.0 for n, f in self._written.items() if f.terms == Terms(intercept=False)}
        return {n: v for n, v in defaults.items() if n not in self._written} | empty | fixed

    @cached_property
    def free(self) -> dict[str, Formula]:
        """The formula of each estimated parameter, in the model's order."""
        names = [name for name in self.definition.names if name not in self.constants]
        return {name: self._written.get(name, Formula(name)) for name in names}

    @cached_property
    def _written(self) -> dict[str, Formula]:
        written: dict[str, Formula] = {}
        for formula in map(parse_formula, self.formulas):
            if self.definition.parameter(formula.parameter).name in written:
                raise InputError(f"{formula.parameter} has two formulas. Keep one.")
            written[formula.parameter] = formula.with_bases(self.bases)
        return written

    def columns_of(self, name: str) -> list[str]:
        """The columns that a parameter's formula and fixed cells name."""
        columns = self.free[name].terms.columns if name in self.free else []
        columns += [column for fix in self.fixes if fix.parameter == name for column in fix.cell]
        return list(dict.fromkeys(columns))

    @property
    def columns(self) -> list[str]:
        """The columns whose levels tell cells apart."""
        return list(dict.fromkeys(c for n in self.definition.names for c in self.columns_of(n)))

    @property
    def named_columns(self) -> list[str]:
        """Those of `by`, of the cells and of participant effects."""
        effects = [column for formula in self.free.values() for column in formula.effect_columns]
        return [*self.by, *self.columns, *effects]

    def check(self, trials: Trials) -> None:
        """Refuse trials that these settings cannot be fitted to."""
        if reason := why_not(self.definition, trials):
            raise InputError(reason)
        swaps = self.swaps and self.definition.parameter(SWAP.name).fixed == 0
        for need in needs_of(self.definition, trials.set_size_column in self.named_columns, swaps):
            if need in trials.report.open:
                raise copy(trials.report.open[need])
        if swaps and lacks_colours(trials):
            raise InputError(
                "swap needs the non-targets' colours, which these trials lack. "
                "Name the file's columns for non_targets, or leave out swap."
            )
        if self.definition.uses_times and (question := deadline_question(trials)):
            raise question
        for term in self.bias_terms:
            _check_context(term, trials)
        for column in self.named_columns:
            if column in trials.report.gaps and trials.table[column].isna().any():
                raise InputError(
                    f"{trials.report.gaps[column]}. Fill it in, or leave such trials out."
                )
            levels_of(trials.table, column)
        for formula in self.free.values():
            _check_slopes(formula, trials)
        for fix in self.fixes:
            if not any(map(fix.covers, combinations(trials.table, list(fix.cell))[1])):
                cell = " and ".join(f"{column} = {level}" for column, level in fix.cell.items())
                raise InputError(f"No trial has {cell}. Fix {fix.parameter} in a cell that exists.")

    def _check_scale(self) -> None:
        relative = self.definition.relative
        anchored = any(fix.parameter in relative and fix.value > 0 for fix in self.fixes)
        if relative and not anchored and not any(self.constants.get(n) for n in relative):
            raise InputError(
                f"Scaling {', '.join(relative)} together changes nothing. "
                "Fix one of them above 0, as in 'c=1'."
            )


def _check_context(term: BiasTerm, trials: Trials) -> None:
    context = trials.displays.context
    if context is None:
        raise InputError(
            "A bias that follows the stimulus needs each trial's target on the wheel, and not only "
            "the error. Name its column as target."
        )
    if len(np.unique(np.nan_to_num(context[:, term.column]))) < 3:
        raise InputError(
            f"{term.parameters[0].name} needs targets that vary, and for serial dependence trials "
            "that follow each other within a participant and block."
        )


def _check_slopes(formula: Formula, trials: Trials) -> None:
    """Refuse slopes that are almost surely meant as levels. as.numeric() says that they are not."""
    terms = formula.terms
    factors = {
        v for v in terms.variables if is_categorical(v, trials.table, trials.set_size_column)
    }
    has_baseline = terms.intercept or any(map(factors.issuperset, terms.products))
    for variable in terms.variables:
        if variable in factors or variable.coding:
            continue
        if variable.column == trials.participant or not has_baseline:
            name = quote(variable.column)
            raise InputError(
                f"The column {variable.column!r} holds numbers, so the formula of "
                f"{formula.parameter} would fit a line{'' if has_baseline else ' through 0'}. "
                f"For one value per level write factor({name}), or else 1 + as.numeric({name})."
            )


def lacks_colours(trials: Trials) -> bool:
    return bool(trials.displays.colours.shape[1] < trials.displays.set_size.max() - 1)


def why_not(model: Model, trials: Trials) -> str | None:
    """What the trials lack for this model, if anything."""
    if not len(trials):
        return "There are no trials to fit."
    doubts = trials.report.open
    for need in needs_of(model):
        if need in doubts and not isinstance(doubts[need], Question):
            return f"{model.name} cannot use the {need}. {doubts[need]}"
    # What only waits for an answer is not lacking.
    placed = trials.displays.distances is not None or DISTANCES in doubts
    if model.uses_times and trials.responses.rt is None and TIMES not in doubts:
        lack = "response times", "rt"
    elif model.uses_colours and lacks_colours(trials) and COLOURS not in doubts:
        lack = "the non-targets' colours", "non_targets"
    elif model.uses_distances and trials.displays.set_size.max() > 1 and not placed:
        lack = "the non-targets' distances from the cue", "distances or positions"
    else:
        return None
    return (
        f"{model.name} needs {lack[0]}, which these trials lack. "
        f"Name the file's columns for {lack[1]}, or choose another model."
    )
