"""Whether trials tell a power of the set size from the value that it scales, as in J1 n^-alpha."""

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.errors import InputError
from imm.models.parameter import Parameter


def absorbed_cells(
    power: Parameter, own: Floats, base: Floats, cell: Ints, set_size: Ints
) -> Flags:
    """The cells in which the power adds nothing, so that it can be held at 0.

    `own` and `base` are the model matrices of the two parameters, a row per cell, with zeros where
    the value is fixed. In logs the product is linear in the base, and in the power times log n.
    """
    cells, sizes = np.divmod(np.unique(cell.astype(np.int64) << 20 | set_size), 1 << 20)
    own, base = (m / np.maximum(abs(m).max(axis=0), 1e-300) for m in (own, base))
    # The power has a log link: its derivatives are taken at a point with no coincidences.
    slope = np.exp(own @ np.random.default_rng(0).uniform(-0.5, 0.5, own.shape[1]))
    scaled = (own * slope[:, None])[cells] * np.log(sizes)[:, None]
    gained = _rank(np.hstack([base[cells], scaled])) - _rank(base)
    if not gained:
        return np.asarray(own.any(axis=1))
    if gained < _rank(scaled):
        raise InputError(
            f"With these formulas the trials cannot tell {power.name} from "
            f"{power.set_size_power_of}. Each value of {power.name} needs several set sizes that "
            f"share a {power.set_size_power_of}. Let fewer terms vary, or fix {power.name} at 0."
        )
    informed = np.bincount(cells, sizes > 1, len(own)) > 0
    known = own[informed]
    follows = np.isclose(own @ np.linalg.pinv(known) @ known, own).all(axis=1)
    return np.asarray(~informed & ~follows)


def _rank(matrix: Floats) -> int:
    return int(np.linalg.matrix_rank(matrix, tol=1e-8)) if matrix.size else 0
