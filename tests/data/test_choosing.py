"""Choosing trials, joining rows, numbers within texts, and a constant set size."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imm
from imm.data.rules import Among, Bound, Joined, Not, parse_rules, written

RNG = np.random.default_rng(5)
TABLE = pd.DataFrame(
    {
        "id": np.repeat(["007", "7", "12"], 40),
        "phase": np.tile(["practice", "test", "test", "test"], 30),
        "target": RNG.permutation(120) * 3,
        "rt": RNG.uniform(0.1, 4, 120).round(2),
        "block nr": np.arange(120) // 10,
    }
).assign(response=lambda t: (t["target"] + RNG.integers(-20, 20, 120)) % 360)


def csv(table, name="t.csv"):
    return name, table.to_csv(index=False).encode()


def answered(source, **options):
    """Accept the preselected answer to each question."""
    for _ in range(6):
        try:
            return imm.read(source, **options)
        except imm.Question as question:
            options |= question.choices[question.preselected].options
    raise AssertionError("the questions do not end")


@pytest.mark.parametrize(
    "rule",
    [
        "phase == 'test' and rt < 3",
        "0.2 < rt <= 3 & id != '007'",
        "id not in ['7', '12'] or not (`block nr` >= 6 | phase == \"test\")",
    ],
)
@pytest.mark.parametrize("source", [TABLE, csv(TABLE)], ids=["frame", "file"])
def test_rules_keep_what_pandas_keeps(source, rule):
    assert imm.read(source, keep=rule).table["target"].tolist() == list(TABLE.query(rule)["target"])


def test_each_rule_is_counted_and_travels_with_the_fit():
    trials = imm.read(csv(TABLE), keep=["phase == 'test'", "rt < 3", "rt > 0"])
    slow = len(TABLE.query("phase == 'test' and rt >= 3"))
    assert [rows.count for rows in trials.report.left_out] == [30, slow, 0]
    assert f"Left out {slow}: not meeting rt < 3" in str(trials)
    reopened = imm.Result.from_json(imm.fit(trials, "mixture2p").to_json())
    assert "(rt < 3)" in imm.python_code(reopened)


def test_people_are_left_out_by_file():
    files = [csv(rows.drop(columns="id"), f"{name}.csv") for name, rows in TABLE.groupby("id")]
    assert set(imm.read(files, keep="file != '7.csv'").table["file"]) == {"007.csv", "12.csv"}


def test_a_misspelt_level_is_pointed_out():
    assert "No trial has 'p7' in id" in str(imm.read(csv(TABLE), keep="id != 'p7'"))


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("__import__('os').getcwd() == 1", "not understood"),
        ("phase == test", "quotes around a text"),
        ("rt + 1 < 3", "not understood"),
        ("not " * 3000 + "rt", "not understood"),
        ("block < 3", "no such column"),
        ("id != 7", "could be '007' or '7'"),
        ("rt > 200", "No trial is left after rt > 200. rt runs from 0"),
        ("phase > 2", "needs numbers"),
    ],
    ids=range(8),
)
def test_bad_rules(rule, cause):
    with pytest.raises(imm.InputError, match=cause):
        imm.read(csv(TABLE), keep=rule)


NAMES, NUMBERS = st.text(min_size=1, max_size=6), st.floats(-1e6, 1e6)
VALUES = st.lists(st.none() | st.booleans() | NUMBERS | st.text(max_size=6), max_size=3).map(tuple)
RULES = st.recursive(
    st.builds(Among, NAMES, VALUES)
    | st.builds(Bound, NAMES, st.sampled_from(["<", ">="]), NUMBERS),
    lambda r: st.builds(Not, r) | st.builds(Joined, st.just("or"), st.tuples(r, r)),
    max_leaves=4,
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(RULES, max_size=3))
def test_rules_survive_being_written(rules):
    assert parse_rules(written(rules)) == rules


def screens(rating=False):
    for number, trial in enumerate(TABLE.itertuples()):
        yield {"screen": "fixation"}
        yield {"screen": "study", "phase": trial.phase, "target": f"set2/hue-{trial.target}.png"}
        yield {"screen": "wheel", "response": trial.response if number != 5 else None}
        if rating and number != 5:
            yield {"screen": "rating", "response": 3}


def test_a_trial_over_rows_with_its_target_in_a_file_name():
    trials = answered(csv(pd.DataFrame(screens())), keep="phase == 'test'")
    expected = TABLE.drop(5).query("phase == 'test'")[["target", "response"]]
    np.testing.assert_array_equal(trials.table[["target", "response"]], expected)
    counts = {rows.reason: rows.count for rows in trials.report.left_out}
    assert counts["no response"] == 1
    assert len(trials) + sum(counts.values()) == 360


def test_a_rating_is_not_taken_for_a_report():
    file = csv(pd.DataFrame(screens(rating=True)))
    with pytest.raises(imm.InputError, match="a second response to one display"):
        answered(file)
    assert len(answered(file, keep="screen == 'wheel'")) == 119


def test_which_of_several_numbers_is_asked():
    table = TABLE.assign(target=[f"ori_{t - 360}_v{t % 2}.mp4" for t in TABLE["target"]])
    with pytest.raises(imm.Question, match="several numbers"):
        imm.read(table, number_in="target")
    trials = imm.read(table, number_in="target", number_place=1)
    np.testing.assert_array_equal(trials.table["target"], TABLE["target"] - 360)


def test_a_number_for_the_set_size_is_a_constant_unless_it_could_be_a_column():
    table = TABLE.assign(cue=np.tile([1, 2], 60))
    for size in (4, 8):  # the column rt, and no column
        assert set(imm.read(table, set_size=size).displays.set_size) == {size}
    with pytest.raises(imm.Question, match="in column 7, cue") as asked:
        imm.read(table, set_size=7)
    readings = [imm.read(table, **choice.options) for choice in asked.value.choices]
    assert [set(trials.displays.set_size) for trials in readings] == [{7}, {1, 2}]
    with pytest.raises(imm.InputError, match="make it 2"):
        imm.read(table.assign(nt1=RNG.integers(0, 360, 120)), constant_set_size=3)


def test_the_layout_of_the_imm_article_of_bmm():
    colours, distances = [0, 2, -1.5, 1, -2.5], [0, 0.5, 2, 1, 3]
    table = pd.DataFrame({"resp_error": imm.rimm(300, mu=colours, dist=distances, rng=1)})
    table = table.assign(trialID=range(300), cond=1)
    for item, (colour, distance) in enumerate(zip(colours, distances, strict=True), 1):
        table[f"color_item{item}"], table[f"dist_item{item}"] = colour, distance
    for options in ({}, {"set_size": 5}):
        displays = imm.read(csv(table), **options).displays
        np.testing.assert_allclose(displays.colours[0], colours[1:])
        np.testing.assert_allclose(displays.distances[0], distances[1:])
