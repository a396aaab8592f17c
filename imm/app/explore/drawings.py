"""The display and the colour wheel as SVG, and what dragging or keying their handles does."""

import math
from functools import lru_cache

from imm.app.html import Attribute, Child, Node, h
from imm.display import HALF_SIDE, Display, Place, angle_of, half_turn, on_circle
from imm.plots.hues import hue

UNIT = 100  # SVG units in one radius of the circle
REACH = 146  # from the centre to the drawing's edge

_DISC = 21
_ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowUp": (0, 1), "ArrowDown": (0, -1)}


def drawing(name: str, label: str, *children: Child, **more: Attribute) -> Node:
    box = f"{-REACH} {-REACH} {2 * REACH} {2 * REACH}"
    attributes: dict[str, Attribute] = {"role": "group", "aria_label": label, **more}
    return h("svg.drawing", children, id=name, viewBox=box, **attributes)


def at(place: Place) -> str:
    return f"translate({UNIT * place[0]:.1f} {-UNIT * place[1]:.1f})"


def degrees(angle: float) -> str:
    return f"{round(math.degrees(angle))}°".replace("-", "−")


def disc(colour: str) -> Node:
    return h("circle.disc", r=_DISC, fill=colour)


CUE = h("rect.cue", x=-28, y=-28, width=56, height=56, rx=6)
_GRIP = h("circle.grip", r=30)
_CIRCLE = h("circle.track", r=UNIT)
_SIDE = UNIT * HALF_SIDE
_SQUARE = h("rect.track", x=-_SIDE, y=-_SIDE, width=2 * _SIDE, height=2 * _SIDE)


@lru_cache(maxsize=4)
def ring(turn: float = 0.0) -> Node:
    """The hue circle, with the colour `turn` on top."""
    step = math.radians(3)

    def arc(index: int) -> Node:
        (x0, y0), (x1, y1) = on_circle((index - 0.5) * step), on_circle((index + 0.8) * step)
        path = f"M{UNIT * x0:.1f} {-UNIT * y0:.1f}L{UNIT * x1:.1f} {-UNIT * y1:.1f}"
        return h("path", d=path, stroke=hue(index * step + turn))

    return h("g.ring", map(arc, range(120)))


@lru_cache(maxsize=64)
def _handle(item: int, place: Place, colour: float, label: str, value: int, told: str) -> Node:
    """`label` is empty for an item that cannot move."""
    face = disc(hue(colour)), h("text", str(item + 1))
    if not label:
        return h("g.fixed", face, transform=at(place))
    return h(
        "g.handle",
        _GRIP,
        face,
        transform=at(place),
        data_item=item,
        tabindex=0,
        role="slider",
        aria_label=f"Item {item + 1} {label}",
        aria_valuemin=-180,
        aria_valuemax=180,
        aria_valuenow=value,
        aria_valuetext=told,
    )


@lru_cache(maxsize=2)
def display_drawing(display: Display) -> Node:
    free = display.layout == "square"
    handles = []
    for item, (place, distance) in enumerate(zip(display.places, display.distances(), strict=True)):
        angle = angle_of(place)
        where = f"x {place[0]:.2f}, y {place[1]:.2f}" if free else degrees(angle)
        label, told = "place" if item or free else "", f"{where}, {distance:.2f} from the target"
        handles.append(
            _handle(item, place, display.colours[item], label, round(math.degrees(angle)), told)
        )
    cue = h("g", CUE, transform=at(display.places[0]))
    return drawing("display", "Display", _SQUARE if free else _CIRCLE, cue, h("g", handles))


@lru_cache(maxsize=2)
def wheel_drawing(colours: tuple[float, ...]) -> Node:
    handles = (
        _handle(item, on_circle(c), c, "colour" if item else "", round(math.degrees(c)), degrees(c))
        for item, c in enumerate(colours)
    )
    return drawing("wheel", "Colour wheel", ring(), h("g", handles))


def dragged(display: Display, surface: str, item: int, place: Place) -> Display:
    if item >= display.set_size:
        return display
    if surface == "wheel":
        return display.with_colour(item, angle_of(place))
    return display.with_place(item, place)


def key_turn(key: str, fine: bool) -> float | None:
    """Right and up turn clockwise, by 5°, or by 1° with Shift."""
    return math.radians(sum(_ARROWS[key]) * (1 if fine else 5)) if key in _ARROWS else None


def keyed(display: Display, surface: str, item: int, key: str, fine: bool) -> Display | None:
    """The display after a key, or None if that key moves nothing."""
    turn = key_turn(key, fine)
    if turn is None:
        return None
    if surface == "wheel":
        return display.with_colour(item, half_turn(display.colours[item] + turn))
    x, y = display.places[item]
    if display.layout == "circle":
        return display.with_place(item, on_circle(angle_of((x, y)) + turn))
    (right, up), step = _ARROWS[key], 0.01 if fine else 0.05
    return display.with_place(item, (x + right * step, y + up * step))
