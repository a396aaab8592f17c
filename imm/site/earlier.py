"""The files of an earlier build, which its service worker lists with their hashes."""

import json
import re
from pathlib import Path

from imm.site.downloads import digest, integrity
from imm.writing import files_in, refuse_edited

_WORKER = re.compile(r'const RELEASE = "(\w+)";\nconst FILES = (.*?);\n(.*)', re.DOTALL)


def earlier_build(folder: Path) -> list[str]:
    """Empty if the folder holds no build. Refuses one that was edited."""
    try:
        parts = _WORKER.match((folder / "sw.js").read_text(encoding="utf-8"))
        if parts is None:
            return []
        hashes = {name.replace("./", "index.html"): mark for name, mark in json.loads(parts[2])}
    except (FileNotFoundError, ValueError):
        return []
    hashes[".nojekyll"] = integrity(b"")
    names = files_in(folder, hashes)
    refuse_edited(folder, [n for n in names if integrity((folder / n).read_bytes()) != hashes[n]])
    if "index.html" in names:
        page = (folder / "index.html").read_bytes().replace(parts[1].encode(), b"RELEASE_NAME")
        refuse_edited(folder, ["sw.js"] * (digest([page, parts[3].encode()]) != parts[1]))
    return [*names, "sw.js"]
