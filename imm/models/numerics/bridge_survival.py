"""The solver behind curved collapses: how likely a path is to have stayed inside a moving circle.

Let P(z, s) be that probability for a Brownian path that is now at √z times the radius, with the
clock s and the time u of `collapse.py`. Then

    ∂P/∂s = 2 z P'' + 2 (1 - z / u) P',    P(1) = 0,

and the density of exit is -P'(1) exp(-r² / 2w) / w. That Gaussian factor and P's final decay,
exp(-j² s / 2), are kept out of the solution, so both tails keep their relative precision.
"""

import numpy as np

from imm.arrays import Floats
from imm.models.numerics.exit_time import slowest_decay

_NODES = 26
_CROWDING = 4.0  # of the nodes towards the rim, where P falls to 0 within a distance u
_BACKWARD = np.array([3, -16, 36, -48, 25]) / 12  # the fourth-order backward difference


def log_exit_slopes(clock: Floats, pull: Floats) -> Floats:
    """log(-P'(1)) + j² s / 2. `pull` is 1 / u, with a row for each clock and a column per circle.

    The clocks rise by a constant factor, from so early that the first few rows can be dropped.
    """
    z, derivative = _collocation()
    spreading = (2 * z[:, None] * derivative @ derivative + 2 * derivative)[1:, 1:]
    spreading += slowest_decay() * np.eye(_NODES)
    carrying = (2 * z[:, None] * derivative)[1:, 1:]
    backward = _BACKWARD / np.log(clock[1] / clock[0])
    earlier = clock[0] * (clock[0] / clock[1]) ** np.arange(4, 0, -1)[:, None, None]
    past = -np.expm1(np.outer(pull[0], z[1:] - 1)) * np.exp(slowest_decay() * earlier)
    slopes = np.empty(pull.shape)
    for row, s in enumerate(clock):
        system = backward[-1] / s * np.eye(_NODES) - spreading + pull[row, :, None, None] * carrying
        known = np.tensordot(backward[:-1] / -s, past, 1)
        now = np.linalg.solve(system, known[..., None])[..., 0]
        past[:-1], past[-1] = past[1:], now
        slopes[row] = -now @ derivative[0, 1:]
    return np.log(slopes)


def _collocation() -> tuple[Floats, Floats]:
    """Chebyshev nodes in z, from the rim inwards, and the matrix that differentiates on them."""
    order = np.arange(_NODES + 1)
    even = (1 - np.cos(np.pi * order / _NODES)) / 2
    weights = (-1.0) ** order * np.where(order % _NODES, 1, 2)
    matrix = np.outer(weights, 1 / weights) / (even[:, None] - even + np.eye(_NODES + 1))
    matrix -= np.diag(matrix.sum(axis=1))
    growth = np.exp(_CROWDING * even) / np.expm1(_CROWDING)
    return 1 + growth[0] - growth, matrix / (-_CROWDING * growth[:, None])
