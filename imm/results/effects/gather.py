"""From the fits of a result to a linear model of each quantity."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from imm.arrays import Floats
from imm.design.conditions import Cell
from imm.design.formula import FACTORS, Variable
from imm.design.settings import Settings
from imm.design.transforms import columns_of
from imm.errors import InputError
from imm.models.derived import Derived
from imm.models.parameter import Parameter
from imm.results.effects.layout import Layout, Predictor, Term, crossed
from imm.results.effects.linear import Linear
from imm.results.effects.scales import flags_of, is_probability, on_test_scale, winsorised
from imm.results.estimate import Estimate, Fit
from imm.results.traits import Traits

_MOST_COEFFICIENTS = 400
_MOST_PREDICTORS = 6
_MOST_GROUPS = 6  # of a person-level column of text that nobody named
_MOST_CODES = 4  # a person-level column with more numbers is a score
_MOST_EXPLORED = 6
_TOO_FEW = "cannot be tested: too few people or combinations of conditions, or too many levels"
_NO_REPEATS = "cannot be tested in this pooled fit: fit each participant with by"
_UNUSABLE = ("fixed", "not_estimable")


class Observation(NamedTuple):
    fit: Fit
    cell: Cell  # the fit's group and the estimate's own cell
    estimate: Estimate


@dataclass(frozen=True)
class Analysed:
    """One quantity's model. `terms` are those to report, and `linear` lacks the untestable."""

    quantity: Parameter
    linear: Linear | None
    terms: Sequence[Term]
    people: int
    flagged: int
    left_out: int = 0
    exploratory: bool = False
    obstacle: str = _TOO_FEW  # why a term has no test


