"""Information criteria that do not depend on how a model was split into fits."""

import math
from collections import Counter
from collections.abc import Sequence

from imm.results.estimate import Fit


def criteria(fits: Sequence[Fit], participant: str | None) -> list[dict[str, float]]:
    """Each fit's part of the AIC, AICc and BIC.

    The sample is all of a participant's trials, or all trials if people are not fitted apart.
    Were it each fit's own, moving a condition from the formulas to `by` would lower the penalty.
    """
    people = [fit.group[participant] if participant else None for fit in fits]
    trials, coefficients = Counter[object](), Counter[object]()
    for person, fit in zip(people, fits, strict=True):
        trials[person] += fit.n
        coefficients[person] += fit.k
    rows = []
    for person, fit in zip(people, fits, strict=True):
        n, k = trials[person], coefficients[person]
        aicc = fit.aic + 2 * fit.k * (k + 1) / (n - k - 1) if n > k + 1 else math.nan
        rows.append({"aic": fit.aic, "aicc": aicc, "bic": fit.aic + fit.k * (math.log(n) - 2)})
    return rows
