"""The IMM's weights choose where a circular diffusion drifts. Its errors are exactly the IMM's."""

from collections.abc import Collection

from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.models.diffusion.process import COLLAPSE, NOISE, PROCESS, Diffusion
from imm.models.distributions import DIST, MU, Seed, documented, joint_density, random_trials
from imm.models.mixtures.interference import A, B, C, Imm, S
from imm.models.mixtures.weights import Arrays, Term, Weights

__all__ = ["ImmCdm", "dimm_cdm", "rimm_cdm"]

_IMM = Imm()


class ImmCdm(Diffusion):
    name = "imm_cdm"
    title = "IMM with circular diffusion"
    summary = "The IMM picks an item or the background; evidence drifts to that item, or wanders."
    source = "This project's own combination of Oberauer & Lin (2017) and Smith (2016)"
    fair_by_set_size = ("c", "drift")
    parameters = (C, A, S, B, *PROCESS, COLLAPSE, *NOISE)
    uses_colours = uses_distances = uses_set_size = True
    relative, derived = _IMM.relative, _IMM.derived
    starts = _IMM.starts[:1]

    def absorbers(self, free: Collection[str]) -> list[str]:
        found = super().absorbers(free)
        return [*found, "b"] if found and ("c" in free or "a" in free) else found

    def mix(self, v: Arrays, n: Floats) -> Weights:
        return _IMM.mix({**v, "kappa": v["threshold"] * v["drift"]}, n)

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        return _IMM.pull_back(v, n, gradient)


@documented(ImmCdm)
def dimm_cdm(
    rt: ArrayLike,
    angle: ArrayLike,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    log: bool = False,
    *,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    collapse: ArrayLike = 0,
    collapse_form: str = "linear",
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
) -> Floats:
    """The joint density of the IMM with circular diffusion."""
    return joint_density(ImmCdm(), **locals())


@documented(ImmCdm)
def rimm_cdm(
    n: int,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    *,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    collapse: ArrayLike = 0,
    collapse_form: str = "linear",
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
    rng: Seed = None,
) -> tuple[Floats, Floats]:
    """Random times and angles from the IMM with circular diffusion."""
    return random_trials(ImmCdm(), **locals())
