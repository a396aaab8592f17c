"""Where a model's derived probabilities are reported, and their values there."""

import numpy as np

from imm.arrays import Floats, Ints
from imm.design.cell_design import Design
from imm.design.conditions import Cell, combinations
from imm.models.observations import Displays

_VALUES_AT_ONCE = 60_000


class DerivedLines:
    """A place is one group's condition, at one set size if the model's weights depend on that.

    If they depend on the items' distances too, its value is the mean over its own displays.
    """

    def __init__(
        self,
        design: Design,
        displays: Displays,
        cell: Ints,
        group: Ints,
        effects: bool = False,
    ) -> None:
        """`cell` and `group` are those of each trial. With `effects`, people have own places."""
        self._model, self._displays = design.model, displays
        self.quantities = self._model.derived
        self.reads = [n for n in design.model.names if any(n in q.reads for q in self.quantities)]
        lines, factors = design.lines_of(self.reads, effects)
        sizes = displays.set_size * any(q.by_set_size for q in self.quantities)
        run = combinations(design.table, factors)[0]
        key = (run[cell].astype(np.int64) * (group.max() + 1) + group) * (sizes.max() + 1) + sizes
        self._order = np.lexsort((self._crowding(), key))
        _, starts, counts = np.unique(key[self._order], return_index=True, return_counts=True)
        first = self._order[starts]
        free = np.isnan(design.held[[design.model.names.index(name) for name in self.reads]])
        lines = [line for line in lines if free[:, line.index].any()]
        found = [np.flatnonzero(run[cell[first]] == run[line.index]) for line in lines]
        places = np.concatenate([np.zeros(0, np.intp), *found])
        owners = [line for line, own in zip(lines, found, strict=True) for _ in own]
        self._starts, self._counts, first = starts[places], counts[places], first[places]
        self.group, self.set_size = group[first], displays.set_size[first]
        self.index = np.array([line.index for line in owners], dtype=np.intp)
        self.free = free[:, self.index].sum(axis=0)  # how many parameters move each place
        named = np.ptp(sizes) > 0 and design.set_size_column not in design.settings.by
        self.cells: list[Cell] = [
            {**line.cell, **({design.set_size_column: size} if named else {})}
            for line, size in zip(owners, self.set_size.tolist(), strict=True)
        ]

    def _crowding(self) -> Floats:
        """An order in which evenly spaced displays stand for all. Those of one item come last."""
        distances = self._displays.distances
        if not self._model.uses_distances or distances is None or not distances.size:
            return -self._displays.set_size.astype(np.float64)
        shown = distances[distances > 0]
        unit = shown.mean() / 2 if len(shown) else 1.0
        return np.asarray(-np.nansum(np.exp(-distances / unit), axis=1))

    def reported(self) -> list[tuple[int, int]]:
        """Each quantity and place, but for swaps where there is nothing to swap with."""
        return [
            (row, place)
            for row, quantity in enumerate(self.quantities)
            for place, size in enumerate(self.set_size.tolist())
            if size > 1 or quantity.name != "p_swap"
        ]

    def __call__(self, values: Floats, most: int | None = None) -> Floats:
        """From (point, parameter, place) to (point, quantity, place), by `most` displays."""
        counts = self._counts.clip(max=most if self._model.uses_distances else 1)
        place, edges = np.arange(len(counts)).repeat(counts), counts.cumsum() - counts
        share = (np.arange(len(place)) - edges[place] + 0.5) / counts[place]
        steps = share * self._counts[place] * self._model.uses_distances
        rows = self._order[self._starts[place] + steps.astype(np.intp)]
        found, step = [], _VALUES_AT_ONCE // len(rows) + 1
        for some in (values[first : first + step] for first in range(0, len(values), step)):
            flat = some[..., place].swapaxes(0, 1).reshape(values.shape[1], -1)
            derived = self._model.derive(
                dict(zip(self._model.names, flat, strict=True)),
                self._displays.take(np.tile(rows, len(some))),
            )
            each = np.stack([derived[q.name].reshape(len(some), -1) for q in self.quantities], 1)
            found.append(np.add.reduceat(each, edges, axis=2) / counts)
        return np.concatenate(found).clip(0, 1)


def corrected(values: Floats, rough: Floats, exact: Floats) -> Floats:
    """Values from a few displays, plus what those miss at one point, fading towards 0 and 1."""
    fade = np.minimum(values / rough.clip(1e-12), (1 - values) / (1 - rough).clip(1e-12))
    return np.asarray(values + (exact - rough) * fade).clip(0, 1)
