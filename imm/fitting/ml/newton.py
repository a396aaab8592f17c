"""A trust-region quasi-Newton search in a box, for many problems in step.

scipy's optimisers take one problem at a time, and on a few hundred trials their overhead is
most of the cost (`benchmarks/optimiser.py`). No search depends on which others run beside it.
"""

import numpy as np

from imm.arrays import Flags, Floats
from imm.fitting.ml.hessian import Hessian, dot
from imm.fitting.ml.objective import Objective, Position
from imm.progress import Ticks

_TOLERANCE = 1e-8  # of the gain in log-likelihood that is still expected
_MOST_FINAL_GAIN = 1e-4  # a search that gains more in its last steps has not converged
_MOST_STEPS = 200
_LONGEST_STEP = 2.0
_PASSES = 6


def expected_change(gradient: Floats, hessian: Hessian, step: Floats) -> Floats:
    """The change in cost that the quadratic model expects."""
    return dot(gradient + hessian.times(step) / 2, step)


def bounded_step(
    gradient: Floats,
    hessian: Hessian,
    low: Floats,
    high: Floats,
    push: tuple[Floats, Floats] | None = None,
) -> Floats:
    """The step from `low` to `high` that minimises the quadratic model, by active sets.

    With `push`, a direction and an allowance, it goes as far in that direction as it can
    while the cost rises by no more than the allowance.
    """
    diagonal = hessian.diagonal()
    active = ((high <= 0) & (gradient < 0)) * 1 - ((low >= 0) & (gradient > 0))
    for _ in range(_PASSES):
        free = active == 0
        step = np.where(free, 0, np.where(active > 0, high, low))
        sides = [-gradient - hessian.times(step)] + ([push[0]] if push else [])
        solved = hessian.solve(free, np.stack(sides, axis=2))
        step += solved[..., 0]
        pull = -gradient
        if push:
            spare = np.maximum(push[1] - expected_change(gradient, hessian, step), 0)
            multiplier = np.sqrt(2 * spare / np.maximum(dot(push[0], solved[..., 1]), 1e-18))[
                :, None
            ]
            step += multiplier * solved[..., 1]
            pull = pull + multiplier * push[0]
        unbounded = step + np.where(free, 0, (pull - hessian.times(step)) / diagonal)
        before, active = active, (unbounded > high) * 1 - (unbounded < low)
        # Leaving one bound for the opposite one would cycle.
        active[active == -before] = 0
        if np.array_equal(active, before):
            break
    return np.clip(step, low, high)


def _descent_step(
    gradient: Floats, hessian: Hessian, low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """A step and its expected gain. The scaled gradient stands in if the active sets cycle."""
    step = bounded_step(gradient, hessian, low, high)
    plain = np.clip(-gradient / hessian.diagonal(), low, high)
    curvature = np.maximum(dot(plain, hessian.times(plain)), 1e-300)
    plain *= np.minimum(-dot(gradient, plain) / curvature, 1)[:, None]
    gain, plain_gain = (
        -expected_change(gradient, hessian, step),
        -expected_change(gradient, hessian, plain),
    )
    return np.where((gain >= plain_gain)[:, None], step, plain), np.maximum(gain, plain_gain)


def minimise(
    objective: Objective, starts: Floats, known: Position | None = None
) -> Ticks[tuple[Position, Flags]]:
    """Where each search ends, and whether it converged. It may be heading for a `known` optimum."""
    running = np.arange(len(starts))
    found = objective(starts.copy(), running)
    here, radius = found[running], np.ones(len(starts))
    refresh = max(len(objective.space.pattern.nudges), 4)
    earlier = found.cost.copy()
    for count in range(_MOST_STEPS):
        if count % refresh == 0:
            hessian = yield from objective.curvature(here, running)
        if count == _MOST_STEPS - 20:
            earlier = found.cost.copy()
        low, high = objective.low[running], objective.high[running]
        reach = np.maximum(low - here.point, -radius[:, None])
        step, gain = _descent_step(
            here.gradient, hessian, reach, np.minimum(high - here.point, radius[:, None])
        )
        going = gain > _TOLERANCE
        if not going.all():
            running, here, hessian = running[going], here[going], hessian[going]
            radius, step, gain, low, high = (x[going] for x in (radius, step, gain, low, high))
            if not len(running):
                break
        there = objective(snap_to_bounds(here.point + step, low, high), running)
        quality, length = (here.cost - there.cost) / gain, abs(step).max(axis=1)
        wider = np.clip(2 * length, radius, _LONGEST_STEP)
        radius = np.where(quality > 0.7, wider, np.where(quality > 0.1, radius, length / 3))
        better = np.flatnonzero(quality > 0)
        hessian[better] = hessian[better].updated(
            step[better], (there.gradient - here.gradient)[better]
        )
        here[better] = there[better]
        found[running] = here
        if known and (arrived := _in_the_bowl(here, known[running], low, high)).any():
            found[running[arrived]] = known[running[arrived]]
            running, here = running[~arrived], here[~arrived]
            hessian, radius = hessian[~arrived], radius[~arrived]
            if not len(running):
                break
        yield
    converged = np.isfinite(found.cost)
    converged[running] &= earlier[running] - found.cost[running] < _MOST_FINAL_GAIN
    return found, converged


@np.errstate(invalid="ignore")
def _in_the_bowl(here: Position, optimum: Position, low: Floats, high: Floats) -> Flags:
    """Whether the cost rises as a parabola from an optimum that is within a standard error."""
    away, rise = here.point - optimum.point, here.cost - optimum.cost
    expected = dot(here.gradient + optimum.gradient, away) / 2
    near = (abs(away) < 0.2) & (low <= optimum.point) & (optimum.point <= high)
    return np.asarray(near.all(axis=1) & (rise < 0.5) & (abs(rise - expected) < 0.1 * rise))


def snap_to_bounds(points: Floats, low: Floats, high: Floats) -> Floats:
    """A step to a bound must end exactly on it, whatever the rounding."""
    return np.where(points < low + 1e-13, low, np.where(points > high - 1e-13, high, points))
