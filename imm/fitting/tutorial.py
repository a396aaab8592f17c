"""The table of the diffusion tutorial."""

import pandas as pd

from imm.results.criteria import criteria
from imm.results.result import Result


def per_person(result: Result) -> pd.DataFrame:
    """A row per group: its estimates, negative log-likelihood, AIC and BIC."""
    return pd.DataFrame(
        {
            **fit.group,
            **{name: e.estimate for name, e in fit.estimates.items() if e.status != "fixed"},
            "NLL": -fit.loglik,
            "AIC": fit.aic,
            "BIC": scores["bic"],
            "outliers": fit.outliers,
        }
        for fit, scores in zip(result.fits, criteria(result.fits, result.participant), strict=True)
    )
