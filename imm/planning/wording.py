"""A plan in words and small tables of text, for the page and the command line alike."""

from dataclasses import fields
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from imm.planning.experiment import Experiment
from imm.planning.findings import FAILED, Plan

Rows: TypeAlias = list[dict[Any, Any]]


class Table(NamedTuple):
    caption: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str


def short(label: str) -> str:
    """kappa[condition=A] as kappa (A)."""
    return label.replace("[condition=", " (").replace("]", ")")


def _number(value: float) -> str:
    if np.isnan(value):
        return "–"
    return (f"{value:,.0f}" if 1e3 <= abs(value) < 1e6 else f"{value:.3g}").replace("-", "−")


def _share(value: float, error: float) -> str:
    return f"{value:.0%} ± {100 * error:.1f}"


def summary(plan: Plan) -> str:
    design = plan.design
    count = f"{plan.fits:,}" if plan.complete else f"Incomplete: {plan.fits:,} of {design.fits:,}"
    failures = f"{plan.failures:,} failed" if plan.failures else "none failed"
    head = f"{count} fits; {failures}. True model: {design.model}. Seed: {design.seed}."
    return " ".join([head, plan.analysis, *plan.warnings])


def tables(plan: Plan) -> dict[str, Table]:
    """By the name of the figure that each goes with, followed by its trials and criterion."""
    found = {
        f"recovered {trials}": _recovery(rows, trials)
        for trials, rows in _by_trials(plan.recovery())
    }
    if plan.design.condition_b:
        found["power"] = _power(plan)
    for criterion in ("aic", "bic") if len(plan.choices) else ():
        for trials, rows in _by_trials(plan.confusion(criterion)):
            found[f"confusion {trials} {criterion}"] = _confusion(
                plan.design, rows, trials, criterion
            )
    return found


def _by_trials(table: pd.DataFrame) -> list[tuple[Any, Rows]]:
    return [(trials, rows.to_dict("records")) for trials, rows in table.groupby("trials")]


def _recovery(found: Rows, trials: int) -> Table:
    rows = tuple(
        (
            short(row["parameter"]) + ", not estimable" * (not row["estimable"]),
            *(_number(row[key]) for key in ("true", "bias", "rmse", "median_error")),
            "–" if np.isnan(row["correlation"]) else f"{row['correlation']:.2f}",
            _share(row["coverage"], row["coverage_se"]),
            *(f"{row[key]:,}" for key in ("flagged", "failed", "fits")),
        )
        for row in found
    )
    return Table(
        f"Recovery with {trials:,} trials",
        (
            "Parameter",
            "True",
            "Bias",
            "RMSE",
            "Median error",
            "ρ",
            "Coverage",
            "Flagged",
            "Failed",
            "Fits",
        ),
        rows,
        "ρ is the rank correlation of estimates with true values. Coverage is of the 95% "
        "intervals, ± its Monte Carlo standard error. Flagged estimates are at a bound or not "
        "limited by the data: they count, and can swamp bias and RMSE.",
    )


def _power(plan: Plan) -> Table:
    ((name, value),) = plan.design.condition_b.items()
    rows = tuple(
        (
            f"{row['trials']:,}",
            row["test"],
            row["note"] or _share(row["power"], row["se"]),
            "–" if row["note"] else f"{row['lower']:.0%} to {row['upper']:.0%}",
            f"{row['flagged']:.0%}",
            f"{row['experiments']:,}",
            f"{row['failed']:,}",
        )
        for row in plan.power().to_dict("records")
    )
    logs = plan.design.true_model.parameter(name).link == "log"
    scale = ", in logs, where they are winsorised to the range of the others" * logs
    return Table(
        f"Power: {name} {plan.design.typical[name]:g} against {value:g}",
        ("Trials", "Paired test", "Power", "95% interval", "Flagged", "Experiments", "Failed"),
        rows,
        f"Tests are over {plan.design.participants} participants, two-sided, at 5%. Flagged "
        f"estimates, at a bound or without a limit, take part{scale}. The ± and the "
        "interval are Monte Carlo error: more experiments narrow them. An experiment with a "
        "failed fit counts as a miss.",
    )


def _confusion(design: Experiment, found: Rows, trials: int, criterion: str) -> Table:
    winners = (*design.candidates, FAILED)
    rows = tuple(
        (row["generator"], *(f"{row[name]:.0%}" for name in winners), f"{row['participants']:,}")
        for row in found
    )
    return Table(
        f"Winner by {criterion.upper()} with {trials:,} trials",
        ("True model", *winners, "Participants"),
        rows,
        f"Each rival's true values are those with which it best imitates {design.model}.",
    )


def python_code(design: Experiment) -> str:
    """A script that repeats this plan."""
    stated = {each.name: getattr(design, each.name) for each in fields(design)}
    lines = [
        f"    {name}={value!r}," for name, value in stated.items() if value not in (None, [], {})
    ]
    asked = {"recovery": True, "power": design.condition_b, "confusion": design.rivals}
    stated_first = 'print(plan.analysis, *plan.warnings, sep="\\n")'
    prints = (f"print(plan.{name}())" for name, wanted in asked.items() if wanted)
    return "\n".join(["import imm", "", "plan = imm.plan(", *lines, ")", stated_first, *prints])
