"""A similarity function that a user measured: ratings at distances on the wheel."""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from imm.errors import InputError

Points: TypeAlias = tuple[tuple[float, float], ...]  # (degrees, similarity), by rising distance
Similarity: TypeAlias = Mapping[float, float] | ArrayLike | str

MOST_POINTS = 2000
NOT_MEASURED = (
    "The explorer and plans know only the stated similarity function, and this fit has a measured "
    "one. Fit tcc without it, and use those values."
)
_FORM = (
    "Give the similarity function as pairs of a distance in degrees and a similarity, "
    'such as "0=1, 20=0.5, 60=0.15, 180=0".'
)


def points_of(given: Similarity) -> Points:
    """Checked points, from a mapping, rows of pairs, or text that lists pairs."""
    try:
        pairs = np.array(_pairs(given), dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(_FORM) from None
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not np.isfinite(pairs).all():
        raise InputError(_FORM)
    if len(pairs) > MOST_POINTS:
        raise InputError(f"A similarity function can have at most {MOST_POINTS:,} points.")
    degrees, ratings = pairs[np.argsort(pairs[:, 0])].T
    if degrees[0] != 0 or degrees[-1] != 180 or not np.diff(degrees).all():
        raise InputError(
            "The similarity function needs one value at each of its distances, from 0 to 180 "
            "degrees. 180 is half the wheel, so double the distances between orientations."
        )
    if ratings[0] < ratings.max() or ratings[0] == ratings[-1]:
        raise InputError("Similarity must be highest at distance 0, and lower at 180 degrees.")
    return tuple(zip(degrees.tolist(), ratings.tolist(), strict=True))


def text_of(points: Points) -> str:
    """The form in which a user would type these points."""
    return ", ".join("=".join(repr(x).removesuffix(".0") for x in pair) for pair in points)


def _pairs(given: Any) -> Any:
    if not isinstance(given, str):
        return list(given.items()) if isinstance(given, Mapping) else given
    if "=" in given:
        return [pair.split("=") for pair in re.split(r"[,;\n]", given) if pair.strip()]
    lines = [line.strip().replace('"', "") for line in given.splitlines() if line.strip()]
    lines = lines[1:] if lines and re.match(r"[^\d.+-]", lines[0]) else lines  # a table's heading
    # Beside semicolons or tabs, a comma is a decimal sign.
    lines = [line.replace(",", ".") if re.search(r"[;\t]", line) else line for line in lines]
    return [re.split(r"[\s,;]+", line) for line in lines]
