"""The arguments of the d* and r* functions, checked and turned into what the models take."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.errors import InputError
from imm.models.model import Values
from imm.models.observations import Displays
from imm.models.registry import MODELS

Seed: TypeAlias = int | np.random.Generator | None

MU, DIST = (0.0, 2.0, -1.5), (0.0, 0.5, 2.0)


def check_count(count: int) -> None:
    if not isinstance(count, int | np.integer) or count < 0:
        raise InputError("n must be a whole number of trials, from 0 up.")


def displays_of(
    count: int, mu: ArrayLike, dist: ArrayLike | None = None
) -> tuple[Displays, Floats]:
    """`count` displays and their targets' colours, from items listed target first."""
    colours = np.atleast_2d(np.asarray(mu, dtype=np.float64))
    shown = ~np.isnan(colours)
    if colours.ndim > 2 or len(colours) not in (1, count) or not colours.shape[1]:
        raise InputError("mu must list one trial's colours, or have a row for each trial.")
    if np.isinf(colours).any() or not shown[:, 0].all() or (shown[:, 1:] > shown[:, :-1]).any():
        raise InputError("mu must hold finite colours, target first, with NaN only at the end.")
    distances = None
    if dist is not None:
        distances = np.atleast_2d(np.asarray(dist, dtype=np.float64))
        if distances.shape not in (colours.shape, (1, colours.shape[1])):
            raise InputError("dist must have one distance for each colour in mu.")
        distances = np.where(shown, distances, 0)
        if not np.all(np.isfinite(distances) & (distances >= 0)) or distances[:, 0].any():
            raise InputError("dist must start with the target's 0, and hold no negative value.")
        distances = np.where(shown, distances, np.nan)[:, 1:]
    rows = np.arange(count) % max(len(colours), 1)
    displays = Displays(shown.sum(axis=1), colours[:, 1:] - colours[:, :1], distances)
    return displays.take(rows), colours[rows, 0]


def scene(
    name: str, count: int, values: Values, mu: ArrayLike, dist: ArrayLike | None, n: ArrayLike
) -> tuple[Displays, Floats]:
    MODELS[name].check(values)
    for label, value in {**values, "set_size": n}.items():
        if np.shape(value) not in ((), (1,), (count,)):
            raise InputError(f"{label} must be one number, or one for each of {count} trials.")
    displays, target = displays_of(count, mu, dist if MODELS[name].uses_distances else None)
    if MODELS[name].uses_colours:
        return displays, target
    sizes = np.broadcast_to(np.asarray(n, dtype=np.float64), count)
    if not np.all((sizes >= 1) & (sizes <= 1e6) & (sizes == np.floor(sizes))):
        raise InputError("set_size must be a whole number from 1 up.")
    return Displays(sizes.astype(np.intp), displays.colours), target
