"""The package's names load on first use, and still have their types."""

import re
import subprocess
import sys
from pathlib import Path

import imm


def python(*arguments):
    root = Path(__file__).parents[1]
    return subprocess.run([sys.executable, *arguments], cwd=root, capture_output=True, text=True)


def test_importing_the_package_loads_nothing_else():
    code = "import sys, imm; print([m for m in sys.modules if m.startswith(('imm.', 'numpy'))])"
    assert python("-c", code).stdout.strip() == "[]"


def test_a_star_import_gives_the_types_and_each_model_s_pair():
    names = {}
    exec("from imm import *", names)
    pairs = {kind + model for model in imm.MODELS for kind in "dr"}
    assert {"Trials", "Question", "Plan", "Model", "Parameter", *pairs} <= set(names)


def test_a_type_checker_knows_every_export_and_refuses_a_typo(tmp_path):
    lines = ["import imm", *(f"reveal_type(imm.{name})" for name in imm.__all__), "imm.raed"]
    (script := tmp_path / "script.py").write_text("\n".join(lines))
    said = python("-m", "mypy", script).stdout
    types = re.findall(r'Revealed type is "(.*)"', said)
    assert len(types) == len(imm.__all__), said
    assert [name for name, kind in zip(imm.__all__, types, strict=True) if kind == "Any"] == []
    assert re.findall(r'has no attribute "(\w+)"', said) == ["raed"]
