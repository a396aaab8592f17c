"""Newton's method on the coefficients and participant effects, with the SDs held."""

import numpy as np

from imm.circular import Floats
from imm.fitting.bayes.coordinates import Coordinates, Point, Quadratic, coordinates_for
from imm.fitting.bayes.hmc import Ticks
from imm.fitting.bayes.joint import Joint
from imm.fitting.bayes.spread import Spread

_LONGEST_MOVE = 1.0  # on the link scale


def climb(joint: Joint, spread: Spread, point: Point) -> Ticks[tuple[Point, Quadratic]]:
    """A point near the mode, and the Gaussian stand-in there."""
    for _ in range(60):
        quadratic = yield from joint.quadratic([point])
        coordinates = coordinates_for(joint, quadratic, spread)
        position = coordinates.position(point)
        # The stand-in's own mode is at the origin.
        move = np.where(np.arange(position.size) < spread.size, 0, -position)
        if np.square(move).sum() < 0.1 + point.standard.size / 100:
            break
        if (better := _line_search(joint, coordinates, position, move)) is None:
            break
        point = better
    return point, quadratic


@np.errstate(all="ignore")
def _line_search(
    joint: Joint, coordinates: Coordinates, position: Floats, move: Floats
) -> Point | None:
    ends = coordinates.point(np.vstack([position, position + move]))
    reach = np.ptp(joint.predictors(ends.coefficients, ends.effects), axis=0).max()
    here = coordinates(position)[0][0]
    for length in min(1, _LONGEST_MOVE / reach) * 0.4 ** np.arange(10):
        if coordinates(position + length * move)[0][0] > here:
            return coordinates.point(position + length * move)
    return None
