"""The neural resource model.

An item gets a Poisson number of spikes, with mean gain / n. Each is an angle from a von Mises
distribution around the item. The response is their circular mean, or a guess if there is none.
"""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.models.distributions import MU, Seed, documented, error_density, random_errors
from imm.models.live import Live, number, percent
from imm.models.mechanism import Mechanism
from imm.models.mixtures.weights import Arrays
from imm.models.numerics.offset_grids import SplineGrid
from imm.models.numerics.spikes import MOST_SPIKES, SHARPEST_TUNING, decoding_error
from imm.models.parameter import BIAS, Parameter
from imm.models.resources.mechanisms import spikes_of_an_item
from imm.models.resources.peak_likelihood import Differentiated
from imm.models.resources.peak_model import PeakModel
from imm.models.resources.swaps import SWAP

__all__ = ["NeuralResource", "dneural_resource", "rneural_resource"]

_SPIKES_AT_ONCE = 1_000_000


def _spikes_here(now: Live) -> str:
    spikes = now.values["gain"] / (len(now.weights) - 1)
    return f"{number(spikes)} spikes an item; none on {percent(np.exp(-spikes))} of trials."


class NeuralResource(PeakModel):
    name = "neural_resource"
    title = "Neural resource"
    summary = "Items share a fixed rate of noisy spikes, and each is read out from its own."
    source = "Bays (2014)"
    uses_set_size = True
    mixes = False  # a trial without spikes is part of the peak
    grid = SplineGrid(48, 0.7)
    limits: ClassVar = {"gain": MOST_SPIKES, "kappa": SHARPEST_TUNING}
    fair_swaps = "swap"
    parameters = (
        Parameter(
            name="gain",
            help="The mean number of spikes, which all items share.",
            link="log",
            start=15.0,
            slider=(1.0, 200.0),
            bounds=(1e-4, MOST_SPIKES),
            prior="normal(2.7, 1)",
            usually_varies=True,
            live=_spikes_here,
            example=10.0,
            plausible=(4, 40),
        ),
        Parameter(
            name="kappa",
            help="Tuning: how closely each spike's colour lies to the item's.",
            link="log",
            start=2.5,
            slider=(0.2, 30.0),
            bounds=(1e-3, SHARPEST_TUNING),
            prior="normal(0.9, 0.75)",
            knee=0.01,  # many weak spikes are a limit of the model, along a line in logs
            plausible=(1, 6),
        ),
        SWAP,
        BIAS,
    )

    def mechanism(self, values: Mapping[str, float], set_size: int, seed: int) -> Mechanism:
        return spikes_of_an_item(values["gain"] / set_size, values["kappa"], seed)

    def peak(self, v: Arrays, n: Floats, offsets: Floats) -> Differentiated:
        logs, by_spikes, by_kappa = decoding_error(v["gain"] / n, v["kappa"], offsets)
        return logs, {"gain": by_spikes / v["gain"][:, None], "kappa": by_kappa}

    def draw(self, v: Arrays, n: Floats, rng: np.random.Generator) -> Floats:
        counts = rng.poisson(np.minimum(v["gain"], MOST_SPIKES) / n).astype(np.intp)
        errors = rng.uniform(-np.pi, np.pi, len(n))
        portion = counts.cumsum(dtype=np.int64) // _SPIKES_AT_ONCE
        for each in np.unique(portion[counts > 0]):
            rows = np.flatnonzero((portion == each) & (counts > 0))
            spikes = np.exp(1j * rng.vonmises(0.0, v["kappa"][rows].repeat(counts[rows])))
            errors[rows] = np.angle(np.add.reduceat(spikes, counts[rows].cumsum() - counts[rows]))
        return errors


@documented(NeuralResource)
def dneural_resource(
    x: ArrayLike,
    mu: ArrayLike = MU,
    gain: ArrayLike = 15,
    kappa: ArrayLike = 2.5,
    log: bool = False,
    *,
    swap: ArrayLike = 0,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the neural resource model."""
    return error_density(NeuralResource(), **locals())


@documented(NeuralResource)
def rneural_resource(
    n: int,
    mu: ArrayLike = MU,
    gain: ArrayLike = 15,
    kappa: ArrayLike = 2.5,
    *,
    swap: ArrayLike = 0,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the neural resource model."""
    return random_errors(NeuralResource(), **locals())
