"""Whole models compared by their marginal likelihoods."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from imm.errors import InputError
from imm.results.estimate import Fit
from imm.results.posterior_frames import posterior_in


def compare_marginals(models: Mapping[str, Sequence[Fit]], required: bool) -> pd.DataFrame:
    """A row per model. Groups have independent priors, so their marginal likelihoods multiply."""
    rows: list[tuple[str, float, float]] = []
    for label, fits in models.items():
        found = [each for fit in fits if (each := posterior_in(fit).marginal)]
        if len(found) == len(fits):
            error = math.hypot(*(each.error for each in found))
            rows.append((label, sum(each.log for each in found), error))
        elif required:
            raise InputError(
                f"The fit of {label} has no marginal likelihood: it has too few draws, or 0.1.0 "
                "saved it. Fit it again, with 100 or more draws a chain."
            )
        else:
            rows.append((label, np.nan, np.nan))
    table = pd.DataFrame(rows, columns=["model", "log_marginal", "log_marginal_error"])
    logs, errors = table["log_marginal"].to_numpy(), table["log_marginal_error"].to_numpy()
    best = logs.argmax()  # that of a NaN, if there is one
    table["log_bf"] = logs - logs[best]
    table["log_bf_error"] = np.hypot(errors, errors[best]) * (np.arange(len(logs)) != best)
    table["probability"] = np.exp(table["log_bf"]) / np.exp(logs - logs[best]).sum()
    return table
