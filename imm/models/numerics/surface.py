"""A bicubic spline through values on a grid with unit steps, and its two derivatives."""

import numpy as np

from imm.arrays import Floats, Ints

# The four cubic B-splines that cover one step: a row for each power of the place within it.
_BASIS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


class Surface:
    """Beyond the grid it keeps the value at the edge."""

    def __init__(self, values: Floats) -> None:
        self._shape = values.shape
        weights = _spline_weights(_spline_weights(values).T).T
        patches = np.lib.stride_tricks.sliding_window_view(weights, (4, 4))
        self._powers = (_BASIS @ patches @ _BASIS.T).reshape(-1, 4, 4).transpose(1, 2, 0).copy()

    def __call__(self, row: Floats, column: Floats) -> tuple[Floats, Floats, Floats]:
        (i, x, in_rows), (j, y, in_columns) = map(_place, (row, column), self._shape)
        patch = self._powers.take(i * (self._shape[1] - 1) + j, axis=2, mode="clip")
        along, by_row = _cubic(patch, x)
        value, by_column = _cubic(along, y)
        return value, _cubic(by_row, y)[0] * in_rows, by_column * in_columns


def _spline_weights(values: Floats) -> Floats:
    """Along the first axis, with no knot next to either end."""
    count = len(values)
    system = np.zeros((count + 2, count + 2))
    system[:count] = sum(_BASIS[0, k] * np.eye(count, count + 2, k) for k in range(3))
    system[-2, :5] = system[-1, -5:] = 1, -4, 6, -4, 1
    return np.asarray(np.linalg.solve(system, np.pad(values, ((0, 2), (0, 0)))), np.float64)


def _place(at: Floats, count: int) -> tuple[Ints, Floats, Floats]:
    inside = np.clip(at, 0, count - 1 - 1e-9)
    step = inside.astype(np.intp)
    return step, inside - step, inside == at


def _cubic(powers: Floats, x: Floats) -> tuple[Floats, Floats]:
    third = powers[3] * x
    second = powers[2] + third
    first = powers[1] + x * second
    return powers[0] + x * first, first + x * (second + third)
