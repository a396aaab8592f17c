"""A table with a row for each person, joined to the trials."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import imm
from imm.data.reader import inspect
from tests.export.test_bmm_code import in_r

# As a German spreadsheet saves it: other order, no leading zeros, a stranger and an empty row.
PEOPLE = "Subject;group;span\n3;old;2,5\n9;old;1\n1;young;4,5\n2;young;6\n;;\n"
SPANS = {"01": 4.5, "02": 6.0, "03": 2.5}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    errors = imm.rmixture2p(180, kappa=8, p_mem=0.8, rng=1)
    table = pd.DataFrame({"ID": [*SPANS] * 60, "error": errors})
    table.to_csv("trials.csv", index=False)
    Path("people.csv").write_text(PEOPLE)
    return table


def spans(trials, by="ID"):
    return trials.table.groupby(by)["span"].first().to_dict()


def test_every_kind_of_source_joins_alike(table):
    frame = pd.read_csv("people.csv", sep=";", decimal=",")
    frame.to_excel("people.xlsx", index=False)
    for people in (Path("people.csv"), "people.xlsx", ("p.csv", PEOPLE.encode()), frame):
        for source in ("trials.csv", table):
            trials = imm.read(source, people=people)
            assert spans(trials) == SPANS
            assert not trials.report.warnings


def test_among_the_files_it_is_asked_about_and_never_taken_for_trials():
    files = [(name, Path(name).read_bytes()) for name in ("people.csv", "trials.csv")]
    question = inspect(files).error
    trials = imm.read(files, **question.choices[question.preselected].options)
    assert (spans(trials), trials.report.files) == (SPANS, ["trials.csv"])


def test_files_that_are_participants_join_by_name(table):
    for who, own in table.groupby("ID"):
        own[["error"]].to_csv(f"{who}.csv", index=False)
    trials = imm.read([f"{who}.csv" for who in SPANS], people="people.csv")
    assert list(spans(trials, "file").values()) == list(SPANS.values())
    assert r_spans(imm.fit(trials, "mixture2p", "kappa ~ span")) == trials.table["span"].tolist()


def test_gaps_are_named_and_rules_can_leave_them_out():
    Path("people.csv").write_text("ID,span\n1,4\n2,-999\n")
    warnings = " ".join(imm.read("trials.csv", people="people.csv").report.warnings)
    assert "no row for 03" in warnings
    assert "holds -999" in warnings
    trials = imm.read("trials.csv", people="people.csv", missing=-999, keep="span != NA")
    assert spans(trials) == {"01": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ID,span\n1,4\n01,5\n", "more than once"),
        ("ID,span\nP1,4\nP2,5\n", "is among the trials'"),
        ("age,span\n1,4\n2,5\n", "no column of participants"),
        ("ID,error\n1,4\n2,5\n", "both have a column error"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(text, message):
    with pytest.raises(imm.InputError, match=message):
        imm.read("trials.csv", people=("people.csv", text.encode()))


def r_spans(result):
    run = in_r(imm.bmm_code(result) + 'cat("\\n", data$span)')
    assert run.returncode == 0, run.stderr
    return list(map(float, run.stdout.splitlines()[-1].split()))


def test_it_travels_from_the_command_to_scripts_and_projects():
    from imm.cli import app

    command = "fit trials.csv --people people.csv --model mixture2p --save fit.json --formula"
    assert CliRunner().invoke(app, [*command.split(), "kappa ~ span"]).exit_code == 0
    result = imm.load("fit.json")
    Path("again.py").write_text(imm.python_code(result))
    assert runpy.run_path("again.py")["result"].loglik == result.loglik
    assert r_spans(result) == np.resize([*SPANS.values()], 180).tolist()
    imm.save_project("study.imm", "trials.csv", {}, people=Path("people.csv").resolve())
    Path("people.csv").unlink()
    assert spans(imm.read("study.imm")) == SPANS
