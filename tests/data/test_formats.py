"""MATLAB's, R's and JSON files give the trials that were put in them."""

import bz2
import io
import json
import struct
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import loadmat, savemat

import imm
from imm.data import files

RNG = np.random.default_rng(3)
SIZES = np.repeat([1, 2, 4], 130)  # in blocks, so the first rows show no list
TARGET = RNG.integers(0, 360, 390)
OTHERS = [RNG.integers(0, 360, size - 1).tolist() for size in SIZES]
CENTRE = [o[0] if o and RNG.random() < 0.3 else t for t, o in zip(TARGET, OTHERS, strict=True)]
RESPONSE = (CENTRE + RNG.normal(0, 12, 390).round()) % 360
PADDED = np.array([others + [np.nan] * (3 - len(others)) for others in OTHERS])
TABLE = pd.DataFrame({"target": TARGET, "response": RESPONSE, "non_targets": OTHERS})
RECORDS = json.loads(TABLE.to_json(orient="records"))


def assert_right(trials):
    np.testing.assert_array_equal(trials.displays.set_size, SIZES)
    got = np.column_stack([trials.responses.error, trials.displays.colours])
    expected = np.radians(np.column_stack([RESPONSE, PADDED]) - TARGET[:, None])
    np.testing.assert_allclose(np.exp(1j * got), np.exp(1j * expected), atol=1e-9)


def mat(variables, **options):
    file = io.BytesIO()
    savemat(file, variables, do_compression=options.get("packed", True))
    return "t.mat", file.getvalue()


def signed(degrees):
    return (degrees + 180.0) % 360 - 180


def cells(rows):
    array = np.empty(len(rows), object)
    array[:] = [np.array(row, float) for row in rows]
    return array


VECTORS = {"target": TARGET, "response": RESPONSE, "non_targets": PADDED}
TOOLBOX = {
    "errors": signed(RESPONSE - TARGET),
    "distractors": signed(PADDED.T - TARGET),
    "n": SIZES,
}
FROM_RESPONSE = [np.radians(signed(r - np.array(o))) for r, o in zip(RESPONSE, OTHERS, strict=True)]
BENCHMARK = {
    "error_vec": np.radians(TOOLBOX["errors"]),
    "N": SIZES,
    "dist_error_vec": cells(FROM_RESPONSE),
}


@pytest.mark.parametrize(
    "variables",
    [
        VECTORS | {"subject": "p1", "screen": [800, 600]},
        {"results": {"session": VECTORS | {"non_targets": PADDED.T}}, "wheel": np.eye(3)},
        {"data": TOOLBOX},
        {"data": BENCHMARK},
        {"trials": RECORDS},
        {"people": [{k: v[rows] for k, v in VECTORS.items()} for rows in np.s_[:200, 200:]]},
    ],
)
def test_matlab(variables):
    trials = imm.read(mat(variables))
    assert_right(trials)
    assert_right(imm.read(mat(variables), **trials.report.options))


def test_a_plain_matrix_has_columns_by_position():
    matrix = np.column_stack([TARGET, RESPONSE, PADDED])
    for stored in (matrix, matrix.T):
        assert_right(imm.read(mat({"m": stored}), target=1, response=2, non_targets=[3, 4, 5]))


def test_several_tables_are_asked_about():
    file = mat({"practice": {k: v[:20] for k, v in VECTORS.items()}, "main": VECTORS})
    with pytest.raises(imm.Question, match="several tables") as asked:
        imm.read(file)
    assert_right(imm.read(file, **asked.value.choices[0].options))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=1),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS[:100]) + json.dumps(RECORDS[100:]),
        json.dumps({"subject": "p1", "screen": [800, 600], "trials": RECORDS}),
        "\n".join(json.dumps({"data": some}) for some in (RECORDS[:100], RECORDS[100:])),
        json.dumps([record | {"mouse": [{"x": 1}, {"x": 2}]} for record in RECORDS]),
        json.dumps(TABLE.to_dict("list")),
        TABLE.to_json(),
    ],
    ids=range(8),
)
def test_json(text):
    assert_right(imm.read(("results.txt", text.encode())))


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda items: str(np.array(items)),
        lambda items: str(tuple(items)),
        lambda items: str(list(np.array(items, float))),
        lambda items: json.dumps(list(map(str, items)), separators=(",", ":")),
    ],
)
def test_lists_in_cells(spell):
    table = TABLE.assign(non_targets=list(map(spell, OTHERS)), mouse=str(list(range(150))))
    file = ("t.csv", table.to_csv(index=False).encode())
    assert_right(imm.read(file))
    assert_right(imm.read(file, non_targets="non_targets"))


