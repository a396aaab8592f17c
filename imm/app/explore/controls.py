"""The cards of controls on either side of the plots."""

import math
from functools import lru_cache

from imm.app.explore import sentences
from imm.app.explore.drawings import degrees, display_drawing, wheel_drawing
from imm.app.explore.game_view import game_view
from imm.app.explore.scene import Scene
from imm.app.explore.state import TRIALS, State, Typed, resting_value
from imm.app.html import Child, Node, h
from imm.app.widgets import button, checkbox, select, switch, table
from imm.display import MAX_SET_SIZE, widest_spacing
from imm.models.parameter import Parameter
from imm.models.registry import MODELS

_VERSIONS = {"imm": "full", "imm_bsc": "bsc", "imm_abc": "abc"}
_LAYOUTS = {"circle": "circle", "square": "square"}
_SLIDER_STEPS = 600
_DISPLAY_BUTTONS = h(
    "div.row",
    button("Scatter", "scatter"),
    button("Equidistant", "equidistant"),
    button("Even colours", "even-colours"),
)
_SHARE_BUTTONS = h(
    "div.row",
    button("Copy link", "copy-link"),
    button("Plan with these", "plan"),
    button("Reset", "reset"),
)


@lru_cache(maxsize=32)
def _inputs(
    name: str, value: float | None, typed: Typed | None, scale: tuple[float, ...], log: bool
) -> tuple[Node, ...]:
    """A label, a slider and a number field. `scale` is the slider's ends, and perhaps its step."""
    key, off = name.replace(" ", "-"), value is None
    shown = "" if value is None else f"{value:.0f}" if scale[2:] else sentences.number(value)
    low, high, position = (math.log(max(v, 1e-300)) if log else v for v in (*scale[:2], value or 0))
    step = scale[2] if scale[2:] else (high - low) / (_SLIDER_STEPS if log else 500)
    slider = h(
        "input",
        type="range",
        name=f"{name} slider",
        min=f"{low:.12g}",
        max=f"{high + step / 1e3:.12g}",  # rounding must not put the last step out of reach
        step=f"{step:.12g}",
        value=f"{min(max(position, low), high):.6g}",
        aria_label=f"{name} slider",
        aria_valuetext=shown or "off",
        disabled=off,
    )
    number = h(
        "input",
        type="number",
        id=f"number-{key}",
        name=name,
        step=1 if scale[2:] else "any",
        value=typed.text if typed else shown,
        placeholder="off" if off else None,
        aria_invalid="true" if typed and typed.problem else None,
        aria_describedby=f"problem-{key} help-{key}",
        disabled=off,
    )
    problem = h("p.problem", typed.problem if typed else None, id=f"problem-{key}", role="alert")
    return h("label", name, for_=f"number-{key}"), slider, number, problem


def _control(
    state: State,
    name: str,
    value: float | None,
    scale: tuple[float, ...],
    *help: Child,
    log: bool = False,
) -> Node:
    inputs = _inputs(name, value, state.typed.get(name), scale, log)
    return h("div.control", inputs, h("p.hint", help, id=f"help-{name.replace(' ', '-')}"))


def _parameter(scene: Scene, parameter: Parameter) -> Node:
    name, value = parameter.name, scene.state.setting.values[parameter.name]
    live = h("span.live", sentences.live_help(scene, name)) if parameter.slider else None
    scale = parameter.slider or parameter.bounds
    return _control(
        scene.state, name, value, scale, parameter.help, " ", live, log=parameter.log_slider
    )


@lru_cache(maxsize=2)
def _model_picker(name: str) -> Node:
    titles = {key: model.title for key, model in MODELS.items()}
    version = switch("version", "version", _VERSIONS, name) if name in _VERSIONS else None
    summary = None if version else h("p.hint", f"{MODELS[name].summary} {MODELS[name].source}.")
    return h("div.picker", select("model", "model", titles, name), version, summary)


def model_card(scene: Scene) -> Node:
    state = scene.state
    setting = state.setting
    # A fit may bring values, such as a bias, that the explorer otherwise leaves out.
    shown = (
        p
        for p, value in zip(setting.model.parameters, setting.numbers, strict=True)
        if p.slider or value != resting_value(p) or p.name in state.typed
    )
    return h(
        "section.card.model",
        _model_picker(setting.model_name),
        h("div.parameters", (_parameter(scene, p) for p in shown), id=f"of-{setting.model_name}"),
        _SHARE_BUTTONS,
        aria_label="Model",
    )


def trial_card(scene: Scene) -> Node:
    state = scene.state
    if state.game and state.game.playing:
        return h("section.card.trial", game_view(state.game), id="game", aria_label="Try a trial")
    display = state.setting.display
    return h(
        "section.card.trial",
        _TRIAL_TITLE,
        h(
            "div.drawings",
            h("div", display_drawing(display), h("p.hint", "Display")),
            h("div", wheel_drawing(display.colours), h("p.hint", "Colour wheel")),
        ),
        _control(state, "set size", display.set_size, (1, MAX_SET_SIZE, 1)),
        _control(state, "spacing", display.spacing, (0, widest_spacing(display.set_size))),
        _layout(display.layout),
        _DISPLAY_BUTTONS,
        _items(scene),
        aria_label="The trial",
    )


_TRIAL_TITLE = h("div.card-title", h("h2", "The trial"), button("Try a trial", "play"))


@lru_cache(maxsize=2)
def _layout(layout: str) -> Node:
    return switch("layout", "layout", _LAYOUTS, layout)


def _items(scene: Scene) -> Node:
    display, weights = scene.state.setting.display, scene.now.weights.tolist()
    rows = [
        (
            f"{item + 1}" if item else "1 (target)",
            degrees(colour),
            f"{distance:.2f}",
            sentences.share(weight),
        )
        for item, (colour, distance, weight) in enumerate(
            zip(display.colours, display.distances(), weights, strict=False)
        )
    ]
    rows.append(("Guessing", "", "", sentences.share(weights[-1])))
    return table("Weights", ("Item", "Colour", "Distance", "Weight"), rows)


def simulation_card(scene: Scene) -> Node:
    state = scene.state
    switch_on = checkbox("Simulate", "simulate", state.simulate)
    if not state.simulate:
        hint = h("span.hint", "Draw trials from this model")
        return h(
            "section.card.simulation", h("div.card-title", switch_on, hint), aria_label="Simulation"
        )
    return h(
        "section.card.simulation",
        h("div.card-title", switch_on, button("New sample", "new-sample")),
        _control(state, "trials", state.trials, (*TRIALS, 50)),
        _comparison(scene, "sample", "Expected against sample"),
        aria_label="Simulation",
    )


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
        _comparison(scene, "data", "Expected against data") if trials else None,
        button("Send to Fit", "send-to-fit", kind="primary") if state.game else None,
        aria_label="Data",
    )
