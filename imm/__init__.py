"""Explore and fit models of continuous-report working memory."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so `import imm` does not wait for scipy, pandas or matplotlib.
_HOMES = {
    "InputError": "imm.errors",
    "read": "imm.data.reader",
    "Figures": "imm.plots.catalogue",
    "python_code": "imm.fitting.code",
    "bmm_code": "imm.fitting.r_code",
    "simulate": "imm.fitting.predictive",
    "safe_csv": "imm.fitting.export",
    "plan": "imm.fitting.planning.plan",
    "fennell_2023": "imm.site.examples",
    "MODELS": "imm.models.registry",
    "fit": "imm.fitting.fit",
    "compare": "imm.fitting.comparison",
    "load": "imm.fitting.result",
    "Result": "imm.fitting.result",
    "dimm": "imm.models.distributions",
    "rimm": "imm.models.distributions",
    "dimm_abc": "imm.models.distributions",
    "rimm_abc": "imm.models.distributions",
    "dimm_bsc": "imm.models.distributions",
    "rimm_bsc": "imm.models.distributions",
    "dmixture2p": "imm.models.distributions",
    "rmixture2p": "imm.models.distributions",
    "dmixture3p": "imm.models.distributions",
    "rmixture3p": "imm.models.distributions",
    "dsdm": "imm.models.distributions",
    "rsdm": "imm.models.distributions",
    "dslots": "imm.models.distributions",
    "rslots": "imm.models.distributions",
    "dslots_averaging": "imm.models.distributions",
    "rslots_averaging": "imm.models.distributions",
    "dcdm": "imm.models.diffusion_distributions",
    "rcdm": "imm.models.diffusion_distributions",
    "dcdm_mixture": "imm.models.diffusion_distributions",
    "rcdm_mixture": "imm.models.diffusion_distributions",
    "dimm_cdm": "imm.models.diffusion_distributions",
    "rimm_cdm": "imm.models.diffusion_distributions",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'imm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
