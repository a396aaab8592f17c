"""Generated scripts are run: Python whole, and R with stand-ins for bmm that record their calls."""

import dataclasses
import io
import json
import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imm
from imm.design.formula import quote
from imm.export.spreadsheets import safe_csv
from imm.results.result import Result

HOSTILE = "x'\"); stop(1) # `é{0}\\"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved_and_read(table, name="trials.csv", **options):
    table.to_csv(name, index=False)
    return imm.read(name, **options)


def run_python(results):
    with open("analysis.py", "w", encoding="utf-8") as script:
        script.write(imm.python_code(results))
    return runpy.run_path("analysis.py")


def test_python_repeats_reopened_fits_of_an_awkward_file(experiment, capsys):
    table = experiment().rename(columns={"cue": HOSTILE})
    angles = table.filter(regex="error|col_")
    table = table.assign(**np.degrees(angles) / 2).fillna(-999)
    trials = saved_and_read(table, 'it\'s "mine".csv', period=180, missing=-999)
    results = [
        imm.fit(trials, "imm", f"c ~ 0 + {quote(HOSTILE)}", by="ID", fix={"s": 1.5}),
        imm.fit(trials, "mixture3p", "kappa ~ set_size"),
    ]
    again = run_python([Result.from_json(result.to_json()) for result in results])
    for name, result in zip(("result1", "result2"), results, strict=True):
        pd.testing.assert_frame_equal(again[name].estimates, result.estimates, check_exact=True)
    printed = capsys.readouterr().out
    assert "not the trials" not in printed
    assert "aic" in printed


def test_python_repeats_the_draws(experiment):
    trials = saved_and_read(experiment())
    options = {"priors": {"kappa": "normal(1, 0.2)"}, "seed": 7, "max_draws": 300}
    result = imm.fit(trials, "mixture2p", method="bayes", **options)
    assert run_python([result])["result"].fits[0].posterior == result.fits[0].posterior


def test_python_says_when_the_trials_differ(experiment, capsys):
    trials = saved_and_read(experiment())
    result = imm.fit(trials, "sdm")
    saved_and_read(experiment()[:100])
    run_python([result])
    assert "not the trials" in capsys.readouterr().out


@pytest.mark.parametrize("write", [imm.python_code, imm.bmm_code])
def test_a_saved_fit_cannot_put_code_in_a_script(experiment, write):
    saved = json.loads(imm.fit(saved_and_read(experiment()), "sdm").to_json())
    for damage in ({"options": {"error=print(1), x": 1}}, {"paths": 3}, {"options": None}):
        with pytest.raises(imm.InputError):
            write(Result.from_json(json.dumps(saved | {"source": saved["source"] | damage})))


def test_r_is_not_written_from_damaged_columns(experiment):
    result = imm.fit(saved_and_read(experiment()), "sdm")
    source = {**result.source, "options": {"error": 3}}
    with pytest.raises(imm.InputError, match="damaged"):
        imm.bmm_code(dataclasses.replace(result, source=source))


def test_csv_keeps_numbers_and_disarms_text():
    ids = ["=1+1", " @SUM(A1)", "a;-2+3", "-1", 'é, "b"']
    table = pd.DataFrame({"+id": pd.Categorical(ids), "x": [-1.5, np.nan, 1 / 3, -np.inf, 2]})
    back = pd.read_csv(io.BytesIO(safe_csv(table)))
    assert back["'+id"].tolist() == ["'=1+1", "' @SUM(A1)", "a;'-2+3", "-1", 'é, "b"']
    pd.testing.assert_series_equal(back["x"], table["x"], rtol=1e-15)


@given(st.text('=+@;,\t\n "a', min_size=1))
def test_no_cell_starts_a_formula(text):
    written = safe_csv(pd.DataFrame({"id": [text]})).decode("utf-8-sig")
    for piece in written.replace("\t", ";").replace("\n", ";").split(";"):
        assert not piece.lstrip('" ').startswith(("=", "+", "@"))
