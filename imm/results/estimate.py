"""What one fit found."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from imm.design.conditions import Cell, name_in
from imm.design.values import CellValues, Status
from imm.results.posterior import Posterior

WITH_VALUE: tuple[Status, ...] = ("ok", "fixed", "at_bound", "imprecise", "prior_tail")

WORDS: dict[Status, str] = {
    "ok": "",
    "fixed": "fixed",
    "at_bound": "at a bound",
    "unlimited": "not limited by the data",
    "imprecise": "very imprecise",
    "prior_tail": "limited only by the prior",
    "not_estimable": "not estimable",
    "not_converged": "did not converge",
}


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. NaN means that there is none; an open end is infinite."""

    parameter: str
    cell: Cell
    estimate: float
    lower: float = math.nan
    upper: float = math.nan
    status: Status = "ok"

    @property
    def name(self) -> str:
        return name_in(self.parameter, self.cell)

    def __str__(self) -> str:
        interval = f"[{self.lower:.3g}, {self.upper:.3g}]".replace("inf", "∞")
        words = WORDS[self.status]
        if self.status not in WITH_VALUE:
            return f"{words} {interval}" if self.status == "unlimited" else words
        value = f"{self.estimate:.4g}" + f" {interval}" * (self.status != "fixed")
        return f"{value}, {words}" if words else value


@dataclass(frozen=True)
class Repeats:
    """A pooled fit's estimates without each block of participants in turn."""

    people: int = 0  # in all the result's fits
    blocks: Sequence[int] = ()  # a number stands for the same people in each of those fits
    kinds: Sequence[int] = ()  # equal for blocks that met the same conditions
    values: Mapping[str, Sequence[float]] = field(default_factory=dict)  # by the estimate's name


@dataclass(frozen=True, kw_only=True)
class Fit:
    """One group's fit."""

    group: Cell
    n: int
    loglik: float
    k: int  # how many coefficients were estimated
    estimates: Mapping[str, Estimate]  # natural scale, by name
    cells: CellValues
    derived: Mapping[str, Estimate] = field(default_factory=dict)  # such as the guess rate
    effects: Mapping[str, Estimate] = field(default_factory=dict)  # slopes and contrasts
    baselines: Mapping[str, Cell] = field(default_factory=dict)  # of the effects that have one
    rescaled: bool = True  # at set size 1 the shares fill p_nt's place; if not, only the rest does
    converged: bool = True
    outliers: int | None = None
    people: int | None = None  # how many participants the trials are of, if that was recorded
    warnings: tuple[str, ...] = ()
    posterior: Posterior | None = None
    repeats: Repeats = field(default_factory=Repeats)

    @property
    def quantities(self) -> dict[str, Estimate]:
        """The parameters' estimates, and then those derived from them."""
        return {**self.estimates, **self.derived}

    @property
    def has_values(self) -> bool:
        """A search that failed leaves none. A posterior has them even short of its targets."""
        return self.converged or self.posterior is not None

    @property
    def person_column(self) -> str | None:
        """The column of participants whose values differ within this fit."""
        return self.posterior.person_column if self.posterior else None

    @property
    def aic(self) -> float:
        return math.nan if self.posterior else 2 * self.k - 2 * self.loglik

    @property
    def aicc(self) -> float:
        spare = self.n - self.k - 1
        return self.aic + 2 * self.k * (self.k + 1) / spare if spare > 0 else math.nan

    @property
    def bic(self) -> float:
        return self.aic + self.k * (math.log(self.n) - 2)
