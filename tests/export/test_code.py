"""Generated scripts are run: Python whole, and R with stand-ins for bmm that record their calls."""

import dataclasses
import io
import json
import runpy
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imm
from imm.fitting.export import safe_csv
from imm.fitting.formula import quote
from imm.fitting.result import Result
from imm.fitting.settings import Settings
from imm.models.bmm import BMM, distribution_arguments

HOSTILE = "x'\"); stop(1) # `é{0}\\"
STAND_INS = """
library <- function(package) NULL
imm <- mixture2p <- mixture3p <- sdm <- bmf <- list
`::` <- function(package, name) function(...) {
  given <- c(...)
  cat("prior", paste0(names(given), "=", given), "\\n")
}
bmm <- function(formula, data, model, seed, ...) {
  named <- unlist(model[names(model) != "version"])
  predictors <- unlist(lapply(formula, function(one) if (is.call(one)) all.vars(one[-2])))
  stopifnot(all(c(named, predictors) %in% names(data)))
  for (i in seq_along(formula)) cat(c(names(formula)[i], deparse(formula[[i]]), "\\n"))
  cat("fitted", nrow(data), "seed", seed, "items", length(model$nt_features), "\\n")
}
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved_and_read(table, name="trials.csv", **options):
    table.to_csv(name, index=False)
    return imm.read(name, **options)


def run_r(results):
    with open("analysis.R", "w", encoding="ascii") as script:
        script.write(imm.bmm_code(results))
    program = f'{STAND_INS}\neval(parse("analysis.R"))'
    with open("run.R", "w") as script:
        script.write(program)
    run = subprocess.run(["Rscript", "run.R"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return [line.strip() for line in run.stdout.splitlines()]


def with_settings(trials, *settings):
    """Results that carry these settings. Only those, and the trials' source, reach the code."""
    result = imm.fit(trials, "mixture2p")
    return [dataclasses.replace(result, settings=each) for each in settings]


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
    run_python([imm.fit(trials.take(slice(100)), "sdm")])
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


@pytest.mark.parametrize("set_size", [1, 2, 8])
def test_r_for_every_model_that_bmm_has(experiment, set_size):
    table = experiment([set_size]).rename(columns={"error": HOSTILE, "set_size": "set size"})
    trials = saved_and_read(table, error=HOSTILE)
    lines = run_r(with_settings(trials, *map(Settings, BMM)))
    assert [line for line in lines if line.startswith("fitted")] == [
        f"fitted 360 seed 1 items {(set_size - 1) * (model not in ('mixture2p', 'sdm'))}"
        for model in BMM
    ]
    assert {"thetat ~ 1", "thetant ~ 1", "s ~ 1", "kappa ~ 1"} <= set(lines)
    values = dict.fromkeys(["c", "a", "s", "kappa", "p_mem", "p_nt"], 0.25)
    zeros = [0] * set_size
    calls = [f"list({distribution_arguments(model, values, zeros, zeros)})" for model in BMM]
    assert subprocess.run(["Rscript", "-e", ";".join(calls)], capture_output=True).returncode == 0


def test_r_has_the_formulas_fixes_priors_and_seed(experiment):
    trials = saved_and_read(experiment().rename(columns={"cue": HOSTILE}).assign(c=range(360)))
    settings = Settings(
        "imm",
        formulas=(
            f"c ~ set_size * {quote(HOSTILE)} + (1 | ID)",
            "kappa ~ 0 + set_size + (0 + set_size || ID)",
            "a ~ c + as.numeric(set_size)",
        ),
        fix=("s=2", "kappa[set_size=4]=1"),
        method="bayes",
        priors={
            "c": "normal(1, 2)",
            "b_a_c": "normal(0, 0.1)",
            "sd": "exponential(2)",
            "effects_c": "normal(0, 3)",
        },
        seed=9,
    )
    lines = run_r(with_settings(trials, settings))
    assert {
        "c ~ 1 + set_size + column2 + set_size:column2 + (1 | ID)",
        "kappa ~ 0 + set_size + (0 + set_size || ID)",
        "a ~ 1 + column3 + as.numeric(as.character(set_size))",
        "s 0.6931471806",
        "prior =normal(1, 2) class=b coef=Intercept nlpar=c",
        "prior =normal(0, 0.1) class=b coef=column3 nlpar=a",
        "prior =normal(0, 3) class=b nlpar=c",
        "prior =exponential(2) class=sd nlpar=kappa",
        "prior =constant(0) class=b coef=set_size4 nlpar=kappa",
        "fitted 360 seed 9 items 3",
    } <= set(lines)


def test_r_fits_each_group_and_names_what_bmm_lacks(experiment):
    results = with_settings(
        saved_and_read(experiment()),
        Settings("slots"),
        Settings("mixture2p", by=("ID",), fix=("p_mem=0.8",)),
        Settings("mixture3p", fix=("p_mem=0.8",)),
    )
    lines = run_r(results)
    assert lines.count("fitted 120 seed 1 items 0") == lines.count("thetat 1.386294361") == 3
    assert "# bmm cannot hold p_mem alone" in imm.bmm_code(results)
    assert imm.bmm_code(results[:1]) == "# bmm has no model like slots.\n"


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
