"""Sums over the von Mises peaks of each trial: nearly all the arithmetic of a fit.

A peak's height is exp(kappa * drop), where the drop, cos(x - centre) - 1, is computed once.
A non-target's cue is exp(-decay * distance).
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from imm.arrays import Floats, Ints
from imm.models.numerics.repeats import Repeats
from imm.models.observations import Displays

_BLOCK_ITEMS = 16_384  # a block's arrays stay in the processor's cache
_CALLS_BEFORE_SORTING = 40  # finding the repeats costs as much as 10, and saves a third of each
LARGEST_EXPONENT = 600.0


class Offsets:
    """Angles from peaks' centres to responses. The last axis runs over trials."""

    def __init__(self, angles: Floats) -> None:
        self._angles = angles
        self.drop: Floats = -2 * np.sin(angles / 2) ** 2

    @cached_property
    def _sine(self) -> Floats:
        return np.sin(self._angles)

    @cached_property
    def _cosine(self) -> Floats:
        return self.drop + 1

    def turned(self, turn: Floats | None, with_sine: bool = True) -> tuple[Floats, Floats | None]:
        """The drops and sines once the centres move. `turn` holds the move's drop and sine."""
        if turn is None:
            return self.drop, None
        drop, sine = turn
        moved = self._cosine * drop
        moved += self.drop
        moved += self._sine * sine
        np.minimum(moved, 0, out=moved)
        return moved, self._sine * (drop + 1) - self._cosine * sine if with_sine else None


def turn_by(bias: Floats) -> Floats:
    return np.array([-2 * np.sin(bias / 2) ** 2, np.sin(bias)])


def heights(drop: Floats, kappa: Floats, shift: Floats | None, out: Floats) -> Floats:
    """exp(kappa * drop - shift). Only a peak with no weight can reach the cap."""
    np.multiply(drop, kappa, out=out)
    if shift is not None:
        np.minimum(out - shift, LARGEST_EXPONENT, out=out)
    return np.exp(out, out=out)


class NonTargets:
    """The non-targets of trials sorted by set size, in dense blocks with no padding."""

    def __init__(
        self,
        displays: Displays,
        error: Floats,
        order: Ints,
        distances: bool,
        cell: Ints | None = None,
    ) -> None:
        """Trials with the same `cell`, if it is given, have the same kappa and decay."""
        self._cell, self._calls = None if cell is None else cell[order], 0
        self._same_drops: Repeats | None = None
        self._same_distances: Repeats | None = None
        self._blocks: list[tuple[slice, Offsets, Floats | None]] = []
        sizes = displays.set_size[order]
        edges = np.flatnonzero(np.diff(sizes, prepend=1, append=0)).tolist()
        for first, last in pairwise(edges):
            others = int(sizes[first]) - 1
            step = max(_BLOCK_ITEMS // others, 1)
            for start in range(first, last, step):
                span = slice(start, min(start + step, last))
                rows = order[span]
                angles = np.subtract(error[rows], displays.colours[rows, :others].T, order="C")
                far = None
                if distances and displays.distances is not None:
                    far = np.ascontiguousarray(displays.distances[rows, :others].T)
                self._blocks.append((span, Offsets(angles), far))
        self._alone = edges[0] if edges else len(sizes)
        scratch = np.empty(3 * max((block[1].drop.size for block in self._blocks), default=0))
        self._scratch = [
            scratch[: 3 * offsets.drop.size].reshape(3, *offsets.drop.shape)
            for _, offsets, _ in self._blocks
        ]

    def sum_into(
        self,
        out: Floats,
        kappa: Floats,
        decay: Floats | None = None,
        turn: Floats | None = None,
        shift: Floats | None = None,
        moments: bool = True,
    ) -> None:
        """Fill `out[weight, moment, trial]` with sums over each trial's non-targets.

        The weights are the height and, with distances, height * cue and the cue alone.
        The moments are 1, the drop and, with a turn, the sine. The heights have no use for
        the distance, nor the cue for the drop: `out[2]` holds the sums of the cue, of
        cue * distance and of height * cue * distance. Without `moments` only the first are filled.
        """
        self._calls += 1
        if self._calls == _CALLS_BEFORE_SORTING and self._blocks and self._cell is not None:
            self._find_repeats(self._cell, drops=turn is None)
        rate = None if decay is None else -decay
        same_drops = self._same_drops if turn is None and shift is None else None
        known_heights = same_drops and same_drops.exponentials(kappa)
        same_distances = self._same_distances
        known_cues = (
            same_distances.exponentials(rate) if same_distances and rate is not None else None
        )
        out[..., : self._alone] = 0
        for block, (span, offsets, far) in enumerate(self._blocks):
            scratch, used = self._scratch[block], 1
            drop, sine = offsets.turned(None if turn is None else turn[:, span], moments)
            if known_heights:
                known_heights(block, scratch[0])
            else:
                heights(drop, kappa[span], None if shift is None else shift[span], scratch[0])
            if far is not None and rate is not None:
                used = 2
                if known_cues:
                    known_cues(block, scratch[2])
                else:
                    heights(far, rate[span], None, scratch[2])
                np.multiply(scratch[0], scratch[2], out=scratch[1])
                np.add.reduce(scratch, axis=1, out=out[:, 0, span])
                if moments:
                    np.einsum("wit,it->wt", scratch[:0:-1], far, out=out[2, 1:3, span])
            else:
                np.add.reduce(scratch[0], axis=0, out=out[0, 0, span])
            if moments:
                np.einsum("wit,it->wt", scratch[:used], drop, out=out[:used, 1, span])
            if sine is not None:
                np.einsum("wit,it->wt", scratch[:used], sine, out=out[:used, 2, span])

    def _find_repeats(self, cell: Ints, drops: bool) -> None:
        if drops:
            blocks = [(span, offsets.drop) for span, offsets, _ in self._blocks]
            self._same_drops = Repeats.among(blocks, cell)
        if blocks := [(span, far) for span, _, far in self._blocks if far is not None]:
            self._same_distances = Repeats.among(blocks, cell)
