"""After `Trials.take`, the report and both scripts describe the selected trials."""

import subprocess

import numpy as np
import pytest

import imm
from imm.export.bmm_data import RData
from imm.results.result import Result


@pytest.fixture
def table(experiment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = experiment().assign(rt=np.linspace(0.5, 1.5, 360).round(3))
    table.loc[[3, 50], ["error", "rt"]] = np.nan
    table.to_csv("trials.csv", index=False)
    return table


def test_the_report_counts_the_selected_trials(table):
    whole = imm.read("trials.csv")
    some = whole.take(whole.table["ID"] < 3).take(slice(10, None))
    kept = table.dropna(subset="error").query("ID < 3")[10:]
    assert str(some).startswith(f"{len(kept)} trials.")
    assert [c["n"] for c in some.report.cells] == kept.groupby(["ID", "set_size"]).size().tolist()
    assert sum(rows.count for rows in some.report.left_out) == len(table) - len(kept)
    assert whole.report.trials == 358


@pytest.mark.parametrize("options", [{}, {"deadline": 2}])
def test_both_scripts_select_the_same_trials(table, options, capsys):
    whole = imm.read("trials.csv", **options)
    some = whole.take(whole.table["cue"] == "late").take(np.r_[90:20:-1, 0:30, 5])
    results = [Result.from_json(imm.fit(each, "mixture2p").to_json()) for each in (some, whole)]
    script = {}
    exec(imm.python_code(results[0]), script)
    assert script["result"].fits == results[0].fits
    assert "not the trials" not in capsys.readouterr().out
    with pytest.raises(imm.InputError, match="different trials"):
        imm.python_code(results)

    lines = RData(results[0].source).lines({}, results[0].fits[0].n, set())
    code = "\n".join([*lines, "cat(data$error)"])
    run = subprocess.run(["Rscript", "-"], input=code, capture_output=True, text=True, check=True)
    errors = some.responses.error[~np.isnan(some.responses.error)]
    np.testing.assert_allclose(np.array(run.stdout.split(), float), errors, atol=1e-6)
