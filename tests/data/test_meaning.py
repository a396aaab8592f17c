"""Units, frames, codes, places and times: the readings that would give a plausible wrong fit."""

import pickle

import numpy as np
import pandas as pd
import pytest

import imm
from imm.data.options import Question

NON_TARGETS = ["non_target_1", "non_target_2", "non_target_3"]
RELATIVE = ["col_nt1", "col_nt2", "col_nt3"]


def settled(source, **options):
    """Reads as for a model that needs everything, so that no question waits."""
    trials = imm.read(source, **options)
    for error in trials.report.open.values():
        raise error
    return trials


def likeliest(source, **options):
    """The preselected answer to the question that the reader must ask."""
    with pytest.raises(Question) as asked:
        settled(source, **options)
    return asked.value.choices[asked.value.preselected].options


def test_questions_name_the_argument_and_survive_a_process_boundary(inputs):
    with pytest.raises(Question, match=r"period=180 \(--period 180\)") as asked:
        imm.read(inputs / "orientations.csv")
    assert str(pickle.loads(pickle.dumps(asked.value))) == str(asked.value)
    assert likeliest(inputs / "response_relative.csv") == {"frame": "response"}


def test_a_hole_names_its_line_and_column(inputs):
    with pytest.raises(imm.InputError, match="line 11, the column col_nt2") as refused:
        imm.read(inputs / "hole_within_set_size.csv")
    assert not isinstance(refused.value, Question)


def test_a_hole_is_found_without_a_set_size(absolute):
    absolute.loc[0, "non_target_2"] = np.nan
    with pytest.raises(imm.InputError, match="row 0, the column non_target_2"):
        imm.read(absolute.drop(columns="set_size"))


@pytest.mark.parametrize(
    "convert",
    [
        lambda degrees: (degrees - 1) % 360 + 1,
        lambda degrees: (degrees + 180) % 360 - 180,
        lambda degrees: degrees + 100,
        np.radians,
    ],
)
def test_ranges_of_angles(absolute, assert_clean, convert):
    assert_clean(imm.read(convert(absolute.iloc[:, 1:]).assign(set_size=absolute.set_size)))


@pytest.mark.parametrize("unit", [lambda degrees: degrees, np.radians])
def test_orientations_are_noticed_however_the_errors_were_wrapped(absolute, assert_clean, unit):
    half = absolute.iloc[:, 1:] / 2
    unwrapped = half.drop(columns="target").sub(half.target, axis=0)
    unwrapped = unwrapped.rename(columns={"response": "error"})
    only_error_wrapped = unwrapped.assign(error=(unwrapped.error + 90) % 180 - 90)
    free_bar = half.assign(response=half.response + 180 * (half.index % 2))
    for angles in (half, unwrapped, only_error_wrapped, (unwrapped + 90) % 180 - 90, free_bar):
        assert likeliest(unit(angles)) == {"period": 180}
        assert_clean(imm.read(unit(angles), period=180))


def test_one_persons_orientations_do_not_hide_among_colours(absolute):
    angles = absolute.iloc[:, 1:]
    both = pd.concat([angles.assign(id=1), (angles / 2).assign(id=2)], ignore_index=True)
    with pytest.raises(Question, match=r"row 240 .* only half the circle"):
        imm.read(both)


def test_a_misnamed_non_target_does_not_shrink_the_set_size(absolute):
    with pytest.raises(Question, match="non_target_1, non_target_3"):
        settled(absolute.drop(columns="set_size").rename(columns={"non_target_2": "nontraget2"}))


def test_a_wheel_of_256_colours_is_not_taken_for_degrees(absolute):
    with pytest.raises(Question, match="stop at 25"):
        imm.read((absolute.iloc[:, 1:] * 256 / 360).round())


def test_one_stray_value_does_not_turn_radians_into_degrees(clean):
    clean.loc[5, "dev_rad"] = 45
    assert likeliest(clean) == {"unit": "radians"}
    with pytest.raises(imm.InputError, match="row 5, the column dev_rad holds '45'"):
        imm.read(clean, unit="radians")


def test_mixed_or_wrongly_stated_units_are_refused(clean):
    mixed = clean.assign(**np.degrees(clean[RELATIVE]))
    for table, options in ((mixed, {}), (clean, {"unit": "degrees"})):
        with pytest.raises(imm.InputError, match="one unit"):
            imm.read(table, **options)


