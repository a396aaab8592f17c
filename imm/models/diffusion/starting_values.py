"""Where a search for a diffusion model's optimum should start."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from imm.arrays import Floats, Ints
from imm.models.contaminants import Spans
from imm.models.likelihood import CellIndex
from imm.models.numerics.collapse import Form
from imm.models.starts import mean_direction

_KAPPA = 4.0
_FALL = 0.4  # of a collapsing threshold, by the time of the slowest trial
_OTHER_STARTS = {"drift_sd": 0.5, "p_contaminant": 0.005, "p_outlier": 0.02}


class StartingValues:
    """Works on summaries of each group's trials."""

    def __init__(
        self, names: Sequence[str], error: Floats, rt: Floats, cells: CellIndex, form: Form
    ) -> None:
        self._form = form
        self._names, self._error, self._rt, self._cells = names, error, rt, cells
        of_cell = np.zeros(cells.count, np.intp) if cells.group is None else cells.group
        self._of_cell = np.unique(of_cell, return_inverse=True)[1]
        self._of_trial = self._of_cell[cells.of_trial]
        self._sizes = np.bincount(self._of_trial)

    def spans(self) -> Spans:
        return self._cells.spans or Spans.of(self._rt, self._of_trial)

    @cached_property
    def _sorted(self) -> Floats:
        return self._rt[np.lexsort((self._rt, self._of_trial))]

    @property
    def _must_explain_all(self) -> bool:
        strays = any(map(self._cells.needs, ("p_contaminant", "p_outlier")))
        return not (strays or self._cells.outlier_density)

    def _quantile(self, level: float) -> Floats:
        first = self._sizes.cumsum() - self._sizes
        rows: Ints = first + (level * (self._sizes - 1)).astype(np.intp)
        return self._sorted[rows]

    def _mean(self, per_trial: Floats) -> Floats:
        return np.bincount(self._of_trial, per_trial) / self._sizes

    def _edge(self, level: float, lead: float) -> Floats:
        """An ndt before a quantile, by `lead` times that quantile's distance from the median."""
        early = self._quantile(level)
        return np.maximum(early - lead * (self._quantile(0.5) - early) - 1e-3, early / 3)

    def starts(self, weights: Sequence[Mapping[str, float]]) -> list[dict[str, Floats | float]]:
        """Match the times' median and leading edge, which a few fast guesses do not move."""
        ndt = self._edge(0.05, 1)
        if self._must_explain_all:
            ndt = np.minimum(ndt, self._edge(0, 0.2))
        threshold = np.sqrt((self._quantile(0.5) - ndt) * (_KAPPA + 1.2))
        found = {"threshold": threshold, "ndt": ndt, "drift": _KAPPA / threshold}
        found["collapse"] = _FALL / self._quantile(1) * threshold**self._form.length_power
        start = {name: value[self._of_cell] for name, value in found.items()}
        start["ndt_range"] = start["ndt"] / 4
        start["drift_angle"] = mean_direction(self._error, self._cells)
        return [{**start, **_OTHER_STARTS, **own} for own in weights]

    def restarts(self, best: Floats) -> list[Floats]:
        """Each fast trial may be explained or left as an outlier, and that makes several optima.

        So come at them from both sides: with every trial explained, and with the fastest given up.
        """
        edges = [self._edge(0, 0.2), self._edge(0.1, 0.3)] if self._cells.needs("ndt") else []
        return [self._with_ndt(best, ndt) for ndt in edges]

    def _with_ndt(self, values: Floats, ndt: Floats) -> Floats:
        """The values with another mean ndt, but the same errors and about the same median time."""
        moved = dict(zip(self._names, values, strict=True))
        median, before = self._quantile(0.5), self._mean(moved["ndt"][self._cells.of_trial])
        stretch = np.sqrt((median - ndt) / np.maximum(median - before, 1e-3))[self._of_cell]
        moved["ndt"] = moved["ndt"] * (ndt / before)[self._of_cell]
        moved["threshold"], moved["drift"] = moved["threshold"] * stretch, moved["drift"] / stretch
        if self._must_explain_all and self._form.length_power:
            # A linear threshold must still be open at the slowest trial.
            fallen = moved["collapse"] * self._quantile(1)[self._of_cell]
            moved["threshold"] = np.maximum(moved["threshold"], 1.1 * fallen)
        moved["collapse"] = moved["collapse"] / self._form.rate(stretch, np.ones(1))
        return np.array([*moved.values()])
