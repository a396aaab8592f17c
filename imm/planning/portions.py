"""One piece of a plan's work: simulate some participants, and refit them all in one call."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from imm.data.trials import Trials
from imm.design.settings import Settings
from imm.fitting.fit import fit_steps
from imm.models.registry import model_named
from imm.planning.experiment import Experiment, in_condition
from imm.planning.findings import FAILED
from imm.planning.simulation import People, simulate
from imm.progress import Progress, Steps, restated

_IMITATION_TRIALS = 20_000
_FLAGGED = ("at_bound", "unlimited", "not_estimable")


class Refits(NamedTuple):
    table: pd.DataFrame
    fits: int
    failures: int


@dataclass(frozen=True)
class Portion:
    """With a `generator`, all candidates compete for its trials. Else the truth is recovered."""

    design: Experiment
    generator: str | None
    trials: int
    first: int  # among all the experiments' participants
    people: People

    @property
    def size(self) -> int:
        return len(next(iter(self.people.values())))

    @property
    def work(self) -> int:
        """The trials that it fits."""
        design = self.design
        return (
            self.size
            * self.trials
            * len(design.candidates if self.generator else design.conditions)
        )

    def steps(self) -> Steps[Refits]:
        design, name = self.design, self.generator or self.design.model
        model = design.true_model if name == design.model else model_named(name)
        stream = 1 + design.candidates.index(self.generator) if self.generator else 0
        rng = design.rng(2, stream, self.trials, self.first)
        trials = simulate(design, model, self.people, self.trials, rng)
        return self._model_recovery(trials) if self.generator else self._parameter_recovery(trials)

    def _labels(self, repeats: int = 1) -> dict[str, Any]:
        people = (self.first + np.arange(self.size)).repeat(repeats)
        experiment, participant = np.divmod(people, self.design.sample_sizes[-1])
        return {"trials": self.trials, "experiment": experiment + 1, "participant": participant + 1}

    def _parameter_recovery(self, trials: Trials) -> Steps[Refits]:
        design = self.design
        fits = (yield from fit_steps(trials, _settings(design, design.model, True))).fits
        truth = {
            in_condition(name, condition) if name in design.by_condition else name: values
            for name in design.reported
            for condition, values in zip(design.conditions, self.people[name].T, strict=True)
        }
        # Between participants, the two people who share a number have a fit each.
        pairs = [
            fits[first : first + design.groups] for first in range(0, len(fits), design.groups)
        ]
        found = [
            each
            for own in pairs
            for each in (
                [fit.estimates[name] for name in design.reported for fit in own]
                if design.between
                else [own[0].estimates[label] for label in truth]
            )
        ]
        # A fit fails, too, if the search for one of its intervals does.
        unsettled = np.array([each.status == "not_converged" for each in found])
        failures = np.array([[not fit.converged for fit in own] for own in pairs])
        failures |= unsettled.reshape(self.size, -1, design.groups).any(axis=1)
        columns = {
            "parameter": pd.Categorical([*truth] * self.size, categories=[*truth]),
            "true": np.transpose([*truth.values()]).ravel(),
            **{
                key: [getattr(each, key) for each in found]
                for key in ("estimate", "lower", "upper", "status")
            },
            "flagged": [each.status in _FLAGGED for each in found],
            "failed": np.tile(failures, len(truth) // design.groups).ravel(),
        }
        return Refits(
            pd.DataFrame(self._labels(len(truth)) | columns), len(fits), int(failures.sum())
        )

    def _model_recovery(self, trials: Trials) -> Steps[Refits]:
        """If any model's fit fails, nobody wins."""
        names, fits = self.design.candidates, []
        for name in names:
            fits.append((yield from fit_steps(trials, _settings(self.design, name, False))).fits)
        failed = np.array([[not fit.converged for fit in each] for each in fits])
        columns: dict[str, Any] = {
            "generator": pd.Categorical([self.generator] * self.size, categories=names)
        }
        for criterion in ("aic", "bic"):
            best = np.argmin([[getattr(fit, criterion) for fit in each] for each in fits], axis=0)
            columns[criterion] = np.where(failed.any(axis=0), FAILED, np.take(names, best))
        return Refits(pd.DataFrame(self._labels() | columns), failed.size, int(failed.sum()))


def _settings(design: Experiment, model: str, with_conditions: bool) -> Settings:
    if model != design.model:
        return Settings(model, by=("person",))
    formulas = design.formulas if with_conditions else (f"{name} ~ 1" for name in design.reported)
    fixes = (f"{name}={value!r}" for name, value in design.held.items())
    by = ("person", "condition")[: design.groups if with_conditions else 1]
    return Settings(
        model, tuple(formulas), by=by, fix=tuple(fixes), collapse_form=design.collapse_form
    )


def closest_values(design: Experiment, rival: str) -> Steps[Mapping[str, float]]:
    """The values with which a rival best imitates the typical participant of the true model."""
    typical = {name: np.array([[value]]) for name, value in design.typical.items()}
    trials = simulate(design, design.true_model, typical, _IMITATION_TRIALS, design.rng(3))
    steps = fit_steps(trials, Settings(rival))
    result = yield from restated(steps, lambda _: Progress(0, f"Matching {rival} to the truth"))
    values = result.fits[0].cells.values
    return {p.name: p.start if p.nuisance else values[p.name][0] for p in result.model.parameters}
