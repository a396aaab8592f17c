"""From coefficients and participant effects to each cell's link-scale predictors."""

from dataclasses import dataclass

import numpy as np

from imm.arrays import Floats, Ints


@dataclass(frozen=True)
class Point:
    """Model values, a row per chain. A person's effects are `factor @ standard`."""

    coefficients: Floats
    standard: Floats  # chain, person, effect
    factor: Floats
    free: Floats  # the unconstrained SDs and correlations

    @classmethod
    def flat(cls, coefficients: Floats) -> "Point":
        none = np.empty((len(coefficients), 1, 0))
        return cls(coefficients, none, none[:, :0], none[:, 0])

    @property
    def effects(self) -> Floats:
        return self.standard @ self.factor.mT


@dataclass(frozen=True)
class MatrixColumns:
    """Model-matrix columns, stored as (column, cell), and the parameter that each one feeds."""

    matrix: Floats
    owner: Ints


class Predictors:
    """The linear map from coefficients and participant effects to each cell's predictors."""

    def __init__(
        self, count: int, population: MatrixColumns, varying: MatrixColumns, person: Ints
    ) -> None:
        self.population, self.varying, self.person = population, varying, person
        self.people = int(person.max()) + 1
        self._feeds = np.eye(count)[:, population.owner]
        self._feeds_varying = np.eye(count)[:, varying.owner]
        self._by_person = np.argsort(person, kind="stable")
        self._firsts = np.searchsorted(person[self._by_person], np.arange(self.people))

    def __call__(self, coefficients: Floats, effects: Floats) -> Floats:
        values = (self._feeds * coefficients[:, None]) @ self.population.matrix
        if effects.size:
            values += self._feeds_varying @ (effects.mT[..., self.person] * self.varying.matrix)
        return values

    def take(self, cells: Ints) -> "Predictors":
        population, varying = (
            MatrixColumns(each.matrix[:, cells], each.owner)
            for each in (self.population, self.varying)
        )
        return Predictors(len(self._feeds), population, varying, self.person[cells])

    def pull_back(self, gradient: Floats) -> tuple[Floats, Floats]:
        """A gradient in the predictors, as gradients in the coefficients and the effects."""
        population = np.vecdot(gradient[:, self.population.owner], self.population.matrix)
        if not self.varying.owner.size:
            return population, np.empty((len(gradient), self.people, 0))
        by_cell = gradient[:, self.varying.owner] * self.varying.matrix
        return population, np.add.reduceat(by_cell[..., self._by_person], self._firsts, axis=2).mT

    def person_curvature(self, by_cell: Floats) -> Floats:
        """(parameter, parameter, cell) curvature, per person over effects then coefficients."""
        matrix = np.vstack([self.varying.matrix, self.population.matrix])
        owner = np.concatenate([self.varying.owner, self.population.owner])
        rows = [
            np.add.reduceat(
                (by_cell[parameter, owner] * matrix * column)[:, self._by_person],
                self._firsts,
                axis=1,
            )
            for parameter, column in zip(owner, matrix, strict=True)
        ]
        return np.reshape(rows, (len(owner), len(owner), self.people)).T
