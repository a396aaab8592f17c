"""What a Bayesian fit keeps: its draws, their diagnostics, and how they are saved."""

import base64
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imm.arrays import Floats, Stored
from imm.design.conditions import Cell
from imm.results.evidence import BayesFactor, MarginalLikelihood, saved_number
from imm.results.individual import Individual

TARGET_ESS = 400
TARGET_RHAT = 1.01
AT_MEANS = "at the predictors' means"


@dataclass(frozen=True)
class Coefficient:
    """The posterior of one link-scale coefficient. `prior` is None for a participant's effect."""

    mean: float
    sd: float
    lower: float
    upper: float
    ess: float
    rhat: float
    prior: str | None = None
    block_size: int = 0  # for a correlation: how many effects its matrix covers
    centred: bool = False  # the prior is for its value at the predictors' means, not at their 0

    @property
    def stated_prior(self) -> str | None:
        return f"{self.prior} {AT_MEANS}" if self.centred else self.prior

    @property
    def converged(self) -> bool:
        return self.ess >= TARGET_ESS and self.rhat < TARGET_RHAT


@dataclass(frozen=True)
class PersonEstimate:
    """One participant's natural-scale median and 95% interval for one estimate."""

    person: str
    name: str
    estimate: float
    lower: float
    upper: float
    parameter: str
    cell: Cell


@dataclass(frozen=True, eq=False)
class Loo:
    """Leave-one-out log predictive density and Pareto k for each trial."""

    rows: NDArray[np.int32]  # of the fit's trials, among all the result's
    elpd: Stored
    pareto_k: Stored  # NaN where the weights were too even to need smoothing
    p_loo: float
    draws: int

    @property
    def unreliable(self) -> int:
        """How many trials' k is too high for this many draws (Vehtari et al. 2024)."""
        return int((self.pareto_k > min(1 - 1 / np.log10(max(self.draws, 2)), 0.7)).sum())


