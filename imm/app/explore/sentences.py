"""The explorer's live words: help with numbers in it, captions and text alternatives."""

import math

import numpy as np

from imm.app.explore.scene import Comparison, Scene, across_set_size
from imm.app.explore.state import Setting
from imm.circular import NEAR, sample_sd

_WIDEST_SD = 140  # degrees; past it the resultant is too short to say more


def number(value: float) -> str:
    return f"{value:.4g}"


def percent(share: float) -> str:
    return f"{max(share, 0):.1%}"


def share(value: float) -> str:
    return f"{max(value, 0):.4f}"


def circular_sd(radians: float) -> str:
    degrees = math.degrees(radians)
    return f"> {_WIDEST_SD}°" if degrees > _WIDEST_SD else f"{degrees:.2f}°"


def live_help(scene: Scene, name: str) -> str:
    """What a parameter's present value amounts to."""
    setting, weights = scene.state.setting, scene.now.weights
    values = setting.values
    target, swaps, guessing = weights[0], weights[1:-1].sum(), weights[-1]
    if name == "kappa":
        return f"A single peak has {share(scene.now.prediction.peak_within(NEAR))} within ±20°."
    if name in ("threshold", "drift", "ndt"):
        return _time_help(scene, name)
    if name == "s" and setting.display.set_size > 1:
        nearest = min(setting.display.distances()[1:])
        return (
            f"At distance {nearest:.2f}, {percent(math.exp(-values['s'] * nearest))} of c is left."
        )
    if name == "b":
        own = values["c"] + values.get("a", 0)
        total = own / target if own >= values["b"] else values["b"] / guessing
        return f"Total activation is {number(total)}; guessing has {share(guessing)}."
    if name in ("a", "s", "p_nt"):
        return f"Non-targets have weight {share(swaps)}."
    if name in ("K", "p_guess"):
        return f"Guessing has weight {share(guessing)}."
    if target < 1:
        return f"The target has weight {share(target)}."
    return f"{percent(scene.now.within)} of errors are within ±20°."


def _time_help(scene: Scene, name: str) -> str:
    timing, values = scene.now.timing, scene.state.setting.values
    if name == "drift":
        return f"kappa = threshold × drift = {number(values['threshold'] * values['drift'])}."
    if name == "threshold":
        return (
            f"Mean time: memory {timing.mean('memory'):.2f} s, guess {timing.mean('guess'):.2f} s."
        )
    return f"Mean response time is {timing.overall_mean():.2f} s."


def errors_caption(scene: Scene) -> str:
    weights = scene.now.weights
    return (
        f"{percent(weights[0])} of responses aim at the target, {percent(weights[1:-1].sum())} at "
        f"another item, and {percent(weights[-1])} are guesses. "
        f"{percent(scene.now.within)} land in the shaded band, within ±20°."
    )


def errors_alternative(scene: Scene) -> str:
    told = [f"Density of the response error from −180° to 180°. {errors_caption(scene)}"]
    for name, outlook in scene.outlooks.items():
        *items, guessing = map(share, outlook.weights.tolist())
        told.append(f"Weights, {name}: items {', '.join(items)}; guessing {guessing}.")
    return " ".join(told)


def across_caption(setting: Setting) -> str:
    target, within = across_set_size(setting.model_name, setting.numbers)
    return (
        f"From 1 to 8 evenly spread items, with these values fixed, the target's weight goes from "
        f"{share(target[0])} to {share(target[-1])}, and the share within ±20° from "
        f"{share(within[0])} to {share(within[-1])}."
    )


def across_alternative(setting: Setting) -> str:
    target, within = across_set_size(setting.model_name, setting.numbers)
    return (
        f"For set sizes 1 to 8. Target weight: {', '.join(map(share, target.tolist()))}. "
        f"Share within ±20°: {', '.join(map(share, within.tolist()))}."
    )


def times_caption(scene: Scene) -> str:
    timing = scene.now.timing
    doing = {"memory": "come from memory", "guess": "are guesses"}
    return " ".join(
        f"{percent(weight)} of responses {doing[source]}, "
        f"taking {timing.mean(source):.2f} s on average."
        for source, weight in timing.weights.items()
    )


def describe(setting: Setting) -> str:
    shown = (p.name for p in setting.model.parameters if p.slider)
    values = ", ".join(f"{name} = {number(setting.values[name])}" for name in shown)
    return f"{setting.model_name} at set size {setting.display.set_size}: {values}"


def comparison_rows(trials: Comparison) -> list[tuple[str, str, str]]:
    expected, errors, times = trials.expected, trials.responses.error, trials.responses.rt
    distances = np.abs(errors)
    means = expected.prediction.mean_absolute_error(), float(distances.mean())
    rows = [
        ("Mean |error|", f"{math.degrees(means[0]):.2f}°", f"{math.degrees(means[1]):.2f}°"),
        (
            "Circular SD",
            circular_sd(expected.prediction.circular_sd()),
            circular_sd(sample_sd(errors)),
        ),
        ("Within ±20°", share(expected.within), share(float((distances <= NEAR + 1e-6).mean()))),
    ]
    if times is not None and expected.setting.model.uses_times:
        rows.append(
            ("Mean time", f"{expected.timing.overall_mean():.3f} s", f"{times.mean():.3f} s")
        )
    return rows
