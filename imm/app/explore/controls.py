"""The cards of controls on either side of the plots."""

import math
from functools import lru_cache
from typing import NamedTuple

from imm.app.explore import sentences
from imm.app.explore.drawings import degrees, display_drawing, wheel_drawing
from imm.app.explore.game_view import game_view
from imm.app.explore.scene import Scene
from imm.app.explore.state import TRIALS, State, Typed, resting_value
from imm.app.html import Node, h
from imm.app.widgets import button, checkbox, explained, select, switch, table
from imm.display import MAX_SET_SIZE, Display, widest_spacing
from imm.models.live import number, weight
from imm.models.numerics.collapse import FORMS
from imm.models.parameter import Parameter
from imm.models.registry import MODELS

_VERSIONS = {name: m.bmm.version for name, m in MODELS.items() if m.bmm and m.bmm.version}
_LAYOUTS = {"circle": "circle", "square": "square"}
_DISPLAY_BUTTONS = h(
    "div.row",
    button("Scatter", "scatter"),
    button("Equidistant", "equidistant"),
    button("Even colours", "even-colours"),
)
_TRIAL_TITLE = h(
    "div.card-title",
    explained(h("h2", "The trial"), "explorer#controls", "the controls"),
    button("Try a trial", "play"),
)
_DOUBLED = "The table is in degrees of orientation. The wheel and the plots double them."
_SIMULATE_TITLES = {
    on: h("div.card-title", checkbox("Simulate", "simulate", on), beside)
    for on, beside in (
        (False, h("span.hint", "Draw trials from this model")),
        (True, button("New sample", "new-sample")),
    )
}
_SHARE_BUTTONS = h(
    "div.row",
    button("Copy link", "copy-link"),
    button("Plan with these", "plan"),
    button("Reset", "reset"),
)


class _Scale(NamedTuple):
    low: float
    high: float
    whole_step: int | None = None  # for a count
    log: bool = False


@lru_cache(maxsize=16)
def _slider(name: str, value: float | None, scale: _Scale) -> Node:
    ends_and_value = scale.low, scale.high, value or 0
    low, high, position = (math.log(max(v, 1e-300)) if scale.log else v for v in ends_and_value)
    step = scale.whole_step or (high - low) / (600 if scale.log else 500)
    return h(
        "input",
        type="range",
        name=f"{name} slider",
        min=f"{low:.12g}",
        max=f"{high + step / 1e3:.12g}",  # rounding must not put the last step out of reach
        step=f"{step:.12g}",
        value=f"{min(max(position, low), high):.6g}",
        aria_label=f"{name} slider",
        aria_valuetext=_shown(value, scale) or "off",
        disabled=value is None,
    )


def _shown(value: float | None, scale: _Scale) -> str:
    return "" if value is None else f"{value:.0f}" if scale.whole_step else number(value)


@lru_cache(maxsize=16)
def _control(
    name: str,
    value: float | None,
    typed: Typed | None,
    scale: _Scale,
    hint: str = "",
    live: str = "",
) -> Node:
    """A slider and a number field, both off where the value is None."""
    key, problem = name.replace(" ", "-"), typed.problem if typed else ""
    field = h(
        "input",
        type="number",
        id=f"number-{key}",
        name=name,
        step=1 if scale.whole_step else "any",
        value=typed.text if typed else _shown(value, scale),
        placeholder="off" if value is None else None,
        aria_invalid="true" if problem else None,
        aria_describedby=f"problem-{key} help-{key}",
        disabled=value is None,
    )
    return h(
        "div.control",
        h("label", name, for_=f"number-{key}"),
        _slider(name, value, scale),
        field,
        h("p.problem", problem or None, id=f"problem-{key}", role="alert"),
        h("p.hint", (hint, " ", h("span.live", live)) if hint else None, id=f"help-{key}"),
    )


def _task_control(state: State, name: str, value: float | None, scale: _Scale) -> Node:
    return _control(name, value, state.typed.get(name), scale)


def _parameter(scene: Scene, parameter: Parameter, value: float) -> Node:
    name = parameter.name
    live = parameter.live(scene.now) if parameter.slider else ""
    low, high = parameter.slider or parameter.bounds
    scale = _Scale(low, high, log=parameter.log_slider)
    return _control(name, value, scene.state.typed.get(name), scale, parameter.help, live)