def test_unsigned_errors_are_refused(clean):
    with pytest.raises(imm.InputError, match="same sign"):
        imm.read(clean.assign(dev_rad=clean.dev_rad.abs()))


def test_a_turned_wheel_is_pointed_out(absolute):
    assert not imm.read(absolute).report.warnings
    turned = imm.read(absolute.assign(response=(90 - absolute.response) % 360))
    assert "do not cluster" in turned.report.warnings[0]


@pytest.mark.parametrize("code", [-999, 999, -99, -1, 0])
def test_codes_for_no_value(absolute, assert_clean, code):
    coded = absolute.replace({name: {0: 360} for name in NON_TARGETS}).fillna(code)
    assert_clean(imm.read(coded))  # the set size masks them
    uncounted = coded.drop(columns="set_size")
    assert likeliest(uncounted) == {"missing": [str(code)]}
    assert_clean(imm.read(uncounted, missing=code))


def test_codes_for_no_response(read, clean, absolute):
    clean.loc[3, "dev_rad"] = -9
    assert likeliest(clean) == {"missing": ["-9"]}
    assert imm.read(clean, missing=-9).report.left_out[0].where == ["row 3"]
    worded = absolute.astype(object)
    worded.loc[3, "response"] = "timeout"
    with pytest.raises(imm.InputError, match="line 5, the column response holds 'timeout'"):
        read(worded)
    assert len(read(worded, missing="timeout")) == 239


def test_key_presses_on_instruction_rows_are_not_responses(read, absolute, assert_clean):
    log = pd.concat([pd.DataFrame({"response": ["space", 0]}), absolute])
    assert_clean(read(log))


def test_other_frames_are_noticed(clean, absolute, assert_clean):
    mirrored = clean.assign(**-clean[RELATIVE])
    relative = absolute.assign(**absolute[NON_TARGETS].sub(absolute.target, axis=0) % 360)
    assert likeliest(mirrored) == {"frame": "reversed"}
    assert_clean(imm.read(mirrored, frame="reversed"))
    assert_clean(imm.read(relative))  # the swaps leave no doubt, whatever the names
    # With an error column as well, the swaps still settle it.
    assert_clean(imm.read(relative.assign(dev_rad=clean.dev_rad)))
    assert_clean(imm.read(absolute.assign(dev_rad=clean.dev_rad)))


@pytest.mark.parametrize("swaps", [0, 0.05, 0.3])
@pytest.mark.parametrize("gap", [0, 0.6])
def test_a_right_frame_in_a_known_layout_raises_no_question(swaps, gap):
    rng = np.random.default_rng(1)
    for count in [30, 100, 400, 5000] * 4:
        colours = rng.uniform(gap, np.pi, (count, 2)) * rng.choice([-1, 1], (count, 2))
        centre = np.where(rng.random(count) < swaps, colours[:, 0], 0)
        error = rng.vonmises(centre, np.where(rng.random(count) < 0.2, 0, 8))
        table = pd.DataFrame({"error": error, "col_nt1": colours[:, 0], "col_nt2": colours[:, 1]})
        assert imm.read(table).report.options["frame"] == "target"


def test_an_error_column_that_is_something_else(absolute, assert_clean):
    flagged = absolute.assign(error=absolute.index % 2)
    with pytest.raises(Question, match="error is not response minus target"):
        imm.read(flagged)
    assert_clean(imm.read(flagged, response="response"))


def test_rival_columns_are_asked_about(read, clean):
    with pytest.raises(Question, match=r"error='dev_rad \(3\)'"):
        read(clean.iloc[:, [0, 1, 1]])
    errors_only = clean.iloc[:, :2].rename(columns={"set_size": "load"})
    assert likeliest(errors_only) == {"set_size": "load"}
    assert set(imm.read(errors_only, set_size="").displays.set_size) == {1}


def test_set_sizes_must_make_sense(clean):
    with pytest.raises(imm.InputError, match="allow only 3 items"):
        imm.read(clean.drop(columns="col_nt3"))
    assert imm.read(clean, non_targets=[]).displays.colours.shape == (240, 0)
    with pytest.raises(imm.InputError, match="whole number"):
        imm.read(clean.assign(set_size=2.5))


