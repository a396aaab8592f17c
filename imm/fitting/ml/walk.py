"""The extreme of a quantity on a contour of the likelihood, as by Venzon & Moolgavkar (1988).

An end of a profile-likelihood interval is the largest (or smallest) value of a quantity q(x) among
the points x whose cost f(x), the negative log-likelihood, is at most `limit`. A walk finds it
directly, and never traces the profile.

At x, let g and H be the gradient and Hessian of f, and d the gradient of q, negated for a lower
end. With q taken as linear and f as quadratic, the step s solves

    maximise d's  subject to  g's + s'Hs / 2 = limit - f(x).

Lagrange's condition is g + Hs = t d for some t >= 0, so

    s = n + t H^-1 d,  where n = -H^-1 g is Newton's step.

In the constraint the terms linear in t cancel, which leaves g'n / 2 + t^2 d'H^-1 d / 2, so

    t = sqrt(2 (limit - f(x) - g'n / 2) / d'H^-1 d).

From the optimum, where g = 0, this is the step to the end of the Wald interval. Repeated, it comes
to rest where f = limit and g is parallel to d, which defines the profile's end. If even the
quadratic's minimum is above the limit, t is 0 and the step leads back towards the contour.

`newton.bounded_step` solves this for the coordinates that are not held at a bound or at the edge of
the trust region. H follows by BFGS updates, and is measured afresh every few steps. A walk that
reaches the end of the quantity's range inside the contour leaves that end of the interval open.
"""

from dataclasses import dataclass

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.fitting.ml.hessian import Hessian, dot
from imm.fitting.ml.newton import bounded_step, expected_change, snap_to_bounds
from imm.fitting.ml.objective import Objective, Position
from imm.fitting.ml.quantities import Quantities
from imm.progress import Ticks

_MOST_STEPS = 80


@dataclass(frozen=True)
class Ends:
    """An entry per walk."""

    value: Floats  # infinite if it reached the end of the range
    settled: Flags
    passed: Position  # the best fit on its way
    safe: Position  # its last point inside the contour
    point: Floats  # where it found the value


@dataclass(frozen=True)
class Walk:
    """Searches that push a quantity down (`end` 0) or up (1) until the cost reaches `limit`."""

    objective: Objective
    quantities: Quantities
    which: Ints
    end: Ints
    limit: Floats

    def run(self, here: Position, hessian: Hessian) -> Ticks[Ends]:
        objective, side = self.objective, 2.0 * self.end - 1
        running = np.arange(len(side))
        unsettled = np.zeros(len(side), bool)
        ends = Ends(-side * np.inf, unsettled, here[running], here[running], here.point.copy())
        radius, last = np.ones(len(side)), np.zeros_like(here.point)
        safe, first_hessian = ends.safe, hessian[running]
        refresh = max(len(objective.space.pattern.nudges), 5)
        for count in range(1, _MOST_STEPS):
            if count % refresh == 0:
                hessian = yield from objective.curvature(here, running)
            step, going = self._next(ends, running, here, hessian, radius)
            # A step may have jumped to another mode that does not reach the contour: go back.
            gain = np.maximum(-expected_change(here.gradient, hessian, step), 0)
            lost = np.flatnonzero(
                going & (here.cost - 4 * gain > self.limit[running] + 0.02) & (count > 5)
            )
            if len(lost):
                back = safe[running[lost]]
                radius[lost] = abs(here.point[lost] - back.point).max(axis=1) / 3
                here[lost], hessian[lost], last[lost] = back, first_hessian[running[lost]], 0
                step, going = self._next(ends, running, here, hessian, radius)
            running, here, hessian = running[going], here[going], hessian[going]
            radius, last, step = radius[going], last[going], step[going]
            if not len(running):
                break
            box = objective.low[running], objective.high[running]
            there = objective(snap_to_bounds(here.point + step, *box), running)
            limit, length = self.limit[running], abs(step).max(axis=1)
            lower, within = there.cost < ends.passed.cost[running], there.cost < limit
            ends.passed[running[lower]], safe[running[within]] = there[lower], there[within]
            taken = there.cost < np.maximum(limit + 1.5, here.cost)
            # Back-and-forth steps mean a kink or a bound: close in on it.
            turned = dot(step, last) < -0.25 * dot(last, last)
            wider = np.where(there.cost < limit + 0.2, np.clip(2 * length, radius, 8), radius)
            radius = np.where(taken, np.where(turned, length / 2, wider), length / 3)
            moved = np.flatnonzero(taken)
            hessian[moved] = hessian[moved].updated(
                step[moved], (there.gradient - here.gradient)[moved]
            )
            here[moved], last[moved] = there[moved], step[moved]
            yield
        return ends

    def _next(
        self, ends: Ends, running: Ints, here: Position, hessian: Hessian, radius: Floats
    ) -> tuple[Floats, Flags]:
        """The next steps, and which are still needed. Finished searches go into `ends`."""
        objective, end = self.objective, self.end[running]
        group, which, side = objective.group[running], self.which[running], 2.0 * end - 1
        spare, low, high = (
            self.limit[running] - here.cost,
            objective.low[running],
            objective.high[running],
        )
        value, direction, far = self.quantities(here.point, group, which)
        direction *= side[:, None]
        reach = (
            np.maximum(low - here.point, -radius[:, None]),
            np.minimum(high - here.point, radius[:, None]),
        )
        # With no curvature at all the step would be the difference of two huge numbers.
        hessian = hessian.plus(1e-6 * abs(here.gradient))
        step = bounded_step(here.gradient, hessian, *reach, push=(direction, spare))
        advance, unhindered = abs(dot(direction, step)), abs(step).max(axis=1) < 0.99 * radius
        short = (dot(step, hessian.times(step)) < 0.01) & (advance < 0.05)
        lands = abs(spare - expected_change(here.gradient, hessian, step)) < 0.01
        close = (abs(spare) < 0.2) & lands & unhindered & short
        stuck = short & (advance < 1e-4) & (spare > -0.02)
        open_ = far[end, np.arange(len(end))] & (spare > -0.02)
        points = here.point.copy()
        if close.any():
            # So short a step needs no check.
            points[close] = snap_to_bounds(here.point + step, low, high)[close]
            value[close] = self.quantities(points[close], group[close], which[close])[0]
        value = np.where(open_, side * np.inf, value)
        done = close | stuck | open_
        farther = (done | (spare > -0.02)) & (side * value > side * ends.value[running])
        ends.value[running[farther]], ends.settled[running] = value[farther], done
        ends.point[running[farther]] = points[farther]
        return step, ~done