def test_lists_in_a_data_frame():
    assert_right(imm.read(TABLE))


def test_files_that_r_wrote(tmp_path):
    pd.DataFrame(np.column_stack([TARGET, RESPONSE, PADDED])).to_csv(tmp_path / "t.csv")
    script = """
    m <- as.matrix(read.csv("t.csv")[-1])
    colnames(m) <- c("target", "response", paste0("nt", 1:3))
    d <- data.frame(m, id = factor(c("é", "b")), trial = 1:390, odd = c(NA, 1L), ok = TRUE)
    other <- 1:3; save(d, other, file = "a.rda", compress = "xz"); save(d, file = "b.RData")
    saveRDS(d, "c.rds"); saveRDS(m, "d.rds", compress = FALSE)
    d$non_targets <- apply(m[, 3:5], 1, function(row) unname(row[!is.na(row)]))
    saveRDS(d[-(3:5)], "e.rds", compress = "bzip2"); saveRDS(1:2e9, "huge.rds")
    """
    subprocess.run(["Rscript", "-e", script.replace("é", "\\u00e9")], cwd=tmp_path, check=True)
    for name in ("a.rda", "b.RData", "d.rds", "e.rds", "c.rds"):
        assert_right(trials := imm.read(tmp_path / name))
    assert trials.table["id"][:2].tolist() == ["é", "b"]
    assert trials.table["odd"].isna().sum() == 195
    with pytest.raises(imm.InputError, match="too many numbers"):
        imm.read(tmp_path / "huge.rds")


def test_unpacked_size_and_nesting_are_limited(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 100_000)
    deep = {"a": 1}
    for _ in range(25):
        deep = {"a": deep}
    for file, cause in [
        (mat({"error": np.zeros(20_000)}), "unpacks to more"),
        (("t.rda", bz2.compress(b"RDX3\n" + bytes(200_000))), "unpacks to more"),
        (mat(deep), "nested more than 20"),
        (("t.json", b"[" * 50_000), "nested more than 20"),
    ]:
        with pytest.raises(imm.InputError, match=cause):
            imm.read(file)


def test_a_matlab_file_cannot_claim_more_cells_than_it_has():
    _, content = mat({"c": cells([[1, 2], [3], []])}, packed=False)
    claiming = content.replace(struct.pack("<2i", 1, 3), struct.pack("<2i", 40_000, 40_000), 1)
    with pytest.raises(imm.InputError, match="damaged"):
        imm.read(("t.mat", claiming))


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("t.sav", b"$FL2\0\0\1\x81", "In SPSS"),
        ("t.psydat", b"\x80\x04\0\0\x95\x81", "PsychoPy wrote beside"),
        ("t.mat", b"MATLAB 7.3".ljust(124) + b"\0\2IM", "-v7"),
        ("t.json", b'[{"error": 1}, {"err', "cut short"),
        ("t.json", b'{"format": 1, "fits": []}', "a saved fit"),
    ],
)
def test_other_files_say_what_to_do(name, content, advice):
    with pytest.raises(imm.InputError, match=advice):
        imm.read((name, content))


KEYS = st.sampled_from(["error", "response", "target", "nt", "0", "data"])
LEAVES = st.none() | st.integers(-9, 300) | st.sampled_from(["", "a", 0.5, True])
TREES = st.recursive(LEAVES, lambda t: st.lists(t, max_size=4) | st.dictionaries(KEYS, t))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.dictionaries(KEYS, TREES, min_size=1))
def test_any_json_is_read_or_refused_in_words(tree):
    try:
        assert len(imm.read(("t.json", json.dumps(tree).encode()))) > 0
    except imm.InputError as error:
        assert str(error)


@pytest.mark.parametrize("name", ["bays_2009", "oberauer_lin_2017"])
def test_published_r_files_equal_their_twins(published_data, name):
    one, twin = (imm.read(published_data / f"{name}.{kind}") for kind in ("rda", "csv"))
    np.testing.assert_allclose(
        np.cos(one.displays.colours), np.cos(twin.displays.colours), atol=1e-9
    )
    pd.testing.assert_frame_equal(one.table, twin.table)


def test_published_matlab_files_need_no_options(published_data):
    assert imm.read(published_data / "memtoolbox_swaps.mat").report.options["frame"] == "target"
    for experiment in (1, 2, 3, 7, 8, 9, 10):
        path = published_data / "benchmark" / f"E{experiment}_subject_1.mat"
        data, trials = loadmat(path, simplify_cells=True)["data"], imm.read(path)
        row = data["N"].argmax()
        expected = data["error_vec"][row] - data["dist_error_vec"][row]
        np.testing.assert_allclose(np.exp(1j * trials.displays.colours[row]), np.exp(1j * expected))