def test_columns_pair_up_by_number_past_nine():
    rng = np.random.default_rng(2)
    colours = {f"col_nt{n}": rng.uniform(-3, 3, 50) for n in range(1, 12)}
    table = pd.DataFrame(colours | {f"dist_nt{n}": n for n in range(1, 12)})
    trials = imm.read(table.assign(error=rng.vonmises(0, 1, 50)).sort_index(axis=1))
    np.testing.assert_allclose(trials.displays.colours, pd.DataFrame(colours))
    assert trials.displays.distances[0].tolist() == list(range(1, 12))


def with_places(table, word, values):
    items = ["target", *NON_TARGETS]
    return table.assign(**{f"{item}_{word}": v for item, v in zip(items, values, strict=True)})


def test_distances_from_places(absolute):
    def first_two(table, **options):
        return imm.read(table, **options).displays.distances[:2]

    arcs = np.radians([[45, 180, 90], [45, np.nan, np.nan]])
    for angles in ([315, 0, 135, 225], np.radians([315, 0, 135, 225])):
        np.testing.assert_allclose(first_two(with_places(absolute, "location", angles)), arcs)
    numbered = with_places(absolute, "pos", [8, 1, 4, 6])
    assert likeliest(numbered) == {"position_period": 8}
    np.testing.assert_allclose(first_two(numbered, position_period=8), arcs)
    stated = absolute.assign(dist_nt1=45, dist_nt2=180, dist_nt3=90)
    np.testing.assert_allclose(first_two(stated), arcs)
    assert first_two(stated, distance_unit="plain")[0].tolist() == [45, 180, 90]
    grid = with_places(with_places(absolute, "x", [1, 4, 1, -4]), "y", [1, 5, 3, 13])
    assert first_two(grid)[0].tolist() == [5, 2, 13]
    with pytest.raises(imm.InputError, match=r"dist_nt1 holds '-45'.*negative"):
        settled(stated.assign(dist_nt1=-45))


MILLISECONDS = np.random.default_rng(3).integers(300, 2000, 240)


def test_times_in_either_unit(clean):
    for times in (MILLISECONDS, MILLISECONDS / 1000):
        trials = imm.read(clean.assign(RT=times))
        np.testing.assert_array_equal(trials.responses.rt, MILLISECONDS / 1000)
        assert ("milliseconds" in str(trials)) == (times is MILLISECONDS)
    assert likeliest(clean.assign(rt=MILLISECONDS / 25)) == {"rt_unit": "seconds"}
    assert imm.read(clean.assign(rt=np.nan)).responses.rt is None


@pytest.mark.parametrize("bad", [0, -1, np.nan])
def test_unusable_times_are_reported_by_row(read, clean, bad):
    timed = clean.assign(rt=MILLISECONDS.astype(float))
    timed.loc[7, "rt"] = bad
    assert "line 9, the column rt" in read(timed).report.warnings[0]
    with pytest.raises(Question, match=r"(?s)1 trial has no response time.*--drop-bad-times"):
        imm.fit(read(timed), "cdm")
    assert read(timed, drop_bad_times=True).report.left_out[0].where == ["line 9"]
    assert len(read(timed, rt="")) == 240


def test_mixed_times_are_refused(read, absolute):
    by_person = absolute.assign(id=[1] * 230 + [2] * 10, rt=MILLISECONDS * 1.0)
    by_person.loc[230:, "rt"] /= 1000
    grouped = absolute.astype("Int64").assign(rt=[f"{time:,}" for time in MILLISECONDS])
    for table in (by_person, grouped):
        with pytest.raises(imm.InputError, match="one unit"):
            imm.fit(read(table), "cdm")


def test_published_files(published_data):
    lin = imm.read(published_data / "oberauer_lin_2017.csv")
    assert (len(lin), lin.displays.distances.shape) == (15200, (15200, 7))
    assert {cell["n"] for cell in lin.report.cells} == {100}
    bays = imm.read(published_data / "bays_2009.csv")
    assert (len(bays), bays.table["id"].nunique()) == (7271, 12)
    assert bays.responses.error[0] == pytest.approx(-0.651 + 0.638)
    assert likeliest(published_data / "berry_2019.csv") == {"period": 180}
    berry = imm.read(published_data / "berry_2019.csv", period=180)
    assert np.degrees(berry.displays.colours[0]) == pytest.approx([-58, -96])
    assert likeliest(published_data / "zhang_luck_2008.csv") == {"frame": "response"}
    zhang = imm.read(published_data / "zhang_luck_2008.csv", frame="response")
    assert np.degrees(np.nanmin(np.abs(zhang.displays.colours))) == pytest.approx(24, abs=0.01)
