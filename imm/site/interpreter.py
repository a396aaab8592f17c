"""Running build steps under Node, in the very interpreter that the page uses."""

import shutil
import zipfile
from pathlib import Path

from imm.site import pins
from imm.site.downloads import cached, digest, npm_package, run

_RUNNER = Path(__file__).with_name("node.mjs")
WRAPPER = Path(__file__).with_name("interpreter.mjs")

_COMPILE = """
import pathlib, py_compile, warnings
warnings.simplefilter("ignore")
for top in pathlib.Path("/build").iterdir():
    for source in list(top.rglob("*.py")):
        py_compile.compile(
            source, f"{source}c", str(source.relative_to(top)), doraise=True,
            invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
            # These edit their own docstrings.
            optimize=1 if {"arviz_stats", "xarray", "fontTools"} & {*source.parts} else 2,
        )
        source.unlink()
"""


def run_in_pyodide(code: str, work: Path) -> None:
    """Run Python code that finds the folder `work` at /build."""

    def install(folder: Path) -> None:
        for pin in (pins.PYODIDE, pins.WS):
            shutil.copytree(npm_package(pin), folder / "node_modules" / pin.name)
        shutil.copy(_RUNNER, folder)
        shutil.copy(WRAPPER, folder / "node_modules" / "pyodide")

    name = digest(
        [_RUNNER.read_bytes(), WRAPPER.read_bytes(), repr((pins.PYODIDE, pins.WS)).encode()]
    )
    script = work / "step.txt"
    script.write_text(code, encoding="utf-8")
    run("node", cached(f"node/{name}", install) / _RUNNER.name, work, script)
    script.unlink()


def compile_folders(work: Path) -> None:
    """Replace the sources in each folder of `work` by bytecode, which the page need not compile."""
    run_in_pyodide(_COMPILE, work)


def write_archive(folder: Path, archive: Path) -> None:
    """Zip a folder so that the same files always give the same bytes, and so the same address."""
    with zipfile.ZipFile(archive, "w") as target:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
                target.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED, 9)