@dataclass(frozen=True)
class Study:
    """What tests need to know of a result."""

    settings: Settings
    fits: Sequence[Fit]
    participant: str | None
    set_size_column: str
    traits: Traits

    def analyses(self, between: Sequence[str] | None = None) -> Iterator[Analysed]:
        """`between` names the person-level columns to use; by default they are chosen."""
        for column in set(between or ()) - set(self._person_level):
            known = ", ".join(self._person_level) or "none"
            raise InputError(
                f"{column!r} is not a person-level column of a fit by participant. It needs one "
                f"value for each person, and no gaps. This fit has: {known}."
            )
        for quantity, found in self.observations().items():
            if self.participant:
                yield from self._over_people(quantity, found, between)
            elif all(each.estimate.name in each.fit.repeats.values for each in found):
                yield self._pooled(quantity, found)
            elif (people := max(fit.people or 1 for fit in self.fits)) > 1:
                terms = self.terms(quantity, [each.cell for each in found])
                yield Analysed(quantity, None, terms, people, 0, obstacle=_NO_REPEATS)

    def observations(self) -> dict[Parameter, list[Observation]]:
        model = self.settings.definition
        found: dict[str, list[Observation]] = {each.name: [] for each in model.quantities}
        # An estimate counts even where the search for its interval failed.
        for fit in (fit for fit in self.fits if fit.has_values):
            for each in fit.quantities.values():
                if each.status not in _UNUSABLE and not math.isnan(each.estimate):
                    found[each.parameter].append(Observation(fit, {**fit.group, **each.cell}, each))
        return {q: found[q.name] for q in model.quantities if found[q.name] and not q.nuisance}

    def terms(self, quantity: Parameter, cells: Sequence[Cell]) -> list[Term]:
        """Those of its formulas, crossed with the columns of `by`.

        A difference that only follows from another formula, or from the model, is no finding.
        """
        reads = quantity.reads if isinstance(quantity, Derived) else [quantity.name]
        formulas = [self.settings.free[name] for name in reads if name in self.settings.free]
        products = [product for formula in formulas for product in formula.terms.products]
        variables = {v.column: v for product in products for v in product}
        by = [column for column in self.settings.by if column != self.participant]
        predictors = {
            column: self._predictor(variables.get(column), column, cells)
            for column in dict.fromkeys([*by, *variables])
            if column != self.participant
            and all(column in cell for cell in cells)
            and len({cell[column] for cell in cells}) > 1
        }
        allowed = [{*by, *(v.column for v in product)} for product in [(), *products]]
        every = crossed(list(predictors.values())[:_MOST_PREDICTORS])
        return [t for t in every if any({p.column for p in t} <= each for each in allowed)]

    def _predictor(
        self, variable: Variable | None, column: str, cells: Sequence[Cell]
    ) -> Predictor:
        if variable is None or any(isinstance(cell[column], str) for cell in cells):
            return Predictor.factor(column, cells)
        if variable.coding in FACTORS or (column == self.set_size_column and not variable.coding):
            return Predictor.factor(column, cells)
        return Predictor.number(column, cells, cache(partial(_coded, variable)), str(variable))

    @property
    def _own(self) -> Mapping[str, Cell]:
        return self.traits.get(self.participant or "", {})

    @property
    def _person_level(self) -> list[str]:
        return list(next(iter(self._own.values()), {}))

    def _over_people(
        self, quantity: Parameter, found: list[Observation], between: Sequence[str] | None
    ) -> Iterator[Analysed]:
        who = [str(each.cell[str(self.participant)]) for each in found]
        rows: dict[str, list[int]] = {}
        for row, person in enumerate(who):
            rows.setdefault(person, []).append(row)
        if len(rows) < 2:
            return
        cells = [each.cell for each in found]
        terms = self.terms(quantity, cells)
        named = [
            p
            for p, *others in terms
            if not others
            and all(len({cells[i][p.column] for i in own}) == 1 for own in rows.values())
        ]
        inner = [term for term in terms if not set(term) & set(named)]
        within = layout_of(inner, cells)
        flagged = flags_of([each.estimate for each in found])
        values = np.array([each.estimate.estimate for each in found])
        own = _own_coefficients(within, cells, winsorised(quantity, values, flagged), rows)
        people = [{**self._own.get(person, {}), **cells[rows[person][0]]} for person in own]
        everybody = len({fit.group[str(self.participant)] for fit in self.fits})
        counts = len(own), sum(int(flagged[rows[p]].sum()) for p in own), everybody - len(own)

        def analysed(predictors: list[Predictor]) -> Analysed:
            # Some levels may have lost all their people.
            kept = [Predictor.factor(p.column, people) if p.levels else p for p in predictors]
            outer = crossed([p for p in kept if len(p.levels) > 1][:_MOST_PREDICTORS])
            outer += [(p,) for p in kept if not p.levels]
            wanted = [a + b for a in [(), *outer] for b in [(), *inner] if a + b]
            layout, linear = Layout.estimable(outer, people, spare=1), None
            if len(own) > 1 and layout.size * within.size <= _MOST_COEFFICIENTS:
                linear = Linear.over_people(layout, people, within, np.array([*own.values()]))
            return Analysed(quantity, linear, sorted(wanted, key=len), *counts)

        chosen, explored = self._traits(people, [p.column for p in named], between)
        yield analysed(named + chosen)
        for trait in explored:
            each = analysed([*named, *chosen, trait])
            yield replace(each, terms=[t for t in each.terms if trait in t], exploratory=True)

    def _traits(
        self, people: Sequence[Cell], named: Sequence[str], between: Sequence[str] | None
    ) -> tuple[list[Predictor], list[Predictor]]:
        """The person-level columns that join the design, and those that are tried one by one.

        A single column of groups is part of the design. Crossing several would change every test
        by columns, such as handedness, that the user may not care about.
        """
        found = []
        for column in self._person_level if between is None else between:
            levels = [person[column] for person in people]
            count, is_text = len(set(levels)), any(isinstance(each, str) for each in levels)
            if column in named or count < 2:
                continue
            repeated = min(map(levels.count, set(levels))) > 1
            if not is_text and not (repeated and count <= _MOST_CODES):
                found.append(Predictor.number(column, people))
            elif between is not None or (repeated and count <= _MOST_GROUPS):
                found.append(Predictor.factor(column, people))
        if between is not None:
            return found, []
        groups = [] if named else [each for each in found if each.levels]
        chosen = groups if len(groups) == 1 else [p for p in groups if p.column.lower() == "group"]
        return chosen, [each for each in found if each not in chosen][:_MOST_EXPLORED]

    def _pooled(self, quantity: Parameter, found: list[Observation]) -> Analysed:
        cells, estimates = [each.cell for each in found], [each.estimate for each in found]
        terms = self.terms(quantity, cells)
        kinds: dict[int, list[tuple[int, int]]] = {}
        for place, fit in enumerate(self.fits):
            for block, kind in zip(fit.repeats.blocks, fit.repeats.kinds, strict=True):
                kinds.setdefault(block, []).append((place, kind))
        values = np.tile([each.estimate for each in estimates], (1 + len(kinds), 1))
        row_of = {block: row for row, block in enumerate(kinds, 1)}
        for column, (fit, _, each) in enumerate(found):
            values[[row_of[b] for b in fit.repeats.blocks], column] = fit.repeats.values[each.name]
        values = on_test_scale(quantity, _within_limits(quantity, estimates, values))
        patterns = list(kinds.values())
        group = np.array([patterns.index(each) for each in patterns])
        # A person with a pattern of their own, such as a missing cell, joins the largest group.
        sizes = np.bincount(group)
        group = np.where(sizes[group] > 1, group, sizes.argmax())
        linear = Linear.by_jackknife(
            layout_of(terms, cells), cells, values[0], values[1:] - values[0], group
        )
        people = self.fits[0].repeats.people
        return Analysed(quantity, linear, terms, people, int(flags_of(estimates).sum()))


def _coded(variable: Variable, value: float) -> Floats:
    return np.concatenate(columns_of(variable, pd.DataFrame({variable.column: [value]})))


def layout_of(terms: Sequence[Term], cells: Sequence[Cell]) -> Layout:
    columns = list({p.column for term in terms for p in term})
    distinct = {tuple(cell[column] for column in columns): cell for cell in cells}
    small = [term for term in terms if Layout((term,)).size <= _MOST_COEFFICIENTS]
    return Layout.estimable(small, list(distinct.values()))


def _own_coefficients(
    within: Layout, cells: Sequence[Cell], values: Floats, rows: Mapping[str, list[int]]
) -> dict[str, Floats]:
    """Of the people who have the conditions that the terms need."""
    matrix, found = within.matrix(cells), {}
    for person, own in rows.items():
        coefficients, _, rank, _ = np.linalg.lstsq(matrix[own], values[own])
        if rank == within.size:
            found[person] = np.asarray(coefficients, dtype=np.float64)
    return found


def _within_limits(quantity: Parameter, estimates: Sequence[Estimate], values: Floats) -> Floats:
    """A pooled estimate that ran off counts as the nearest value that its interval allows."""
    flagged = flags_of(estimates)
    if is_probability(quantity) or quantity.is_angle or not flagged.any():
        return values
    plain = [each.estimate for each in estimates if each.status == "ok"]
    low = min(plain + [each.upper for each in estimates])
    high = max(plain + [each.lower for each in estimates])
    return np.where(flagged, values.clip(min(low, high), high), values)
