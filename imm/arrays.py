"""The types of arrays."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
# Single precision halves a saved fit, and its rounding is far below the Monte Carlo error.
Stored: TypeAlias = NDArray[np.float32]


def matvec(matrices: Floats, vectors: Floats) -> Floats:
    """`np.matvec`, which numpy lacks before 2.2."""
    return (matrices @ vectors[..., None])[..., 0]
