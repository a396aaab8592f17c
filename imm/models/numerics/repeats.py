"""Distances take a handful of values and colours a few hundred, so most exponentials repeat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from imm.arrays import Floats, Ints

_DECIMALS = 12  # files give whole degrees in radians to about 15 digits
_LARGEST_SHARE = 0.6  # of distinct items, at which looking up is still quicker


@dataclass(frozen=True)
class Repeats:
    """One item of each kind, where items of a kind have the same cell and value."""

    trial: Ints
    value: Floats
    kinds: list[Ints]  # of each block's items

    @classmethod
    def among(cls, blocks: Sequence[tuple[slice, Floats]], cell: Ints) -> "Repeats | None":
        """Each block is some trials, and their values as (item, trial). None if few repeat."""
        values = np.concatenate([each.ravel() for _, each in blocks])
        trial = np.concatenate([np.tile(np.r_[span], len(each)) for span, each in blocks])
        levels, level = np.unique(values.round(_DECIMALS), return_inverse=True)
        if len(levels) > _LARGEST_SHARE * len(values):
            return None
        key = cell[trial].astype(np.int64) * len(levels) + level
        _, first, kind = np.unique(key, return_index=True, return_inverse=True)
        if len(first) > _LARGEST_SHARE * len(values):
            return None
        kinds = np.split(kind, np.cumsum([each.size for _, each in blocks])[:-1])
        shaped = [own.reshape(each.shape) for own, (_, each) in zip(kinds, blocks, strict=True)]
        return cls(trial[first], values[first], shaped)

    def exponentials(self, rate: Floats) -> Callable[[int, Floats], Floats]:
        """From each trial's rate, a function that writes out a block's exp(rate × value)."""
        table: Floats = np.exp(rate.take(self.trial) * self.value)
        # In its default mode, take() copies through a buffer.
        return lambda block, out: table.take(self.kinds[block], out=out, mode="clip")
