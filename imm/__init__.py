"""Explore and fit models of continuous-report working memory."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so `import imm` does not wait for scipy, pandas or matplotlib.
_HOMES = {
    "InputError": "imm.errors",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'imm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
