"""Where the items of one trial sit, how far each is from the cue, and what colours they have.

The first item is the target. Places are (x, y) from the display's centre, y upwards, in radii of
the circle layout. Angles run clockwise from the top.
"""

import math
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, TypeAlias

Place: TypeAlias = tuple[float, float]
Layout: TypeAlias = Literal["circle", "square"]

MAX_SET_SIZE = 8
HALF_SIDE = 1.15  # of the square
SCATTER_GAP = 0.55

_DECIMALS = 6  # far below a pixel, and it keeps links short


@dataclass(frozen=True)
class Display:
    layout: Layout
    places: tuple[Place, ...]
    colours: tuple[float, ...]  # relative to the target, above -π and up to π
    spacing: float | None  # None once the items no longer follow it

    @property
    def set_size(self) -> int:
        return len(self.places)

    def distances(self) -> tuple[float, ...]:
        """From the target: the shorter arc on the circle, a straight line in the square."""
        if self.layout == "circle":
            return tuple(abs(angle_of(place)) for place in self.places)
        return tuple(math.dist(place, self.places[0]) for place in self.places)

    def with_spacing(self, spacing: float) -> "Display":
        return replace(spaced(self.set_size, spacing), colours=self.colours)

    def with_even_colours(self) -> "Display":
        return replace(self, colours=even_colours(self.set_size))

    def with_colour(self, item: int, colour: float) -> "Display":
        if item == 0:
            return self
        colours = list(self.colours)
        colours[item] = min(max(round(half_turn(colour), _DECIMALS), -math.pi), math.pi)
        return replace(self, colours=tuple(colours))

    def with_place(self, item: int, place: Place) -> "Display":
        """Move an item as near to a place as the layout allows."""
        if self.layout == "square":
            x, y = (min(max(value, -HALF_SIDE), HALF_SIDE) for value in place)
        elif item == 0:
            return self
        else:
            x, y = on_circle(angle_of(place))
        return self._placed(self.layout, [*self.places[:item], (x, y), *self.places[item + 1 :]])

    def with_layout(self, layout: Layout) -> "Display":
        if layout == self.layout:
            return self
        if layout == "square":
            return self._placed(layout, list(self.places))
        turn = angle_of(self.places[0])
        return self._placed(layout, [on_circle(angle_of(place) - turn) for place in self.places])

    def scattered(self, rng: Random) -> "Display":
        places: list[Place] = []
        misses = 0
        while len(places) < self.set_size:
            place = rng.uniform(-HALF_SIDE, HALF_SIDE), rng.uniform(-HALF_SIDE, HALF_SIDE)
            if all(math.dist(place, other) > SCATTER_GAP + 1e-5 for other in places):
                places.append(place)
            elif (misses := misses + 1) % 500 == 0:
                places.clear()  # the items so far leave next to no room
        return self._placed("square", places)

    def _placed(self, layout: Layout, places: list[Place]) -> "Display":
        rounded = tuple((round(x, _DECIMALS), round(y, _DECIMALS)) for x, y in places)
        return Display(layout, rounded, self.colours, None)


def half_turn(angle: float) -> float:
    """The same direction, above -π and up to π."""
    return math.pi - (math.pi - angle) % math.tau


def angle_of(place: Place) -> float:
    return math.atan2(*place)


def on_circle(angle: float) -> Place:
    return math.sin(angle), math.cos(angle)


def widest_spacing(set_size: int) -> float:
    return math.tau / set_size


def even_colours(set_size: int) -> tuple[float, ...]:
    return tuple(half_turn(math.tau * item / set_size) for item in range(set_size))


def spaced(set_size: int, spacing: float) -> Display:
    """Items on the circle, each `spacing` radians past the one before, with even colours."""
    places = tuple(on_circle(item * spacing) for item in range(set_size))
    return Display("circle", places, even_colours(set_size), spacing)


def equidistant(set_size: int) -> Display:
    return spaced(set_size, widest_spacing(set_size))
