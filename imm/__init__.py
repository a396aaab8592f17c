"""Explore and fit models of continuous-report working memory.

`read` checks trials, `fit` fits one of `MODELS` or your own `Model` to them, `compare` ranks the
fits, and `Figures` draws them. `plan` simulates an experiment before you run it. Each built-in
model has a density and random draws, such as `dimm` and `rimm`. Angles are in radians, and times
in seconds. The examples in `help()` assume `import imm, numpy as np, pandas as pd`.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Names load on first use, so `import imm` does not wait for scipy, pandas or matplotlib.
# __init__.pyi gives their types.
_HOMES = {
    "InputError": "imm.errors",
    "read": "imm.data.reader",
    "Trials": "imm.data.trials",
    "Question": "imm.data.options",
    "Figures": "imm.plots.catalogue",
    "python_code": "imm.export.python_script",
    "report": "imm.export.report",
    "bmm_code": "imm.export.bmm_script",
    "simulate": "imm.results.replicates",
    "safe_csv": "imm.export.spreadsheets",
    "plan": "imm.planning.plan",
    "Plan": "imm.planning.findings",
    "fennell_2023": "imm.site.examples",
    "MODELS": "imm.models.registry",
    "Model": "imm.models.model",
    "Parameter": "imm.models.parameter",
    "describe": "imm.results.description",
    "fit": "imm.fitting.fit",
    "compare": "imm.results.comparison",
    "compare_all": "imm.fitting.all_models",
    "comparison_figure": "imm.plots.rivals",
    "load": "imm.results.result",
    "load_project": "imm.results.project",
    "save_project": "imm.results.project",
    "Result": "imm.results.result",
}


def _homes() -> dict[str, str]:
    models = import_module(_HOMES["MODELS"]).MODELS
    return _HOMES | {kind + name: _HOMES["MODELS"] for name in models for kind in "dr"}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return sorted(_homes())
    homes = _homes() if name not in _HOMES and name.startswith(("d", "r")) else _HOMES
    if name not in homes:
        raise AttributeError(f"module 'imm' has no attribute {name!r}")
    return getattr(import_module(homes[name]), name)


def __dir__() -> list[str]:
    return sorted(_homes())
