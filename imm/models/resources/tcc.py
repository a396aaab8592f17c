"""Target confusability competition, with uncorrelated noise.

Each of 360 options has a signal N(d f, 1), and the largest wins. The similarity f falls from 1 at
the item to 0 opposite it. The density is an option's probability times 360 / 2π, and is linear
between options.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats, Ints
from imm.circular import TAU
from imm.models.distributions import MU, Seed, documented, error_density, random_errors
from imm.models.live import Live
from imm.models.mechanism import Mechanism
from imm.models.mixtures.weights import Arrays
from imm.models.model import Model
from imm.models.numerics.competition import DISTANCES, OPTIONS, STRONGEST, winning_option
from imm.models.numerics.offset_grids import LinearGrid
from imm.models.parameter import BIAS, Parameter
from imm.models.resources.mechanisms import signals_on_the_wheel
from imm.models.resources.peak_likelihood import Differentiated, distinct_columns
from imm.models.resources.peak_model import PeakModel
from imm.models.resources.swaps import SWAP
from imm.models.similarity import Points, Similarity, points_of

__all__ = ["Tcc", "dtcc", "rtcc"]

_KINDS_AT_ONCE = 512


def exponential_similarity(kappa: Floats) -> tuple[Floats, Floats]:
    """(kappa, distance): exp(-kappa x), scaled to run from 1 to 0, and its derivative in kappa."""
    fall = np.expm1(-np.clip(kappa, 1e-9, 1e9)[:, None] * DISTANCES)
    change, whole = -DISTANCES * (fall + 1), fall[:, -1:]
    return 1 - fall / whole, (fall * change[:, -1:] / whole - change) / whole


def _half_way(now: Live) -> str:
    similarity = exponential_similarity(np.array([now.values["kappa"]]))[0][0]
    degrees = np.degrees(np.interp(-0.5, -similarity, DISTANCES))
    return f"A colour {degrees:.1f}° away gets half the signal."


class Tcc(PeakModel):
    name = "tcc"
    title = "Target confusability competition"
    summary = "Colours feel familiar as far as they resemble the item, and the most familiar wins."
    source = "Schurgin, Wixted & Brady (2020)"
    mixes = False
    takes_similarity = True
    grid = LinearGrid(OPTIONS // 2)
    corners_apart = TAU / OPTIONS
    limits: ClassVar = {"d": STRONGEST}
    fair_by_set_size = ("d",)
    fair_swaps = "swap"
    parameters: tuple[Parameter, ...] = (
        Parameter(
            name="d",
            help="Memory strength, in SDs of uncorrelated noise. The paper's d′ is about 1.6 d.",
            link="log",
            start=2.5,
            slider=(0.0, 8.0),
            bounds=(1e-4, STRONGEST),
            prior="normal(0.7, 0.75)",
            effect_prior="normal(0, 0.75)",
            usually_varies=True,
            example=2.0,
            plausible=(0.6, 4.5),
        ),
        Parameter(
            name="kappa",
            help="How fast similarity falls with the distance on the wheel, per radian.",
            link="log",
            start=1.0,
            slider=(0.1, 20.0),
            bounds=(1e-3, 200.0),
            prior="normal(0.2, 0.75)",
            live=_half_way,
            plausible=(0.6, 3),
        ),
        SWAP,
        BIAS,
    )
    # The grid is the model itself, so the likelihood is exact.
    log_density = Model.log_density

    def mechanism(self, values: Mapping[str, float], set_size: int, seed: int) -> Mechanism:
        similarity = self.similarities({name: np.array([x]) for name, x in values.items()})[0][0]
        return signals_on_the_wheel(values["d"], similarity, seed)

    def with_similarity(self, points: Points) -> Model:
        return _Measured(points)

    def similarities(self, v: Arrays) -> tuple[Floats, Floats, Any]:
        """The distinct similarity functions, their derivatives in kappa, and which each row has."""
        distinct, of_row = np.unique(v["kappa"], return_inverse=True)
        return *exponential_similarity(distinct), of_row

    def _at_options(self, v: Arrays, rows: Ints) -> Floats:
        some = {name: each[rows] for name, each in v.items()}
        return winning_option(some["d"], *self.similarities(some))

    def peak(self, v: Arrays, n: Floats, offsets: Floats) -> Differentiated:
        """At the options, whatever the offsets. Set sizes with the same values share the work."""
        once, kind = distinct_columns(np.array([v["d"], v.get("kappa", v["d"])]))
        logs, by_d, by_kappa = self._at_options(v, once)[:, kind]
        return logs, {"d": by_d} | ({"kappa": by_kappa} if "kappa" in v else {})

    def draw(self, v: Arrays, n: Floats, rng: np.random.Generator) -> Floats:
        """The winning option, plus the triangular jitter that makes the density linear."""
        once, kind = distinct_columns(np.array([v["d"], v.get("kappa", v["d"])]))
        options, winners = np.arange(OPTIONS) - OPTIONS // 2, rng.random(len(n))
        for first in range(0, len(once), _KINDS_AT_ONCE):
            logs = self._at_options(v, once[first : first + _KINDS_AT_ONCE])[0]
            edges = np.exp(logs)[:, abs(options)].cumsum(axis=1)
            # Each kind's edges follow the last one's, so one search serves them all.
            edges = edges / edges[:, -1:] + np.arange(len(edges))[:, None]
            own = (kind >= first) & (kind < first + _KINDS_AT_ONCE)
            found = edges.ravel().searchsorted(winners[own] + (kind[own] - first))
            winners[own] = options[found % OPTIONS]
        return (winners + rng.triangular(-1, 0, 1, len(n))) * TAU / OPTIONS


class _Measured(Tcc):
    """With a similarity function that the user measured, there is no kappa."""

    parameters = tuple(p for p in Tcc.parameters if p.name != "kappa")

    def __init__(self, points: Points) -> None:
        degrees, ratings = np.transpose(points)
        similarity = np.interp(np.degrees(DISTANCES), degrees, ratings)
        self._similarity = ((similarity - similarity.min()) / np.ptp(similarity))[None]

    def similarities(self, v: Arrays) -> tuple[Floats, Floats, Any]:
        return self._similarity, 0 * self._similarity, np.zeros(len(v["d"]), np.intp)


def _chosen(similarity: Similarity | None, kappa: ArrayLike, **others: Any) -> dict[str, Any]:
    if similarity is None:
        return {"model": Tcc(), "kappa": kappa, **others}
    return {"model": _Measured(points_of(similarity)), **others}


@documented(Tcc)
def dtcc(
    x: ArrayLike,
    mu: ArrayLike = MU,
    d: ArrayLike = 2.5,
    kappa: ArrayLike = 1,
    log: bool = False,
    *,
    similarity: Similarity | None = None,
    swap: ArrayLike = 0,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of target confusability competition."""
    return error_density(**_chosen(**locals()))


@documented(Tcc)
def rtcc(
    n: int,
    mu: ArrayLike = MU,
    d: ArrayLike = 2.5,
    kappa: ArrayLike = 1,
    *,
    similarity: Similarity | None = None,
    swap: ArrayLike = 0,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from target confusability competition."""
    return random_errors(**_chosen(**locals()))
