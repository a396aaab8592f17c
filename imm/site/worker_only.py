"""Which of our modules the page's own thread could never import, and so need not download."""

import ast
from pathlib import Path

_WORKERS_LIBRARIES = {"pandas", "scipy"}


def worker_only(root: Path) -> list[Path]:
    """The sources below `root` whose import would also import pandas or scipy."""
    sources = {".".join(p.relative_to(root).with_suffix("").parts): p for p in root.rglob("*.py")}
    imports = {name: _imported_by(path) for name, path in sources.items()}
    heavy = set(_WORKERS_LIBRARIES)
    while more := {name for name, others in imports.items() if others & heavy} - heavy:
        heavy |= more
    return [path for name, path in sources.items() if name in heavy and path.stem != "__init__"]


def _imported_by(source: Path) -> set[str]:
    """Only what is imported at the top level: a function's own imports may never run."""
    names: set[str] = set()
    for node in ast.parse(source.read_bytes()).body:
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names | {name.partition(".")[0] for name in names}
