"""`imm fit`, from its arguments to its exit code."""

import json
import runpy
import signal
import sys
from pathlib import Path

import pandas as pd
import pytest

import imm
from imm.cli import fit_run, main

INPUTS = Path(__file__).parents[1] / "data" / "inputs"


@pytest.fixture
def imm_fit(monkeypatch, capsys, tmp_path, experiment):
    monkeypatch.chdir(tmp_path)
    experiment().to_csv("trials.csv", index=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["imm", "fit", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "row",
    list(pd.read_csv(INPUTS / "expected.csv").fillna("").itertuples()),
    ids=lambda row: row.file,
)
def test_every_form_of_file(imm_fit, row):
    code, out, err = imm_fit(INPUTS / row.file, "--model=mixture3p", "--json", *row.options.split())
    if row.result in ("question", "error"):
        wanted = {"o": "--period 180", "r": "--frame response", "h": "line 11, the column col_nt2"}
        assert (code, out) == (2, "")
        assert wanted[row.file[0]] in err
        return
    saved = json.loads(out)
    (fit,) = saved["fits"]
    estimates = [fit["estimates"][name]["estimate"] for name in ("kappa", "p_mem", "p_nt")]
    assert (code, saved["format"], fit["group"], fit["n"]) == (0, 1, {}, 240)
    assert fit["loglik"] == pytest.approx(-261.487, abs=0.001)
    assert estimates == pytest.approx([10.579, 0.6720, 0.2036], rel=5e-4)


def test_reading_options_reach_the_reader(imm_fit):
    table = pd.read_csv(INPUTS / "response_relative.csv").assign(time=-1)
    table.to_csv("bare.txt", sep=" ", header=False, index=False, na_rep="-999")
    options = "--set-size 1 --error 2 --non-targets 3,4,5 --frame response --missing -999"
    code, out, _ = imm_fit("bare.txt", "--model", "mixture3p", *options.split(), "--rt", "")
    assert code == 0
    assert "-261.49" in out


def test_tables_show_flags_and_keep_names_as_text(imm_fit, experiment):
    table = experiment([1, 4]).assign(ID=["[red]a[/]", "\x1b[2Jb", ":smile:"] * 120)
    table.to_csv("trials.csv", index=False)
    arguments = "trials.csv", "--model", "mixture3p", "--by", "ID", "--by", "set_size"
    short = imm_fit(*arguments)[1]
    assert short.index("Tests of effects") < short.index("Summary over ID")
    assert "Estimates for each" not in short
    code, out, _ = imm_fit(*arguments, "--details")
    assert code == 0
    assert out.count("not estimable") == 4  # three people, and their summary
    assert "[red]a[/]" in out and ":smile:" in out and "\x1b" not in out
    assert "Summary over ID" in out


def test_a_comparison_with_all_exports(imm_fit, monkeypatch):
    models = ["--model", "mixture2p", "--model", "imm"]
    code, out, _ = imm_fit("trials.csv", *models, "--formula", "c ~ cue", "--out", "results")
    assert code == 0
    ranking = pd.read_csv("results/comparison.csv").set_index("model")
    assert ranking["k"].to_dict() == {"imm": 5, "mixture2p": 2}
    assert "Comparison" in out
    folder = Path("results/imm")
    assert (folder / "swaps_by_distance.png").read_bytes().startswith(b"\x89PNG")
    assert b"<svg" in (folder / "parameters.svg").read_bytes()
    assert (
        runpy.run_path(folder / "analysis.py")["result"].fits == imm.load(folder / "fit.json").fits
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere.csv --model sdm", "no file nowhere.csv"),
        ("trials.csv --model nope", "nope"),
        ("trials.csv --model cdm", "response times"),
        ("trials.csv --model sdm --model cdm", "cannot be ranked"),
        ("trials.csv --model sdm --by who", "no column 'who'"),
        ("trials.csv --model sdm --model slots --formula s~cue", "no parameter 's'"),
        ("trials.csv --model sdm --unit turns", "'radians' or 'degrees'"),
        ("trials.csv --model sdm --method bayes --prior kappa", "each prior"),
        ("trials.csv --model sdm --save trials.csv", "overwrite"),
        ("trials.csv --model sdm --save no/fit.json", "folder that exists"),
        ("trials.csv --model sdm --out trials.csv", "Cannot write"),
    ],
)
def test_refusals(imm_fit, arguments, message):
    code, _, err = imm_fit(*arguments.split())
    assert code == 2
    assert message in err


def test_ctrl_c_keeps_the_draws_so_far(imm_fit, monkeypatch):
    steps = fit_run.fit_steps

    def interrupted(*arguments):
        for progress in steps(*arguments):
            if progress.partial and progress.partial():
                signal.raise_signal(signal.SIGINT)
            yield progress

    monkeypatch.setattr(fit_run, "fit_steps", interrupted)
    formula, handler = ["--formula", "c ~ 1 + (1|ID)"], signal.getsignal(signal.SIGINT)
    code, out, err = imm_fit(
        "trials.csv", "--model=imm", "--method=bayes", *formula, "--save=f.json"
    )
    assert code == 130
    assert "draws so far are kept" in err
    assert imm.load("f.json").fits[0].posterior.incomplete
    assert "incomplete" in out.lower()
    assert signal.getsignal(signal.SIGINT) is handler
