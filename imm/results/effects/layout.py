"""Factorial designs in orthonormal sum-to-zero coding, where no level is a baseline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import combinations, pairwise, product
from typing import NamedTuple, TypeAlias

import numpy as np

from imm.arrays import Floats, Ints
from imm.design.conditions import Cell, Level

_ALL_PAIRS_UP_TO = 12  # levels; past that, only neighbours are compared

Curve: TypeAlias = Callable[[float], Floats]


@dataclass(frozen=True)
class Predictor:
    """A factor, or without `levels` a number, which is centred."""

    column: str
    levels: tuple[Level, ...] = ()
    centre: tuple[float, ...] = ()  # of each of a number's columns
    curve: Curve = field(default=np.atleast_1d, compare=False)
    written: str = ""  # as in the formula, such as log(delay)

    @classmethod
    def factor(cls, column: str, cells: Iterable[Cell]) -> "Predictor":
        levels = {cell[column] for cell in cells}
        return cls(column, tuple(sorted(levels, key=lambda x: (isinstance(x, str), x))))

    @classmethod
    def number(
        cls, column: str, cells: Iterable[Cell], curve: Curve = np.atleast_1d, written: str = ""
    ) -> "Predictor":
        centre = np.mean([curve(float(cell[column])) for cell in cells], axis=0)
        return cls(column, (), tuple(centre.tolist()), curve, written or column)

    @cached_property
    def _helmert(self) -> Floats:
        level, step = np.arange(len(self.levels))[:, None], np.arange(1, len(self.levels))
        coding: Floats = ((level == step) * step - (level < step)) / np.sqrt(step * (step + 1))
        return coding

    @property
    def size(self) -> int:
        return len(self.levels) - 1 if self.levels else len(self.centre)

    def code(self, cell: Cell) -> Floats:
        """A cell that does not name the column averages over it."""
        if self.column not in cell:
            return np.zeros(self.size)
        if self.levels:
            return np.asarray(self._helmert[self.levels.index(cell[self.column])])
        return np.asarray(self.curve(float(cell[self.column])) - np.array(self.centre))


Term: TypeAlias = tuple[Predictor, ...]


def term_name(term: Term) -> str:
    return ":".join(each.column for each in term)


def crossed(predictors: Sequence[Predictor]) -> list[Term]:
    """Every main effect and interaction, the simplest first."""
    return [t for size in range(1, len(predictors) + 1) for t in combinations(predictors, size)]


@dataclass(frozen=True)
class Layout:
    """The columns of some terms. The first term is (), the grand mean."""

    terms: tuple[Term, ...] = ((),)

    @classmethod
    def estimable(cls, terms: Iterable[Term], cells: Sequence[Cell], spare: int = 0) -> "Layout":
        """Without the terms that these cells confound with simpler ones, or that leave fewer
        than `spare` degrees of freedom."""
        layout, matrix = cls(), np.ones((len(cells), 1))
        for term in sorted(terms, key=len):
            has_parts = all(part in layout.terms for part in combinations(term, len(term) - 1))
            if not has_parts or matrix.shape[1] + _size(term) + spare > len(cells):
                continue
            wider = np.hstack([matrix, cls((term,)).matrix(cells)])
            if np.linalg.matrix_rank(wider / abs(wider).max(axis=0).clip(1e-300)) == len(wider.T):
                layout, matrix = cls((*layout.terms, term)), wider
        return layout

    def row(self, cell: Cell, slope: Predictor | None = None) -> Floats:
        """The weights of a marginal mean, or of its slope in a numeric predictor."""
        codes = {p: np.ones(1) if p == slope else p.code(cell) for p in self.predictors}
        return np.concatenate(
            [
                reduce(_kron, map(codes.__getitem__, term), np.ones(1))
                * (slope not in codes or slope in term)
                for term in self.terms
            ]
        )

    def matrix(self, cells: Sequence[Cell]) -> Floats:
        keys = [tuple(cell[each.column] for each in self.predictors) for cell in cells]
        rows = {key: self.row(cell) for key, cell in dict(zip(keys, cells, strict=True)).items()}
        return np.array([rows[key] for key in keys])

    @cached_property
    def predictors(self) -> tuple[Predictor, ...]:
        return tuple(dict.fromkeys(each for term in self.terms for each in term))

    @cached_property
    def columns(self) -> dict[Term, Ints]:
        edges = np.cumsum([0, *map(_size, self.terms)])
        return {t: np.arange(*ends) for t, ends in zip(self.terms, pairwise(edges), strict=True)}

    @property
    def size(self) -> int:
        return sum(map(_size, self.terms))


class Pair(NamedTuple):
    """`second` minus `first` of one predictor, or its slope, at some levels of another."""

    predictor: Predictor
    first: Cell
    second: Cell
    at: Cell


def cells_of(term: Term) -> Iterator[Cell]:
    """None if a predictor is numeric."""
    for levels in product(*(each.levels for each in term)):
        yield {each.column: level for each, level in zip(term, levels, strict=True)}


def families(term: Term) -> Iterator[list[Pair]]:
    """A main effect's differences, or a two-way interaction's simple effects of each factor."""
    for varied in term if len(term) <= 2 else ():
        if not varied.levels and varied.size > 1:
            continue  # a polynomial has no one slope
        few = len(varied.levels) <= _ALL_PAIRS_UP_TO
        levels: list[Cell] = [{varied.column: level} for level in varied.levels]
        pairs = list(combinations(levels, 2) if few else pairwise(levels)) or [({}, {})]
        places = cells_of(tuple(each for each in term if each != varied))
        if family := [Pair(varied, first, second, at) for at in places for first, second in pairs]:
            yield family


def _size(term: Term) -> int:
    return int(np.prod([each.size for each in term]))


def _kron(left: Floats, right: Floats) -> Floats:
    return (left[:, None] * right).ravel()
