"""The explorer's live words: captions and text alternatives."""

import math

import numpy as np

from imm.app.explore.drawings import degrees
from imm.app.explore.scene import Comparison, Scene, across_set_size
from imm.app.explore.state import Setting
from imm.circular import NEAR, TAU, sample_sd
from imm.display import Display, even_colours
from imm.models.live import number, percent, weight

_WIDEST_SD = math.radians(140)  # past it the resultant is too short to say more


def _circular_sd(radians: float, unit: float) -> str:
    return f"> {_WIDEST_SD * unit:.0f}°" if radians > _WIDEST_SD else f"{radians * unit:.2f}°"


def errors_caption(scene: Scene) -> str:
    weights, near = scene.now.weights, percent(scene.now.within)
    if not scene.now.mixes:
        return f"{near} of responses land in the shaded band, within ±20°."
    return (
        f"{percent(weights[0])} of responses aim at the target, {percent(weights[1:-1].sum())} at "
        f"another item, and {percent(weights[-1])} are guesses. "
        f"{near} land in the shaded band, within ±20°."
    )


def errors_alternative(scene: Scene) -> str:
    told = [f"Density of the response error from −180° to 180°. {errors_caption(scene)}"]
    for name, outlook in scene.outlooks.items():
        if not outlook.mixes:
            continue
        *items, guessing = map(weight, outlook.weights.tolist())
        told.append(f"Weights, {name}: items {', '.join(items)}; guessing {guessing}.")
    return " ".join(told)


def across_caption(setting: Setting) -> str:
    target, within = across_set_size(setting.model_name, setting.numbers, setting.collapse_form)
    aimed, near = (_course(weight(each[0]), weight(each[-1])) for each in (target, within))
    told = f"the share within ±20° {near}"
    if setting.model.mixes:
        told = f"the target's weight {aimed}, and the share within ±20° {near}"
    return f"From 1 to 8 evenly spread items, with these values fixed, {told}."


def _course(first: str, last: str) -> str:
    return f"stays at {first}" if first == last else f"goes from {first} to {last}"


def across_alternative(setting: Setting) -> str:
    measures = across_set_size(setting.model_name, setting.numbers, setting.collapse_form)
    aimed, near = (", ".join(map(weight, each.tolist())) for each in measures)
    target = f"Target weight: {aimed}. " * setting.model.mixes
    return f"For set sizes 1 to 8. {target}Share within ±20°: {near}."


def times_caption(scene: Scene) -> str:
    left = scene.now.timing.usual_radius
    shrunk = (
        f" By the mean time the threshold has shrunk to {left:.0%} (the dashed circle), so later "
        "responses rest on less evidence."
    )
    return _mean_times(scene) + shrunk * bool(scene.now.values["collapse"])


def _mean_times(scene: Scene) -> str:
    timing = scene.now.timing
    if not scene.now.mixes:
        return f"Responses take {timing.overall_mean():.2f} s on average."
    doing = {"memory": "come from memory", "guess": "are guesses"}
    return " ".join(
        f"{percent(share)} of responses {doing[source]}, "
        f"taking {timing.mean(source):.2f} s on average."
        for source, share in timing.weights.items()
    )


def describe(setting: Setting) -> str:
    shown = (p.name for p in setting.model.parameters if p.slider)
    values = ", ".join(f"{name} = {number(setting.values[name])}" for name in shown)
    display = setting.display
    values += f", {setting.collapse_form} collapse" * bool(setting.collapse_form)
    return f"{setting.model_name} at set size {display.set_size}{_arrangement(display)}: {values}"


def _arrangement(display: Display) -> str:
    if display.set_size == 1:
        return ""
    distances = ", ".join(f"{distance:.2f}" for distance in display.distances()[1:])
    places = f"{display.layout} with distances {distances}"
    if display.spacing is not None:
        places = f"circle with spacing {number(display.spacing)}"
    colours = f"colours {', '.join(map(degrees, display.colours[1:]))}"
    even = display.colours == even_colours(display.set_size)
    return f" ({places}; {'even colours' if even else colours})"


def comparison_rows(trials: Comparison) -> list[tuple[str, str, str]]:
    expected, errors, times = trials.expected, trials.responses.error, trials.responses.rt
    distances = np.abs(errors)
    means = expected.prediction.mean_absolute_error(), float(distances.mean())
    sds = expected.prediction.circular_sd(), sample_sd(errors)
    near, unit = float((distances <= NEAR + 1e-6).mean()), trials.period / TAU
    rows = [
        ("Mean |error|", f"{means[0] * unit:.2f}°", f"{means[1] * unit:.2f}°"),
        ("Circular SD", _circular_sd(sds[0], unit), _circular_sd(sds[1], unit)),
        (f"Within ±{NEAR * unit:.0f}°", weight(expected.within), weight(near)),
    ]
    if times is not None and expected.setting.model.uses_times:
        rows.append(
            ("Mean time", f"{expected.timing.overall_mean():.3f} s", f"{times.mean():.3f} s")
        )
    return rows
