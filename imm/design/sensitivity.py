"""What the trials can tell apart, from the rank of the Jacobian of each cell's mixture weights.

The trials inform the parameters of the weights only through those weights. Set size 1 has one
free weight, and non-targets that are all equally far from the cue add just one more.
"""

from collections.abc import Mapping

import numpy as np

from imm.arrays import Floats, Ints
from imm.design.links import Links
from imm.models.model import Model
from imm.models.observations import Displays

_STEP = 1e-5
_FLAT = 1e-7  # a smaller slope is an error of the differences


class Probes:
    """At most two displays a cell, which show all that its trials can say about the weights."""

    def __init__(self, model: Model, displays: Displays, cell: Ints, count: int) -> None:
        self.has_others = np.bincount(cell, displays.set_size > 1, count) > 0
        self._has_lone = np.bincount(cell, displays.set_size == 1, count) > 0
        self._span = np.tile([0.5, 1.0], (count, 1))  # the least and greatest distance
        if model.uses_distances and displays.distances is not None and self.has_others.any():
            self._span[:] = np.nan
            for end, extreme in zip(self._span.T, (np.fmin, np.fmax), strict=True):
                extreme.at(end, cell, extreme.reduce(displays.distances, axis=1))
            self._span = (self._span / (np.nanmax(self._span) or 1)).round(6)
        self._equidistant = self._span[:, 0] == self._span[:, 1]

    @property
    def informative(self) -> bool:
        """Whether every cell informs every weight by itself."""
        return bool(self.has_others.all() and not self._equidistant.any())

    @property
    def shared_distances(self) -> Floats:
        """In each cell, the distance of all its non-targets; -1 if they differ."""
        return np.where(self._equidistant, self._span[:, 0], -1)

    def displays(self) -> tuple[Ints, Displays]:
        """The displays, and the cell of each."""
        lone, others = np.flatnonzero(self._has_lone), np.flatnonzero(self.has_others)
        span = np.where(self._equidistant[:, None], self._span, [0.2, 1.0])
        distances = np.vstack([np.full((len(lone), 2), np.nan), span[others]])
        sizes = np.repeat([1, 3], [len(lone), len(others)])
        return np.concatenate([lone, others]), Displays(sizes, 0 * distances, distances)


def shared_distances(model: Model, displays: Displays, cell: Ints, rows: Ints) -> bytes:
    """Equal for groups of rows whose distances tell the same parameters apart."""
    if not model.uses_distances:
        return b""
    present, own = np.unique(cell[rows], return_inverse=True)
    return Probes(model, displays.take(rows), own, len(present)).shared_distances.tobytes()


def weight_parameters(model: Model) -> list[str]:
    """Those that act only through the weights, if the model has non-targets."""
    if all(p.without_non_targets is None for p in model.parameters):
        return []
    return [
        p.name
        for p in model.parameters
        if p.without_non_targets is not None or p.link == "share" or p.name in model.relative
    ]


class Sensitivity:
    """The directions in which the weights' predictors can move without changing any weight."""

    def __init__(
        self, model: Model, probes: Probes, held: Floats, matrices: Mapping[str, Floats]
    ) -> None:
        """`matrices` have independent columns, and rows of 0 for the cells that are held."""
        self._bases = {name: np.linalg.qr(matrix).Q for name, matrix in matrices.items()}
        # Rows of at most unit length make the slopes independent of the predictors' units.
        for basis in self._bases.values():
            basis /= np.linalg.norm(basis, axis=1).max() or 1
        jacobian = self._jacobian(model, probes, held)
        _, sizes, directions = np.linalg.svd(np.linalg.qr(jacobian, mode="r"))
        self.rank = int((sizes > _FLAT).sum())
        self.spare: int = jacobian.shape[1] - self.rank
        edges = np.cumsum([basis.shape[1] for basis in self._bases.values()])
        self._flat = np.split(directions[self.rank :].T, edges[:-1])

    def ridges(self) -> dict[str, Floats]:
        """For each parameter, (cell, direction): joint changes that fit exactly as well."""
        return {
            name: (basis @ flat).round(5)
            for (name, basis), flat in zip(self._bases.items(), self._flat, strict=True)
        }

    def _jacobian(self, model: Model, probes: Probes, held: Floats) -> Floats:
        """At a point with no coincidences, where the rank is the one that holds almost always."""
        bases, rng = list(self._bases.values()), np.random.default_rng(0)
        point = np.array([basis @ rng.uniform(-0.7, 0.7, basis.shape[1]) for basis in bases])
        # A probability for each non-target must be small, or together they would pass 1.
        point -= np.array([[2.0 * (model.parameter(name).link == "logit")] for name in self._bases])
        steps = _STEP * np.eye(len(bases))[..., None]
        held = held.copy()
        for row, parameter in enumerate(model.parameters):
            if parameter.name not in self._bases:
                held[row, np.isnan(held[row])] = parameter.start
        cell, displays = probes.displays()
        links = Links(model, list(self._bases), held)
        values = np.hstack(list(links.values(np.vstack([point + steps, point - steps]))[..., cell]))
        shown = displays.take(np.tile(np.arange(len(cell)), 2 * len(bases)))
        weights = model.components(dict(zip(model.names, values, strict=True)), shown).weights
        above, below = weights.reshape(2, len(bases), len(cell), -1)
        slopes = (above - below) / (2 * _STEP)
        blocks = [s[..., None] * basis[cell, None] for s, basis in zip(slopes, bases, strict=True)]
        return np.concatenate(blocks, axis=2).reshape(slopes[0].size, -1)