@dataclass(frozen=True, eq=False)
class Posterior:
    """Draws are (chain, draw, name): of `coefficients`, and of the natural-scale `estimates`."""

    coefficients: Mapping[str, Coefficient]
    draws: Stored
    estimates: tuple[str, ...]
    estimate_draws: Stored
    person_column: str | None
    persons: tuple[PersonEstimate, ...]
    divergences: int
    warmup: int
    incomplete: bool
    loo: Loo | None = None
    bayes_factors: tuple[BayesFactor, ...] = ()
    marginal: MarginalLikelihood | None = None
    individual: tuple[Individual, ...] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Posterior) and self.to_json() == other.to_json()

    @property
    def converged(self) -> bool:
        """Whether every coefficient reached the ESS and R-hat targets."""
        return all(coefficient.converged for coefficient in self.coefficients.values())

    def columns(self) -> dict[str, Stored]:
        """The (chain, draw) array of each coefficient and each natural-scale estimate."""
        both = [*np.moveaxis(self.draws, 2, 0), *np.moveaxis(self.estimate_draws, 2, 0)]
        return dict(zip([*self.coefficients, *self.estimates], both, strict=True))

    def spaced(self, count: int) -> Floats:
        """At most `count` draws of the coefficients, evenly spread over all chains."""
        pooled = self.draws.reshape(-1, self.draws.shape[2])
        rows = np.linspace(0, len(pooled) - 1, min(count, len(pooled))).astype(np.intp)
        return pooled[rows].astype(np.float64)

    def to_json(self) -> dict[str, Any]:
        """The keys that a Bayesian fit adds to a saved fit."""
        loo = self.loo and {
            "rows": _pack(self.loo.rows, "<i4"),
            "elpd": _pack(self.loo.elpd),
            "pareto_k": _pack(self.loo.pareto_k),
            "p_loo": self.loo.p_loo,
            "draws": self.loo.draws,
        }
        return {
            "coefficients": {name: asdict(each) for name, each in self.coefficients.items()},
            "posterior": {
                "incomplete": self.incomplete,
                "divergences": self.divergences,
                "warmup": self.warmup,
                "person_column": self.person_column,
                "persons": [asdict(person) for person in self.persons],
                "chains": len(self.draws),
                # The order of a JSON object's keys may not survive other programs.
                "coefficient_names": list(self.coefficients),
                "coefficient_draws": _pack(self.draws),
                "estimate_names": list(self.estimates),
                "estimate_draws": _pack(self.estimate_draws),
                "loo": loo,
                "bayes_factors": [asdict(each) for each in self.bayes_factors],
                "marginal": self.marginal and asdict(self.marginal),
                "individual": [asdict(each) for each in self.individual],
            },
        }

    @classmethod
    def from_json(cls, fit: Mapping[str, Any]) -> "Posterior":
        """Damaged input raises KeyError, TypeError or ValueError."""
        saved = fit["posterior"]
        names, estimates = saved["coefficient_names"], saved["estimate_names"]
        draws = _unpack(saved["coefficient_draws"]).reshape(saved["chains"], -1, len(names))
        if not (draws.size and np.isfinite(draws).all()):
            raise ValueError
        loo, marginal = saved["loo"], saved.get("marginal")
        return cls(
            coefficients={str(name): _coefficient(fit["coefficients"][name]) for name in names},
            draws=draws,
            estimates=tuple(map(str, estimates)),
            estimate_draws=_unpack(saved["estimate_draws"]).reshape(
                *draws.shape[:2], len(estimates)
            ),
            person_column=saved["person_column"] and str(saved["person_column"]),
            persons=tuple(_person(each, fit["estimates"]) for each in saved["persons"]),
            divergences=int(saved["divergences"]),
            warmup=int(saved["warmup"]),
            incomplete=bool(saved["incomplete"]),
            loo=_loo(loo, fit["n"]) if loo else None,
            bayes_factors=tuple(map(BayesFactor.from_json, saved.get("bayes_factors", ()))),
            marginal=MarginalLikelihood.from_json(marginal) if marginal else None,
            individual=tuple(map(Individual.from_json, saved.get("individual", ()))),
        )


def _coefficient(saved: Mapping[str, Any]) -> Coefficient:
    numbers = {
        key: saved_number(saved[key]) for key in ("mean", "sd", "lower", "upper", "ess", "rhat")
    }
    prior = saved["prior"] and str(saved["prior"])
    size, centred = int(saved["block_size"]), bool(saved.get("centred"))
    return Coefficient(**numbers, prior=prior, block_size=size, centred=centred)


def _person(saved: Mapping[str, Any], typical: Mapping[str, Any]) -> PersonEstimate:
    """0.1.0 saved only the name, which the typical participant's estimate mostly shares."""
    name = str(saved["name"])
    known = {"parameter": name.partition("[")[0], "cell": {}, **typical.get(name, {}), **saved}
    estimate, lower, upper = (saved_number(saved[key]) for key in ("estimate", "lower", "upper"))
    cell = {c: x if isinstance(x, int | float) else str(x) for c, x in known["cell"].items()}
    person, parameter = str(saved["person"]), str(known["parameter"])
    return PersonEstimate(person, name, estimate, lower, upper, parameter, cell)


def _loo(saved: Mapping[str, Any], trials: int) -> Loo:
    rows = _unpack(saved["rows"], "<i4").reshape(trials)
    elpd, pareto_k = (_unpack(saved[key]).reshape(trials) for key in ("elpd", "pareto_k"))
    return Loo(rows, elpd, pareto_k, saved_number(saved["p_loo"]), int(saved["draws"]))


def _pack(values: NDArray[Any], kind: str = "<f4") -> str:
    return base64.b64encode(values.astype(kind).tobytes()).decode()


def _unpack(text: str, kind: str = "<f4") -> NDArray[Any]:
    return np.frombuffer(base64.b64decode(text, validate=True), kind)
