"""Circular statistics, in radians."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]

TAU = 2 * np.pi
NEAR = np.radians(20)  # a response this close to an item counts as near it


def wrap(angle: ArrayLike) -> Floats:
    """The same direction, from -π up to π."""
    return (np.asarray(angle, dtype=np.float64) + np.pi) % TAU - np.pi


def sd_from_resultant(length: ArrayLike) -> Floats:
    """The circular standard deviation, sqrt(-2 ln R), for a mean resultant length R."""
    with np.errstate(divide="ignore"):
        log_length: Floats = np.log(np.clip(np.asarray(length, dtype=np.float64), 0, 1))
    return np.sqrt(np.abs(2 * log_length))


def sample_sd(angles: Floats) -> float:
    """The circular standard deviation of a sample."""
    return float(sd_from_resultant(np.hypot(np.cos(angles).mean(), np.sin(angles).mean())))
