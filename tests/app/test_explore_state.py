import math
import subprocess
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imm
from imm.app.explore import code, drawings, game, link
from imm.app.explore.figures import figures_of
from imm.app.explore.scene import Scene
from imm.app.explore.state import State, edited, from_fit, pressed, with_display
from imm.app.explore.view import view
from imm.app.handoffs import ModelSetting
from imm.app.html import h, text_of, to_html
from imm.export.bmm_names import BMM
from imm.models.registry import MODELS
from imm.plots.theme import LIGHT

NAMES = sorted({p.name for model in MODELS.values() for p in model.parameters if p.slider})
texts = st.one_of(
    st.sampled_from(["0", "1e6", "1e300", "1e-300", "", "-1", "nan", "inf", "1e999", "0.5", "1"]),
    st.floats(0, 10).map(repr),
)
events = st.one_of(
    st.tuples(st.just("edit"), st.sampled_from([*NAMES, "spacing", "trials"]), texts),
    st.tuples(st.just("edit"), st.just("model"), st.sampled_from(list(MODELS))),
    st.tuples(st.just("edit"), st.just("set size"), st.integers(0, 9).map(str)),
    st.tuples(st.just("edit"), st.just("layout"), st.sampled_from(["circle", "square"])),
    st.tuples(st.just("edit"), st.just("simulate"), st.just("on")),
    st.tuples(
        st.just("press"),
        st.sampled_from(["scatter", "equidistant", "even-colours", "new-sample", "pin"]),
        st.integers(0, 99),
    ),
    st.tuples(
        st.sampled_from(["display", "wheel"]),
        st.integers(0, 7),
        st.tuples(st.floats(-2, 2), st.floats(-2, 2)),
    ),
)


def after(sequence, state=None):
    state = state or State()
    for kind, what, value in sequence:
        if kind == "edit":
            state = edited(state, what, value)
        elif kind == "press":
            state = pressed(state, what, Random(value))
        else:
            state = with_display(state, drawings.dragged(state.setting.display, kind, what, value))
    return state


def typing(**fields):
    return after(
        ("edit", name.replace("set_size", "set size"), str(v)) for name, v in fields.items()
    )


states = st.lists(events, max_size=12).map(after)


def test_the_start_state_shows_the_check_values():
    shown = text_of(view(Scene(State())))
    for value in ("6.459", "0.3096", "0.1870", "0.1615", "0.1548", "0.6459", "1.57", "3.14"):
        assert value in shown


def test_a_slider_is_even_in_log_units():
    state = edited(State(), "c slider", "1")
    assert state.setting.values["c"] == 2.718
    assert Scene(state).now.weights[0] == pytest.approx(0.4147, abs=5e-5)


@pytest.mark.parametrize("text", ["", "abc", "-1", "nan", "inf"])
def test_a_bad_value_gets_a_message_and_keeps_the_last_good_one(text):
    state = edited(typing(c=50), "c", text)
    assert state.setting.values["c"] == 50
    assert state.typed["c"].problem in text_of(view(Scene(state)))
    assert "c must be" in state.typed["c"].problem
    assert not edited(state, "c", "2").typed["c"].problem


def test_c_a_and_b_cannot_all_be_zero():
    state = typing(c=0, a=0, b=0)
    assert state.setting.values["b"] == 1
    assert "c, a, b" in state.typed["b"].problem


def test_a_set_size_change_restores_spacing_and_even_colours():
    state = after([("wheel", 1, (1, 1)), ("display", 2, (1, 1))])
    assert state.setting.display.spacing is None
    display = edited(state, "set size", "3").setting.display
    assert display.spacing == pytest.approx(math.tau / 3)
    assert display.colours == pytest.approx([0, math.tau / 3, -math.tau / 3])


def test_versions_share_their_values_and_a_comes_back():
    state = typing(a=3, s=2, version="imm_bsc", c=7, model="imm")
    assert [state.setting.values[name] for name in "cas"] == [7, 3, 2]


