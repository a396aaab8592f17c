"""The tables that fits of either method have."""

import pandas as pd

from imm.results.estimate import WORDS, Estimate
from imm.results.fitted import Fitted
from imm.results.summary import COUNTED
from imm.results.tables.entries import (
    FLAGGED,
    GROUP,
    INTERVAL,
    apart,
    estimate_entry,
    keys_of,
    level_columns,
    levels,
    words,
)
from imm.results.tables.table import Column, Entry, Record, Table, flag, interval, named, number

_WHICH = Column("parameter", "Parameter"), Column("condition", "Condition", is_label=True)
_DEGREES = Column("circular_sd", "Circular SD", unit="°"), Column("degrees", "Bias", unit="°")
SCORES = {"loglik": "Log-likelihood", "aic": "AIC", "aicc": "AICc", "bic": "BIC"}


def summary(result: Fitted) -> Table | None:
    if not result.is_by_person:
        return None
    frame, records = result.summary, []
    conditions = list(frame)[: list(frame).index("name")]
    for row in frame.to_dict("records"):
        if row["parameter"] in _beside(result):
            continue
        median = Estimate("", {}, row["median"], row["lower"], row["upper"], row["status"])
        counts = ", ".join(f"{row[status]} {WORDS[status]}" for status in COUNTED if row[status])
        spread = {key: row[key] for key in ("people", "mean", "sd")} | {"flagged": flag(counts)}
        cell = {str(column): row[column] for column in conditions if pd.notna(row[column])}
        varies = median.status != "fixed" and row["people"]
        records.append({**_line(median, words(cell), row), **(spread if varies else {})})
    others = Column("people", "n"), Column("mean", "Mean"), Column("sd", "SD"), FLAGGED
    columns = *_WHICH, Column("estimate", "Median"), INTERVAL, *_DEGREES, *others
    note = (
        "Medians over participants, with 95% intervals. Flagged estimates count in the median. "
        f"One of them can set the mean, and one with no upper limit leaves none. {result.units}"
    )
    caption = f"Summary over {result.participant}"
    return Table.of("summary", caption, columns, records, note.strip(), frame)


def estimates(result: Fitted) -> Table:
    """A row per estimate, or per group if the groups are people."""
    frame, by = result.estimates, result.settings.by
    rows, records = iter(frame.to_dict("records")), list[Record]()
    if result.is_by_person:
        for fit in result.fits:
            found: dict[str, Entry] = {}
            for (name, each), row in zip(fit.quantities.items(), rows, strict=False):
                if each.parameter in _beside(result):
                    continue
                found[name] = estimate_entry(each)
                cell = name.removeprefix(each.parameter).replace("[", " [", 1)
                for column, entry in _in_degrees(row).items():
                    found[f"{column.heading} ({column.unit}){cell}"] = entry
            records.append({**levels(fit.group), **found})
        caption = f"Estimates for each {' × '.join(by)}"
        columns = [*level_columns(by), *named(keys_of(records))]
    else:
        records = [
            _line(each, words({**fit.group, **each.cell}), row)
            for fit in result.fits
            for each, row in zip(fit.quantities.values(), rows, strict=False)
            if each.parameter not in _beside(result)
        ]
        caption = "Estimates" + " for the typical participant" * bool(result.varies_by)
        columns = [*_WHICH, Column("estimate", "Estimate"), INTERVAL, *_DEGREES]
    note = f"{result.intervals} {result.units}".strip()
    return Table.of("estimates", caption, columns, records, note, frame)


def _beside(result: Fitted) -> set[str]:
    """A circular SD is shown beside its concentration, and needs no row."""
    return {each.name for each in result.model.circular_sds}


def _in_degrees(row: Record) -> dict[Column, Entry]:
    return {
        c: Entry(number(row[c.key]), interval(row[f"{c.key}_lower"], row[f"{c.key}_upper"]))
        for c in _DEGREES
        if f"{c.key}_lower" in row and pd.notna(row[c.key])
    }


def _line(each: Estimate, condition: str, row: Record) -> Record:
    degrees = {c.key: f"{e.text} {e.detail}".strip() for c, e in _in_degrees(row).items()}
    which = {"parameter": row["parameter"], "condition": condition}
    return {**which, **apart(estimate_entry(each)), **degrees}


def effects(result: Fitted) -> Table:
    frame = result.effects
    rows = iter(frame.to_dict("records"))
    records = (
        next(rows)
        | {"group": words(fit.group), "estimate": estimate_entry(each)}
        | {"baseline": words(fit.baselines.get(name, {}))}
        for fit in result.fits
        for name, each in fit.effects.items()
    )
    others = (Column(key, key.title()) for key in ("estimate", "baseline", "scale"))
    columns = Column("name", "Effect"), GROUP, *others
    note = "Differences from the baseline, or slopes at it, with 95% intervals."
    return Table.of("effects", "Slopes and differences", columns, records, note, frame)


def statistics(result: Fitted) -> Table:
    frame = result.statistics
    records = (
        {key: row.get(key) for key in SCORES}
        | {"n": fit.n, "k": fit.k, "outliers": fit.outliers}
        | levels(fit.group or {"Fit": "All trials"})
        | {"flagged": flag(WORDS["not_converged"] * (not fit.converged))}
        for fit, row in zip(result.fits, frame.loc[:, "n":].to_dict("records"), strict=True)
    )
    columns = (
        *level_columns(result.settings.by or ["Fit"]),
        *(Column("n", "Trials"), Column("k", "Parameters")),
        *(Column(key, heading, ",.2f") for key, heading in SCORES.items()),
        *(Column("outliers", "Outliers"), FLAGGED),
    )
    return Table.of("statistics", "Fit statistics", columns, records, frame=frame)
