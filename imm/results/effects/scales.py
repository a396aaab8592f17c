"""The scale on which estimates are averaged and tested."""

from collections.abc import Sequence

import numpy as np

from imm.arrays import Flags, Floats
from imm.circular import unwrapped
from imm.models.derived import Derived
from imm.models.parameter import Parameter
from imm.results.estimate import Estimate

FLAGGED = ("at_bound", "unlimited", "imprecise", "not_converged")


def is_logged(quantity: Parameter) -> bool:
    return quantity.link == "log" and not isinstance(quantity, Derived)


def is_probability(quantity: Parameter) -> bool:
    return quantity.link in ("logit", "share")


def flags_of(estimates: Sequence[Estimate]) -> Flags:
    return np.array([each.status in FLAGGED for each in estimates], dtype=bool)


def on_test_scale(quantity: Parameter, values: Floats) -> Floats:
    if quantity.is_angle:
        return unwrapped(values)
    return np.log(np.clip(values, *quantity.bounds)) if is_logged(quantity) else values


def winsorised(quantity: Parameter, values: Floats, flagged: Flags) -> Floats:
    """Everybody's estimates in all conditions, on the scale of the test.

    The log of 0, or a value that ran off, would decide a test alone. So a flagged estimate is
    pulled in to the range of the others, which spans all conditions and so favours none. A
    probability has its own limits, and stays as it is.
    """
    values = on_test_scale(quantity, values)
    if is_probability(quantity) or quantity.is_angle or not flagged.any():
        return values
    others = values[~flagged]
    if 4 * len(others) < len(values):
        # So few cannot stand for everybody's range.
        others = np.append(others, np.quantile(values, [0.25, 0.75], method="nearest"))
    return np.clip(values, others.min(), others.max())