def test_a_sliding_probability_pushes_the_other_but_a_typed_one_is_refused():
    state = typing(model="mixture3p", p_mem=0.5, p_nt=0.4)
    assert edited(state, "p_mem slider", "0.9").setting.values["p_nt"] == pytest.approx(0.1)
    assert "at most 1" in edited(state, "p_mem", "0.9").typed["p_mem"].problem


def test_the_sample_keeps_its_random_numbers():
    def errors(state):
        return Scene(state).trials["sample"].responses.error

    state = typing(simulate="on")
    nudged = edited(state, "kappa", "7.5")
    assert 0 < np.median(np.abs(errors(nudged) - errors(state))) < 0.01
    assert np.array_equal(errors(edited(state, "trials", "300"))[:200], errors(state))
    assert not np.allclose(errors(pressed(state, "new-sample", Random(0))), errors(state))


def test_a_very_wide_distribution_shows_no_exact_sd():
    assert "> 140°" in text_of(view(Scene(typing(simulate="on", kappa=0))))


@settings(max_examples=150)
@given(states)
def test_a_link_restores_the_whole_state(state):
    assert link.decode(link.encode(state)) == replace(state, typed={}, set_aside={})


def test_a_format_1_link_opens():
    state = link.decode(
        "model=imm&c=0&a=0.5&s=2&kappa=30&b=1&n=2&square=0,0,0.3,-0.4&colours=0,1.5"
        "&pin.model=slots&pin.K=2&pin.kappa=5&pin.n=3&pin.spacing=1&simulate=1&trials=500&seed=0&v=1"
    )
    assert state.setting.values == {"c": 0, "a": 0.5, "s": 2, "kappa": 30, "b": 1, "bias": 0}
    assert state.setting.display.distances() == (0, 0.5)
    assert state.pinned.display.distances() == pytest.approx((0, 1, 2))
    assert (state.simulate, state.trials, state.seed) == (True, 500, 0)


def test_a_link_cut_anywhere_is_refused():
    whole = link.encode(after([("press", "scatter", 1), ("press", "pin", 0)]))
    for end in range(len(whole)):
        state = link.decode(whole[:end])
        assert "damaged" in state.notice
        assert replace(state, notice="") == State()


def test_a_link_from_a_later_release_says_so():
    assert "newer release" in link.decode("anything=1&v=2").notice


@settings(max_examples=300)
@given(states, st.integers(0, 400), st.integers(0, 5), st.text("019.,-e&=nainf%<", max_size=5))
def test_a_mangled_link_gives_a_notice_or_a_state_that_draws(state, at, cut, junk):
    whole = link.encode(state)
    at %= len(whole)
    opened = link.decode(whole[:at] + junk + whole[at + cut :])
    assert opened.notice or link.decode(link.encode(opened)) == opened
    assert Scene(opened).now.weights.sum() == pytest.approx(1)


@pytest.fixture(scope="module")
def panels():
    return {}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=25)
@given(data=st.data())
def test_every_reachable_state_draws_finite_numbers(panels, name, data):
    sliders = [p.name for p in MODELS[name].parameters if p.slider]
    typed = data.draw(
        st.lists(st.tuples(st.just("edit"), st.sampled_from(sliders), texts), max_size=4)
    )
    scene = Scene(after([("edit", "model", name), *typed], data.draw(states)))
    shown = text_of(view(scene))
    assert " nan" not in shown and " inf " not in shown
    for drawn in figures_of(scene).values():
        key = drawn.kind, drawn.series
        panel = panels[key] = panels.get(key) or drawn.kind(LIGHT, 320, 1, drawn.series)
        panel.show(drawn.data())
        assert all(np.isfinite(mark.path.vertices).all() for mark in panel.marks(drawn.data()))


def test_a_frame_drawn_over_kept_pixels_equals_a_full_redraw():
    first, second = (Scene(typing(simulate="on", kappa=kappa)) for kappa in (3, 90))
    for name, drawn in figures_of(first).items():
        panel = drawn.kind(LIGHT, 600, 2, drawn.series)
        before = [np.array(panel.show(drawn.data())) for _ in range(2)][-1]
        frame = np.array(panel.show(figures_of(second)[name].data()))
        panel.figure.canvas.draw()
        assert np.array_equal(frame, panel.figure.canvas.buffer_rgba())
        assert not np.array_equal(frame, before)


