"""The spread between people that a hierarchical fit found, in the form that a plan takes."""

import numpy as np

from imm.design.formula import Formula
from imm.design.model_matrix import as_in_brms
from imm.design.transforms import names_of
from imm.planning.experiment import MOST_SPREAD, USUAL_SPREAD
from imm.results.fitted import Fitted
from imm.results.posterior_frames import posterior_in


def spreads_of(result: Fitted) -> dict[str, float]:
    """Each parameter's link-scale SD in one condition. Empty unless the fit is hierarchical.

    A fit says nothing of a parameter without participant effects, so that has the usual spread.
    """
    if not result.varies_by:
        return {}
    free, stem = result.settings.free, f"sd_{result.varies_by}__"
    variances: dict[str, dict[str, list[float]]] = {name: {} for name in free}
    for fit in result.fits:
        for name, each in posterior_in(fit).coefficients.items():
            if owners := [p for p in free if name.startswith(f"{stem}{p}_")]:
                owner = max(owners, key=len)
                part = _part(name.removeprefix(f"{stem}{owner}_"), free[owner])
                variances[owner].setdefault(part, []).append(each.mean**2)
    found = {}
    for parameter in (p for p in map(result.model.parameter, free) if not p.nuisance):
        parts = [np.mean(each) for part, each in variances[parameter.name].items() if part]
        usual = USUAL_SPREAD * (parameter.link != "identity")
        found[parameter.name] = min(round(float(sum(parts)) ** 0.5, 3), MOST_SPREAD) or usual
    return found


def _part(column: str, formula: Formula) -> str:
    """A person's value in a condition is their intercept plus any effect of that cell.

    Slopes and differences from a baseline are no part of it.
    """
    if column.startswith("Intercept"):
        return "intercept"
    slopes = {as_in_brms(name) for variable in formula.variables for name in names_of(variable)}
    has_cells = any(not effect.terms.intercept for effect in formula.effects)
    return "cell" if has_cells and not slopes & set(column.split(":")) else ""
