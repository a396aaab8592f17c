"""Which of 360 options has the largest signal, when option i's is normal with mean d f_i.

The largest signal has the distribution function F(z), the product of Φ(z - d f_j). An option
with similarity f wins with probability ∫ F(z) h(z - d f) dz, where h = φ / Φ. Both log Φ and
the log of that probability are smooth in f, so they are computed at a few Chebyshev nodes from
0 to 1 and interpolated. That takes the place of a sum over all options at each z.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from imm.arrays import Floats, Ints
from imm.circular import TAU
from imm.models.numerics.piecewise import Axis, Piecewise

OPTIONS = 360
STRONGEST = 20.0
DISTANCES = np.linspace(0, np.pi, OPTIONS // 2 + 1)
_COPIES = np.where((DISTANCES > 0) & (np.pi > DISTANCES), 2.0, 1.0)  # one on each side
_RULES = {4.5: (14, 32), 10.0: (24, 48), STRONGEST: (44, 80)}  # up to this d: nodes in f, in z


@cache
def _log_phi() -> Piecewise:
    def exact(z: Floats) -> Floats:
        return np.log([math.erfc(-each / math.sqrt(2)) / 2 for each in z.tolist()])

    return Piecewise(exact, Axis(-20, 40, 2000))


@cache
def _nodes(count: int) -> tuple[Floats, Floats, Floats]:
    """Similarities, and what turns values there into the series of a curve and of its slope."""
    nodes = chebyshev.chebpts2(count)
    series = np.asarray(np.linalg.inv(chebyshev.chebvander(nodes, count - 1)), np.float64)
    slopes = np.vstack([chebyshev.chebder(series, scl=2), np.zeros(count)])
    return (nodes + 1) / 2, series, slopes


def winning_option(d: Floats, similarity: Floats, change: Floats, of_row: Ints) -> Floats:
    """(3, row, distance): the log-density at each option, and its derivatives.

    Each row uses the similarities `similarity[of_row]`. The derivatives are in d, and in the
    parameter with respect to which the similarities have the derivatives `change`.
    """
    found = np.empty((3, len(d), len(DISTANCES)))
    rule = np.searchsorted(list(_RULES)[:-1], d)
    for index, sizes in enumerate(_RULES.values()):
        if (rows := rule == index).any():
            used, which = np.unique(of_row[rows], return_inverse=True)
            found[:, rows] = _by_rule(d[rows, None], similarity[used], change[used], which, *sizes)
    return found


def _by_rule(
    d: Floats, similarity: Floats, change: Floats, which: Ints, count: int, steps: int
) -> Floats:
    nodes, series, slopes = _nodes(count)
    basis = chebyshev.chebvander(2 * similarity - 1, count - 1).mT.copy()
    options = (basis @ _COPIES @ series)[which]  # how many options each node stands for
    moved = (np.vecdot(basis, (_COPIES * change)[:, None]) @ slopes)[which]
    lowest = np.maximum(1.4, d / 2 - 3)
    z = lowest + (d + 6.4 - lowest) * np.linspace(0, 1, steps)
    gap = z[:, None] - (d * nodes)[..., None]
    log_phi = _log_phi()(gap)[0]
    hazard = np.exp(np.maximum(-0.5 * gap * gap - log_phi, -400)) / np.sqrt(TAU)
    log_largest, by_shape = (np.stack([options, moved], axis=1) @ log_phi).swapaxes(0, 1)
    by_d = -((options * nodes)[:, None] @ hazard)[:, 0]
    largest = np.exp(np.maximum(log_largest, -300))
    wins = np.stack([largest, largest * by_d, largest * by_shape], axis=1) @ hazard.mT
    wins[:, 1] += nodes * np.vecdot(hazard * (gap + hazard), largest[:, None])
    wins[:, 1:] /= wins[:, :1]
    wins[:, 0] = np.log(wins[:, 0])
    terms = np.concatenate([wins @ series.T, wins[:, :1] @ slopes.T], axis=1)
    curves = (terms @ basis[which]).swapaxes(0, 1)
    curves[2] += curves[3] * change[which]
    chances = np.exp(curves[0]) * _COPIES
    total = chances.sum(axis=1, keepdims=True)
    curves[0] -= np.log(total * TAU / OPTIONS)
    curves[1:3] -= np.vecdot(curves[1:3], chances)[..., None] / total
    return np.asarray(curves[:3])
