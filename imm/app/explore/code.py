"""R and Python code for the trial on show."""

import inspect
import textwrap
from collections.abc import Iterable
from functools import cache

import imm
from imm.app.explore.scene import outlook
from imm.app.explore.state import Setting, resting_value
from imm.export import bmm_names
from imm.models.parameter import BIAS


def r_code(setting: Setting, trials: int) -> str | None:
    """None for a model that bmm does not have, as it is set here."""
    there, display = bmm_names.BMM.get(setting.model_name), setting.display
    if there is None or setting.values.get("swap"):
        return None
    given = bmm_names.distribution_arguments(
        setting.model_name, setting.values, display.colours, display.distances()
    )
    fitted, remark = setting.model_name, ""
    if there.non_targets and display.set_size == 1:
        fitted, remark = bmm_names.ALONE, f". At set size 1 this model is {bmm_names.ALONE}"
    colours, distances = (
        bmm_names.r_vector(f'"{kind}_nt{item}"' for item in range(1, display.set_size))
        for kind in ("col", "dist")
    )
    model = bmm_names.constructor(fitted, "dev_rad", colours, distances, "set_size")
    free = [
        *bmm_names.BMM[fitted].parameters.values(),
        *[there.bias] * bool(setting.values.get(BIAS.name)),
    ]
    formulas = ", ".join(f"{name} ~ 1" for name in free)
    arguments = given.replace("), ", "),\n  ")
    return f"""library(bmm)

# This trial, in radians, target first
x <- seq(-pi, pi, length.out = 361)
density <- d{there.family}(
  x, {arguments}
)
errors <- r{there.family}(
  {trials}, {arguments}
)

# Your own data, a row per trial{remark}
model <- {model}
formula <- bmf({formulas})
fit <- bmm(formula, data = my_data, model = model)"""


def python_code(setting: Setting, trials: int) -> str:
    name = setting.model_name
    this_trial = _python_trial(setting, trials) if hasattr(imm, f"d{name}") else ""
    bias = ', "bias ~ 1"' * bool(setting.values.get(BIAS.name))
    form = f', collapse_form="{setting.collapse_form or "linear"}"'
    form *= bool(setting.values.get("collapse"))
    return f"""import numpy as np
import imm
{this_trial}
# Your own data, a row per trial
trials = imm.read("my_data.csv")
result = imm.fit(trials, "{name}"{bias}{form})"""


def _python_trial(setting: Setting, trials: int) -> str:
    name, model, display = setting.model_name, setting.model, setting.display
    swaps = (
        model.uses_colours
        or model.lists_items
        or any(setting.values[p.name] for p in model.parameters if p.is_swap_share)
    )
    offered = {
        "mu": _listed(display.colours) if swaps else None,
        "dist": _listed(display.distances()) if model.uses_distances else None,
        "non_targets": _listed(display.colours[1:]) if setting.values.get("swap") else None,
        "set_size": str(display.set_size),
        "collapse_form": setting.collapse_form and f'"{setting.collapse_form}"',
    }
    listed = [f"{key}={text}," for key, text in offered.items() if text and key in _arguments(name)]
    numbers = (
        f"{p.name}={_exact(value)},"
        for p, value in zip(model.parameters, setting.numbers, strict=True)
        if p.name in _arguments(name) and (p.slider or value != resting_value(p))
    )
    arguments = textwrap.indent("\n".join([*listed, " ".join(numbers)]), "    ")
    drawn = "rt, errors" if model.uses_times else "errors"
    density = _over_times(setting) if model.uses_times else f"density = imm.d{name}(x, **trial)"
    return f"""
# This trial, in radians, target first
trial = dict(
{arguments}
)
x = np.linspace(-np.pi, np.pi, 361)
{density}
{drawn} = imm.r{name}({trials}, **trial, rng=1)
"""


def _over_times(setting: Setting) -> str:
    """The errors' curve is the joint density summed over the times that responses take."""
    decisions = outlook(setting).timing.times - setting.values["ndt"]
    first, last = decisions[decisions > 0][[0, -1]] * (0.5, 2)
    return f"""t = trial["ndt"] + np.geomspace({first:.2g}, {last:.2g}, 400)  # seconds
joint = imm.d{setting.model_name}(t[:, None], x, **trial)
density = np.trapezoid(joint, t, axis=0)  # of the error, at any time"""


@cache
def _arguments(model_name: str) -> frozenset[str]:
    return frozenset(inspect.signature(getattr(imm, f"d{model_name}")).parameters)


def _exact(value: float) -> str:
    # Enough digits that probabilities which add up to 1 still do.
    return f"{value:.15g}" if 0 < value < 1 else f"{value:.6g}"


def _listed(values: Iterable[float]) -> str:
    return f"[{', '.join(f'{value:.6g}' for value in values)}]"
