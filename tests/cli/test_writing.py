"""Outputs are written whole, hold one run, and never replace somebody's own files."""

import errno
import io
import sys
from pathlib import Path

import pytest

import imm
from imm.cli import fit_run, main
from imm.errors import InputError
from imm.writing import RunFolder

FIT = "fit trials.csv --model mixture2p"
PLAN = "plan --model mixture2p --trials 30 --participants 4 --experiments 2 --set-size 2"


@pytest.fixture
def command(experiment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("imm.plots.catalogue.Figures.names", ["parameters"])
    experiment().to_csv("trials.csv", index=False)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["imm", *line.split()])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code

    return run


def contents(folder="."):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_a_new_run_takes_the_place_of_the_last_and_of_nothing_else(command, capsys):
    assert command(f"{FIT} --by ID --out out") == 0
    assert Path("out/mixture2p/summary.csv").exists()
    Path("out/mixture2p/notes.txt").write_text("mine")
    assert command(f"{FIT} --out out") == 0
    assert not Path("out/mixture2p/summary.csv").exists()
    assert Path("out/mixture2p/notes.txt").read_text() == "mine"

    def assert_refused(line, reason):
        before = contents()
        assert command(line) == 2
        assert reason in capsys.readouterr().err
        assert contents() == before

    assert_refused("fit trials.csv --model sdm --out out", "earlier run with mixture2p")
    assert_refused("fit out/mixture2p/estimates.csv --model mixture2p --out out", "the input")
    assert_refused(f"{FIT} --save out/mixture2p/notes.txt", "not a saved fit")
    assert_refused(f"{PLAN} --out out/mixture2p", "estimates.csv is in the way")
    Path("out/comparison.csv").write_text("mine")
    assert_refused(f"{FIT} --out out", "comparison.csv is in the way")
    Path("out/mixture2p/analysis.py").write_text("# edited")
    assert_refused(f"{FIT} --out out", "analysis.py was changed")


def test_a_stopped_run_is_kept_beside_a_finished_one(command, monkeypatch):
    assert command(f"{FIT} --out out --save fit.json") == 0
    before, fit_all = contents(), fit_run._fit_all
    monkeypatch.setattr(
        fit_run, "_fit_all", lambda *given, **more: (fit_all(*given, **more)[0], False)
    )
    assert command(f"{FIT} --by ID --out out --save fit.json") == 130
    assert before.items() <= contents().items()
    assert imm.load("fit-incomplete.json") == imm.load("out-incomplete/mixture2p/fit.json")


def fail_at(monkeypatch, method, call):
    real, calls = getattr(Path, method), iter(range(99))

    def failing(path, argument):
        if next(calls) != call:
            return real(path, argument)
        if method == "write_bytes":
            real(path, argument[:1])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, method, failing)


@pytest.mark.parametrize(
    ("method", "call"),
    [*(("write_bytes", n) for n in range(3)), *(("replace", n) for n in range(6))],
)
def test_a_failure_at_any_step_leaves_the_earlier_run(tmp_path, monkeypatch, method, call):
    folder = RunFolder(tmp_path, "fit")
    folder.write({"a/one": b"old", "two": b"old"})
    before = contents(tmp_path)
    fail_at(monkeypatch, method, call)
    with pytest.raises(InputError, match="No space"):
        folder.write({"two": b"new", "b/three": b"new"})
    assert contents(tmp_path) == before


def test_a_failed_save_leaves_the_earlier_fit(command, monkeypatch):
    assert command(f"{FIT} --save fit.json") == 0
    before = contents()
    fail_at(monkeypatch, "write_bytes", 0)
    assert command(f"{FIT} --by ID --save fit.json") == 2
    with pytest.raises(InputError, match="not a saved fit"):
        imm.load("fit.json").save("trials.csv")
    assert contents() == before


def test_a_plan_is_printed_and_written_in_any_encoding(command, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    assert command(f"{PLAN} --out plan") == 0
    assert b"rho" in sys.stdout.buffer.getvalue()
    assert Path("plan/recovery.csv").exists()
