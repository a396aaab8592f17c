"""The explorer's state as the fragment of a link.

The format's version comes last, so a link that was cut short is refused, not half believed.
"""

import math
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from imm.app.explore.state import SEEDS, Setting, State, resting_value, start_setting, with_number
from imm.display import HALF_SIDE, Display, even_colours
from imm.models.parameter import Parameter

VERSION = 1

_LONGEST = 4000
_PIN = "pin."
_DAMAGED = "This link is damaged or incomplete, so the explorer shows its start state."
_NEWER = "This link comes from a newer release. Update the page, then open it again."


def encode(state: State) -> str:
    fields = _fields(state.setting)
    if state.pinned:
        fields |= {_PIN + name: text for name, text in _fields(state.pinned).items()}
    fields |= {
        "simulate": f"{state.simulate:d}",
        "trials": str(state.trials),
        "seed": str(state.seed),
    }
    return urlencode(fields | {"v": str(VERSION)}, safe=",")


def decode(fragment: str) -> State:
    """The linked state, or else the start state with a notice."""
    try:
        if len(fragment) > _LONGEST:
            raise ValueError("too long")
        pairs = parse_qsl(fragment, strict_parsing=True)
        fields = dict(pairs)
        version = int(fields.pop("v"))
        if version > VERSION:
            return State(notice=_NEWER)
        state = _state(fields)
        if version != VERSION or fields or len(dict(pairs)) < len(pairs):
            raise ValueError("unknown or repeated fields")
    except (KeyError, ValueError):
        return State(notice=_DAMAGED)
    return state


def _text(*numbers: float) -> str:
    return ",".join(repr(float(n)).removesuffix(".0").replace("e+", "e") for n in numbers)


def _always_linked(parameter: Parameter) -> bool:
    """An option that is off stays out, slider or not."""
    return bool(parameter.slider) and parameter.fixed != 0


def _fields(setting: Setting) -> dict[str, str]:
    display, fields = setting.display, {"model": setting.model_name}
    for parameter, value in zip(setting.model.parameters, setting.numbers, strict=True):
        if _always_linked(parameter) or value != resting_value(parameter):
            fields[parameter.name] = _text(value)
    if setting.collapse_form:
        fields["collapse_form"] = setting.collapse_form
    fields["n"] = str(display.set_size)
    if display.spacing is None:
        fields[display.layout] = _text(*(value for place in display.places for value in place))
    else:
        fields["spacing"] = _text(display.spacing)
    if display.colours != even_colours(display.set_size):
        fields["colours"] = _text(*display.colours)
    return fields


def _state(fields: dict[str, str]) -> State:
    """Takes out each field that it reads."""
    pinned = _setting(fields, _PIN) if _PIN + "model" in fields else None
    seed = int(fields.pop("seed"))
    if not 0 <= seed < SEEDS:
        raise ValueError("seed")
    simulate = {"0": False, "1": True}[fields.pop("simulate")]
    state = State(_setting(fields, ""), pinned, simulate, seed=seed)
    return with_number(state, "trials", float(fields.pop("trials")))


def _setting(fields: dict[str, str], prefix: str) -> Setting:
    state = with_number(State(), "set size", float(fields.pop(prefix + "n")))
    size = state.setting.display.set_size
    if prefix + "spacing" in fields:
        state = with_number(state, "spacing", float(fields.pop(prefix + "spacing")))
        display = state.setting.display
    else:
        display = _placed(fields, prefix, size)
    if prefix + "colours" in fields:
        colours = _numbers(fields.pop(prefix + "colours"), size, math.pi)
        if colours[0]:
            raise ValueError("the target's colour is 0")
        display = replace(display, colours=colours)
    setting = start_setting(fields.pop(prefix + "model"), display)
    setting = setting.with_collapse_form(fields.pop(prefix + "collapse_form", None))
    linked = (
        p.name for p in setting.model.parameters if _always_linked(p) or prefix + p.name in fields
    )
    return setting.with_values({name: float(fields.pop(prefix + name)) for name in linked})


def _placed(fields: dict[str, str], prefix: str, size: int) -> Display:
    on_circle = prefix + "circle" in fields
    flat = _numbers(fields.pop(prefix + ("circle" if on_circle else "square")), 2 * size, HALF_SIDE)
    places = tuple(zip(flat[::2], flat[1::2], strict=True))
    if on_circle and (places[0] != (0, 1) or any(abs(math.hypot(*p) - 1) > 1e-5 for p in places)):
        raise ValueError("off the circle")
    return Display("circle" if on_circle else "square", places, even_colours(size), None)


def _numbers(text: str, count: int, limit: float) -> tuple[float, ...]:
    numbers = tuple(map(float, text.split(",")))
    if len(numbers) != count or not all(abs(number) <= limit for number in numbers):
        raise ValueError("out of range")
    return numbers
