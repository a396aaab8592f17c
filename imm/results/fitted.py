"""What the builders of tables know of a result, whichever method gave it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from imm.design.conditions import Cell
from imm.design.settings import Settings
from imm.errors import InputError
from imm.models.model import Model
from imm.results import evidence_frames, frames, posterior_frames
from imm.results.effects.draws import Marginals
from imm.results.effects.findings import Findings
from imm.results.effects.gather import Study
from imm.results.estimate import Fit
from imm.results.individual import Individual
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
        """The model that was fitted.

        Returns
        -------
        Model

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p").model.name
        'mixture2p'
        """
        return self.settings.definition

    @property
    def sampled(self) -> list[Fit]:
        """The fits that have a posterior: all or none.

        Returns
        -------
        list of Fit

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p").sampled
        []
        """
        return [fit for fit in self.fits if fit.posterior]

    @property
    def is_by_person(self) -> bool:
        """Whether several participants were fitted, each alone.

        Returns
        -------
        bool

        Examples
        --------
        >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
        >>> imm.fit(trials, "mixture2p", by="ID").is_by_person
        True
        """
        return bool(self.participant) and len(self.fits) > 1

    @property
    def varies_by(self) -> str | None:
        """The column of participants whose values differ within one hierarchical fit.

        Returns
        -------
        str or None

        Examples
        --------
        >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
        >>> print(imm.fit(trials, "mixture2p", by="ID").varies_by)
        None
        """
        return self.fits[0].person_column

    @property
    def intervals(self) -> str:
        """What the estimates and intervals are, with what a paper reports of any sampling.

        Returns
        -------
        str

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p").intervals
        'On the natural scale, with 95% confidence intervals.'
        """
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
        """The task's degrees in one turn of the model's circle: 180 for orientations.

        Returns
        -------
        int

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p").period
        360
        """
        return 180 if self.source.get("options", {}).get("period") == 180 else 360

    @property
    def units(self) -> str:
        """What a table of these estimates must say of their units, if anything.

        Returns
        -------
        str
            Empty, except for orientations, whose angles are doubled.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p").units
        ''
        """
        return frames.DOUBLED if self.period == 180 else ""

    @property
    def loglik(self) -> float:
        """The log-likelihood, summed over the groups.

        Returns
        -------
        float

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p").loglik > imm.fit(trials, "mixture2p", fix="kappa=2").loglik
        True
        """
        return sum(fit.loglik for fit in self.fits)

    @property
    def estimates(self) -> pd.DataFrame:
        """A row per group and estimate, on the natural scale.

        Returns
        -------
        DataFrame
            Each `estimate`, with its 95% interval from `lower` to `upper` and its `status`.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> table = imm.fit(trials, "mixture2p").estimates.set_index("parameter")
        >>> lower, upper = table.loc["kappa", ["lower", "upper"]]
        >>> bool(lower < 8 < upper)
        True
        """
        return frames.estimates(self.fits, self.model, self.period, self.traits)

    @property
    def effects(self) -> pd.DataFrame:
        """A row per group and slope or contrast, with its `scale` and its `baseline`.

        Returns
        -------
        DataFrame
            On the link scale. Empty if no formula has a slope or a contrast.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "cue": ["early", "late"] * 100}))
        >>> len(imm.fit(trials, "mixture2p", "kappa ~ cue").effects)
        1
        """
        return frames.effects(self.fits, self.model, self.traits)

    @property
    def statistics(self) -> pd.DataFrame:
        """A row per group: n, k, log-likelihood, AIC, AICc and BIC.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
        >>> imm.fit(trials, "mixture2p", by="ID").statistics["n"].tolist()
        [200, 200, 200]
        """
        return frames.statistics(self.fits, self.participant, self.traits)

    @property
    def summary(self) -> pd.DataFrame:
        """A row per estimate: the median over participants, with its interval, and their mean.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
        >>> medians = imm.fit(trials, "mixture2p", by="ID").summary.set_index("parameter")["median"]
        >>> round(float(medians["p_mem"]), 1)
        0.7
        """
        return summary(self.fits, self.model, self.settings, self.participant, self.period)

    @property
    def coefficients(self) -> pd.DataFrame:
        """Bayesian fits: a row per link-scale coefficient, with its diagnostics.

        Returns
        -------
        DataFrame
            Coefficients are named as in brms, and have their `mean`, `sd`, `ess` and `rhat`.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> imm.fit(trials, "mixture2p", method="bayes").coefficients["rhat"].lt(1.01).tolist()
        [True, True]
        """
        return posterior_frames.coefficients(self.fits)

    @property
    def persons(self) -> pd.DataFrame:
        """A row per participant and estimate, with its conditions and person-level columns.

        Returns
        -------
        DataFrame
            From a fit by participant, or a Bayesian one with participant effects such as (1|ID).

        Examples
        --------
        >>> errors = imm.rmixture2p(600, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors, "ID": [1, 2, 3] * 200}))
        >>> imm.fit(trials, "mixture2p", by="ID").persons["ID"].nunique()
        3
        """
        if self.participant and not self.varies_by:
            return self.estimates
        return posterior_frames.persons(self.fits, self.traits)

    @property
    def tests(self) -> pd.DataFrame:
        """A row per `parameter` and `term`: each main effect and interaction, over participants.

        Returns
        -------
        DataFrame
            For maximum likelihood: `F`, `df1`, `df2`, `p` and partial `eta_squared`, and for two
            levels `t`, their difference as `estimate`, and `d`. Empty for a single person.
            For a Bayesian fit: `bf10`, whether it `is_bound`, and its value under other priors.

        Examples
        --------
        >>> errors = imm.rmixture2p(1600, kappa=[6, 12] * 800, p_mem=0.8, rng=1)
        >>> table = {"error": errors, "cue": ["early", "late"] * 800, "ID": np.arange(1600) // 200}
        >>> result = imm.fit(pd.DataFrame(table), "mixture2p", by=["ID", "cue"])
        >>> bool(result.tests.set_index(["parameter", "term"]).loc[("kappa", "cue"), "p"] < 0.05)
        True
        """
        if self.sampled:
            return evidence_frames.bayes_tests(self.fits)
        return self._findings.tests.copy()

    @property
    def means(self) -> pd.DataFrame:
        """Marginal means: a row per parameter and level of each main effect and interaction.

        Returns
        -------
        DataFrame
            Each `estimate` on the natural scale, with its 95% interval from `lower` to `upper`.
            Where the `scale` is "log", it is a geometric mean.

        Examples
        --------
        >>> errors = imm.rmixture2p(1600, kappa=[6, 12] * 800, p_mem=0.8, rng=1)
        >>> table = {"error": errors, "cue": ["early", "late"] * 800, "ID": np.arange(1600) // 200}
        >>> result = imm.fit(pd.DataFrame(table), "mixture2p", by=["ID", "cue"])
        >>> result.means.query("parameter == 'kappa'")["level"].tolist()
        ['cue=early', 'cue=late']
        """
        return Marginals(self._study).means if self.sampled else self._findings.means.copy()

    @property
    def contrasts(self) -> pd.DataFrame:
        """Differences between conditions, on the natural scale.

        Returns
        -------
        DataFrame
            Each `estimate`, with its 95% interval from `lower` to `upper`. For maximum likelihood
            these and `p` are corrected for multiplicity. A Bayesian fit has `p_positive`.

        Examples
        --------
        >>> errors = imm.rmixture2p(1600, kappa=[6, 12] * 800, p_mem=0.8, rng=1)
        >>> table = {"error": errors, "cue": ["early", "late"] * 800, "ID": np.arange(1600) // 200}
        >>> result = imm.fit(pd.DataFrame(table), "mixture2p", by=["ID", "cue"])
        >>> result.contrasts["name"][0]
        'kappa[cue=late] - kappa[cue=early]'
        """
        if not self.sampled:
            return self._findings.contrasts.copy()
        marginal = list(Marginals(self._study).contrasts())
        return posterior_frames.contrasts(self.fits, self.model, marginal)

    def test(self, between: str | Sequence[str]) -> Findings:
        """Maximum likelihood by participant: the tests, with person-level columns of your choice.

        Parameters
        ----------
        between : str or list of str
            Groups, which are crossed, and scores, which are covariates. They join those in `by`.

        Returns
        -------
        Findings
            With `tests`, `means` and `contrasts`, as a result has them.

        Examples
        --------
        >>> person = np.arange(800) // 100
        >>> errors = imm.rmixture2p(800, kappa=8, p_mem=0.8, rng=1)
        >>> table = pd.DataFrame({"error": errors, "ID": person, "age": 20 + 5 * person})
        >>> set(imm.fit(table, "mixture2p", by="ID").test("age").tests["term"])
        {'age'}
        """
        if self.sampled:
            raise InputError("A Bayesian fit tests the terms of its formulas. Add it there.")
        return Findings(self._study.analyses([between] if isinstance(between, str) else between))

    @property
    def reliability(self) -> pd.DataFrame:
        """A row per parameter and condition: the share of people's variance that is not error.

        Returns
        -------
        DataFrame
            Each `reliability`, with its 95% interval. It takes five or more people, fitted by
            participant or with participant effects.

        Examples
        --------
        >>> person = np.arange(2000) // 200
        >>> errors = imm.rmixture2p(2000, kappa=3.0 + 3 * person, p_mem=0.9, rng=1)
        >>> result = imm.fit(pd.DataFrame({"error": errors, "ID": person}), "mixture2p", by="ID")
        >>> bool(result.reliability.set_index("name").loc["kappa", "reliability"] > 0.8)
        True
        """
        return evidence_frames.reliabilities(self._individual)

    @property
    def correlations(self) -> pd.DataFrame:
        """A row per parameter, condition and `score`: a correlation that allows for error.

        Returns
        -------
        DataFrame
            Each `correlation`, with its 95% interval and the `observed` one of the estimates. A
            score is a numeric column with one value for each person. A hierarchical fit needs it
            in the parameter's formula: "kappa ~ scale(span) + (1|ID)".

        Examples
        --------
        >>> person = np.arange(2000) // 200
        >>> errors = imm.rmixture2p(2000, kappa=3.0 + 3 * person, p_mem=0.9, rng=1)
        >>> table = pd.DataFrame({"error": errors, "ID": person, "span": 2 + person / 2})
        >>> found = imm.fit(table, "mixture2p", by="ID").correlations.set_index("name")
        >>> bool(found.loc["kappa", "lower"] > 0.5)
        True
        """
        return evidence_frames.correlations(self._individual)

    @cached_property
    def _individual(self) -> list[tuple[Cell, Individual]]:
        person, traits = self.participant, self.traits
        return evidence_frames.individual_differences(self.fits, self.model, person, traits)

    @property
    def _study(self) -> Study:
        set_size = self.source["set_size_column"]
        return Study(self.settings, self.fits, self.participant, set_size, self.traits)

    @cached_property
    def _findings(self) -> Findings:
        return Findings(self._study.analyses())

    @property
    def draws(self) -> pd.DataFrame:
        """Bayesian fits: a row per draw.

        Returns
        -------
        DataFrame
            A column per coefficient, on the link scale.

        Examples
        --------
        >>> errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
        >>> trials = imm.read(pd.DataFrame({"error": errors}))
        >>> "b_kappa_Intercept" in imm.fit(trials, "mixture2p", method="bayes").draws
        True
        """
        return posterior_frames.draws(self.fits)
