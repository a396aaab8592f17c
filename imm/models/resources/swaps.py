"""Swaps, for every model whose errors have one shape g around the item that is reported.

`swap` is the probability of reporting each single non-target. With P = min(1, swap (n - 1)), the
density is (1 - P) g(x) + P / (n - 1) Σ g(x - mu_i).
"""

import numpy as np

from imm.arrays import Floats
from imm.errors import InputError
from imm.models.live import swap_weight
from imm.models.model import GUESS, Components
from imm.models.observations import Displays
from imm.models.parameter import Parameter

SWAP = Parameter(
    name="swap",
    help="Swaps: the probability of reporting each single non-target in place of the target.",
    link="logit",
    start=0.0,
    slider=(0.0, 0.14),
    prior="normal(-3.5, 1.25)",
    fixed=0.0,
    without_non_targets=0.0,
    live=swap_weight,
    example=0.04,
)
FIRST_SWAP = 0.02  # where searches start


def item_shares(swap: Floats, n: Floats) -> tuple[Floats, Floats]:
    """The probability of reporting the target, and that of each non-target."""
    each = np.minimum(swap, 1 / np.maximum(n - 1, 1)) * (n > 1)
    return np.maximum(1 - each * (n - 1), 0), each


def centres(displays: Displays) -> Floats:
    """(trial, item): the colours, target first, with 0 past the set size."""
    others = int(displays.set_size.max(initial=1)) - 1
    shown = np.arange(others) < displays.set_size[:, None] - 1
    if displays.colours.shape[1] < others or np.isnan(displays.colours[:, :others][shown]).any():
        raise InputError("swap needs the colours of the non-targets.")
    return np.pad(np.where(shown, displays.colours[:, :others], 0), ((0, 0), (1, 0)))


def item_weights(swap: Floats, displays: Displays) -> Floats:
    """(trial, item): the probability of reporting each item, target first."""
    target, each = item_shares(swap, displays.set_size.astype(np.float64))
    weights = each[:, None] * (np.arange(displays.set_size.max()) < displays.set_size[:, None])
    weights[:, 0] = target
    return weights


def with_swaps(parts: Components, swap: Floats, displays: Displays) -> Components:
    """Every item gets a copy of the target's peaks. Guessing, if any, stays last."""
    if not swap.any():
        return parts
    peaked, shares, count = parts.items != GUESS, item_weights(swap, displays), len(displays)
    copies = (
        shares[..., None] * parts.weights[:, None, peaked],
        centres(displays)[..., None] + parts.centres[:, None, peaked],
        np.ones_like(shares)[..., None] * parts.kappas[:, None, peaked],
    )
    weights, places, kappas = (
        np.hstack([copy.reshape(count, -1), own[:, ~peaked]])
        for copy, own in zip(copies, (parts.weights, parts.centres, parts.kappas), strict=True)
    )
    items = np.append(np.arange(shares.shape[1]).repeat(peaked.sum()), parts.items[~peaked])
    return Components(weights, places, kappas, items)


def reported_colours(swap: Floats, displays: Displays, rng: np.random.Generator) -> Floats | float:
    """Draw the colour that each response aims at."""
    if not swap.any() or not len(displays):
        return 0.0
    weights, colours = item_weights(swap, displays), centres(displays)
    items = Components(weights, colours, weights, np.arange(weights.shape[1]))
    return colours[items.choose(rng)]
