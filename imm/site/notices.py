"""The licences of what the site bundles."""

import json
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from imm.site import pins
from imm.site.compiled_in import LIBRARIES, Library
from imm.site.downloads import npm_package

_LICENCE_FILE = re.compile(r"(^|/)(LICEN[CS]E|COPYING|NOTICE)[^/]*$", re.IGNORECASE)

_PYODIDE = f"""\
Pyodide is under the Mozilla Public License 2.0 (https://mozilla.org/MPL/2.0/). Its source is at
https://github.com/pyodide/pyodide, tag {pins.PYODIDE.version}. In pyodide.asm.mjs, the
function isImmutableGlobal is changed to answer true for every global.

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


def _licence(name: str) -> str:
    """The standard text, less the line that it leaves for the holders."""
    entry = json.loads((npm_package(pins.SPDX) / f"licenses/{name}.json").read_bytes())
    return re.sub(r"(?im)^Copyright \(c\) <year>.*\n+", "", entry["licenseText"])


def _compiled_in(library: Library) -> str:
    text = f"Copyright (c) {library.copyright}\n\n{_licence(library.licence)}"
    return notice(f"{library.name} (within {library.within})", text)


def third_party_notices(wheels: Iterable[Path]) -> str:
    pyscript = (npm_package(pins.PYSCRIPT) / "LICENSE").read_text(encoding="utf-8")
    return (
        notice(f"Pyodide {pins.PYODIDE.version}", f"{_PYODIDE}\n{_licence('MPL-2.0')}")
        + notice(f"PyScript {pins.PYSCRIPT.version}", pyscript)
        + "".join(map(wheel_notices, wheels))
        + "".join(map(_compiled_in, LIBRARIES))
    )
