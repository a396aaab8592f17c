"""Convergence: rank-normalised R-hat and bulk ESS (Vehtari et al. 2021), and what they mean."""

from collections.abc import Sequence

import numpy as np

from imm.arrays import Stored
from imm.results.posterior import TARGET_ESS, TARGET_RHAT, Coefficient, Posterior

_STUCK_RHAT = 99.0  # stands for the infinite R-hat of chains that never moved


def describe(draws: Stored) -> Coefficient:
    """Summarise one coefficient's (chain, draw) array."""
    from arviz_stats.base import array_stats

    values = draws.astype(np.float64)
    lower, upper = np.quantile(values, [0.025, 0.975]).tolist()
    with np.errstate(all="ignore"):
        ess, rhat = float(array_stats.ess(values)), float(array_stats.rhat(values))
    if not np.isfinite(ess + rhat):
        ess, rhat = 0.0, _STUCK_RHAT
    return Coefficient(float(values.mean()), float(values.std(ddof=1)), lower, upper, ess, rhat)


def problems(posterior: Posterior) -> list[str]:
    """Plain sentences on why the draws should not be trusted. Empty if all is well."""
    chains, draws, _ = posterior.draws.shape
    found = []
    if posterior.incomplete:
        found.append(
            f"Incomplete: the run was stopped after {draws:,} draws in each of {chains} chains."
        )
    if posterior.divergences:
        found.append(
            f"{posterior.divergences:,} of {chains * draws:,} draws diverged: the sampler met a "
            "region too sharply curved for it, so the estimates may be biased. Narrower priors or "
            "a simpler model usually cure this."
        )
    if not posterior.converged:
        found.append(_missed_targets(posterior))
    return found


def _missed_targets(posterior: Posterior) -> str:
    each = posterior.coefficients
    apart = sorted((n for n in each if each[n].rhat >= TARGET_RHAT), key=lambda n: -each[n].rhat)
    few = sorted((n for n in each if each[n].ess < TARGET_ESS), key=lambda n: each[n].ess)
    sentences = ["Not converged: do not report these estimates."]
    if apart:
        sentences.append(
            f"The chains disagree on {some(apart)} (R-hat up to {each[apart[0]].rhat:.3f}; "
            f"it should be under {TARGET_RHAT})."
        )
    if few:
        sentences.append(
            f"There are too few independent draws of {some(few)} (ESS down to "
            f"{int(each[few[0]].ess)}; it should reach {TARGET_ESS})."
        )
    if not posterior.incomplete:
        sentences.append(
            f"The run reached its cap of {posterior.draws.shape[1]:,} draws a chain. "
            "Raise the cap, narrow the priors or simplify the model."
        )
    return " ".join(sentences)


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
