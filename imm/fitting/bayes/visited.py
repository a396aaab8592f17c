"""The sampler's last points, which hold more than the draws that are reported."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.regression import Regression
from imm.fitting.bayes.gaussian import Quadratic
from imm.fitting.bayes.joint import CellLikelihood, Joint
from imm.progress import Ticks

_KEPT, _FEWEST = 500, 100  # iterations of all the chains
_CURVATURE_POINTS = 4


@dataclass(frozen=True)
class Visited:
    """`quadratic` stands in for the likelihood around the first half of the `points`."""

    regression: Regression
    joint: Joint
    points: list[Point]  # one for each iteration
    quadratic: Quadratic


class Recorder:
    def __init__(self, regression: Regression) -> None:
        self._regression = regression
        self._points: deque[Point] = deque(maxlen=_KEPT)

    def __call__(self, point: Point) -> Floats:
        """Keep one iteration of the chains, and give its rows of draws."""
        self._points.append(point)
        return self._regression.row(point)

    def last(self, count: int, likelihood: CellLikelihood) -> Ticks[Visited | None]:
        """None if so many iterations are too few."""
        regression, points = self._regression, list(self._points)[-count:]
        if len(points) < _FEWEST:
            return None
        joint, half = (
            Joint(likelihood, regression.centred, regression.prior),
            len(points) // 2,
        )
        quadratic = yield from joint.quadratic(points[: half : half // _CURVATURE_POINTS + 1])
        return Visited(regression, joint, points, quadratic)


def stacked(points: Sequence[Point]) -> Point:
    return Point(*map(np.concatenate, zip(*(vars(p).values() for p in points), strict=True)))
