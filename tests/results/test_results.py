"""Summaries, comparisons and the saved-fit format."""

import copy
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imm
from benchmarks.synthetic import experiment

FORMAT_1 = Path(__file__).with_name("format_1.json")


@pytest.fixture(scope="module")
def trials():
    values = {"c": 6, "a": 0.5, "s": [1, 1.5, 1e4], "kappa": 9}
    return experiment("imm", values, people=3, trials=900, set_sizes=(1, 3, 6))


@pytest.fixture(scope="module")
def result(trials):
    return imm.fit(trials, "imm", ["kappa ~ set_size", "s ~ 0 + set_size"], by="ID")


def test_the_summary_runs_over_participants(trials):
    result = imm.fit(trials, "mixture2p", by=["set_size", "ID"])
    groups = result.estimates.groupby(["parameter", "set_size"]).estimate
    summary = result.summary.sort_values(["parameter", "set_size"])
    assert list(summary["mean"]) == pytest.approx(list(groups.mean()))
    assert list(summary["se"]) == pytest.approx(list(groups.std() / np.sqrt(3)))
    assert list(summary["median"]) == pytest.approx(list(groups.median()))


def test_a_column_may_share_a_name_with_the_tables_own(trials):
    renamed = replace(trials, table=trials.table.rename(columns={"ID": "n"}))
    table = imm.fit(renamed, "sdm", by="n").statistics
    assert (list(table["n_"]), list(table["n"])) == ([0, 1, 2], [900] * 3)


def test_the_true_model_ranks_first(trials):
    results = [imm.fit(trials, name, by="ID") for name in ("sdm", "imm", "mixture2p")]
    table = imm.compare(results, "bic")
    best = table.iloc[0]
    assert (best.model, best.k, best.delta, best.best_for) == ("imm", 12, 0, 3)
    assert best.bic == pytest.approx(12 * np.log(900) - 2 * results[1].loglik)
    assert table.weight.sum() == pytest.approx(1)
    assert table.bic.is_monotonic_increasing


def test_variants_of_one_model_are_told_apart(trials, result):
    names = set(imm.compare([result, imm.fit(trials, "imm", by="ID")]).model)
    assert names == {"imm", "imm (kappa ~ set_size; s ~ 0 + set_size)"}


def test_only_fits_of_the_same_data_are_compared(trials, result):
    with pytest.raises(imm.InputError, match="different trials"):
        imm.compare([result, imm.fit(trials.take(slice(100)), "imm")])
    timed = experiment("cdm", {"threshold": 1.5, "ndt": 0.3, "drift": 2})
    with pytest.raises(imm.InputError, match="errors and times"):
        imm.compare([imm.fit(timed, "cdm"), imm.fit(timed, "mixture2p")])


def test_a_saved_fit_reopens_whole(trials, result, tmp_path):
    assert {"ok", "unlimited", "not_estimable"} <= set(result.estimates.status)
    result.save(tmp_path / "fit.json")
    again = imm.load(tmp_path / "fit.json")
    for table in ("estimates", "effects", "statistics", "summary"):
        assert getattr(again, table).equals(getattr(result, table)), table
    assert (again.settings, again.warnings) == (result.settings, result.warnings)
    assert (again.values(trials)["kappa"] == result.values(trials)["kappa"]).all()


def test_the_format_is_strict_json_with_the_promised_keys(result):
    saved = json.loads(result.to_json(), parse_constant=pytest.fail)
    first = saved["fits"][0]
    assert (saved["format"], first["group"], first["n"]) == (1, {"ID": 0}, 900)
    assert first["loglik"] == result.fits[0].loglik
    assert first["estimates"]["kappa[set_size=3]"]["estimate"] == pytest.approx(9, rel=0.3)
    assert first["estimates"]["s[set_size=1]"]["estimate"] is None


def test_a_file_of_the_first_release_still_opens():
    saved = json.loads(FORMAT_1.read_text())["fits"][0]
    fit = imm.load(FORMAT_1).fits[0]
    assert fit.aic == saved["aic"]
    assert fit.estimates["c"].upper == saved["estimates"]["c"]["upper"]
    assert fit.estimates["s[set_size=3]"].upper == np.inf


def test_a_later_format_asks_for_an_update():
    with pytest.raises(imm.InputError, match=r"format 2.*Update"):
        imm.Result.from_json('{"format": 2}')


@given(st.integers(0, FORMAT_1.stat().st_size - 3))
def test_a_file_cut_short_is_refused(length):
    with pytest.raises(imm.InputError, match="cut short"):
        imm.Result.from_json(FORMAT_1.read_bytes()[:length])


def places(node, path=()):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [path, *(place for key in keys for place in places(node[key], (*path, key)))]


SAVED = json.loads(FORMAT_1.read_text())
JUNK = [None, True, -1, 0, 10**400, 0.5, "", "x", [], [[]], {}, {"a": []}, "delete"]


@settings(max_examples=300)
@given(st.sampled_from(places(SAVED)[1:]), st.sampled_from(JUNK))
def test_a_damaged_file_is_refused_or_still_usable(path, junk):
    node = damaged = copy.deepcopy(SAVED)
    for key in path[:-1]:
        node = node[key]
    if junk == "delete":
        del node[path[-1]]
    else:
        node[path[-1]] = junk
    try:
        result = imm.Result.from_json(json.dumps(damaged))
    except imm.InputError:
        return
    assert repr(result)
    assert len(result.summary) <= len(result.estimates)
    assert len(imm.compare([result])) == len(result.statistics) == 1
    assert imm.Result.from_json(result.to_json()) == result