@pytest.mark.parametrize("size, further", [(1, 0), (2, 0.3), (8, 0.7)])
@pytest.mark.parametrize("name", MODELS)
def test_the_python_code_computes_the_curve_on_show(name, size, further):
    """At the start values, and with each slider moved and the options that a fit may bring."""
    state = after(
        [("wheel", 1, (1, 1))] * (size > 1), typing(model=name, set_size=size, spacing=0.3)
    )
    for p in MODELS[name].parameters if further else ():
        if p.slider:
            low, high = np.log(p.slider) if p.log_slider else p.slider
            state = edited(state, f"{p.name} slider", str(low + further * (high - low)))
        elif p.name in ("bias", "drift_angle", "swap"):
            state = edited(state, p.name, "0.1")
    scope = {}
    exec(code.python_code(state.setting, 2000).split("# Your own data")[0], scope)
    expected = Scene(state).now
    assert (np.abs(scope["errors"]) < math.radians(20)).mean() == pytest.approx(
        expected.within, abs=0.04
    )
    curve = expected.prediction.density(scope["x"])
    assert scope["density"] == pytest.approx(curve, rel=2e-3, abs=1e-5)


def test_the_r_code_parses_for_every_model_that_bmm_has(tmp_path):
    for name in BMM:
        for size in (1, 2, 8):
            setting = typing(model=name, set_size=size, kappa=1e6).setting
            (tmp_path / f"{name}-{size}.R").write_text(code.r_code(setting, 200))
    count = "cat(sum(sapply(list.files(), function(f) length(parse(f)) == 7)))"
    parsed = subprocess.run(["Rscript", "-e", count], cwd=tmp_path, capture_output=True, text=True)
    assert (parsed.stdout, parsed.stderr) == (str(3 * len(BMM)), "")


def played(offsets, set_size=3):
    playing = None
    for seed, offset in enumerate(offsets):
        playing = replace(game.next_trial(playing, set_size, Random(seed)), phase="respond")
        trial = playing.trial
        aim = trial.colour_turn - trial.wheel_turn + offset
        playing = game.answered(game.pointed(playing, aim), 0.8)
    return playing


def test_the_visitors_answers_reach_the_reader_as_they_were_given():
    offsets = [0.1, -0.3, 3.0, 0.0, 0.2]
    playing = played(offsets)
    file = game.as_file(playing)
    trials = imm.read([(file.name, file.content)], **file.options)
    assert trials.responses.error == pytest.approx(offsets, abs=1e-5)
    assert trials.displays.distances == pytest.approx(
        game.as_observed(playing).displays.distances, abs=1e-5
    )


def test_a_fit_opens_with_its_trials_which_stay_out_of_the_link():
    observed = game.as_observed(played([0.5, -0.5]))
    state = from_fit(ModelSetting("imm", {"c": 9.0, "s": math.nan}, None, observed))
    assert (state.setting.values["c"], state.setting.display.set_size) == (9, 3)
    assert "28.65°" in text_of(view(Scene(state)))
    assert link.encode(state) == link.encode(replace(state, observed=None))


def test_text_in_a_view_stays_text():
    html = to_html(h("p", "<img src=x>", title='"><b>'))
    assert html == '<p title="&quot;&gt;&lt;b&gt;">&lt;img src=x&gt;</p>'


def test_a_fit_says_what_the_explorer_cannot_draw():
    observed = game.as_observed(played([0.5]))
    in_pixels = replace(observed.displays, distances=observed.displays.distances * 100)
    gift = ModelSetting("imm_cdm", {"drift_sd": 0.8}, 3, replace(observed, displays=in_pixels))
    state = from_fit(gift)
    assert "without its drift_sd" in state.notice and "not radians" in state.notice
    assert state.setting.values["drift_sd"] == 0
