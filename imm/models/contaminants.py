"""When the responses come that are no part of a diffusion process. All are uniform in angle.

Contaminants (`p_contaminant`) are fast guesses and, rarely, lapses of any length. The model's own
guesses are slow, so they lend this component no support, and its share needs no cap. Outliers
(`p_outlier`) are uniform over the observed times, and do compete with the guesses.
"""

from dataclasses import dataclass

import numpy as np

from imm.arrays import Flags, Floats, Ints

_EARLY = 0.2  # fast guesses have died out by this quantile of the times
_FLAT = 0.5  # until this share of that time they are uniform, and then they taper off
_LAPSES = 0.02  # enough that one very slow trial moves nothing, too few to stand in for guesses
_NARROWEST = 1e-3  # seconds: equal times still give a finite density


@dataclass(frozen=True)
class Spans:
    """For each trial, three landmarks among the times of the trials that are fitted with it."""

    fastest: Floats
    early: Floats
    slowest: Floats

    @classmethod
    def of(cls, times: Floats, group: Ints | None = None) -> "Spans":
        """`group` numbers each trial's fit. A trial that timed out has the deadline as its time."""
        group = np.zeros(len(times), np.intp) if group is None else group
        sizes, ordered = np.bincount(group), times[np.argsort(group, kind="stable")]
        first = sizes.cumsum() - sizes
        for own in np.split(ordered, first[1:]):  # many times quicker than np.lexsort
            own.sort()
        rows = [first + (level * (sizes - 1)).astype(np.intp) for level in (0, _EARLY, 1)]
        fastest, early, slowest = (ordered[row][group] for row in rows)
        slowest = np.maximum(slowest, np.maximum(fastest, 0) + _NARROWEST)
        return cls(fastest, np.maximum(early, _NARROWEST), slowest)

    def take(self, rows: Ints | Flags) -> "Spans":
        return Spans(self.fastest[rows], self.early[rows], self.slowest[rows])

    def outlier_density(self) -> Floats:
        return 1 / (self.slowest - self.fastest)

    def contaminant_density(self, times: Floats) -> Floats:
        taper = np.clip((1 - times / self.early) / (1 - _FLAT), 0, 1)
        fast = taper * 2 / ((1 + _FLAT) * self.early)
        return (1 - _LAPSES) * fast + _LAPSES / (2 * self.slowest)

    def contaminants_after(self, deadline: float) -> Floats:
        """The share that miss a deadline. No outlier does, and no fast guess."""
        return _LAPSES * (1 - deadline / (2 * self.slowest))

    def draw_outliers(self, rng: np.random.Generator) -> Floats:
        return rng.uniform(self.fastest, self.slowest)

    def draw_contaminants(self, rng: np.random.Generator) -> Floats:
        lapse, wide, narrow = rng.random((3, len(self.early)))
        # The taper is that of a uniform time before an end that lies between the two corners.
        end = np.sqrt(_FLAT**2 + narrow * (1 - _FLAT**2))
        return np.asarray(wide * np.where(lapse < _LAPSES, 2 * self.slowest, end * self.early))
