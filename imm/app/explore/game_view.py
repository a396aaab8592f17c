"""The view of "Try a trial"."""

import math

from imm.app.explore.drawings import CUE, at, degrees, disc, drawing, ring
from imm.app.explore.game import SUGGESTED_TRIALS, Game
from imm.app.html import Attribute, Child, Node, h
from imm.app.widgets import button
from imm.display import angle_of, on_circle
from imm.plots.hues import hue

_CROSS = h("path.cross", d="M-7 0H7M0-7V7")
_INNER = 0.84  # the items' circle, inside the wheel
_PROMPTS = {
    "fixate": "Look at the cross.",
    "study": "Remember each colour.",
    "delay": "Keep them in mind.",
    "respond": "Which colour was in the frame? Click it on the wheel, or use the arrows and Enter.",
}


def game_view(game: Game) -> list[Child]:
    done = game.phase == "feedback"
    count = len(game.answers) + (not done)
    prompt = _feedback(game) if done else _PROMPTS[game.phase]
    return [
        h("h2", f"Trial {count}"),
        h("p.prompt", prompt, role="status"),
        _stage(game),
        h(
            "div.row",
            button("Next trial", "play", kind="primary", id="next-trial", disabled=not done),
            button("Stop", "stop-playing"),
        ),
    ]


def _feedback(game: Game) -> str:
    more = len(game.answers) < SUGGESTED_TRIALS
    advice = f"Try {SUGGESTED_TRIALS} or more." if more else "Stop whenever you like."
    return f"You were {degrees(abs(game.error))} from the target. {advice}"


def _stage(game: Game) -> Node:
    trial = game.trial
    cued = game.phase in ("respond", "feedback")
    items: list[Node] = []
    for item, (place, colour) in enumerate(
        zip(trial.display.places, trial.display.colours, strict=True)
    ):
        fill = "none"
        if game.phase in ("study", "feedback"):
            fill = hue(colour + trial.colour_turn)
        elif cued and item == 0 and game.pointing is not None:
            fill = hue(game.pointing + trial.wheel_turn)
        x, y = on_circle(angle_of(place) + trial.place_turn)
        shape = disc(fill) if fill != "none" or not cued else h("circle.track", r=21)
        where = f"{at((_INNER * x, _INNER * y))} scale(0.62)"
        items.append(h("g", shape, CUE if cued and item == 0 else None, transform=where))
    value = round(math.degrees(game.pointing or 0))
    slider: dict[str, Attribute] = {
        "aria_valuemin": -180,
        "aria_valuemax": 180,
        "aria_valuenow": value,
    }
    wheel = (
        h("g", ring(trial.wheel_turn), _pointers(game), transform="scale(1.24)") if cued else None
    )
    return drawing(
        "stage", "Your answer", _CROSS, h("g", items), wheel, role="slider", tabindex=0, **slider
    )


def _pointers(game: Game) -> list[Node]:
    trial, marks = game.trial, []
    if game.pointing is not None:
        marks.append(h("circle.pointer", r=11, transform=at(on_circle(game.pointing))))
    if game.phase == "feedback":
        right = at(on_circle(trial.colour_turn - trial.wheel_turn))
        marks.append(h("g", h("text", "✓"), transform=right))
    return marks
