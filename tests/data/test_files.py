"""The same trials, however the file was saved."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import imm
from imm.data import files
from imm.data.options import Question
from imm.data.reader import inspect


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clean", {}),
        ("absolute_degrees", {}),
        ("no_set_size", {}),
        ("leftover_non_targets", {}),
        ("orientations", {"period": 180}),
        ("errors_0_to_360", {}),
        ("response_relative", {"frame": "response"}),
        ("spreadsheet_export", {}),
        ("experiment_log", {}),
    ],
)
def test_each_form_gives_the_clean_trials_and_options_that_repeat_it(
    inputs, assert_clean, name, options
):
    trials = imm.read(inputs / f"{name}.csv", **options)
    assert_clean(trials)
    again = imm.read(inputs / f"{name}.csv", **json.loads(json.dumps(trials.report.options)))
    assert again.fingerprint == trials.fingerprint
    pd.testing.assert_frame_equal(again.table, trials.table)


def test_rows_left_out_are_counted_and_placed(inputs):
    trials = imm.read(inputs / "experiment_log.csv")
    instructions, missed = trials.report.left_out
    assert (instructions.count, instructions.where) == (1, ["line 2"])
    assert (missed.count, missed.where) == (3, ["line 103", "line 104", "line 105"])
    assert list(trials.table)[-2:] == ["s", "non_target_1_location"]
    assert trials.displays.distances is None
    assert "Left out 3: no response" in str(trials)


def r_table(table):
    rows = table.set_axis([f'"{n + 1}"' for n in range(len(table))])
    return rows.to_csv(sep=" ", na_rep="NA", index_label=False, quoting=3)


SAVED_AS = {
    "tabs": lambda t: t.to_csv(sep="\t", index=False),
    "bars": lambda t: t.to_csv(sep="|", index=False),
    "aligned": lambda t: t.to_string(index=False),
    "r_row_names": r_table,
    "runs_of_tabs": lambda t: t.to_csv(sep="\t", index=False, na_rep="NA").replace("\t", "\t\t"),
    "utf16": lambda t: t.to_csv(sep="\t", index=False).encode("utf-16"),
    "old_mac": lambda t: t.to_csv(index=False, lineterminator="\r"),
    "decimal_commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "quoted_decimal_commas": lambda t: t.to_csv(index=False, decimal=",", quoting=1),
    "some_decimal_commas": lambda t: t.assign(
        dev_rad=t.dev_rad.map(lambda error: str(error).replace(".", ","))
    ).to_csv(index=False),
    "windows": lambda t: t.assign(who="Müller").to_csv(index=False).encode("cp1252"),
    "padded": lambda t: t.to_csv(index=False).replace(",", " , "),
    "true_minus": lambda t: t.to_csv(index=False).replace("-", "−"),
    "titles": lambda t: "Pilot 2\nExported,2024\n\n" + t.to_csv(index=False),
    "comments": lambda t: "# made by hand\n" + t.to_csv(index=False) + "# the end\n",
    "joined": lambda t: t[:99].to_csv(index=False) + t[99:].to_csv(index=False),
    "total": lambda t: t.to_csv(index=False) + "Mean,0.01,0.2,0.1,0.3\n",
    "trailing": lambda t: t.to_csv(index=False).replace("\n", ",\n").replace("3,\n", "3\n", 1),
    "other_names": lambda t: t.set_axis(
        ["Set Size", "Error (rad)", "NT1", "NT2", "NT3"], axis=1
    ).to_csv(),
    "shuffled_columns": lambda t: t.iloc[:, ::-1].to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_ways_of_saving(read, clean, assert_clean, form):
    assert_clean(read(SAVED_AS[form](clean)))


def test_without_a_header_columns_are_chosen_by_position(read, clean, assert_clean):
    text = clean.to_string(index=False, header=False)
    with pytest.raises(Question, match=r"error='column_2' \(--error column_2\)"):
        read(text)
    assert_clean(read(text, set_size=1, error=2, non_targets=[3, 4, 5]))
    assert_clean(read(text, set_size="1", error="column_2", non_targets="3,4,5"))


def test_one_column_with_decimal_commas(read, clean):
    trials = read(clean[["dev_rad"]].to_csv(index=False, sep=";", decimal=","))
    np.testing.assert_allclose(np.sin(trials.responses.error), np.sin(clean.dev_rad), atol=1e-12)


def test_spaces_cannot_show_an_empty_cell(read, clean, assert_clean):
    assert_clean(read(clean.to_string(index=False, na_rep="")))
    with pytest.raises(imm.InputError, match=r"Line 3 of trials.csv has only 4 of 6"):
        read(clean.assign(block=1).to_string(index=False, na_rep=""))


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2)
    return content.getvalue()


def test_workbooks(read, clean, assert_clean):
    assert_clean(read(workbook(notes=pd.DataFrame({"about": ["pilot"]}), trials=clean)))
    two = workbook(first=clean[:50], second=clean)
    with pytest.raises(Question, match="sheet='second'"):
        read(two)
    assert_clean(read(two, sheet="second"))
    clean.loc[0, "col_nt2"] = np.nan
    with pytest.raises(imm.InputError, match="row 4, the column col_nt2"):
        read(workbook(trials=clean))


def test_several_files_keep_their_names(tmp_path, clean, assert_clean):
    for folder, table in {"p1": clean[:100], "p2": clean[100:].rename(columns=str.upper)}.items():
        (tmp_path / folder).mkdir()
        table.to_csv(tmp_path / folder / "data.csv", index=False)
    trials = imm.read(sorted(tmp_path.glob("*/data.csv")))
    assert_clean(trials)
    assert trials.report.participant == "file"
    assert trials.table["file"].value_counts().tolist() == [140, 100]


def test_files_that_do_not_belong_together(clean):
    def both(other):
        tables = {"a.csv": clean, "b.csv": other}
        return imm.read([(name, t.to_csv(index=False).encode()) for name, t in tables.items()])

    with pytest.raises(imm.InputError, match=r"a.csv and b.csv are the same"):
        both(clean)
    with pytest.raises(imm.InputError, match=r"b.csv has no column dev_rad"):
        both(clean.drop(columns="dev_rad"))
    with pytest.raises(imm.InputError, match=r"line 2 of a\.csv.*one unit"):
        both(clean * [1, 57.3, 57.3, 57.3, 57.3])


def test_data_frames_are_not_changed(clean, assert_clean):
    frame = clean.assign(who="x", set_size=clean.set_size.astype("category")).set_index("who")
    before = frame.copy()
    trials = imm.read(frame, missing=-999)
    assert_clean(trials)
    assert set(trials.table["who"]) == {"x"}
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["007", "7"], ["007", "7"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["NA", "JB"], ["NA", "JB"]),
        (["José", "Gaë Tévô"], ["José", "Gaë Tévô"]),
        (["Jose\u0301", "José"], ["José", "José"]),
        (["10", "9"], [10, 9]),
        ([" a", "=1+1"], ["a", "=1+1"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"]),
    ],
)
def test_ids_are_not_merged(read, clean, ids, expected):
    trials = read(clean.assign(ID=ids * 120))
    assert trials.table["ID"][:2].tolist() == expected
    assert sum(cell["n"] for cell in trials.report.cells) == 240
    assert {cell["cell"]["ID"] for cell in trials.report.cells} == set(expected)


def test_lines_are_the_files_own_despite_cells_that_span_lines(read, clean):
    clean = clean.assign(stimulus=["<p>\nhello\n</p>"] * 2 + [""] * 238)
    clean.loc[9, "dev_rad"] = np.inf
    with pytest.raises(imm.InputError, match="line 17, the column dev_rad holds 'inf'"):
        read("Title\n\n" + clean.to_csv(index=False))


@pytest.mark.parametrize("quotes", [[150], [150, 160]])
def test_a_stray_quote_does_not_swallow_trials(read, clean, quotes):
    text = clean.assign(note=["Q" if n in quotes else "" for n in range(240)]).to_csv(index=False)
    with pytest.raises(imm.InputError, match=r"quote .* on line 152"):
        read(text.replace("Q", '"so'))


@pytest.mark.parametrize("line", [2, 9, 200])
@pytest.mark.parametrize("surplus", [",1", ",1,2,3"])
def test_surplus_cells_are_refused(read, clean, line, surplus):
    lines = clean.to_csv(index=False).splitlines()
    lines[line - 1] += surplus
    with pytest.raises(imm.InputError, match=f"Line {line} of trials.csv has more cells"):
        read("\n".join(lines))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"set_size,error\n", "No row is a trial"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "neither text nor"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b'[{"rt": 1}]', "No column holds the responses"),
    ],
)
def test_other_kinds_of_file(read, content, message):
    with pytest.raises(imm.InputError, match=message):
        read(content)


def test_limits(read, tmp_path, clean, monkeypatch):
    with open(tmp_path / "huge.csv", "wb") as sparse:
        sparse.truncate(files.MAX_BYTES + 1)
    with pytest.raises(imm.InputError, match="limit is 1,000,000 trials or 200 MB"):
        imm.read(tmp_path / "huge.csv")
    with pytest.raises(imm.InputError, match="1,000,001 trials"):
        imm.read(pd.DataFrame({"error": np.zeros(1_000_001)}))
    with pytest.raises(imm.InputError, match="2,000,001 lines"):
        read(b"error\n" + b"1\n" * 2_000_000)
    packed = io.BytesIO(workbook(trials=clean))
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(3_000_000))
    monkeypatch.setattr(files, "MAX_BYTES", 1_000_000)
    with pytest.raises(imm.InputError, match="unpacks to 3 MB"):
        read(packed.getvalue())


def test_an_open_question_leaves_enough_for_a_form(inputs, assert_clean):
    form = json.loads(json.dumps(inspect(inputs / "orientations.csv").to_dict()))
    assert form["columns"][:3] == ["set_size", "response", "target"]
    assert form["first_rows"][1] == ["2", "2", "47", "175", "NA", "NA"]
    assert (form["options"]["target"], form["report"], form["error"]) == ("target", None, None)
    answer = form["question"]["choices"][form["question"]["preselected"]]["options"]
    reading = inspect(inputs / "orientations.csv", **answer)
    assert_clean(reading.trials)
    assert json.loads(json.dumps(reading.to_dict()))["report"]["cells"] == [
        {"cell": {"set_size": size}, "n": int(n)}
        for size, n in pd.read_csv(inputs / "clean.csv").groupby("set_size").size().items()
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": "degrees"}, "no reading option 'units'"),
        ({"period": -90}, "size of a full circle"),
        ({"error": "nope"}, "no column 'nope'"),
        ({"error": "dev_rad", "rt": "dev_rad"}, "given twice"),
        ({"distances": ["col_nt1"], "non_targets": "col_nt2,col_nt3"}, "names 1 columns"),
        ({"frame": "absolute"}, "need a target"),
    ],
)
def test_wrong_options(read, clean, options, message):
    with pytest.raises(imm.InputError, match=message):
        read(clean, **options)
