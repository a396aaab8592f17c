"""What the first release saved opens whole. Expected values are read from the files themselves."""

import base64
import json
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pytest

import imm
from imm.app.explore import link
from imm.app.fit.worker import tasks
from imm.export.spreadsheets import result_tables
from imm.results.result import Result

HERE = Path(__file__).parent
each_fit = pytest.mark.parametrize("path", sorted(HERE.glob("*.json")), ids=lambda path: path.stem)


def opened(path):
    return imm.load(path), json.loads(path.read_bytes())


def assert_holds(now, then, where=""):
    """Everything that was saved is still there. Keys may have been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for one, other in zip(now, then, strict=True):
            assert_holds(one, other, where)
    else:
        assert now == then, where


@each_fit
def test_every_number_survives_opening_and_saving(path):
    result, saved = opened(path)
    again = json.loads(result.to_json())
    for key in ("format", "fits", "fingerprint", "source", "settings"):
        assert_holds(again[key], saved[key], key)
    assert Result.from_json(result.to_json()) == result


@each_fit
def test_tables_hold_the_saved_numbers(path):
    result, saved = opened(path)
    tables = result_tables(result)
    assert tables["statistics"]["loglik"].tolist() == [fit["loglik"] for fit in saved["fits"]]
    for name in ("estimates", "effects"):
        rows = [row for fit in saved["fits"] for row in fit[name].values()]
        for column in ("estimate", "lower", "upper") if rows else ():
            assert {row[column] for row in rows} - {None} <= set(tables[name][column])
    for fit in (fit["posterior"] for fit in saved["fits"] if "posterior" in fit):
        for kind in ("coefficient", "estimate"):
            names = fit[f"{kind}_names"]
            draws = np.frombuffer(base64.b64decode(fit[f"{kind}_draws"]), "<f4")
            np.testing.assert_array_equal(tables["draws"][names], draws.reshape(-1, len(names)))
    assert result.model.title in repr(result)
    assert all(table.rows for table in tasks.reopen("released", path.read_bytes()).tables)
    tasks.forget(["released"])
    compile(imm.python_code(result), "analysis.py", "exec")
    assert imm.bmm_code(result)


@each_fit
def test_figures_draw_with_its_trials(path, monkeypatch):
    monkeypatch.setattr("imm.results.replicates._MOST_DATA_SETS", 5)
    result, saved = opened(path)
    source = saved["source"]
    figures = imm.Figures(imm.read(HERE / source["files"][0], **source["options"]), result)
    assert len(figures.shown) == sum(fit["n"] for fit in saved["fits"])
    assert {"around_target", "means", "parameters"} <= set(figures.names)
    for name in figures.names:
        assert figures.draw(name).axes
        assert figures.describe(name)


@pytest.mark.parametrize("fragment", (HERE / "links.txt").read_text().replace("#", "").split())
def test_links_open_with_every_value(fragment):
    state = link.decode(fragment)
    assert not state.notice
    assert dict(parse_qsl(fragment)).items() <= dict(parse_qsl(link.encode(state))).items()
