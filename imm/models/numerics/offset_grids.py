"""An even function on the circle, known on a grid of offsets from 0 to π and read anywhere.

Between two offsets of the grid it is a polynomial in the fraction t of the way. A table of the
coefficients is shaped (power, row, piece), and is linear in the values on the grid.
"""

from functools import cached_property

import numpy as np

from imm.arrays import Floats, Ints

# The four cubic B-splines over one piece, a row per power of t.
_B_SPLINES = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


class LinearGrid:
    """Even steps, with a density that is linear between them."""

    in_logs = False
    powers = 2

    def __init__(self, pieces: int) -> None:
        self.pieces = pieces
        self.offsets = np.linspace(0, np.pi, pieces + 1)

    def place(self, distance: Floats) -> Floats:
        """How many pieces lie between 0 and each distance."""
        return distance * (self.pieces / np.pi)

    def stretch(self, distance: Floats) -> Floats | float:
        """The derivative of `place`."""
        return self.pieces / np.pi

    def locate(self, distance: Floats) -> tuple[Ints, Floats]:
        """The piece of each distance from 0 to π, and t."""
        place = self.place(distance)
        piece = np.minimum(place.astype(np.intp), self.pieces - 1)
        return piece, place - piece

    def table(self, values: Floats) -> Floats:
        return np.array([values[:, :-1], np.diff(values)])

    def pull_back(self, by_table: Floats) -> Floats:
        """A gradient in a table, as one in the values that it was made from."""
        by_values = np.zeros((by_table.shape[1], self.pieces + 1))
        by_values[:, :-1] = by_table[0] - by_table[1]
        by_values[:, 1:] += by_table[1]
        return by_values


class SplineGrid(LinearGrid):
    """A cubic spline of a log-density, level at both ends. Steps grow in proportion past `core`."""

    in_logs = True
    powers = 4

    def __init__(self, pieces: int, core: float) -> None:
        self.pieces, self._core = pieces, core
        self._per_unit = pieces / float(np.arcsinh(np.pi / core))
        self.offsets = core * np.sinh(np.arange(pieces + 1) / self._per_unit)

    def place(self, distance: Floats) -> Floats:
        ratio = distance / self._core  # this is arcsinh, but several times quicker than numpy's
        return np.log(ratio + np.sqrt(ratio * ratio + 1)) * self._per_unit

    def stretch(self, distance: Floats) -> Floats:
        return self._per_unit / np.sqrt(distance * distance + self._core**2)

    @cached_property
    def _to_splines(self) -> Floats:
        count = self.pieces + 1
        conditions = np.zeros((count + 2, count + 2))
        conditions[:count] = sum(w * np.eye(count, count + 2, k) for k, w in enumerate([1, 4, 1]))
        conditions[-2, [0, 2]] = conditions[-1, [-3, -1]] = 1, -1
        return np.ascontiguousarray(6 * np.linalg.inv(conditions)[:, :count].T)

    def table(self, values: Floats) -> Floats:
        splines = values @ self._to_splines
        shifted = np.array([splines[:, k : k + self.pieces] for k in range(4)])
        return np.asarray(_B_SPLINES @ shifted.reshape(4, -1)).reshape(shifted.shape)

    def pull_back(self, by_table: Floats) -> Floats:
        by_splines = np.zeros((by_table.shape[1], self.pieces + 3))
        for k, part in enumerate((_B_SPLINES.T @ by_table.reshape(4, -1)).reshape(by_table.shape)):
            by_splines[:, k : k + self.pieces] += part
        return by_splines @ self._to_splines.T


def read(table: Floats, index: Ints, t: Floats) -> Floats:
    """The polynomials at t. `index` counts pieces through all rows."""
    top, *lower = table.reshape(len(table), -1)[::-1]
    found: Floats = top.take(index, mode="clip")
    for coefficients in lower:
        found *= t
        found += coefficients.take(index, mode="clip")
    return found


def derivative(table: Floats) -> Floats:
    """The table of the derivative in t."""
    return table[1:] * np.arange(1.0, len(table))[:, None, None]


def read_back(by_reading: Floats, index: Ints, t: Floats, shape: tuple[int, ...]) -> Floats:
    """A gradient in what `read` gave, as one in its table. It overwrites `by_reading`."""
    by_table = np.empty((shape[0], shape[1] * shape[2]))
    for power, row in enumerate(by_table):
        if power:
            by_reading *= t
        row[:] = np.bincount(index, by_reading, len(row))
    return by_table.reshape(shape)
