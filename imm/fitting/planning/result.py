"""What a plan found: every simulated fit, and the tables that summarise them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from imm.errors import InputError
from imm.fitting.planning.design import CONDITIONS, Design

ALPHA = 0.05
FAILED = "failed"


def in_condition(name: str, condition: str) -> str:
    return f"{name}[condition={condition}]"


@dataclass(frozen=True)
class Plan:
    """`estimates` has a row per parameter of each fit, `choices` one per contest of the models.

    `fits` counts those that are done, and `failures` those of them that did not converge.
    """

    design: Design
    estimates: pd.DataFrame
    choices: pd.DataFrame
    fits: int
    failures: int

    @property
    def complete(self) -> bool:
        return self.fits == self.design.fits

    def at(self, trials: int | None = None) -> pd.DataFrame:
        """The estimates at one number of trials; by default, the largest that has any."""
        done = sorted(self.estimates["trials"].unique().tolist())
        if trials is not None and trials not in done:
            raise InputError(f"This plan has results for {done} trials, not {trials}.")
        return self.estimates[self.estimates["trials"] == (trials or done[-1])]

    def recovery(self) -> pd.DataFrame:
        """Errors on the natural scale. Estimates at a bound count; a failed fit never covers."""
        rows = self.estimates
        error = rows["estimate"] - rows["true"]
        covered = rows["true"].between(rows["lower"], rows["upper"]) & ~rows["failed"]
        groups = rows.assign(error=error, size=error.abs(), square=error**2, covered=covered)
        grouped = groups.groupby(["parameter", "trials"], observed=True)
        table = grouped.agg(
            fits=("true", "size"),
            true=("true", "median"),
            bias=("error", "mean"),
            rmse=("square", "mean"),
            median_bias=("error", "median"),
            median_error=("size", "median"),
            coverage=("covered", "mean"),
            flagged=("flagged", "sum"),
            failed=("failed", "sum"),
        )
        table["rmse"] **= 0.5
        table.insert(6, "error_90", grouped["size"].quantile(0.9))
        table.insert(8, "coverage_se", _standard_error(table["coverage"], table["fits"]))
        ranks = grouped[["true", "estimate"]].corr("spearman")
        table.insert(9, "correlation", ranks.xs("true", level=2)["estimate"])
        return table.reset_index()

    def errors(self, trials: int | None = None) -> pd.DataFrame:
        """A row per fit and a column per parameter: estimate over truth if it has a log link,
        and else estimate minus truth."""
        rows = self.at(trials)
        ratios = rows["parameter"].map(self.is_ratio).astype(bool)
        error = (rows["estimate"] / rows["true"]).where(ratios, rows["estimate"] - rows["true"])
        wide = rows.assign(error=error).set_index(["experiment", "participant", "parameter"])
        return pd.DataFrame(wide["error"].unstack())

    def is_ratio(self, label: str) -> bool:
        name = label.partition("[")[0]
        values = self.design.typical[name], self.design.condition_b.get(name, 1)
        return self.design.true_model.parameter(name).link == "log" and all(values)

    def tradeoffs(self, trials: int | None = None) -> pd.DataFrame:
        """Rank correlations between the parameters' errors."""
        return self.errors(trials).corr("spearman")

    def power(self) -> pd.DataFrame:
        """How often a two-sided paired test over participants finds the difference at 5%.

        An experiment with a failed fit counts as not finding it.
        """
        if not self.design.condition_b:
            raise InputError("Power needs a difference. Give a value for condition B.")
        rows = [
            {"trials": trials, "test": test} | _share(found & ~failed, failed)
            for trials in sorted(self.estimates["trials"].unique().tolist())
            for differences, failed in [self._differences(trials)]
            if len(failed)
            for test, found in _tests(differences).items()
        ]
        columns = ["trials", "test", "experiments", "power", "se", "lower", "upper", "failed"]
        return pd.DataFrame(rows, columns=columns)

    def _differences(self, trials: int) -> tuple[Any, Any]:
        """B minus A, by finished experiment and participant, and which experiments had failures."""
        (name,) = self.design.condition_b
        rows, size = self.at(trials), self.design.participants
        a, b = (rows[rows["parameter"] == in_condition(name, each)] for each in CONDITIONS)
        whole = (a.groupby("experiment")["participant"].transform("size") == size).to_numpy()
        values = np.array([a["estimate"], b["estimate"]])[:, whole].reshape(2, -1, size)
        if self.design.true_model.parameter(name).link == "log":
            values = np.log(values)
        return values[1] - values[0], a["failed"].to_numpy()[whole].reshape(-1, size).any(axis=1)

    def confusion(self, criterion: str = "aic") -> pd.DataFrame:
        """The share of participants from each true model that each model wins, by AIC or BIC."""
        if not self.design.rivals:
            raise InputError("Model recovery needs rivals. Name at least one other model.")
        if criterion not in ("aic", "bic"):
            raise InputError("The criterion must be aic or bic.")
        grouped = self.choices.groupby(["trials", "generator"], observed=True)[criterion]
        counts = grouped.value_counts().unstack(fill_value=0)
        counts = counts.reindex(columns=[*self.design.candidates, FAILED], fill_value=0)
        table = counts.div(grouped.size(), axis=0).assign(participants=grouped.size())
        return table.rename_axis(columns=None).reset_index()


def _standard_error(share: Any, count: Any) -> Any:
    """With two hits and two misses added, so that a share of 0 or 1 does not look certain."""
    adjusted = (share * count + 2) / (count + 4)
    return (adjusted * (1 - adjusted) / (count + 4)) ** 0.5


@np.errstate(all="ignore")
def _tests(differences: Any) -> dict[str, Any]:
    from scipy import stats  # slow to import, and only power needs it

    size = differences.shape[1]
    t = differences.mean(axis=1) / differences.std(axis=1, ddof=1) * size**0.5
    # The exact distribution of the signed ranks' sum; with many people it is as good as normal.
    method: Any = "exact" if size <= 50 else "asymptotic"
    ranks = stats.wilcoxon(np.nan_to_num(differences), zero_method="zsplit", method=method, axis=1)
    return {"t": np.abs(t) > stats.t.isf(ALPHA / 2, size - 1), "Wilcoxon": ranks.pvalue < ALPHA}


def _share(found: Any, failed: Any) -> dict[str, Any]:
    from scipy import stats

    interval = stats.binomtest(int(found.sum()), len(found)).proportion_ci(method="wilson")
    return {
        "experiments": len(found),
        "power": found.mean(),
        "se": _standard_error(found.mean(), len(found)),
        "lower": interval.low,
        "upper": interval.high,
        "failed": int(failed.sum()),
    }
