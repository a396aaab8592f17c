"""The third-party half of the site: PyScript, Pyodide and the libraries, trimmed and compiled."""

import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from imm.site import interpreter, pins
from imm.site.downloads import cached, digest, npm_package, pyodide_wheels, pypi_wheel
from imm.site.notices import third_party_notices

_UNUSED = re.compile(
    r"""
    \.(pyi|pyx|pxd|pxi|h|c|cpp|a|f90|md|rst|build|in|pc|ini|typed)$ | /tests/
    | \.dist-info/(?!METADATA$)
    | ^numpy/(distutils|_pyinstaller|random/_examples|_core/_multiarray_tests|_core/_simd)
    | ^numpy/(linalg/lapack_lite|_core/_(umath|rational|struct_ufunc|operand_flag)_tests?)
    | ^(mpl_toolkits/(axes_grid1|axisartist)|pylab)
    | ^matplotlib/(testing|sphinxext|pyplot|pylab|animation|sankey|_qhull|_tri\.)
    | ^matplotlib/backends/(?!__init__|registry|_?backend_(agg|svg|mixed|pdf))
    | ^matplotlib/mpl-data/(?!matplotlibrc|fonts/ttf/DejaVuSans\.ttf)
    | ^PIL/(_webp|_imagingft|_imagingtk|_imagingmorph|_imagingmath|_imagingcms)
    | ^PIL/((?!Png)\w+ImagePlugin|PdfParser|Image(Cms|Font|Draw|Text|Show|Tk|Qt|Win)|\w*FontFile)
    | ^(contourpy/util|pyparsing/diagram)/
    | ^pytz/zoneinfo/(?!UTC)
    | ^scipy/(odr|cluster|datasets|misc)/
    | ^fontTools/(voltLib|mtiLib|ufoLib|merge|svgLib|cu2qu|qu2cu|t1Lib|diff|varLib/instancer)/
    | ^fonttools-[\d.]+data/
    | ^(xmlrpc|wsgiref|imaplib|smtplib|ftplib|poplib|mailbox|_pyio|_pydatetime|_pydecimal)\b
    """,
    re.VERBOSE,
)

# What only the worker's libraries import. It waits in their archive, and the page starts sooner.
_WORKER_ONLY = {
    "page": ("numpy/f2py", "numpy/testing", "numpy/ctypeslib", "dateutil/zoneinfo", "contourpy"),
    "python_stdlib": (
        *("multiprocessing", "email", "_pyrepl", "http", "pdb.py", "bdb.py", "pydoc.py"),
        *("doctest.py", "pickletools.py", "optparse.py", "configparser.py", "tomllib"),
    ),
}

_PROVOKED_ERROR = b"try{val.value=val.value}catch{return true}"

_MAKE_FONT_CACHE = """
import os, shutil, sys
sys.path.insert(0, "/build/page")
import matplotlib.font_manager
shutil.copytree(os.environ["MPLCONFIGDIR"], "/build/page/matplotlib-cache")
"""


def runtime_folder() -> Path:
    """The files to ship, in a cached folder that is named after what made them."""
    recipe: tuple[str, ...] = ("runtime.py", "pins.py", "interpreter.py", "interpreter.mjs")
    recipe += ("notices.py", "compiled_in.py")
    name = digest(Path(__file__).with_name(file).read_bytes() for file in recipe)
    return cached(f"runtime/{name}", _make_runtime)


def _make_runtime(folder: Path) -> None:
    print("Preparing the browser runtime. This happens once.", file=sys.stderr)
    pyodide = npm_package(pins.PYODIDE)
    wheels = pyodide_wheels((*pins.PAGE_WHEELS, *pins.WORKER_WHEELS))
    archives = {
        "python_stdlib": [pyodide / "python_stdlib.zip"],
        "page": [wheels[name] for name in pins.PAGE_WHEELS],
        "worker": [*(wheels[n] for n in pins.WORKER_WHEELS), *map(pypi_wheel, pins.WORKER_PYPI)],
    }
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for name, sources in archives.items():
            _extract_used(sources, work / name)
        for name, parts in _WORKER_ONLY.items():
            for part in parts:
                os.renames(work / name / part, work / "worker" / part)
        interpreter.compile_folders(work)
        interpreter.run_in_pyodide(_MAKE_FONT_CACHE, work)
        for name in archives:
            interpreter.write_archive(work / name, folder / f"{name}.zip")
    _copy_pyodide(pyodide, folder)
    _copy_pyscript(folder)
    notices = third_party_notices([*archives["page"], *archives["worker"]])
    (folder / "notices.txt").write_text(notices, encoding="utf-8")


def _extract_used(archives: Iterable[Path], folder: Path) -> None:
    for path in archives:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder, [n for n in archive.namelist() if not _UNUSED.search(n)])


def _copy_pyodide(package: Path, folder: Path) -> None:
    for name in ("pyodide.mjs", "pyodide.asm.wasm"):
        shutil.copy(package / name, folder)
    # The linker tells a library's constant from a variable by provoking an error, which is a fifth
    # of the time to import pandas. Our libraries export only constants.
    before, after = (package / "pyodide.asm.mjs").read_bytes().split(_PROVOKED_ERROR)
    (folder / "pyodide.asm.mjs").write_bytes(before + b"return true" + after)
    shutil.copy(interpreter.WRAPPER, folder)
    # The libraries come in our own archives, so Pyodide has no package to look up.
    lock = json.loads((package / "pyodide-lock.json").read_bytes()) | {"packages": {}}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")


def _copy_pyscript(folder: Path) -> None:
    dist = npm_package(pins.PYSCRIPT) / "dist"
    for pattern in ("core.js", "core-*.js", "error-*.js"):
        for path in dist.glob(pattern):
            shutil.copy(path, folder)
