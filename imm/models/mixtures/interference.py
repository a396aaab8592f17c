"""The interference measurement model and its two reduced versions."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.errors import InputError
from imm.models.bmm import InBmm, same
from imm.models.derived import probabilities
from imm.models.distributions import DIST, MU, Seed, documented, error_density, random_errors
from imm.models.live import Live, number, percent, swap_weight, target_weight, weight
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import BIAS, KAPPA, Parameter

__all__ = [
    "Imm",
    "ImmAbc",
    "ImmBsc",
    "dimm",
    "dimm_abc",
    "dimm_bsc",
    "rimm",
    "rimm_abc",
    "rimm_bsc",
]


def _cue_left(now: Live) -> str:
    if (nearest := now.nearest()) is None:
        return swap_weight(now)
    left = percent(math.exp(-now.values["s"] * nearest))
    return f"At distance {nearest:.2f}, {left} of c is left."


def _total_activation(now: Live) -> str:
    own, b = now.values.get("c", 0) + now.values.get("a", 0), now.values["b"]
    total = own / now.weights[0] if own >= b else b / now.weights[-1]
    return f"Total activation is {number(total)}; guessing has {weight(now.weights[-1])}."


_positive = partial(
    Parameter, link="log", start=1.0, slider=(math.exp(-3), math.exp(3)), bounds=(1e-8, 1e8)
)
C = _positive(
    "c",
    help="Cue-based activation: the target gets all of it, a non-target less the farther it is.",
    usually_varies=True,
    live=target_weight,
    example=4.0,
    plausible=(1, 20),
)
A = _positive(
    "a",
    help="Activation that every item gets wherever it is. It raises swaps at all distances.",
    without_non_targets=0.0,
    absorbed="At set size 1 only c + a matters: there a is held at 0, and c is the sum.",
    live=swap_weight,
    example=0.6,
    plausible=(0.05, 2),
)
S = _positive(
    "s",
    help="How fast the cue's activation falls with distance. Higher values spare near neighbours.",
    bounds=(1e-8, 1e5),
    without_non_targets=1.0,
    per_distance=True,
    live=_cue_left,
    example=1.5,
    plausible=(0.3, 8),
)
B = _positive(
    "b",
    help="Background activation, which leads to guesses. Fits hold it at 1 to set the scale.",
    slider=(0.0, 5.0),
    fixed=1.0,
    live=_total_activation,
)


def _in_bmm(version: str, *names: str) -> InBmm:
    # bmm's dimm() is the full model: bsc is a = 0, and abc is its limit for large s.
    padding, alone = {"a": 0.0, "s": 1000.0}, {"c": "thetat", "kappa": "kappa"}
    return InBmm(
        "imm",
        same(*names),
        version=version,
        distances="s" in names,
        alone=alone,
        padding=padding,
        held=("b",),
    )


class Imm(Mixture):
    name = "imm"
    title = "Interference measurement model"
    summary = "Items compete by activation, which is higher the nearer they were to the cue."
    source = "Oberauer, Stoneking, Wabersich & Lin (2017), after Oberauer & Lin (2017)"
    family = "Interference"
    bmm = _in_bmm("full", "c", "a", "s", "kappa")
    preference = 4
    start_label = "prior"  # the sliders start at the means of bmm's priors
    fair_by_set_size = ("c", "kappa")
    parameters: tuple[Parameter, ...] = (C, A, S, KAPPA, B, BIAS)
    derived = probabilities(
        "p_target", "p_swap", "p_guess", reads=("c", "a", "s", "b"), by_set_size=True
    )
    uses_colours = uses_distances = uses_set_size = True
    relative: tuple[str, ...] = ("c", "a", "b")
    starts = ({"c": 5.0, "a": 0.5, "s": 3.0}, {"c": 3.0, "a": 0.1, "s": 0.7, "kappa": 15.0})
    far_starts = (
        {"c": 50.0, "a": 5.0, "s": 1.0, "kappa": 1.5},
        {"c": 2.0, "a": 0.01, "s": 0.15, "kappa": 6.0},
        {"c": 0.3, "a": 0.05, "s": 2.0, "kappa": 100.0},
    )

    def mix(self, v: Arrays, n: Floats) -> Weights:
        # A reduced version lacks a or s.
        c, a = v["c"], v.get("a", 0.0)
        mix = Weights(kappa=v["kappa"], target=c + a, non_target=a, guess=v["b"])
        if self.uses_distances:
            mix.cued, mix.decay = c, v["s"]
        return mix

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        return {
            "c": gradient.target + gradient.cued,
            "a": gradient.target + gradient.non_target,
            "s": gradient.decay,
            "kappa": gradient.kappa,
            "b": gradient.guess,
        }


class ImmAbc(Imm):
    name = "imm_abc"
    title = "IMM without distances"
    summary = "Only the target gains from the cue; all non-targets compete alike."
    source = "Oberauer, Stoneking, Wabersich & Lin (2017)"
    parameters = (replace(C, help="Activation that the cue gives the target."), A, KAPPA, B, BIAS)
    uses_distances = False
    bmm = _in_bmm("abc", "c", "a", "kappa")
    preference = 0


class ImmBsc(Imm):
    name = "imm_bsc"
    title = "IMM without general activation"
    summary = "Items compete only through the cue, so far non-targets are hardly ever reported."
    source = "Oberauer, Stoneking, Wabersich & Lin (2017)"
    parameters = (C, S, KAPPA, B, BIAS)
    relative = ("c", "b")
    bmm = _in_bmm("bsc", "c", "s", "kappa")
    preference = 0


def _of_version(version: str, **given: Any) -> dict[str, Any]:
    """The arguments with that version's model, and without the parameter that it lacks."""
    versions = {"full": Imm, "abc": ImmAbc, "bsc": ImmBsc}
    if version not in versions:
        raise InputError(f"version must be one of {', '.join(versions)}.")
    model = versions[version]()
    lacking = {"a", "s"} - set(model.names)
    return {"model": model} | {key: value for key, value in given.items() if key not in lacking}


@documented(Imm)
def dimm(
    x: ArrayLike,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
    version: str = "full",
) -> Floats:
    """The density of the interference measurement model: full, abc or bsc."""
    return error_density(**_of_version(**locals()))


@documented(Imm)
def rimm(
    n: int,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    *,
    bias: ArrayLike = 0,
    version: str = "full",
    rng: Seed = None,
) -> Floats:
    """Random responses from the interference measurement model: full, abc or bsc."""
    return random_errors(**_of_version(**locals()))


@documented(ImmAbc)
def dimm_abc(
    x: ArrayLike,
    mu: ArrayLike = MU,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the IMM without distances."""
    return error_density(ImmAbc(), **locals())


@documented(ImmAbc)
def rimm_abc(
    n: int,
    mu: ArrayLike = MU,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    kappa: ArrayLike = 5,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the IMM without distances."""
    return random_errors(ImmAbc(), **locals())


@documented(ImmBsc)
def dimm_bsc(
    x: ArrayLike,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the IMM without general activation."""
    return error_density(ImmBsc(), **locals())


@documented(ImmBsc)
def rimm_bsc(
    n: int,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the IMM without general activation."""
    return random_errors(ImmBsc(), **locals())
