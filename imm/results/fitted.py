"""What the builders of tables know of a result, whichever method gave it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from imm.design.settings import Settings
from imm.models.model import Model
from imm.results import frames, posterior_frames
from imm.results.estimate import Fit
from imm.results.marks import Marks
from imm.results.posterior_frames import posterior_in
from imm.results.summary import summary
from imm.results.traits import Traits

MEDIANS = "Posterior medians on the natural scale, with 95% credible intervals."


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    settings: Settings
    fits: tuple[Fit, ...]
    fingerprint: str  # of the trials
    source: Mapping[str, Any]  # how they were read
    participant: str | None = None  # the column of `by` that summaries run over
    marks: Marks = field(default_factory=Marks)
    traits: Traits = field(default_factory=dict)

    @property
    def model(self) -> Model:
        return self.settings.definition

    @property
    def sampled(self) -> list[Fit]:
        """The fits that have a posterior: all or none."""
        return [fit for fit in self.fits if fit.posterior]

    @property
    def is_by_person(self) -> bool:
        """Whether several participants were fitted, each alone."""
        return bool(self.participant) and len(self.fits) > 1

    @property
    def varies_by(self) -> str | None:
        """The column of participants whose values differ within one hierarchical fit."""
        return self.fits[0].person_column

    @property
    def intervals(self) -> str:
        """What the estimates and intervals are, with what a paper reports of any sampling."""
        if not (posteriors := list(map(posterior_in, self.sampled))):
            return "On the natural scale, with 95% confidence intervals."
        every = [each for posterior in posteriors for each in posterior.coefficients.values()]
        ess, rhat = min(each.ess for each in every), max(each.rhat for each in every)
        return (
            f"{MEDIANS} Least ESS {np.floor(ess):,.0f}; largest R-hat {rhat:.3f}; "
            f"divergences {sum(each.divergences for each in posteriors):,}."
        )

    @property
    def period(self) -> int:
        """The task's degrees in one turn of the model's circle: 180 for orientations."""
        return 180 if self.source.get("options", {}).get("period") == 180 else 360

    @property
    def units(self) -> str:
        """What a table of these estimates must say of their units, if anything."""
        return frames.DOUBLED if self.period == 180 else ""

    @property
    def loglik(self) -> float:
        return sum(fit.loglik for fit in self.fits)

    @property
    def estimates(self) -> pd.DataFrame:
        """A row per group and estimate, on the natural scale."""
        return frames.estimates(self.fits, self.model, self.period, self.traits)

    @property
    def effects(self) -> pd.DataFrame:
        """A row per group and slope or contrast, with its `scale` and its `baseline`."""
        return frames.effects(self.fits, self.model, self.traits)

    @property
    def statistics(self) -> pd.DataFrame:
        """A row per group: n, k, log-likelihood, AIC, AICc and BIC."""
        return frames.statistics(self.fits, self.participant, self.traits)

    @property
    def summary(self) -> pd.DataFrame:
        """A row per estimate: the median over participants, with its interval, and their mean."""
        return summary(self.fits, self.model, self.participant, self.period)

    @property
    def coefficients(self) -> pd.DataFrame:
        """Bayesian fits: a row per link-scale coefficient, with its diagnostics."""
        return posterior_frames.coefficients(self.fits)

    @property
    def persons(self) -> pd.DataFrame:
        """A row per participant and estimate, with its conditions and person-level columns."""
        if self.participant and not self.varies_by:
            return self.estimates
        return posterior_frames.persons(self.fits, self.traits)

    @property
    def contrasts(self) -> pd.DataFrame:
        """Bayesian fits: differences between conditions."""
        return posterior_frames.contrasts(self.fits, self.model)

    @property
    def draws(self) -> pd.DataFrame:
        """Bayesian fits: a row per draw."""
        return posterior_frames.draws(self.fits)
