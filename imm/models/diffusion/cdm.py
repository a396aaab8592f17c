"""The circular diffusion model: every response comes from memory for the target."""

from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.models.diffusion.process import COLLAPSE, NOISE, PROCESS, Diffusion
from imm.models.distributions import Seed, documented, joint_density, random_trials
from imm.models.mixtures.weights import Arrays, Term, Weights

__all__ = ["Cdm", "dcdm", "rcdm"]


class Cdm(Diffusion):
    name = "cdm"
    title = "Circular diffusion model"
    summary = "Noisy evidence drifts to the rim of a disc, which sets the response and its time."
    source = "Smith (2016)"
    fair_by_set_size = ("drift",)
    parameters = (*PROCESS, COLLAPSE, *NOISE)
    mixes = False

    def mix(self, v: Arrays, n: Floats) -> Weights:
        return Weights(kappa=0.0, target=1.0, guess=0.0)

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        return {}


@documented(Cdm)
def dcdm(
    rt: ArrayLike,
    angle: ArrayLike,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    log: bool = False,
    *,
    collapse: ArrayLike = 0,
    collapse_form: str = "linear",
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
) -> Floats:
    """The joint density of the circular diffusion model."""
    return joint_density(Cdm(), **locals())


@documented(Cdm)
def rcdm(
    n: int,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    *,
    collapse: ArrayLike = 0,
    collapse_form: str = "linear",
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
    rng: Seed = None,
) -> tuple[Floats, Floats]:
    """Random times and angles from the circular diffusion model."""
    return random_trials(Cdm(), **locals())
