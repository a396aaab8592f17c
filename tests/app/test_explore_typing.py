"""The explorer's fields, picture and words agree, and the visitor's answers stay."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imm.app.explore import game, kept, link
from imm.app.explore.scene import Scene
from imm.app.explore.state import State, edited, from_fit, pressed, settled, with_answers
from imm.app.explore.view import view
from imm.app.handoffs import ModelSetting, Observed
from imm.app.html import text_of
from tests.app.test_explore_state import after, played, typing


def key_by_key(state, name, text):
    for end in range(1, len(text) + 1):
        state = edited(state, name, text[:end])
    return settled(state)


def test_a_refused_share_is_used_once_the_other_makes_room():
    start = typing(model="mixture3p", p_mem=0.6, p_nt=0.2)
    state = key_by_key(start, "p_mem", "0.9")
    assert state.setting == start.setting and state.typed["p_mem"].problem
    still = key_by_key(state, "p_nt", "0.3")
    assert (still.setting.values["p_mem"], still.setting.values["p_nt"]) == (0.6, 0.3)
    assert still.typed["p_mem"].problem
    for mended in (key_by_key(state, "p_nt", "0.05"), edited(state, "p_nt slider", "0.05")):
        assert "p_mem=0.9&p_nt=0.05" in link.encode(mended)
        assert not any(typed.problem for typed in mended.typed.values())


def test_a_refused_set_size_leaves_the_display_as_it_was():
    start = after([("press", "scatter", 1), ("wheel", 1, (1, 1))])
    state = key_by_key(start, "set size", "10")
    assert state.setting == start.setting
    assert "from 1 to 8" in state.typed["set size"].problem


def test_a_finished_value_is_what_a_later_refusal_falls_back_on():
    state = edited(key_by_key(State(), "set size", "2"), "set size", "20")
    assert state.setting.display.set_size == 2


@given(
    st.sampled_from(["p_mem", "p_nt", "kappa", "set size", "spacing", "trials"]),
    st.text("0159.e-", min_size=1, max_size=6),
)
def test_typing_key_by_key_ends_where_pasting_does(name, text):
    start = settled(typing(model="mixture3p", p_mem=0.6, p_nt=0.2))
    assert key_by_key(start, name, text) == edited(start, name, text)


def test_pinned_names_the_display():
    def pinned(state):
        return text_of(view(Scene(pressed(state, "pin", Random(0)))))

    assert "set size 4 (circle with spacing 0.5; even colours)" in pinned(typing(spacing=0.5))
    moved = after([("edit", "layout", "square"), ("wheel", 1, (1, 1))], typing(set_size=2))
    assert "(square with distances 2.00; colours 45°)" in pinned(moved)


@pytest.fixture
def student():
    return with_answers(typing(c=3), played([0.5, -0.25]))


def test_reset_keeps_the_answers_and_remove_takes_them(student):
    reset = pressed(student, "reset", Random(0))
    assert reset.setting == State().setting
    assert reset.observed.responses.error == pytest.approx([0.5, -0.25])
    assert pressed(student, "hide-data", Random(0)).game is None


def test_the_answers_wait_while_a_fits_trials_are_shown(student):
    theirs = Observed("ID 3", student.observed.displays, student.observed.responses)
    state = with_answers(from_fit(ModelSetting("sdm", {}, 3, theirs)), student.game)
    words = text_of(view(Scene(state)))
    assert "Show your own trials (2)" in words and "Send to Fit" not in words
    assert len(game.next_trial(state.game, 4, Random(0)).answers) == 2
    assert pressed(state, "hide-data", Random(0)).shows_answers


def test_orientations_are_compared_in_their_own_degrees(student):
    theirs = Observed("ID 3", student.observed.displays, student.observed.responses, period=180)
    size = int(theirs.displays.set_size[0])
    words = text_of(view(Scene(from_fit(ModelSetting("sdm", {}, size, theirs)))))
    # Errors of 0.5 and 0.25 on the doubled circle.
    assert "10.74°" in words and "Within ±10°" in words


def test_a_reload_restores_the_answers_and_a_link_goes_before_the_stored_one(student):
    parts = kept.to_store(student)
    state = kept.restored(State(), parts, with_link=True)
    assert (state.setting, state.game.answers) == (student.setting, student.game.answers)
    assert not state.game.playing
    assert kept.restored(typing(c=7), parts, with_link=False).setting.values["c"] == 7
