"""Newton's method on the coefficients and participant effects, with the SDs held."""

from collections.abc import Sequence

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.spread import Spread
from imm.fitting.bayes.coordinates import Coordinates, coordinates_for
from imm.fitting.bayes.gaussian import Quadratic
from imm.fitting.bayes.joint import Joint
from imm.progress import Ticks

_LONGEST_MOVE = 1.0  # on the link scale
_RIVAL = 4.0  # log units of mass


def rival_modes(
    joint: Joint, spread: Spread, starts: Sequence[Point]
) -> Ticks[tuple[list[Point], Quadratic]]:
    """The modes that may hold real mass, the heaviest first, and the stand-in at that one.

    Chains start at each, so that R-hat shows it if they cannot cross from one to another.
    """
    found = []
    for start in starts:
        mode, quadratic = yield from climb(joint, spread, start)
        coordinates = coordinates_for(joint, quadratic, spread)
        with np.errstate(all="ignore"):
            # In these coordinates the density is Laplace's approximation to the mass.
            mass = coordinates(coordinates.position(mode))[0]
        found.append((np.nan_to_num(mass, nan=-1e300, neginf=-1e300), mode, quadratic))
    found.sort(key=lambda each: -each[0])
    return [mode for mass, mode, _ in found if mass >= found[0][0] - _RIVAL], found[0][2]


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
    here = coordinates(position)[0]
    for length in min(1, _LONGEST_MOVE / reach) * 0.4 ** np.arange(10):
        if coordinates(position + length * move)[0] > here:
            return coordinates.point(position + length * move)
    return None
