"""Trials as the models see them."""

from dataclasses import dataclass, replace

import numpy as np

from imm.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Displays:
    """What each trial showed: a row per trial, a column per non-target, NaN past the set size."""

    set_size: Ints
    colours: Floats  # relative to the target, in radians
    distances: Floats | None = None  # from the cued place
    # Columns: the target on the wheel, and the previous target and response relative to it.
    context: Floats | None = None

    def __len__(self) -> int:
        return len(self.set_size)

    def take(self, rows: Ints | Flags | slice) -> "Displays":
        known = (None if each is None else each[rows] for each in (self.distances, self.context))
        return Displays(self.set_size[rows], self.colours[rows], *known)


@dataclass(frozen=True)
class Responses:
    """What the person did on each trial."""

    error: Floats  # response minus target, in radians
    rt: Floats | None = None  # in seconds; NaN where a trial has none
    deadline: float | None = None  # if there is one, a trial without a time timed out at it
    step: Floats | None = None  # between the wheel's options, in radians; 0 where it has none

    def __len__(self) -> int:
        return len(self.error)

    def take(self, rows: Ints | Flags | slice) -> "Responses":
        rt, step = (None if each is None else each[rows] for each in (self.rt, self.step))
        return replace(self, error=self.error[rows], rt=rt, step=step)

    @property
    def durations(self) -> Floats:
        """How long each trial lasted: until the response, or else until the deadline."""
        rt = np.asarray(self.rt)
        return rt if self.deadline is None else np.fmin(rt, self.deadline)
