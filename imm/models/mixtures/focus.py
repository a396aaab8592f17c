"""The interference model with a focus of attention (Oberauer & Lin 2017).

One of the n items is in the focus, so the target is with probability F = 1 / n. It is then reported
with the precision kappa_f, and interference falls to the share r. With w = 1 - (1 - r) F and c = 1,
the density is proportional to

    Σ [(1 - F) exp(-s d_i) + w a] vM(mu_i, kappa)  +  F vM(0, kappa_f)  +  w b n U.
"""

from dataclasses import replace
from functools import partial

from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.models.derived import probabilities
from imm.models.distributions import DIST, MU, Seed, documented, error_density, random_errors
from imm.models.live import Live, percent, weight
from imm.models.mixtures.interference import A, S
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import BIAS, KAPPA, Parameter

__all__ = ["ImmFocus", "dimm_focus", "rimm_focus"]


def _guessing(now: Live) -> str:
    return f"Guessing has {weight(now.weights[-1])}."


def _left_in_focus(now: Live) -> str:
    return f"For an item in the focus, {percent(now.values['r'])} of a and b is left."


_activation = partial(
    Parameter,
    link="log",
    start=0.1,
    prior="normal(-2, 1.5)",
    slider=(0.005, 2.0),
    bounds=(1e-8, 1e8),
    example=0.15,
    plausible=(0.02, 0.5),
)


class ImmFocus(Mixture):
    name = "imm_focus"
    title = "IMM with a focus of attention"
    summary = "As the IMM, but one item is held precisely, and the background grows with set size."
    source = "Oberauer & Lin (2017)"
    family = "Interference"
    parameters = (
        _activation("a", help=A.help, live=A.live),
        _activation(
            "b", help="Background activation per item, which leads to guesses.", live=_guessing
        ),
        replace(S, start=2.0, prior="normal(1, 1.25)"),
        replace(
            KAPPA,
            help="The precision of items outside the focus of attention.",
            usually_varies=False,
            example=6.0,
        ),
        replace(
            KAPPA,
            name="kappa_f",
            help="The precision of the item in the focus of attention.",
            start=25.0,
            prior="normal(3, 1)",
            usually_varies=False,
            example=40.0,
            plausible=(10, 80),
        ),
        Parameter(
            "r",
            help="The share of a and b that is left when the target is in the focus of attention.",
            link="logit",
            start=0.3,
            slider=(0.0, 1.0),
            live=_left_in_focus,
            example=0.6,
            plausible=(0.02, 0.8),
        ),
        BIAS,
    )
    derived = probabilities(
        "p_target", "p_swap", "p_guess", reads=("a", "b", "s", "r"), by_set_size=True
    )
    uses_colours = uses_distances = uses_set_size = second_peak = True
    starts = ({"kappa": 5.0, "s": 3.0},)
    far_starts = (
        {"a": 0.5, "b": 0.5, "s": 0.7, "kappa": 1.5, "kappa_f": 8.0},
        {"a": 0.02, "b": 0.5, "s": 2.0, "kappa": 30.0, "kappa_f": 5.0},
    )

    def mix(self, v: Arrays, n: Floats) -> Weights:
        focus, left = 1 / n, 1 - (1 - v["r"]) / n
        return Weights(
            kappa=v["kappa"],
            target=1 - focus + left * v["a"],
            second=focus,
            second_kappa=v["kappa_f"],
            non_target=left * v["a"],
            cued=1 - focus,
            decay=v["s"],
            guess=left * v["b"] * n,
        )

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        left = 1 - (1 - v["r"]) / n
        by_items, by_background = gradient.target + gradient.non_target, gradient.guess * n
        return {
            "a": left * by_items,
            "b": left * by_background,
            "s": gradient.decay,
            "kappa": gradient.kappa,
            "kappa_f": gradient.second_kappa,
            "r": (v["a"] * by_items + v["b"] * by_background) / n,
        }


@documented(ImmFocus)
def dimm_focus(
    x: ArrayLike,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    a: ArrayLike = 0.1,
    b: ArrayLike = 0.1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    kappa_f: ArrayLike = 25,
    r: ArrayLike = 0.3,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the interference model with a focus of attention."""
    return error_density(ImmFocus(), **locals())


@documented(ImmFocus)
def rimm_focus(
    n: int,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    a: ArrayLike = 0.1,
    b: ArrayLike = 0.1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    kappa_f: ArrayLike = 25,
    r: ArrayLike = 0.3,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the interference model with a focus of attention."""
    return random_errors(ImmFocus(), **locals())
