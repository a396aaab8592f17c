"""The types of arrays."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
# Single precision halves a saved fit, and its rounding is far below the Monte Carlo error.
Stored: TypeAlias = NDArray[np.float32]


def matvec(matrices: NDArray[np.floating], vectors: NDArray[np.floating]) -> Floats:
    """`np.matvec`, which numpy lacks before 2.2."""
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors), np.float64)
