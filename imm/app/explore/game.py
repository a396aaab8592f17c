"""The state and scoring of "Try a trial", in which the visitor does the task."""

import math
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

import numpy as np

from imm.app.handoffs import Observed, TrialFile
from imm.display import Display, half_turn, on_circle
from imm.models.error_curves import stacked
from imm.models.observations import Responses

Phase = Literal["fixate", "study", "delay", "respond", "feedback"]

# The timed phases: how many seconds each lasts, and what follows.
TIMED: dict[Phase, tuple[float, Phase]] = {
    "fixate": (0.6, "study"),
    "study": (1.0, "delay"),
    "delay": (1.0, "respond"),
}
SUGGESTED_TRIALS = 10
OWN_TRIALS = "Your trials"

_PLACES = 13  # on the circle, as in Oberauer & Lin's experiment


@dataclass(frozen=True)
class Trial:
    display: Display  # as the models see it: the target on top, with colour 0
    place_turn: float  # on screen, everything is turned by these
    colour_turn: float
    wheel_turn: float


@dataclass(frozen=True)
class Answer:
    display: Display
    error: float
    seconds: float


@dataclass(frozen=True)
class Game:
    trial: Trial
    phase: Phase = "fixate"
    pointing: float | None = None  # the angle on screen that the visitor points at
    answers: tuple[Answer, ...] = ()
    playing: bool = True

    @property
    def error(self) -> float:
        return half_turn((self.pointing or 0) + self.trial.wheel_turn - self.trial.colour_turn)


def next_trial(game: Game | None, set_size: int, rng: Random) -> Game:
    slots = [0, *rng.sample(range(1, _PLACES), set_size - 1)]
    places = tuple(on_circle(math.tau * slot / _PLACES) for slot in slots)
    colours = (0.0, *(rng.uniform(-math.pi, math.pi) for _ in slots[1:]))
    turns = (rng.uniform(0, math.tau) for _ in range(3))
    trial = Trial(Display("circle", places, colours, None), *turns)
    return Game(trial, answers=game.answers if game else ())


def pointed(game: Game, angle: float) -> Game:
    return replace(game, pointing=half_turn(angle)) if game.phase == "respond" else game


def answered(game: Game, seconds: float) -> Game:
    if game.phase != "respond" or game.pointing is None:
        return game
    answer = Answer(game.trial.display, game.error, seconds)
    return replace(game, phase="feedback", answers=(*game.answers, answer))


def as_observed(game: Game) -> Observed:
    errors, seconds = np.array([(answer.error, answer.seconds) for answer in game.answers]).T
    displays = stacked([answer.display for answer in game.answers])
    return Observed(OWN_TRIALS, displays, Responses(errors, seconds))


def as_file(game: Game) -> TrialFile:
    """The answers in bmm's layout."""
    others = max(answer.display.set_size for answer in game.answers) - 1
    listed = (f"{kind}_nt{item + 1}" for kind in ("col", "dist") for item in range(others))
    lines = [",".join(["set_size", "dev_rad", "rt", *listed])]
    for answer in game.answers:
        display = answer.display
        absent = ["NA"] * (others + 1 - display.set_size)
        cells = [str(display.set_size), f"{answer.error:.6f}", f"{answer.seconds:.3f}"]
        for values in (display.colours, display.distances()):
            cells += [f"{value:.6f}" for value in values[1:]] + absent
        lines.append(",".join(cells))
    # A few trials are too few for the reader to settle these by itself.
    known = {"unit": "radians", "period": 360, "frame": "target", "rt_unit": "seconds"}
    return TrialFile("my-trials.csv", "\n".join([*lines, ""]).encode(), known)
