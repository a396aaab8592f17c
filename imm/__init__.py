"""Explore and fit models of continuous-report working memory."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so `import imm` does not wait for scipy, pandas or matplotlib.
_HOMES = {
    "InputError": "imm.errors",
    "read": "imm.data.reader",
    "Figures": "imm.plots.catalogue",
    "python_code": "imm.export.python_script",
    "bmm_code": "imm.export.bmm_script",
    "simulate": "imm.results.replicates",
    "safe_csv": "imm.export.spreadsheets",
    "plan": "imm.planning.plan",
    "fennell_2023": "imm.site.examples",
    "MODELS": "imm.models.registry",
    "Model": "imm.models.model",
    "Parameter": "imm.models.parameter",
    "fit": "imm.fitting.fit",
    "compare": "imm.results.comparison",
    "load": "imm.results.result",
    "Result": "imm.results.result",
    "dimm": "imm.models.distributions.of_errors",
    "rimm": "imm.models.distributions.of_errors",
    "dimm_abc": "imm.models.distributions.of_errors",
    "rimm_abc": "imm.models.distributions.of_errors",
    "dimm_bsc": "imm.models.distributions.of_errors",
    "rimm_bsc": "imm.models.distributions.of_errors",
    "dmixture2p": "imm.models.distributions.of_errors",
    "rmixture2p": "imm.models.distributions.of_errors",
    "dmixture3p": "imm.models.distributions.of_errors",
    "rmixture3p": "imm.models.distributions.of_errors",
    "dsdm": "imm.models.distributions.of_errors",
    "rsdm": "imm.models.distributions.of_errors",
    "dslots": "imm.models.distributions.of_errors",
    "rslots": "imm.models.distributions.of_errors",
    "dslots_averaging": "imm.models.distributions.of_errors",
    "rslots_averaging": "imm.models.distributions.of_errors",
    "dcdm": "imm.models.distributions.of_times",
    "rcdm": "imm.models.distributions.of_times",
    "dcdm_mixture": "imm.models.distributions.of_times",
    "rcdm_mixture": "imm.models.distributions.of_times",
    "dimm_cdm": "imm.models.distributions.of_times",
    "rimm_cdm": "imm.models.distributions.of_times",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'imm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
