"""What goes on inside the resource models. A seed fixes the noise, so that sliders act smoothly."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from imm.arrays import Floats
from imm.models.live import number, percent
from imm.models.mechanism import Mechanism
from imm.models.numerics.competition import OPTIONS
from imm.models.numerics.spikes import MOST_SPIKES

_POOR = 1.0  # a precision at which errors have an SD of about 60°
_MOST_DOTS = 300
_STEPS = np.linspace(0, 1, 121)


def mean_precision(values: Mapping[str, float], set_size: int) -> float:
    stored = max(min(values["K"], set_size), 1e-9)
    return float(np.clip(values["J1"] * np.exp(-values["alpha"] * np.log(stored)), 1e-12, 1e30))


def spread_of_precision(values: Mapping[str, float], set_size: int) -> Mechanism:
    mean, alone = mean_precision(values, set_size), mean_precision(values, 1)
    stored = min(values["K"], set_size)
    among = f"With {stored:.3g} {'item' if stored == 1 else 'items'} in memory"
    picture = Mechanism(
        title="Precision",
        caption=f"{among}, each has the precision {number(mean)}, on every trial. More items lower "
        "it and widen the peak, but its shape stays von Mises, with few far errors.",
        axis="precision",
        y_label="relative frequency",
        y_range=(0, 1.08),
        baseline=("with one item", np.full(2, math.log10(alone)), np.array([0, 1.08])),
        pointer=("at this set size", math.log10(mean)),
    )
    if "tau" not in values:
        return picture
    logs, density = _gamma(mean, values["tau"], _POOR)
    poor = 1 - float(np.trapezoid(density, logs))
    curves = [_gamma(each, values["tau"], 0.01) for each in (mean, alone)]
    here, single = ((x / math.log(10), y / max(y.max(), 0.05)) for x, y in curves)
    return replace(
        picture,
        title="The spread of precision",
        caption=f"{among}, each draws its own precision from this curve, with a mean of "
        f"{number(mean)}. {percent(poor)} get less than {_POOR:g}, and their reports look like "
        "guesses. Narrow and wide errors together make a sharp peak with long tails.",
        curve=("at this set size", *here),
        baseline=("with one item", *single),
        pointer=("mean", math.log10(mean)),
    )


def _gamma(mean: float, tau: float, least: float) -> tuple[Floats, Floats]:
    """log J from `least` up, over the range that matters, and its density."""
    shape = min(max(mean / max(tau, 1e-300), 1e-9), 1e8)
    reach, floor = 5 / math.sqrt(shape), math.log(least / mean)
    low, high = max(-reach - 8 / shape, floor), max(math.log1p(reach + 8 / shape), floor)
    ratios = low + (high - low) * _STEPS
    scale = shape * math.log(shape) - math.lgamma(shape)
    return ratios + math.log(mean), np.exp(shape * (ratios - np.exp(ratios)) + scale)


@lru_cache(maxsize=1)
def _noise(seed: int) -> Floats:
    return np.random.default_rng(seed).standard_normal(OPTIONS)


def signals_on_the_wheel(d: float, similarity: Floats, seed: int) -> Mechanism:
    options = np.arange(OPTIONS) - OPTIONS // 2
    angles, means = (
        np.asarray(options * 2 * np.pi / OPTIONS, np.float64),
        d * similarity[abs(options)],
    )
    signals = means + _noise(seed)
    winner, unit = float(angles[signals.argmax()]), max(math.ceil(d / 2 + 1.5), 3)
    return Mechanism(
        title="Signals on the wheel",
        caption="An item makes every colour feel familiar, as far as it resembles the item, and "
        f"noise is added to each. The strongest signal is reported: here {_side(winner)}. "
        "Nothing is ever guessed, but with a low d a far colour often wins by chance.",
        axis="wheel",
        y_label="familiarity",
        y_range=(-unit, 2 * unit),
        numbered=True,
        curve=("mean signal", angles, means),
        dots=("one trial", angles, signals),
        pointer=("response", winner),
    )


@lru_cache(maxsize=1)
def _arrivals(seed: int) -> Floats:
    """A Poisson process of rate 1, and for each event two uniform numbers."""
    uniforms = np.random.default_rng(seed).random((3, int(1.1 * MOST_SPIKES)))
    uniforms[0] = -np.log1p(-uniforms[0]).cumsum()
    return uniforms


def spikes_of_an_item(expected: float, kappa: float, seed: int) -> Mechanism:
    arrivals = _arrivals(seed)
    _, quantiles, heights = arrivals[:, : arrivals[0].searchsorted(expected)]
    wheel = np.pi * (2 * _STEPS - 1)
    tuning = np.exp(kappa * (np.cos(wheel) - 1))
    below = np.append(0, (tuning[1:] + tuning[:-1]).cumsum())
    angles = np.interp(quantiles * below[-1], below, wheel)
    count, under = len(angles), 0.92 * heights * np.interp(angles, wheel, tuning)
    response = float(np.angle(np.exp(1j * angles).sum())) if count else None
    if response is None:
        outcome = "On this trial none fires, so the response is a guess."
    else:
        fired = "1 spike puts" if count == 1 else f"{count:,} spikes put"
        outcome = f"On this trial {fired} the response {_side(response)}."
    return Mechanism(
        title="The spikes of one item",
        caption="Each spike is a vote for the colour that its neuron prefers, and the response is "
        f"their mean. {outcome} With more items each gets fewer spikes, and errs further.",
        axis="wheel",
        y_label="firing rate",
        y_range=(0, 1.08),
        curve=("tuning", wheel, tuning),
        dots=("spikes", angles[:_MOST_DOTS], 0.04 + under[:_MOST_DOTS]),
        pointer=("response", response),
    )


def _side(angle: float) -> str:
    degrees = round(abs(math.degrees(angle)))
    return f"{degrees}° from the item" if degrees else "on the item's colour"
