"""Smooth functions that are costly to compute, held as cubic pieces on an even grid.

Each piece passes through four points of the function, its ends among them. Gradients are those
of the pieces themselves, so that a search never meets a value and a gradient that disagree.
"""

from collections.abc import Callable

import numpy as np

from imm.arrays import Floats, Ints

_POINTS = np.array([0, 0.28, 0.72, 1])
_TO_POWERS = np.linalg.inv(np.vander(_POINTS, increasing=True))


class Axis:
    """`pieces` equal steps from `low` to `high`. The first and last pieces go on beyond them."""

    def __init__(self, low: float, high: float, pieces: int) -> None:
        self._low, self.pieces, self.per_unit = low, pieces, pieces / (high - low)
        self.points = low + (np.arange(pieces)[:, None] + _POINTS).ravel() / self.per_unit

    def locate(self, x: Floats) -> tuple[Ints, Floats]:
        """The piece of each x, and how far along that piece it lies."""
        place = (x - self._low) * self.per_unit
        piece = np.minimum(np.maximum(place.astype(np.intp), 0), self.pieces - 1)
        return piece, place - piece


def cubics_through(values: Floats) -> Floats:
    """Coefficients from the values at a piece's four points, both along the first axis."""
    return _TO_POWERS @ values


def _cubic(powers: Floats, t: Floats) -> tuple[Floats, Floats]:
    """The value and derivative at t of cubics whose coefficients run along the first axis."""
    top = powers[3] * t
    second = top + powers[2]
    first = second * t + powers[1]
    return first * t + powers[0], (top + second) * t + first


class Piecewise:
    """A function of one variable. A call gives its value and derivative."""

    def __init__(self, function: Callable[[Floats], Floats], axis: Axis) -> None:
        self._axis = axis
        self._powers = cubics_through(function(axis.points).reshape(-1, 4).T)

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        piece, t = self._axis.locate(x)
        value, derivative = _cubic(self._powers.take(piece, axis=1, mode="clip"), t)
        derivative *= self._axis.per_unit
        return value, derivative


class Patchwork:
    """A function of two variables. A call gives its value and both derivatives."""

    def __init__(self, samples: Floats, first: Axis, second: Axis) -> None:
        """`samples` has a row for each point of the first axis, a column for each of the second."""
        self._axes = first, second
        grid = samples.reshape(first.pieces, 4, second.pieces, 4)
        powers = np.einsum("pa,iajb,qb->pqij", _TO_POWERS, grid, _TO_POWERS, optimize=True)
        self._powers = powers.reshape(4, 4, -1).copy()

    def __call__(self, x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        first, second = self._axes
        (row, s), (column, t) = first.locate(x), second.locate(y)
        along, by_x = _cubic(self._powers.take(row * second.pieces + column, axis=2), s)
        value, by_y = _cubic(along, t)
        return value, _cubic(by_x, t)[0] * first.per_unit, by_y * second.per_unit
