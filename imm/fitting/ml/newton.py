"""A trust-region quasi-Newton search in a box, for many problems in step.

scipy's optimisers take one problem at a time, and on a few hundred trials their overhead is
most of the cost. No search here depends on which others run beside it.
"""

import numpy as np

from imm.arrays import Flags, Floats
from imm.fitting.ml.objective import Objective, Position
from imm.progress import Ticks

_TOLERANCE = 1e-8  # of the gain in log-likelihood that is still expected
_CREEPING = 1e-4  # a search that ends with more gain than this in its last steps has failed
_MOST_STEPS = 200
_LONGEST_STEP = 2.0
_PASSES = 6


def times(matrices: Floats, vectors: Floats) -> Floats:
    product: Floats = np.einsum("bij,bj->bi", matrices, vectors)
    return product


def dot(first: Floats, second: Floats) -> Floats:
    product: Floats = np.einsum("bi,bi->b", first, second)
    return product


def rise(slope: Floats, hessian: Floats, step: Floats) -> Floats:
    """The change in cost that the quadratic model expects."""
    return dot(slope + times(hessian, step) / 2, step)


def boxed_step(
    slope: Floats,
    hessian: Floats,
    low: Floats,
    high: Floats,
    push: tuple[Floats, Floats] | None = None,
) -> Floats:
    """The step from `low` to `high` that minimises the quadratic model, by active sets.

    With `push`, a direction and an allowance, it goes as far in that direction as it can
    while the cost rises by no more than the allowance.
    """
    identity = np.eye(slope.shape[1])
    diagonal = np.einsum("bii->bi", hessian)
    wall = ((high <= 0) & (slope < 0)) * 1 - ((low >= 0) & (slope > 0))
    for _ in range(_PASSES):
        free = wall == 0
        step = np.where(free, 0, np.where(wall > 0, high, low))
        system = np.where(free[:, :, None] & free[:, None, :], hessian, identity)
        sides = [-slope - times(hessian, step)] + ([push[0]] if push else [])
        solved = np.linalg.solve(system, np.stack(sides, axis=2) * free[:, :, None])
        step += solved[..., 0]
        pull = -slope
        if push:
            spare = np.maximum(push[1] - rise(slope, hessian, step), 0)
            force = np.sqrt(2 * spare / np.maximum(dot(push[0], solved[..., 1]), 1e-18))[:, None]
            step += force * solved[..., 1]
            pull = pull + force * push[0]
        wish = step + np.where(free, 0, (pull - times(hessian, step)) / diagonal)
        before, wall = wall, (wish > high) * 1 - (wish < low)
        # Leaving one wall for the opposite one would cycle.
        wall[wall == -before] = 0
        if np.array_equal(wall, before):
            break
    return np.clip(step, low, high)


def updated(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """BFGS with Powell's damping, which keeps the matrix positive."""
    expected = times(hessian, step)
    bend, seen = np.maximum(dot(step, expected), 1e-300), dot(step, change)
    trust = (0.8 * bend / np.maximum(bend - seen, 0.8 * bend))[:, None]
    change = trust * change + (1 - trust) * expected
    gained = change / np.sqrt(np.maximum(dot(step, change), 1e-300))[:, None]
    lost = expected / np.sqrt(bend)[:, None]
    new = hessian + gained[:, :, None] * gained[:, None] - lost[:, :, None] * lost[:, None]
    # A little more on the diagonal outweighs rounding, so that the matrix stays invertible.
    size = np.einsum("bii->b", hessian + new)[:, None, None]
    positive: Floats = new + np.eye(step.shape[1]) * (1e-14 * size + 1e-12)
    return positive


def _downhill(slope: Floats, hessian: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A step and its expected gain. The scaled gradient stands in if the active sets cycle."""
    step = boxed_step(slope, hessian, low, high)
    plain = np.clip(-slope / np.einsum("bii->bi", hessian), low, high)
    bend = np.maximum(dot(plain, times(hessian, plain)), 1e-300)
    plain *= np.minimum(-dot(slope, plain) / bend, 1)[:, None]
    gain, plain_gain = -rise(slope, hessian, step), -rise(slope, hessian, plain)
    return np.where((gain >= plain_gain)[:, None], step, plain), np.maximum(gain, plain_gain)


def minimise(objective: Objective, starts: Floats) -> Ticks[tuple[Position, Flags]]:
    """Where each search ends, and whether it converged."""
    running = np.arange(len(starts))
    found = objective(starts.copy(), running)
    here, radius = found[running], np.ones(len(starts))
    refresh = max(len(objective.space.nudges), 4)
    earlier = found.cost.copy()
    for count in range(_MOST_STEPS):
        if count % refresh == 0:
            hessian = yield from objective.curvature(here, running)
        if count == _MOST_STEPS - 20:
            earlier = found.cost.copy()
        low, high = objective.low[running], objective.high[running]
        reach = np.maximum(low - here.point, -radius[:, None])
        step, gain = _downhill(
            here.slope, hessian, reach, np.minimum(high - here.point, radius[:, None])
        )
        going = gain > _TOLERANCE
        if not going.all():
            running, here, hessian = running[going], here[going], hessian[going]
            radius, step, gain, low, high = (x[going] for x in (radius, step, gain, low, high))
            if not len(running):
                break
        there = objective(inside(here.point + step, low, high), running)
        quality, length = (here.cost - there.cost) / gain, abs(step).max(axis=1)
        wider = np.clip(2 * length, radius, _LONGEST_STEP)
        radius = np.where(quality > 0.7, wider, np.where(quality > 0.1, radius, length / 3))
        better = np.flatnonzero(quality > 0)
        hessian[better] = updated(hessian[better], step[better], (there.slope - here.slope)[better])
        here[better] = there[better]
        found[running] = here
        yield
    converged = np.isfinite(found.cost)
    converged[running] &= earlier[running] - found.cost[running] < _CREEPING
    return found, converged


def inside(points: Floats, low: Floats, high: Floats) -> Floats:
    """A step to a wall must end exactly on it, whatever the rounding."""
    return np.where(points < low + 1e-13, low, np.where(points > high - 1e-13, high, points))
