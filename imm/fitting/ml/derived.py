"""Derived probabilities, with 95% intervals that cost no further evaluation of the likelihood.

The walks to the parameters' intervals end on the likelihood's contour, so a derived quantity's own
profile interval holds its values at all those points. If one parameter sets it, or the sum of the
shares, they are its ends. Else the interval also spans one from the curvature, which finds the
directions between the walks.
"""

import math

import numpy as np

from imm.arrays import Flags, Floats
from imm.design.derived_lines import DerivedLines, corrected
from imm.design.values import Status
from imm.fitting.ml.objective import Space
from imm.fitting.ml.profile import DROP, Contour
from imm.results.estimate import Estimate

_DISPLAYS = 12  # that stand for a place's own, where only a change is wanted
_NUDGE = 1e-5
_LEAST_CURVATURE = 0.05  # on a plateau, gradient and curvature are both rounding errors
_AS_GOOD_AS_0 = 2e-4


class DerivedEstimates:
    """`values` is (quantity, place), and `ends` is (end, quantity, place)."""

    def __init__(self, space: Space, points: Floats, contour: Contour) -> None:
        self._space, groups = space, space.groups
        group = space.everyone.repeat(groups.sizes)
        self.lines = lines = DerivedLines(space.design, groups.displays, groups.cell, group)
        self.values, self.ends = np.zeros((0, 0)), np.zeros((2, 0, 0))
        if not lines.cells:
            return
        inside = (points > space.low + _NUDGE) & (points < space.high - _NUDGE)
        count = points.shape[1]
        nudged = points + _NUDGE * np.eye(count)[:, None] * inside
        extremes = contour.points.reshape(len(points), -1, count).swapaxes(0, 1)
        natural = self._natural(np.concatenate([points[None], nudged, extremes]))
        self.values, rough = lines(natural[:1])[0], lines(natural, _DISPLAYS)
        self._rough = rough[0]
        slopes, reached = (rough[1 : 1 + count] - rough[0]) / _NUDGE, rough[1 + count :]
        both = inside[:, :, None] & inside[:, None]
        covariance = np.linalg.inv(contour.curvature * both + _LEAST_CURVATURE * np.eye(count))
        variance = np.zeros_like(self.values)
        for each, own in enumerate(covariance):
            mine = lines.group == each
            variance[:, mine] = (np.tensordot(own, slopes[..., mine], 1) * slopes[..., mine]).sum(0)
        walked = all(space.design.model.parameter(name).link == "share" for name in lines.reads)
        variance *= (lines.free > 1) & (not walked)
        curved = _ends(self.values, np.sqrt(2 * DROP * variance.clip(0)))
        reached = corrected(reached, self._rough, self.values)
        every = np.concatenate([reached, curved, self.values[None]])
        self.ends = np.array([every.min(axis=0), every.max(axis=0)])

    def _natural(self, points: Floats) -> Floats:
        """From (point, group, coordinate) to (point, parameter, place)."""
        space, lines = self._space, self.lines
        return np.array(
            [space.values(each, space.everyone)[lines.group, :, lines.index].T for each in points]
        )

    def places(self, group: int) -> list[tuple[int, int]]:
        return [each for each in self.lines.reported() if self.lines.group[each[1]] == group]

    def at(self, values: Floats) -> Floats:
        """Every place, at natural values (point, parameter, cell) of one group."""
        rough = self.lines(values[..., self.lines.index], _DISPLAYS)
        return corrected(rough, self._rough, self.values)

    def estimates(self, settled: Flags) -> list[dict[str, Estimate]]:
        """Each group's, by name."""
        found: list[dict[str, Estimate]] = [{} for _ in settled]
        numbers = np.array([self.values, *self.ends])
        numbers = np.where(abs(numbers - numbers.round()) < _AS_GOOD_AS_0, numbers.round(), numbers)
        rows, groups = np.moveaxis(numbers, 0, 2).tolist(), self.lines.group.tolist()
        for row, place in self.lines.reported():
            value, lower, upper = rows[row][place]
            status: Status = "at_bound" if value in (0, 1) else "ok"
            if not settled[groups[place]]:
                status, lower, upper = "not_converged", math.nan, math.nan
            elif (lower, upper) == (0, 1):
                status = "unlimited"
            name, cell = self.lines.quantities[row].name, self.lines.cells[place]
            each = Estimate(name, cell, value, lower, upper, status)
            found[groups[place]][each.name] = each
        return found


def _ends(value: Floats, half: Floats) -> Floats:
    """A probability's interval leans away from 0 and 1, but its error does not vanish there."""
    half = half.clip(1e-12)
    stretch = 1 + 2 * half
    angle = np.arcsin(np.sqrt((value + half) / stretch))
    reach = half / stretch / np.sin(2 * angle)
    ends = np.sin(np.clip([angle - reach, angle + reach], 0, np.pi / 2)) ** 2 * stretch - half
    return np.asarray(ends).clip(0, 1)
