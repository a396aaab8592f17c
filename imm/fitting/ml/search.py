"""A search from several starts for each group's maximum likelihood."""

from dataclasses import dataclass

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.fitting.ml.newton import minimise
from imm.fitting.ml.objective import Objective, Position, Space
from imm.progress import Ticks

GAIN = 1e-3  # a log-likelihood higher by less is the same optimum
_ROUNDS = 4
_OFF_KINK = 1e-9


@dataclass(frozen=True)
class Optima:
    """Every local optimum found so far, of any group."""

    group: Ints
    found: Position
    converged: Flags

    def __add__(self, other: "Optima") -> "Optima":
        pairs = zip(vars(self.found).values(), vars(other.found).values(), strict=True)
        return Optima(
            np.concatenate([self.group, other.group]),
            Position(*map(np.concatenate, pairs)),
            np.concatenate([self.converged, other.converged]),
        )

    @property
    def best(self) -> Ints:
        """For each group in turn, the index of its best optimum."""
        order = np.lexsort((self.found.cost + 1e-6 * ~self.converged, self.group))
        return order[np.flatnonzero(np.diff(self.group[order], prepend=-1))]


class Search:
    """A likelihood with kinks is smooth between them, so each piece gets a search of its own."""

    def __init__(self, space: Space) -> None:
        self.space = space
        kinks = space.design.model.kinks(space.groups.displays.set_size)
        # Kinked parameters have the log link. Each entry is (group, edge).
        self._edges: dict[int, Floats] = {}
        for index, parameter in enumerate(space.coordinates.parameters):
            if parameter.name in kinks:
                inner = kinks[parameter.name][kinks[parameter.name] < parameter.bounds[1]]
                flat = np.log(inner)[:, None, None] + np.zeros(space.low.shape)
                points = space.coordinates.points(flat, space.knees)[..., index]
                self._edges[index] = np.vstack(
                    [space.low[:, index], points, space.high[:, index]]
                ).T

    def run(self) -> Ticks[Optima]:
        space = self.space
        starts = list(space.points(space.starts))
        if self._edges:
            starts = [each for start in starts for each in self._in_pieces(start, *self._edges)]
        optima = yield from self.polish(
            np.tile(space.everyone, len(starts)), np.concatenate(starts)
        )
        crossed = self._crossed(optima.found.point.reshape(len(starts), *space.low.shape))
        open_ = space.everyone
        for _ in range(_ROUNDS):
            before = optima.found[optima.best]
            starts = crossed + self._restarts(before.point)
            group = np.tile(open_, len(starts))
            points = np.array([start[open_] for start in starts]).reshape(-1, space.low.shape[1])
            new = abs(points - before.point[group]).max(axis=1) > 0.01
            if not new.any():
                break
            known = before[group[new]]
            known.cost[~optima.converged[optima.best][group[new]]] = np.inf
            optima += yield from self.polish(group[new], points[new], known)
            open_ = np.flatnonzero(optima.found.cost[optima.best] < before.cost - GAIN)
            crossed = []
            if not len(open_):
                break
        return optima

    @property
    def kinked(self) -> int:
        """How many coordinates have kinks."""
        return len(self._edges)

    def box(self, group: Ints, points: Floats) -> tuple[Floats, Floats]:
        """The smooth piece around each point."""
        low, high = self.space.low[group], self.space.high[group]
        for index, edges in self._edges.items():
            piece = (points[:, index, None] >= edges[group, 1:-1]).sum(axis=1)
            low[:, index] = edges[group, piece] + _OFF_KINK
            high[:, index] = edges[group, piece + 1] - _OFF_KINK
        return low, high

    def polish(self, group: Ints, starts: Floats, known: Position | None = None) -> Ticks[Optima]:
        """The optimum that each start leads to. One that nears a `known` optimum stops there."""
        low, high = self.box(group, starts)
        starts, parts = np.clip(starts, low, high), []
        for some in self.space.portions(group):
            objective = Objective(self.space, group[some], low[some], high[some])
            ended = yield from minimise(objective, starts[some], known and known[some])
            parts.append(Optima(group[some], *ended))
        return sum(parts[1:], parts[0])

    def _in_pieces(self, points: Floats, *indices: int) -> list[Floats]:
        """The points with these coordinates moved into each piece in turn."""
        moved = np.repeat(points[None], self._edges[indices[0]].shape[1] - 1, axis=0)
        for index in indices:
            low, high = self._edges[index].T[:-1], self._edges[index].T[1:]
            moved[..., index] = np.maximum((low + high) / 2, high - 0.5)
            moved[-1, :, index] = np.minimum(moved[-1, :, index], low[-1] + 0.1)
        return list(moved)

    def _crossed(self, optima: Floats) -> list[Floats]:
        """A start in which each cell has the values of whichever optimum suits it best."""
        space = self.space
        touches = space.coordinates.basis != 0
        if len(optima) == 1 or (touches == touches[0]).all():
            return []
        predictors = [space.predictors(points, space.everyone) for points in optima]
        logliks = np.array([space.batch.by_cell(each)[0] for each in predictors])
        choice = (np.nan_to_num(logliks, nan=-1e100, neginf=-1e100) @ touches.T).argmax(axis=0)
        return list(np.take_along_axis(optima, choice[None], axis=0))

    def _restarts(self, best: Floats) -> list[Floats]:
        space, batch = self.space, self.space.batch
        tables = batch.likelihood.restarts(batch.flat(space.values(best, space.everyone)))
        starts = [space.points(space.design.links.predictors(batch.stacked(t))) for t in tables]
        if len(self._edges) > 1:
            starts += [each for index in self._edges for each in self._in_pieces(best, index)]
        return starts
