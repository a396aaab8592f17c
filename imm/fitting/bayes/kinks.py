"""Chains for a likelihood with kinks and separate peaks along one coefficient.

Gradients mislead at a kink and cannot cross between peaks. So the kinked coefficient's whole
range is cut into pieces, finely where the mass is, and each piece gets a Laplace approximation to
the other coefficients. That mixture is the proposal of an independence Metropolis sampler, whose
accept step makes the draws exact.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from imm.arrays import Floats, Ints
from imm.design.bayesian.predictors import MatrixColumns, Point, Predictors
from imm.design.bayesian.priors import JointPrior
from imm.design.bayesian.spread import Spread
from imm.fitting.bayes.hmc import CHAINS
from imm.fitting.bayes.joint import Joint
from imm.fitting.bayes.mode import climb
from imm.fitting.bayes.sampler import Chains
from imm.progress import Ticks

_FIRST_PIECES = 40
_REFINEMENTS = 7
_NEGLIGIBLE = 10.0  # log units below the best piece
_DF = 10  # of the proposal, whose tails must be wider than the posterior's


@dataclass(frozen=True)
class _Piece:
    """A range of angles. The coefficient is its prior's location + scale * tan(angle)."""

    low: float
    high: float
    height: float  # the log marginal density at the middle
    centre: Floats  # of the other coefficients
    root: Floats  # of their covariance


class KinkedChains(Chains):
    """`column` is the kinked coefficient, and `kinks` are on its link scale."""

    warmup = 50

    def __init__(
        self, joint: Joint, start: Point, column: int, kinks: Floats, rng: np.random.Generator
    ) -> None:
        self._joint, self._start, self._column, self._rng = joint, start, column, rng
        self._others = np.delete(np.arange(start.coefficients.size), column)
        self._location, self._scale = joint.prior.location[column], joint.prior.scale[column]
        corners = np.arctan((kinks - self._location) / self._scale)
        self._edges = np.union1d(np.linspace(-np.pi / 2, np.pi / 2, _FIRST_PIECES + 1), corners)
        self._current = np.zeros((CHAINS, start.coefficients.size))
        self._weight = np.full(CHAINS, -np.inf)

    def warm_up(self) -> Ticks[None]:
        pieces = yield from self._measure(self._edges, self._start.coefficients[0, self._others])
        for _ in range(_REFINEMENTS):
            finer: list[_Piece] = []
            for piece, coarse in zip(pieces, _too_coarse(pieces), strict=True):
                thirds = np.linspace(piece.low, piece.high, 4)
                finer += (yield from self._measure(thirds, piece.centre)) if coarse else [piece]
            pieces = finer
        self._pieces = pieces
        widths = np.array([piece.high - piece.low for piece in pieces])
        masses = softmax(np.array([piece.height for piece in pieces]) + np.log(widths))
        self._chances = 0.99 * masses + 0.01 * widths / np.pi
        for _ in range(self.warmup):
            yield from self.draw()

    def draw(self) -> Ticks[tuple[Point, int]]:
        for _ in range(2):  # a rejection repeats a draw; two tries make that rare
            chosen = self._rng.choice(len(self._pieces), CHAINS, p=self._chances)
            proposal, log_proposal = self._propose(chosen)
            point = Point.flat(proposal)
            with np.errstate(all="ignore"):
                weight = self._joint(proposal, point.effects) - log_proposal
                moved = weight - self._weight > np.log(self._rng.random(CHAINS))
            self._current = np.where(moved[:, None], proposal, self._current)
            self._weight = np.where(moved, weight, self._weight)
            yield
        self.iterations += 1
        return Point.flat(self._current), 0

    def take_more_care(self) -> Ticks[bool]:
        yield
        return False

    def go_further(self) -> None:
        """Every proposal already spans the whole posterior."""

    def _propose(self, chosen: Ints) -> tuple[Floats, Floats]:
        rng, size = self._rng, len(self._others)
        proposal, density = np.empty_like(self._current), np.log(self._chances[chosen])
        for chain, piece in enumerate(self._pieces[index] for index in chosen):
            angle = rng.uniform(piece.low, piece.high)
            t = rng.standard_normal(size) * np.sqrt(_DF / rng.chisquare(_DF))
            proposal[chain, self._column] = self._location + self._scale * np.tan(angle)
            proposal[chain, self._others] = piece.centre + piece.root @ t
            density[chain] += np.log(np.cos(angle) ** 2 / (piece.high - piece.low))
            density[chain] -= np.log(piece.root.diagonal()).sum()
            density[chain] -= (_DF + size) / 2 * np.log1p(t @ t / _DF)
        return proposal, density

    def _measure(self, edges: Floats, start: Floats) -> Ticks[list[_Piece]]:
        pieces = []
        for low, high in pairwise(edges.tolist()):
            angle = (low + high) / 2
            value = self._location + self._scale * np.tan(angle)
            with np.errstate(all="ignore"):
                given = self._given(value)
                mode, quadratic = yield from climb(given, Spread.none(), Point.flat(start[None]))
                whole = np.insert(mode.coefficients, self._column, value, axis=1)
                height = self._joint(whole, mode.effects)[0]
            root = np.linalg.cholesky(np.linalg.inv(quadratic.bb))
            height += np.log(root.diagonal()).sum() - 2 * np.log(np.cos(angle))
            height = np.nan_to_num(height, nan=-1e300, neginf=-1e300)
            pieces.append(_Piece(low, high, height, mode.coefficients[0], root))
        return pieces

    def _given(self, value: float) -> Joint:
        """The posterior of the other coefficients."""
        joint, others = self._joint, self._others
        old = joint.predictors
        held = np.zeros_like(self._start.coefficients)
        held[0, self._column] = value
        offset = old(held, self._start.effects)
        columns = MatrixColumns(old.population.matrix[others], old.population.owner[others])
        return replace(
            joint,
            likelihood=lambda values: joint.likelihood(values + offset),
            predictors=Predictors(offset.shape[1], columns, old.varying, old.person),
            prior=JointPrior([joint.prior.priors[index] for index in others.tolist()]),
        )


def _too_coarse(pieces: list[_Piece]) -> list[bool]:
    """Pieces at or beside a peak, or holding real mass, across which the density changes much."""
    heights = np.pad([piece.height for piece in pieces], 1, mode="edge")
    before, here, after = heights[:-2], heights[1:-1], heights[2:]
    change = np.maximum(np.abs(here - before), np.abs(here - after))
    # A peak that was sampled coarsely may rise above its piece by about as much as it falls.
    peak = (here >= np.maximum(before, after)) & (here + change > here.max() - _NEGLIGIBLE)
    near_peak = np.convolve(peak, np.ones(3), "same") > 0
    return list((near_peak | (here > here.max() - _NEGLIGIBLE / 2)) & (change > 1))