@lru_cache(maxsize=2)
def _model_picker(name: str) -> Node:
    titles = {key: model.title for key, model in MODELS.items()}
    families = {key: model.family for key, model in MODELS.items()}
    version = switch("version", "version", _VERSIONS, name) if name in _VERSIONS else None
    summary = None if version else h("p.hint", f"{MODELS[name].summary} {MODELS[name].source}.")
    section = "diffusion#the-models" if MODELS[name].uses_times else "models"
    chooser = explained(select("model", "model", titles, name, families), section, "the models")
    return h("div.picker", chooser, version, summary)


@lru_cache(maxsize=1)
def _collapse_form(chosen: str | None) -> Node:
    forms = select("form", "collapse_form", {name: name for name in FORMS}, chosen or "linear")
    return h("div.picker", explained(forms, "diffusion#collapsing-thresholds", "the collapse"))


def model_card(scene: Scene) -> Node:
    state = scene.state
    setting = state.setting
    # A fit may bring values, such as a bias, that the explorer otherwise leaves out.
    shown = (
        _parameter(scene, p, value)
        for p, value in zip(setting.model.parameters, setting.numbers, strict=True)
        if p.slider or value != resting_value(p) or p.name in state.typed
    )
    return h(
        "section.card.model",
        _model_picker(setting.model_name),
        h("div.parameters", shown, id=f"of-{setting.model_name}"),
        _collapse_form(setting.collapse_form) if setting.model.uses_times else None,
        _SHARE_BUTTONS,
        aria_label="Model",
    )


def trial_card(scene: Scene) -> Node:
    state = scene.state
    if state.game and state.game.playing:
        return h("section.card.trial", game_view(state.game), id="game", aria_label="Try a trial")
    display = state.setting.display
    widest = widest_spacing(display.set_size)
    return h(
        "section.card.trial",
        _TRIAL_TITLE,
        h(
            "div.drawings",
            h("div", display_drawing(display), h("p.hint", "Display")),
            h("div", wheel_drawing(display.colours), h("p.hint", "Colour wheel")),
        ),
        _task_control(state, "set size", display.set_size, _Scale(1, MAX_SET_SIZE, 1)),
        _task_control(state, "spacing", display.spacing, _Scale(0, widest)),
        _layout(display.layout),
        _DISPLAY_BUTTONS,
        _items(display, tuple(scene.now.weights.tolist()) * scene.now.mixes),
        aria_label="The trial",
    )


@lru_cache(maxsize=2)
def _layout(layout: str) -> Node:
    return switch("layout", "layout", _LAYOUTS, layout)


@lru_cache(maxsize=1)
def _items(display: Display, weights: tuple[float, ...]) -> Node:
    names = ["1 (target)", *map(str, range(2, display.set_size + 1)), "Guessing"]
    colours = [*map(degrees, display.colours), ""]
    distances = [*(f"{distance:.2f}" for distance in display.distances()), ""]
    if not weights:
        items = list(zip(names, colours, distances, strict=True))[:-1]
        return table("Items", ("Item", "Colour", "Distance"), items)
    rows = zip(names, colours, distances, map(weight, weights), strict=True)
    return table("Weights", ("Item", "Colour", "Distance", "Weight"), rows)


def simulation_card(scene: Scene) -> Node:
    state = scene.state
    content = [_SIMULATE_TITLES[state.simulate]]
    if state.simulate:
        content.append(_task_control(state, "trials", state.trials, _Scale(*TRIALS, 50)))
        content.append(_comparison(scene, "sample", "Expected against sample"))
    return h("section.card.simulation", content, aria_label="Simulation")


def _comparison(scene: Scene, name: str, caption: str) -> Node:
    trials = scene.trials[name]
    return table(
        caption, ("Statistic", "Expected", trials.title), sentences.comparison_rows(trials)
    )


def data_card(scene: Scene) -> Node | None:
    state, trials = scene.state, scene.trials.get("data")
    if state.observed is None:
        return None
    count, size = len(trials.responses) if trials else 0, state.setting.display.set_size
    return h(
        "section.card.data",
        h("div.card-title", h("h2", state.observed.label), button("Remove", "hide-data")),
        h("p.hint", f"Trials at set size {size}: {count:,}. They stay out of the link."),
        h("p.hint", _DOUBLED) if state.observed.period == 180 else None,
        _comparison(scene, "data", "Expected against data") if trials else None,
        _own_trials(state),
        aria_label="Data",
    )


def _own_trials(state: State) -> Node | None:
    if state.shows_answers:
        return button("Send to Fit", "send-to-fit", kind="primary")
    count = len(state.game.answers) if state.game else 0
    return button(f"Show your own trials ({count:,})", "show-answers") if count else None
