"""Circular statistics, in radians."""

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats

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


def circular_median(angles: Floats) -> float:
    """The one of the angles that is nearest to all the others, by the shorter arcs."""
    candidates = angles[:: len(angles) // 200 + 1]  # so that time stays linear
    return float(wrap(candidates[abs(wrap(candidates[:, None] - angles)).sum(axis=1).argmin()]))


def unwrapped(angles: Floats) -> Floats:
    """The same directions, each within half a turn of their circular median."""
    turns = np.rint((angles - circular_median(angles.ravel())) / TAU)
    return angles - TAU * turns
