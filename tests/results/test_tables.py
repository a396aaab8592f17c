from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import imm
from benchmarks.synthetic import experiment
from imm.app.fit.worker import tasks
from imm.cli.terminal import show
from imm.data.trials import Trials
from imm.export.spreadsheets import result_tables
from imm.results.tables.catalogue import BUILDERS
from imm.results.tables.render import as_text
from imm.results.tables.table import Column, Table, named

RELEASED = sorted((Path(__file__).parents[1] / "released").glob("*.json"))
GROUPS = {"a": "<b>old</b>", "b": "young", "c": "young"}


@pytest.fixture(scope="module")
def trials():
    made = experiment("mixture2p", {"kappa": 8, "p_mem": 0.8}, people=3, trials=60)
    who = pd.Series(np.repeat(list(GROUPS), len(made) // 3))
    table = pd.DataFrame({"ID": who, "group": who.map(GROUPS).astype("category"), "lab": "one"})
    table["cue"] = np.resize(["<i>", "late"], len(made))
    table["code"] = who.map({"a": 1, "b": "x", "c": 2.5})
    table["gaps"] = who.map({"a": 1, "b": 2})
    return Trials.of(made.displays, made.responses, table)


@pytest.fixture(scope="module")
def result(trials):
    return imm.fit(trials, "mixture2p", "kappa ~ 0 + cue", by="ID")


@pytest.fixture(scope="module")
def hierarchical():
    return next(each for each in map(imm.load, RELEASED) if each.varies_by)


def test_one_builder_shows_in_every_rendering(result, capsys):
    def extra(_):
        frame = pd.DataFrame({"x": [1.23456]})
        columns = [Column("x", "Width", ".2f", "cm")]
        return Table.of("extra", "Extra", columns, frame.to_dict("records"), "A note.", frame)

    BUILDERS.append(extra)
    try:
        show(result.tables.values())
        texts = repr(result), result._repr_html_(), capsys.readouterr().out
        page = tasks.reopen("extra", result.to_json().encode()).tables[-1]
        csv = imm.safe_csv(result_tables(result)["extra"])
    finally:
        BUILDERS.remove(extra)
        tasks.forget(["extra"])
    for text in (*texts, as_text([page])):
        assert all(part in text for part in ("Extra", "Width (cm)", "1.23", "A note."))
    assert b"1.23456" in csv


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_files_hold_the_dataframes(path):
    result = imm.load(path)
    for name, table in result_tables(result).items():
        if name != "priors":
            assert imm.safe_csv(table) == imm.safe_csv(getattr(result, name))


def test_users_text_is_escaped_in_notebooks(result):
    for shown in (result, imm.compare({"<i>": result})):
        assert "&lt;i&gt;" in shown._repr_html_()
        assert "<i>" not in shown._repr_html_()


def test_a_comparison_names_its_criterion_and_keeps_added_columns(result):
    ranked = imm.compare([result], criterion="bic")
    ranked["mine"] = ["kept"]
    assert all(part in repr(ranked) for part in ("best first by BIC", "ΔBIC", "kept"))


def test_print_of_a_bayesian_fit_has_formulas_and_diagnostics(hierarchical):
    text = str(hierarchical)
    assert all(part in text for part in (*hierarchical.settings.formulas, "R-hat", "ESS"))


def test_person_level_columns_are_saved_with_the_fit(result):
    again = imm.Result.from_json(result.to_json())
    for table in (again.persons, again.estimates, again.statistics):
        assert list(table["group"]) == [GROUPS[who] for who in table["ID"]]
        assert not {"lab", "gaps"} & set(table)
    assert replace(result, traits={}).summary.equals(result.summary)


def test_a_hierarchical_fit_names_each_persons_parameter_condition_and_group(trials):
    formula = "kappa ~ 1 + (1 + cue|ID)"
    fitted = imm.fit(trials, "mixture2p", formula, method="bayes", max_draws=100)
    persons = imm.Result.from_json(fitted.to_json()).persons.query("parameter == 'kappa'")
    found = set(zip(persons["ID"], persons["group"], persons["cue"], strict=True))
    assert found == {(who, GROUPS[who], cue) for who in GROUPS for cue in ("<i>", "late")}


def test_persons_of_the_first_release_have_their_conditions(hierarchical):
    persons = hierarchical.persons
    assert list(persons["name"]) == list(persons["parameter"] + "[cue=" + persons["cue"] + "]")


def test_a_wide_table_goes_on_below_and_a_long_one_says_that_it_is_cut():
    names = [f"column{i}" for i in range(12)]
    table = Table.of("t", "T", named(names), [dict.fromkeys(names, 1)] * 5)
    text = as_text([table], most_rows=2, width=40)
    assert max(map(len, text.splitlines())) <= 40
    assert all(name in text for name in (*names, "3 more rows"))
