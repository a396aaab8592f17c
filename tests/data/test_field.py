"""Files in the shapes of real public ones, and the kinds of fault that they stand for."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imm
from imm.circular import wrap
from imm.data.options import with_labels

NON_TARGETS = ["non_target_1", "non_target_2", "non_target_3"]

# By file: the options at the start, and the preselected answers that must lead to the right result.
FIELD = {
    "frame_from_response.csv": ({}, {"frame": "response"}),
    "frame_absolute_beside_error.csv": ({}, {"frame": "absolute", "target": "shown"}),
    "target_among_items.csv": ({"non_targets": "item*"}, {}),
    "wheel_0_to_1.csv": ({"period": 360}, {"period": 1}),
    "wheel_of_100.csv": ({"period": 360}, {"period": 100}),
    "directions_with_reversals.csv": ({}, {}),
    "non_targets_on_half_circle.csv": ({}, {"frame": "absolute", "non_target_period": 180}),
    "positions_tiny_arc.csv": ({}, {"position_period": pytest.approx(np.radians(2 * np.pi))}),
    "practice_rows.csv": ({"keep": "phase == 'test'"}, {}),
    "trial_over_rows.csv": ({}, {"number_in": ["target"], "join_rows": True}),
    "toolbox_struct.mat": ({}, {}),
    "crashed_session.csv": ({}, {}),
    "late_columns.csv": ({}, {"response": "slider.response", "target": "correct_colour"}),
    "constant_rt.csv": ({}, {}),
    "second_missing_code.csv": ({"missing": "timeout"}, {"missing": ["timeout", "-1"]}),
    "lists_in_cells.csv": ({}, {}),
    "screens.json": ({}, {"join_rows": True}),
}


def attempt(source, options):
    """The trials, or the first question that any model would meet."""
    try:
        trials = imm.read(source, **options)
    except imm.Question as question:
        return question
    return next((q for q in trials.report.open.values() if isinstance(q, imm.Question)), trials)


def follow(source, **options):
    answers = {}
    while isinstance(found := attempt(source, options | answers), imm.Question):
        answer = found.choices[found.preselected].options
        assert not answer.items() <= answers.items()
        answers |= answer
    return found, answers


def as_files(**tables):
    return [(f"{name}.csv", table.to_csv(index=False).encode()) for name, table in tables.items()]


@pytest.mark.parametrize("name", FIELD)
def test_each_file_has_its_right_result(inputs, name):
    expected = pd.read_csv(inputs / "field" / "expected.csv", index_col="file").loc[name]
    options, right_answers = FIELD[name]
    trials, answers = follow(inputs / "field" / name, **options)
    assert answers == right_answers
    assert len(trials) == expected.n_trials
    mean_error = np.abs(trials.responses.error).mean()
    assert mean_error == pytest.approx(expected.mean_abs_error_rad, abs=1e-4)
    again = imm.read(inputs / "field" / name, **trials.report.options)
    np.testing.assert_array_equal(again.displays.colours, trials.displays.colours)
    if "mixture3p" in expected.options:
        fit = imm.fit(trials, "mixture3p").fits[0]
        assert fit.estimates["p_nt"].lower <= expected.true_p_nt <= fit.estimates["p_nt"].upper
        assert "-219.748" not in expected.what_should_happen or round(fit.loglik, 3) == -219.748


@pytest.mark.parametrize("name", ["unsigned_errors.csv", "unsigned_pixels.csv"])
@pytest.mark.parametrize("options", [{}, {"period": 180}])
def test_unsigned_errors_are_refused_before_any_question(inputs, name, options):
    with pytest.raises(imm.InputError, match="same sign"):
        imm.read(inputs / "field" / name, **options)


def test_only_a_model_that_needs_an_answer_asks(inputs):
    trials = imm.read(inputs / "field" / "frame_from_response.csv")
    plain = imm.fit(trials, "mixture2p")
    assert "around_non_targets" not in imm.Figures(trials, plain).names
    assert "frame=" not in imm.python_code(plain)
    assert "Not read yet: the non-targets" in str(trials)
    for model, formulas in (("mixture3p", None), ("sdm", "swap ~ 1")):
        with pytest.raises(imm.Question, match="--frame response"):
            imm.fit(trials.take(slice(100)), model, formulas)
    arc = imm.read(inputs / "field" / "positions_tiny_arc.csv")
    assert imm.fit(arc, "mixture3p").fits[0].converged
    with pytest.raises(imm.Question, match="2% of a circle"):
        imm.fit(arc, "imm")
    timed = imm.read(inputs / "field" / "constant_rt.csv")
    assert imm.fit(timed, "mixture2p").fits[0].converged
    with pytest.raises(imm.InputError, match="Every time in rt is the same"):
        imm.fit(timed, "cdm")


def simulated(rng, count, swaps, gap=0.0):
    colours = rng.uniform(gap, np.pi, (count, 3)) * rng.choice([-1, 1], (count, 3))
    centre = np.where(rng.random(count) < swaps, colours[:, 0], 0)
    return rng.vonmises(centre, np.where(rng.random(count) < 0.2, 1e-9, 10)), colours


def test_a_wrong_frame_never_passes_in_an_unknown_layout():
    rng, passed = np.random.default_rng(5), 0
    for swaps, gap, count in zip(
        [0, 0.03, 0.1, 0.3] * 6, [0] * 12 + [0.4] * 12, [60, 200, 600] * 8, strict=True
    ):
        error, colours = simulated(rng, count, swaps, gap)
        frames = [
            colours,
            wrap(error[:, None] - colours),
            -colours,
            wrap(colours + error[::-1, None]),
        ]
        for index, columns in enumerate(frames):
            table = pd.DataFrame(columns, columns=["lure1", "lure2", "lure3"]).assign(error=error)
            accepted = "frame" in imm.read(table, period=360).report.options
            assert not (accepted and index)
            passed += accepted
    assert passed >= 4  # the data do support the right one, where there are swaps enough


@pytest.fixture
def items(absolute):
    """The same trials with the target at any place among the items."""
    rng = np.random.default_rng(1)
    probe = rng.integers(0, absolute.set_size)
    rows = [
        np.insert(others, at, target)
        for others, at, target in zip(
            absolute[NON_TARGETS].to_numpy(), probe, absolute.target, strict=True
        )
    ]
    table = pd.DataFrame(rows, columns=[f"hue{n}" for n in range(1, 5)])
    return table.assign(response=absolute.response, asked=probe)


def test_the_target_among_the_items(items, absolute, assert_clean):
    for first in (0, 1):
        table = items.assign(asked=items.asked + first)
        assert_clean(imm.read(table, items="hue*", probed="asked"))
        assert_clean(follow(table)[0])
    with_target = items.assign(target=absolute.target, set_size=absolute.set_size)
    assert_clean(imm.read(with_target))
    assert_clean(imm.read(with_target, non_targets="hue*"))
    relative = items.filter(like="hue").sub(absolute.target, axis=0)
    errors = (absolute.response - absolute.target + 180) % 360 - 180
    assert_clean(imm.read(relative.assign(error=errors), period=360))
    items.loc[7, "asked"] = 9
    with pytest.raises(imm.InputError, match="row 7, the column asked holds '9'"):
        imm.read(items, items="hue*", probed="asked")


def test_places_follow_the_items(items):
    placed = items.assign(pos1=0, pos2=30, pos3=100, pos4=220)
    distances = np.degrees(imm.read(placed, items="hue*", probed="asked").displays.distances)
    full = items.hue4.notna()
    assert distances[full & (items.asked == 1)][0] == pytest.approx([30, 70, 170])
    assert distances[full & (items.asked == 3)][0] == pytest.approx([140, 170, 120])


@pytest.mark.parametrize("turn", [1, 10, 100, 256, 500, 1000])
def test_any_wheel(absolute, assert_clean, turn):
    table = (absolute.iloc[:, 1:] * turn / 360).assign(set_size=absolute.set_size)
    trials, answers = follow(table)
    assert (answers, trials.period) == ({"period": turn}, 360)
    assert_clean(trials)


def test_a_period_of_pi_means_orientations(absolute, assert_clean):
    trials = imm.read(np.radians(absolute.iloc[:, 1:] / 2), period=3.1416)
    assert trials.period == 180
    assert_clean(trials)


def test_two_files_a_person_are_one_person(clean):
    tables = {f"s{n}": clean[60 * n : 60 * n + 60].assign(ID=n // 2, team=n % 2) for n in range(4)}
    assert imm.read(as_files(**tables)).participant == "ID"
    for column in ("team", "file"):
        assert imm.read(as_files(**tables), participant=column).participant == column
    assert imm.read(as_files(**tables), participant="").participant is None
    alike = imm.read(as_files(a=clean[:99].assign(ID=1), b=clean[99:].assign(ID=1)))
    assert "count as one person's" in alike.report.warnings[0]
    numbered = as_files(a=clean[:99].assign(id=range(99)), b=clean[99:].assign(id=range(141)))
    assert imm.read(numbered).participant == "file"


def test_empty_cells_are_named(read, clean):
    table = clean.assign(ID=["a", "b"] * 120, cue=["early"] * 120 + ["late"] * 120)
    table.loc[4, "ID"] = table.loc[9, "cue"] = None
    trials = read(table)
    assert (trials.participant, len(trials)) == ("ID", 239)
    assert trials.report.left_out[0].where == ["line 6"]
    assert "line 11, the column cue" in trials.report.warnings[0]
    with pytest.raises(imm.InputError, match="line 11, the column cue has no value"):
        imm.fit(trials, "mixture2p", "kappa ~ cue")


@pytest.mark.parametrize("zeros", [b"", bytes(51)])
@pytest.mark.parametrize("end", ["170,184,22", "170,184,226,102,"])
def test_a_file_cut_in_mid_row_gains_no_trial(read, absolute, end, zeros):
    whole = absolute.dropna().drop(columns="set_size")
    trials = read((whole.to_csv(index=False) + end).encode() + zeros)
    assert len(trials) == len(whole)
    assert trials.report.left_out[0].where == [f"line {len(whole) + 2} of trials.csv"]
    assert len(read(whole.to_csv(index=False).rstrip())) == len(whole)


def test_the_odd_file_is_named(absolute):
    table = absolute.drop(columns="set_size")
    others = {"b": table[:80], "c": table[80:160]}
    assert "a.csv" in imm.read(as_files(a=table[:0], **others)).report.warnings[0]
    for usual, own in (("response", "resp"), ("target", "x"), ("non_target_3", "nontraget3")):
        with pytest.raises(imm.InputError, match=f"^a.csv has a column {own} where"):
            imm.read(as_files(a=table[160:].rename(columns={usual: own}), **others))


def test_every_column_is_offered(inputs):
    question = attempt(inputs / "field" / "late_columns.csv", {})
    for role in ("error", "response"):
        assert len({c.options[role] for c in question.choices if role in c.options}) == 12
    assert "--response slider.response --target correct_colour" in str(question).split("\n")[1]
    assert "setting_j" in str(question)


def test_the_page_names_its_controls():
    text = with_labels("Name it in the option `missing`, or leave `x` empty, but not `other`.")
    assert text == (
        "Name it in the field “Codes for no value”, or leave “x positions, target first” empty, "
        "but not `other`."
    )


@settings(max_examples=100)
@given(st.data())
def test_every_answer_makes_progress(inputs, data):
    base = pd.read_csv(inputs / "absolute_degrees.csv", dtype=float)[:40].assign(
        flag=[0, 1] * 20, slow=50.0
    )
    base.iloc[:, 1:6] *= data.draw(st.sampled_from([1, 0.5, 100 / 360, np.pi / 180]))
    base.loc[3, "response"] = data.draw(st.sampled_from([1, -1, 999]))
    names = ["error", "response", "resp", "target", "rt", "load", "probe", "item1", "item2", "nt1"]
    renamed = data.draw(st.dictionaries(st.sampled_from(list(base)), st.sampled_from(names)))
    table = base.rename(columns=renamed).loc[:, lambda t: ~t.columns.duplicated()]
    roles, columns = st.sampled_from(["error", "response", "target"]), st.sampled_from(list(table))
    options, asked = data.draw(st.dictionaries(roles, columns)), []
    try:
        while isinstance(question := attempt(table, options), imm.Question):
            assert str(question) not in asked
            asked.append(str(question))
            options |= data.draw(st.sampled_from(question.choices)).options
    except imm.InputError:
        pass  # a refusal ends the questions too
    assert len(asked) < 12
