"""Where a search for a diffusion model's optimum should start."""

from typing import TYPE_CHECKING

import numpy as np

from imm.circular import Floats, Ints
from imm.models.likelihood import Cells, Likelihood
from imm.models.observations import Displays

if TYPE_CHECKING:
    from imm.models.diffusion import Diffusion

_NARROWEST_RANGE = 1e-3  # seconds: equal times still give outliers a finite density


class Search:
    """Summaries of each group's trials, spread over its cells."""

    def __init__(
        self, model: "Diffusion", displays: Displays, error: Floats, rt: Floats, cells: Cells
    ) -> None:
        self._model, self._error, self._rt, self._cells = model, error, rt, cells
        of_cell = np.zeros(cells.count, np.intp) if cells.group is None else cells.group
        self._of_cell = np.unique(of_cell, return_inverse=True)[1]
        self._of_trial = self._of_cell[cells.of_trial]
        self._sizes = np.bincount(self._of_trial)
        self._first = self._sizes.cumsum() - self._sizes
        self._sorted = rt[np.lexsort((rt, self._of_trial))]
        ranges = self._quantile(1) - self._quantile(0)
        self.time_ranges = np.maximum(ranges, _NARROWEST_RANGE)[self._of_cell]

    def _quantile(self, level: float) -> Floats:
        rows: Ints = self._first + (level * (self._sizes - 1)).astype(np.intp)
        return self._sorted[rows]

    def _mean(self, per_trial: Floats) -> Floats:
        return np.bincount(self._of_trial, per_trial) / self._sizes

    def starts(self) -> list[dict[str, Floats | float]]:
        early, median = self._quantile(0.05), self._quantile(0.5)
        ndt = np.maximum(2 * early - median, early / 3)
        if not (self._cells.needs("p_outlier") or self._cells.outlier_density):
            ndt = np.minimum(ndt, 0.9 * self._quantile(0))
        x, y = self._mean(np.cos(self._error)), self._mean(np.sin(self._error))
        kappa = np.full(len(x), 4.0)
        threshold = np.sqrt((median - ndt) * (kappa + 1.2))
        found = {
            "threshold": threshold,
            "ndt": ndt,
            "drift": kappa / threshold,
            "drift_angle": np.arctan2(y, x),
            "ndt_range": ndt / 4,
        }
        start = {name: value[self._of_cell] for name, value in found.items()}
        return [{**start, "drift_sd": 0.5, "p_outlier": 0.003, **own} for own in self._model.starts]

    def restarts(self, best: Floats, likelihood: Likelihood) -> list[Floats]:
        return []
