"""The project file: in commands, damaged, too large and from a later release."""

import io
import json
import pickle
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import imm
from imm.cli import main
from imm.data import project_file
from imm.data.project_file import ProjectFile, file_name, told_apart

FILE = Path(__file__).parents[1] / "data" / "inputs" / "response_relative.csv"
SMALL = ProjectFile((("../a b.csv", b"error\n0.1\n"),), {"period": 360}, (("one", b"{}"),))


def archive(**index):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as opened:
        opened.writestr("imm-project.json", json.dumps(index))
        opened.writestr("t", FILE.read_bytes())
        opened.writestr("pickle", pickle.dumps(print))
    return packed.getvalue()


def test_commands_take_a_project(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["imm", *arguments])
        with pytest.raises(SystemExit) as end:
            main()
        assert end.value.code == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    result = imm.fit(imm.read(FILE, frame="response"), "mixture3p")
    imm.save_project("study.imm", FILE, {"with swaps": result}, frame="response")
    shown = run("show", "study.imm")
    assert "240 trials" in shown and "Fit: with swaps" in shown and "p_nt" in shown
    (again,) = json.loads(run("fit", "study.imm", "--model=mixture3p", "--json"))["fits"]
    assert again["loglik"] == pytest.approx(result.loglik)
    with pytest.raises(imm.InputError, match="load_project"):
        imm.load("study.imm")
    with pytest.raises(imm.InputError, match="alone"):
        imm.read(["study.imm", FILE])


def test_format_1_opens_as_the_manual_states_it(tmp_path):
    trials = [{"name": "mine.csv", "path": "t"}]
    (path := tmp_path / "a.imm").write_bytes(
        archive(format=1, trials=trials, options={"frame": "response"}, fits=[])
    )
    assert imm.load_project(path).trials.report.files == ["mine.csv"]


@pytest.mark.parametrize(
    "index, cause",
    [
        ({"format": 2}, "Update imm"),
        ({"trials": [{"name": "a", "path": "absent"}]}, "not a whole project"),
        ({"fits": [{"name": "a", "path": "pickle"}]}, "not a whole saved fit"),
        ({"trials": [{"name": "a", "path": "t"}], "options": {"x1": 1}}, "no reading option"),
        ({"options": {"people": "elsewhere.csv"}}, "not a whole project"),
        ({"options": []}, "not a whole project"),
    ],
)
def test_a_bad_project_is_refused_with_its_cause(tmp_path, index, cause):
    empty = {"format": 1, "trials": [], "options": {}, "fits": []}
    (path := tmp_path / "a.imm").write_bytes(archive(**empty | index))
    with pytest.raises(imm.InputError, match=cause):
        imm.load_project(path)


def test_a_project_with_any_byte_changed_or_cut_is_whole_or_refused():
    whole = SMALL.to_bytes()
    assert ProjectFile.from_bytes(whole) == SMALL
    for at in range(len(whole)):
        with pytest.raises(imm.InputError):
            ProjectFile.from_bytes(whole[:at])
        try:
            opened = ProjectFile.from_bytes(whole[:at] + bytes([whole[at] ^ 85]) + whole[at + 1 :])
        except imm.InputError:
            continue
        assert opened == SMALL


def test_a_project_past_the_limit_is_neither_written_nor_unpacked(monkeypatch):
    whole = SMALL.to_bytes()
    monkeypatch.setattr(project_file, "MAX_UNPACKED_BYTES", 10)
    for attempt in (SMALL.to_bytes, lambda: ProjectFile.from_bytes(whole)):
        with pytest.raises(imm.InputError, match="the limit"):
            attempt()


@given(st.lists(st.sampled_from(["a", "a (1)", "a (2)", "b"])), st.text())
def test_names_are_told_apart_and_safe_for_files(names, text):
    assert len(set(told_apart(names))) == len(names)
    assert file_name(text)[0] != "." and not set(file_name(text)) & set('/\\:*?"<>|\n')
