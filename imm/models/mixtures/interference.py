"""The interference measurement model and its two reduced versions."""

import math
from dataclasses import replace

from imm.arrays import Floats
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import BIAS, KAPPA, Parameter

C = Parameter(
    name="c",
    help="Cue-based activation: the target gets all of it, a non-target less the farther it is.",
    link="log",
    start=1.0,
    slider=(math.exp(-3), math.exp(3)),
    bounds=(1e-8, 1e8),
)
A = replace(
    C,
    name="a",
    help="Activation that every item gets wherever it is. It raises swaps at all distances.",
    without_non_targets=0.0,
)
S = replace(
    C,
    name="s",
    help="How fast the cue's activation falls with distance. Higher values spare near neighbours.",
    bounds=(1e-8, 1e5),
    without_non_targets=1.0,
)
B = replace(
    C,
    name="b",
    help="Background activation, which leads to guesses. Fits hold it at 1 to set the scale.",
    slider=(0.0, 5.0),
    fixed=1.0,
)


class Imm(Mixture):
    name = "imm"
    title = "Interference measurement model"
    summary = "Items compete by activation, which is higher the nearer they were to the cue."
    source = "Oberauer & Lin (2017)"
    parameters: tuple[Parameter, ...] = (C, A, S, KAPPA, B, BIAS)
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

    def pull_back(self, v: Arrays, n: Floats, slope: Weights) -> dict[str, Term]:
        return {
            "c": slope.target + slope.cued,
            "a": slope.target + slope.non_target,
            "s": slope.decay,
            "kappa": slope.kappa,
            "b": slope.guess,
        }


class ImmAbc(Imm):
    name = "imm_abc"
    title = "IMM without distances"
    summary = "Only the target gains from the cue; all non-targets compete alike."
    source = "Oberauer, Stoneking, Wabersich & Lin (2017)"
    parameters = (replace(C, help="Activation that the cue gives the target."), A, KAPPA, B, BIAS)
    uses_distances = False


class ImmBsc(Imm):
    name = "imm_bsc"
    title = "IMM without general activation"
    summary = "Items compete only through the cue, so far non-targets are hardly ever reported."
    source = "Oberauer, Stoneking, Wabersich & Lin (2017)"
    parameters = (C, S, KAPPA, B, BIAS)
    relative = ("c", "b")
