"""The generated R, run in R, must prepare the same trials as the reader."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import imm
from imm.export.bmm_data import RData

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
HOSTILE = 'a"); stop("ran"); c("\\ `é{x}'


def assert_same_in_r(folder, source, conditions=(), **options):
    trials = imm.read(source, **options)
    names = {trials.set_size_column: "n", **dict.fromkeys(conditions, "kept")}
    items = {"nt"} if trials.displays.distances is None else {"nt", "dist"}
    lines = RData(trials.source).lines(names, len(trials), items)
    script = folder / "prepare.R"
    script.write_text("\n".join([*lines, "write.csv(data, row.names = FALSE)"]), encoding="ascii")
    run = subprocess.run(["Rscript", script], capture_output=True, text=True, cwd=folder)
    if "This script cannot" in run.stderr:
        trials.table.to_csv(folder / "trials_read.csv")  # as the message says
        run = subprocess.run(["Rscript", script], capture_output=True, text=True, cwd=folder)
    assert run.returncode == 0, run.stderr
    data = pd.read_csv(io.StringIO(run.stdout), dtype={"kept": str})
    angles = data.filter(regex="^(error|nt)").to_numpy()
    expected = np.column_stack([trials.responses.error, trials.displays.colours])
    np.testing.assert_allclose(np.exp(1j * angles), np.exp(1j * expected), atol=1e-9)
    assert np.nanmax(np.abs(angles)) <= np.pi + 1e-9
    np.testing.assert_array_equal(data["n"], trials.displays.set_size)
    if "dist" in items:
        np.testing.assert_allclose(data.filter(like="dist"), trials.displays.distances, atol=1e-9)
    for column in conditions:
        assert data["kept"].tolist() == trials.table[column].tolist()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clean", {"frame": "reversed"}),
        ("no_set_size", {}),
        ("leftover_non_targets", {}),
        ("orientations", {"period": 180}),
        ("errors_0_to_360", {}),
        ("response_relative", {"frame": "response"}),
        ("spreadsheet_export", {}),
        ("experiment_log", {}),
        ("field/target_among_items", {}),
        ("field/wheel_of_100", {"period": 100}),
        ("field/crashed_session", {}),
        ("field/non_targets_on_half_circle", {"frame": "absolute", "non_target_period": 180}),
    ],
)
def test_each_form_of_file(tmp_path, name, options):
    assert_same_in_r(tmp_path, INPUTS / f"{name}.csv", **options)


@pytest.mark.parametrize("words", [["location"], ["x", "y"], ["distance"]])
def test_places_codes_and_times(tmp_path, words):
    rng = np.random.default_rng(1)
    table = pd.read_csv(INPUTS / "no_set_size.csv").fillna(-999)
    for item in list(table)[1:]:
        table = table.assign(**{f"{item}_{word}": rng.integers(1, 180, 240) for word in words})
    table["rt"] = np.arange(240) * 10
    table.loc[5, "response"] = -999
    table.to_csv(tmp_path / "t.txt", sep="\t", index=False, encoding="utf-16")
    assert_same_in_r(tmp_path, tmp_path / "t.txt", missing=-999, drop_bad_times=True)


def test_probed_items_in_a_damaged_file(tmp_path):
    table = pd.read_csv(INPUTS / "field" / "target_among_items.csv").drop(columns="target")
    table = table.assign(pos1=0, pos2=30, pos3=100, pos4=220, ID=[None, *["a"] * 389])
    table.loc[table.probed > 2, "item2"] = None
    (tmp_path / "t.csv").write_text(table.to_csv(index=False) + "85,64,292,30,3,6")
    assert_same_in_r(tmp_path, tmp_path / "t.csv")


def test_several_files_with_hostile_names(tmp_path):
    table = pd.read_csv(INPUTS / "clean.csv").rename(columns={"dev_rad": HOSTILE})
    files = [tmp_path / 'it\'s "1".csv', tmp_path / "2.csv"]
    table[:100].to_csv(files[0], index=False)
    table[100:].query("set_size == 2").iloc[:, :3].to_csv(files[1], sep=";")
    assert_same_in_r(tmp_path, files, ["file"], error=HOSTILE)


def test_rules_lists_and_other_formats(tmp_path):
    table = pd.read_csv(INPUTS / "no_set_size.csv")
    others = table.filter(like="non_target")
    table = table.drop(columns=others.columns).assign(
        non_targets=[row.dropna().tolist() for _, row in others.iterrows()],
        phase=np.tile([HOSTILE, "test", None], 80),
        good=np.arange(240) % 7 > 0,
        trial=np.where(np.arange(240) == 50, np.nan, np.arange(240)),
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_json(tmp_path / "t.json", orient="records")
    keep = f"phase != {HOSTILE!r} and good and not (trial > 200 or trial in [4, None])"
    for name in ("t.csv", "t.json"):
        assert_same_in_r(tmp_path, tmp_path / name, keep=keep, frame="absolute")
    assert (tmp_path / "trials_read.csv").exists()


def test_the_files_of_r_itself(tmp_path):
    code = f"my.d <- read.csv('{INPUTS.as_posix()}/clean.csv'); save(my.d, file = 'a.rda')"
    subprocess.run(["Rscript", "-e", f"{code}; saveRDS(my.d, 'b.rds')"], cwd=tmp_path, check=True)
    assert_same_in_r(tmp_path, tmp_path / "a.rda", keep="set_size > 1")
    pairs = {"keep": "set_size == 2", "non_targets": "col_nt1", "constant_set_size": 2}
    assert_same_in_r(tmp_path, tmp_path / "b.rds", distances=[], **pairs)
    assert not (tmp_path / "trials_read.csv").exists()
