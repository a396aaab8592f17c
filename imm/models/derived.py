"""Quantities that follow from a model's parameters, and that papers report beside them."""

from dataclasses import dataclass
from functools import cache

from imm.models.parameter import Parameter


@dataclass(frozen=True, kw_only=True)
class Derived(Parameter):
    """Tables, tests and figures treat it as a parameter, but no formula can set it."""

    reads: tuple[str, ...]  # the parameters that it depends on
    by_set_size: bool = False  # whether it changes with the set size at the same values


_SOURCES = {
    "p_target": "The probability of reporting the target.",
    "p_swap": "The probability of reporting any non-target.",
    "p_guess": "The probability of a guess.",
}


def probabilities(
    *names: str, reads: tuple[str, ...], by_set_size: bool = False
) -> tuple[Derived, ...]:
    """Some of p_target, p_swap and p_guess, which `Model.derive` takes from the components."""
    return tuple(
        Derived(
            name, help=_SOURCES[name], link="logit", start=0.5, reads=reads, by_set_size=by_set_size
        )
        for name in names
    )


@cache
def circular_sd(concentration: Parameter) -> Derived:
    """Any concentration but kappa lends it its name, as in circular_sd_kappa_r."""
    return Derived(
        "circular_sd" + f"_{concentration.name}" * (concentration.name != "kappa"),
        help=f"The circular SD of a peak with this {concentration.name}, in the task's degrees.",
        link="log",
        start=20.0,
        reads=(concentration.name,),
    )
