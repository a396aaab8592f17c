"""The licences of what the site bundles."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from imm.site import pins
from imm.site.downloads import npm_package

_LICENCE_FILE = re.compile(r"(^|/)(LICEN[CS]E|COPYING|NOTICE)[^/]*$", re.IGNORECASE)

_PYODIDE = f"""\
Pyodide is under the Mozilla Public License 2.0 (https://mozilla.org/MPL/2.0/). Its source is at
https://github.com/pyodide/pyodide, tag {pins.PYODIDE.version}.

It contains CPython, copyright (c) 2001 Python Software Foundation, all rights reserved, under the
PSF License Version 2 (https://docs.python.org/3/license.html), and Emscripten's runtime, under the
MIT licence (https://github.com/emscripten-core/emscripten/blob/main/LICENSE).

The standard library and the Python libraries below are shipped as bytecode, less the files that
this site does not use, and are otherwise unchanged.
"""


def notice(title: str, text: str) -> str:
    return f"\n{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.strip()}\n"


def wheel_notices(wheel: Path) -> str:
    title = " ".join(wheel.name.split("-")[:2])
    with zipfile.ZipFile(wheel) as archive:
        return "".join(
            notice(f"{title}: {name}", archive.read(name).decode(errors="replace"))
            for name in archive.namelist()
            if _LICENCE_FILE.search(name)
        )


def third_party_notices(wheels: Iterable[Path]) -> str:
    pyscript = (npm_package(pins.PYSCRIPT) / "LICENSE").read_text(encoding="utf-8")
    return (
        notice(f"Pyodide {pins.PYODIDE.version}", _PYODIDE)
        + notice(f"PyScript {pins.PYSCRIPT.version}", pyscript)
        + "".join(map(wheel_notices, wheels))
    )
