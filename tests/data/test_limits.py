"""A file past a limit is refused before it can use up the machine."""

import resource
import subprocess
import sys
import zipfile

import pytest


def too_many_bytes(path):
    with path.open("wb") as file:
        file.truncate(5_000_000_000)


def too_many_trials(path):
    path.write_bytes(b"error\n" + b"0.1\n" * 20_000_000)


def workbook_that_unpacks_to_too_much(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(250_000_000))


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (1_000_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize(
    "write", [too_many_bytes, too_many_trials, workbook_that_unpacks_to_too_much]
)
def test_it_is_refused_under_a_cap_on_memory_and_time(write, tmp_path):
    write(tmp_path / "trials")
    command = [sys.executable, "-m", "imm", "fit", tmp_path / "trials", "--model", "mixture2p"]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert "1,000,000 trials" in done.stderr
