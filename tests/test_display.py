import math
from itertools import combinations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imm.display import HALF_SIDE, equidistant, spaced

sizes = st.integers(1, 8)
seeds = st.integers(0, 10_000)
places = st.tuples(st.floats(-5, 5), st.floats(-5, 5))


def test_the_start_display():
    display = equidistant(4)
    assert display.distances() == pytest.approx([0, math.pi / 2, math.pi, math.pi / 2])
    assert display.colours == pytest.approx([0, math.pi / 2, math.pi, -math.pi / 2])


@given(sizes, st.floats(0, 1))
def test_distance_on_the_circle_is_the_shorter_arc(size, fraction):
    spacing = fraction * math.tau / size
    arcs = [min(item * spacing, math.tau - item * spacing) for item in range(size)]
    assert spaced(size, spacing).distances() == pytest.approx(arcs, abs=1e-9)


@given(sizes)
def test_going_to_the_square_moves_nothing_and_turns_arcs_into_chords(size):
    circle = equidistant(size)
    square = circle.with_layout("square")
    assert max(map(math.dist, circle.places, square.places)) < 1e-6
    chords = [2 * math.sin(arc / 2) for arc in circle.distances()]
    assert square.distances() == pytest.approx(chords, abs=1e-5)
    assert square.spacing is None


@given(sizes, seeds)
def test_going_to_the_circle_keeps_each_angle_from_the_target(size, seed):
    square = equidistant(size).scattered(Random(seed))
    circle = square.with_layout("circle")
    assert circle.places[0] == (0, 1)
    target = complex(*square.places[0])
    for before, after in zip(square.places, circle.places, strict=True):
        turned = complex(*before) / target * 1j
        assert complex(*after) == pytest.approx(turned / abs(turned), abs=1e-5)


@given(sizes, seeds)
def test_scattered_items_keep_apart_and_inside(size, seed):
    display = equidistant(size).scattered(Random(seed))
    assert (display.layout, display.set_size) == ("square", size)
    assert all(math.dist(*pair) >= 0.55 for pair in combinations(display.places, 2))
    assert all(abs(value) <= HALF_SIDE for place in display.places for value in place)


@given(places)
def test_on_the_circle_the_target_stays_and_the_others_follow_the_rim(place):
    display = equidistant(3)
    assert display.with_place(0, place) == display
    moved = display.with_place(1, place)
    assert math.hypot(*moved.places[1]) == pytest.approx(1, abs=1e-5)
    assert moved.spacing is None


@given(st.floats(-20, 20))
def test_a_colour_is_kept_as_the_same_direction_within_half_a_turn(angle):
    colour = equidistant(2).with_colour(1, angle).colours[1]
    assert abs(colour) <= math.pi
    assert math.cos(colour - angle) == pytest.approx(1)
