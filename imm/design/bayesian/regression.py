"""One group's coefficients, SDs, correlations and participant effects, with names and priors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from imm.arrays import Flags, Floats, Ints, Stored
from imm.data.trials import Trials
from imm.design.bayesian.centring import about_intercept, centring
from imm.design.bayesian.factors import FactorCoding, Hypothesis
from imm.design.bayesian.participant_effects import ParticipantEffects
from imm.design.bayesian.predictors import MatrixColumns, Point, Predictors
from imm.design.bayesian.priors import DEFAULT_COR, DEFAULT_SD, JointPrior, Prior, Role, parse_prior
from imm.design.bayesian.spread import CorrelatedEffects, Spread
from imm.design.cell_design import Design
from imm.design.links import Links
from imm.design.model_matrix import ModelMatrix, is_categorical
from imm.design.settings import Settings
from imm.errors import InputError

_VALUES_AT_ONCE = 500_000


@dataclass(frozen=True)
class Unknown:
    """A population-level quantity. `key` names it with its fellows in the user's priors."""

    name: str
    role: Role
    parameter: str
    key: str
    default: str
    block_size: int = 0
    centred: bool = False  # its prior is for its value at the predictors' means

    @property
    def is_effect(self) -> bool:
        """A slope or contrast, as against an intercept or a cell."""
        return self.role == "coefficient" and self.key != self.parameter

    @property
    def keys(self) -> tuple[str, ...]:
        """The names under which its prior can be given, the most particular first."""
        own = () if self.role == "cor" else (self.name,)  # one prior covers a whole matrix
        return (*own, self.key) + (() if self.role == "coefficient" else (self.role,))

    def prior(self, given: Mapping[str, str]) -> Prior:
        text = next((given[key] for key in self.keys if key in given), self.default)
        return parse_prior(text, self.role)


