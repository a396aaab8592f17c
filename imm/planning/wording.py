"""The builders of a plan's tables, and its script."""

from dataclasses import fields

import pandas as pd

from imm.planning.experiment import Experiment
from imm.results.tables.table import Column, Table

WANTED_POWER = 0.8


def short(label: str) -> str:
    """kappa[condition=A] as kappa (A)."""
    return label.replace("[condition=", " (").replace("]", ")")


def incomplete(fits: int, design: Experiment) -> str:
    """Empty once all the fits are done."""
    return f"Incomplete: {fits:,} of {design.fits:,} fits" * (fits < design.fits)


def people_needed(frame: pd.DataFrame, design: Experiment) -> str:
    """For each number of trials, the sample size from which on the power is high enough."""
    answers = []
    for trials, rows in frame.dropna(subset="power").groupby("trials"):
        holds = rows["power"][::-1].cummin()[::-1] >= WANTED_POWER
        sizes = rows["participants"]
        needed = f"{sizes[holds].min():,}" if holds.any() else f"more than {sizes.max():,}"
        answers.append(f"{needed}{' or fewer' * bool(holds.all())} with {trials:,} trials")
    who = "Participants in each group" if design.between else "Participants"
    return f"{who} for {WANTED_POWER:.0%} power: {'; '.join(answers)}." if answers else ""


def _share(value: float, error: float) -> str:
    return f"{value:.0%} ± {100 * error:.1f}"


def recovery(frame: pd.DataFrame) -> Table:
    trials = frame["trials"].iloc[0]
    records = (
        row
        | {"parameter": short(row["parameter"]) + ", not estimable" * (not row["estimable"])}
        | {"coverage": _share(row["coverage"], row["coverage_se"])}
        for row in frame.to_dict("records")
    )
    columns = (
        *_titled("parameter", "true", "bias"),
        *(Column("rmse", "RMSE"), Column("median_error", "Median error")),
        *(Column("correlation", "ρ", ".2f"), *_titled("coverage", "flagged", "failed", "fits")),
    )
    note = (
        "ρ is the rank correlation of estimates with true values. Coverage is of the 95% "
        "intervals, ± its Monte Carlo standard error. Flagged estimates are at a bound or not "
        "limited by the data: they count, and can swamp bias and RMSE."
    )
    caption = f"Recovery with {trials:,} trials"
    return Table.of(f"recovered {trials}", caption, columns, records, note, frame)


def power(frame: pd.DataFrame, design: Experiment) -> Table:
    ((name, value),) = design.condition_b.items()
    records = (
        row
        | {"power": row["note"] or _share(row["power"], row["se"])}
        | {"interval": "" if row["note"] else f"{row['lower']:.0%} to {row['upper']:.0%}"}
        for row in frame.to_dict("records")
    )
    people = "Per group" if design.between else "Participants"
    columns = (
        *(Column("trials", "Trials"), Column("participants", people, is_label=True)),
        *(
            Column("power", "Power"),
            Column("interval", "95% interval"),
            Column("flagged", "Flagged", ".0%"),
        ),
        *_titled("experiments", "failed"),
    )
    logs = design.true_model.parameter(name).link == "log"
    scale = ", in logs, where they are winsorised to the range of the others" * logs
    test = "Welch's t test" if design.between else "a paired t test"
    note = (
        f"The test is that of a fit's results: {test}, two-sided, at 5%. Flagged "
        f"estimates, at a bound or without a limit, take part{scale}. The ± and the "
        "interval are Monte Carlo error: more experiments narrow them. An experiment with a "
        "failed fit counts as a miss."
    )
    if not (design.between or design.effect_spread):
        note += " Everybody has the same effect here, so real power is lower: set its spread."
    caption = f"Power: {name} {design.typical[name]:g} against {value:g}"
    return Table.of("power", caption, columns, records, note, frame)


def confusion(
    frame: pd.DataFrame, design: Experiment, winners: tuple[str, ...], criterion: str
) -> Table:
    trials = frame["trials"].iloc[0]
    shares = (Column(name, name, ".0%") for name in winners)
    return Table.of(
        f"confusion {trials} {criterion}",
        f"Winner by {criterion.upper()} with {trials:,} trials",
        (Column("generator", "True model"), *shares, *_titled("participants")),
        frame.to_dict("records"),
        f"Each rival's true values are those with which it best imitates {design.model}.",
        frame,
    )


def _titled(*keys: str) -> list[Column]:
    return [Column(key, key.title()) for key in keys]


def python_code(design: Experiment) -> str:
    """A script that repeats this plan."""
    stated = {each.name: getattr(design, each.name) for each in fields(design)}
    stated["between"] = design.between or None
    lines = [
        f"    {name}={value!r}," for name, value in stated.items() if value not in (None, [], {})
    ]
    asked = {"recovery": True, "power": design.condition_b, "confusion": design.rivals}
    stated_first = 'print(plan.analysis, *plan.warnings, sep="\\n")'
    prints = (f"print(plan.{name}())" for name, wanted in asked.items() if wanted)
    return "\n".join(["import imm", "", "plan = imm.plan(", *lines, ")", stated_first, *prints])
