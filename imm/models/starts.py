"""Starting values that depend on the data. Each group's come from its own trials alone."""

import numpy as np

from imm.arrays import Floats
from imm.models.likelihood import CellIndex
from imm.models.model import Model
from imm.models.observations import Displays

MEAN_ARC = 1.7  # between items on a circle, the layout that the starts of rates are given for


def mean_direction(error: Floats, cells: CellIndex) -> Floats:
    return np.arctan2(_group_sums(np.sin(error), cells), _group_sums(np.cos(error), cells))


def in_distance_units(
    model: Model, starts: list[dict[str, Floats | float]], displays: Displays, cells: CellIndex
) -> list[dict[str, Floats | float]]:
    """Rescale the rates per unit of distance, since the unit may be a pixel."""
    if displays.distances is None:
        return starts
    total = _group_sums(np.nansum(displays.distances, axis=1), cells)
    count = _group_sums(displays.set_size.astype(np.float64) - 1, cells)
    scale = np.divide(MEAN_ARC * count, total, out=np.ones_like(total), where=total > 0)
    rates = {p.name for p in model.parameters if p.per_distance}
    return [start | {name: start[name] * scale for name in rates & set(start)} for start in starts]


def _group_sums(per_trial: Floats, cells: CellIndex) -> Floats:
    """For each cell, the sum over its whole group."""
    group = np.zeros(cells.count, np.intp) if cells.group is None else cells.group
    sums = np.bincount(group[cells.of_trial], per_trial, cells.count)
    return np.asarray(sums, dtype=np.float64)[group]