class Regression:
    """A draw is a row: coefficients, SDs, correlations, then each person's effects in turn.

    Draws and `predictors` are in the user's coding. The sampler's points, the priors and
    `centred` are in that of the centred predictors and of factors with equal priors.
    """

    def __init__(self, trials: Trials, settings: Settings) -> None:
        extra = [column for each in settings.free.values() for column in each.effect_columns]
        self.design = design = Design(trials, settings, extra)
        if not design.coefficients:
            raise InputError("Nothing is left to estimate. Fix fewer parameters.")
        self._varying = varying = ParticipantEffects(design)
        self.person_column, self.people = varying.column, varying.people
        self._effects = varying.reported
        self.predictors = Predictors(
            len(design.matrices),
            self._columns(list(design.matrices.items())),
            self._columns(varying.matrices),
            varying.person,
        )
        coefficients, sds = self._coefficients(), self._sds()
        correlations, blocks = self._correlations()
        self._set_size = trials.set_size_column
        coded_terms = self._centre(coefficients)
        moved = [_moved(self._change, coded_terms), _moved(self._effect_change, [])]
        self.spread = Spread(JointPrior([each.prior(settings.priors) for each in sds]), blocks)
        moved.append(moved[1][self.spread.rows] | moved[1][self.spread.columns])
        self.unknowns = [
            replace(each, centred=flag)
            for each, flag in zip(
                coefficients + sds + correlations, np.concatenate(moved).tolist(), strict=True
            )
        ]
        self.prior = JointPrior([each.prior(settings.priors) for each in coefficients], coded_terms)

    @property
    def names(self) -> list[str]:
        """Of a draw's entries, as brms gives them."""
        return [each.name for each in self.unknowns] + [
            f"r_{self.person_column}__{name}[{person},{column}]"
            for person in self.people
            for name, column in self._effects
        ]

    @cached_property
    def between(self) -> list[str]:
        """The columns that are constant within each person, the person's own included."""
        counts = self.design.table.groupby(self.predictors.person).nunique()
        return [column for column in counts.columns if counts[column].max() == 1]

    @property
    def scores(self) -> list[str]:
        """Those that are numeric predictors, with more than two values."""
        table, formulas = self.design.table, self.design.settings.free.values()
        variables = (v for formula in formulas for v in formula.terms.variables)
        numeric = {v.column for v in variables if not is_categorical(v, table, self._set_size)}
        return [c for c in self.between if c in numeric and table[c].nunique() > 2]

    def row(self, point: Point) -> Floats:
        coefficients = point.coefficients @ self._change.T
        if not self._effects:
            return coefficients
        point = replace(point, factor=self._effect_change @ point.factor)
        effects = self._varying.own(point.effects).reshape(len(point.factor), -1)
        return np.hstack([coefficients, self.spread.summary(point.factor), effects])

    def as_centred(self, coefficients: Floats) -> Floats:
        """Rows of coefficients in the user's coding, as those that have the priors."""
        return np.asarray(np.linalg.solve(self._change, coefficients.T).T, np.float64)

    def hypotheses(self) -> Iterator[Hypothesis]:
        """The main effects and interactions, as contrasts of the centred coefficients."""
        for index, name in enumerate(self.design.matrices):
            own = self.predictors.population.owner == index
            coding = FactorCoding(self.design, name, self._set_size)
            for each in coding.hypotheses(self._change[np.ix_(own, own)]):
                yield replace(each, contrasts=each.contrasts @ np.eye(len(own))[own])

    def draw_from_prior(self, count: int, rng: np.random.Generator) -> Floats:
        factor = self.spread.draw(count, rng)
        standard = rng.standard_normal((count, len(self.people), self.spread.effects))
        return self.row(Point(self.prior.draw(count, rng), standard, factor, np.empty(0)))

    def split(self, draws: Floats) -> tuple[Floats, Floats]:
        """The coefficients, and the effects as (draw, person, effect)."""
        shape = len(draws), len(self.people), len(self._effects)
        return draws[:, : len(self.prior.priors)], draws[:, len(self.unknowns) :].reshape(shape)

    def values(
        self, draws: Floats | Stored, cells: Ints, typical: bool = False
    ) -> Iterator[Floats]:
        """Natural values (draw, parameter, cell), some draws at a time. The typical participant
        is one whose effects are all zero."""
        design, predictors = self.design, self.predictors.take(cells)
        links = Links(design.model, list(design.matrices), design.held[:, cells])
        step = _VALUES_AT_ONCE // (len(cells) * (len(design.held) + len(self._effects))) + 1
        for first in range(0, len(draws), step):
            coefficients, effects = self.split(draws[first : first + step].astype(np.float64))
            yield links.values(predictors(coefficients, effects * (not typical)))

    def _centre(self, coefficients: list[Unknown]) -> list[Ints]:
        """Sets the sampler's coding, and gives the columns of each term that has equal priors."""
        design, plain, set_size = self.design, self.predictors, self._set_size
        changes, effect_changes, coded_terms = [], [], list[Ints]()
        self.with_baselines: set[str] = set()  # parameters whose first level is special
        for index, (name, matrix) in enumerate(design.matrices.items()):
            formula = design.settings.free[name]
            change = centring(design, name, [formula.terms], matrix.matrix, matrix.names, set_size)
            if coded := FactorCoding(design, name, set_size).equal_priors(change):
                own = np.flatnonzero(plain.population.owner == index)
                effects = [coefficients[i] for i in own if coefficients[i].is_effect]
                if _treats_levels_alike(effects, design.settings.priors):
                    change = coded[0]
                    terms = (own[term] for term in coded[1] if term.size)
                    coded_terms += [term for term in terms if coefficients[term[0]].is_effect]
                else:
                    self.with_baselines.add(name)
            if any(any(design.matrix(term.terms).baselines) for term in formula.effects):
                self.with_baselines.add(name)
            changes.append(about_intercept(design, name, change))
            columns = plain.varying.matrix[plain.varying.owner == index].T
            names = [column for owner, column in self._effects if owner == name]
            varying = [term.terms for term in formula.effects]
            effect_changes.append(centring(design, name, varying, columns, names, set_size))
        self._change = block_diag(*changes)
        self._effect_change = self._varying.copied_change(block_diag(*effect_changes))
        copied = self._varying.copied_columns(plain.varying)
        self.centred = Predictors(
            len(design.matrices),
            replace(plain.population, matrix=self._change.T @ plain.population.matrix),
            replace(copied, matrix=self._effect_change.T @ copied.matrix),
            plain.person,
        )
        return coded_terms

    def _columns(self, matrices: list[tuple[str, ModelMatrix]]) -> MatrixColumns:
        free = list(self.design.matrices)
        owner = [free.index(name) for name, each in matrices for _ in each.names]
        rows = [np.empty((0, self.design.count))] + [each.matrix.T for _, each in matrices]
        return MatrixColumns(np.ascontiguousarray(np.vstack(rows)), np.array(owner, dtype=np.intp))

    def _coefficients(self) -> list[Unknown]:
        found, names = [], iter(self.design.coefficients)
        for name, matrix in self.design.matrices.items():
            parameter = self.design.model.parameter(name)
            for intercept in matrix.intercepts:
                each = Unknown(next(names), "coefficient", name, name, parameter.prior)
                effect = replace(each, key=f"effects_{name}", default=parameter.effect_prior)
                found.append(each if intercept else effect)
        return found

    def _sds(self) -> list[Unknown]:
        start = f"sd_{self.person_column}__"
        return [
            Unknown(start + each.name, "sd", each.parameter, f"sd_{each.parameter}", DEFAULT_SD)
            for each in self._varying.copies
        ]

    def _correlations(self) -> tuple[list[Unknown], list[CorrelatedEffects]]:
        found, blocks = [], []
        for key, members in self._varying.blocks():
            copies = [self._varying.copies[index] for index in members]
            whole = Unknown(key, "cor", copies[0].parameter, key, DEFAULT_COR, len(members))
            eta = whole.prior(self.design.settings.priors).shape
            blocks.append(CorrelatedEffects(members, eta))
            found += [
                replace(whole, name=f"cor_{self.person_column}__{first.name}__{second.name}")
                for row, second in enumerate(copies)
                for first in copies[:row]
            ]
        return found, blocks


def _treats_levels_alike(effects: list[Unknown], given: Mapping[str, str]) -> bool:
    """A prior with a direction, or for one named difference, is meant for the user's coding."""
    return all(each.name not in given and each.prior(given).has_spherical_form for each in effects)


def _moved(change: Floats, coded_terms: list[Ints]) -> Flags:
    """The user's coefficients that do not themselves have the stated prior."""
    own = np.eye(len(change), dtype=bool)
    for columns in coded_terms:
        own[np.ix_(columns, columns)] = True
    elsewhere = (abs(change) * ~own > 1e-12).any(1)
    return np.asarray(elsewhere | ~np.isclose(np.linalg.norm(change * own, axis=1), 1))
