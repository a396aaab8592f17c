"""In the worker: a result's tables, as the page shows them. The numbers are the result's own."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from imm.app.fit.cells import decimals, estimate_cell, interval, number, words
from imm.app.fit.posterior_tables import MEDIANS, diagnostics, posterior_tables
from imm.app.fit.records import Cell, Table
from imm.fitting.baselines import scale_of
from imm.fitting.estimate import WORDS, Estimate, Fit
from imm.fitting.result import Result
from imm.fitting.tutorial import per_person

_HEADINGS = {
    "n": "Trials",
    "k": "Parameters",
    "loglik": "Log-likelihood",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "outliers": "Outliers",
}
_SD = "Circular SD (°)"
# By column of a comparison: its heading and its decimal places.
_RANKING = {
    "k": ("Parameters", 0),
    "loglik": ("Log-likelihood", 1),
    "aic": ("AIC", 1),
    "aicc": ("AICc", 1),
    "bic": ("BIC", 1),
    "delta": ("ΔAIC", 1),
    "weight": ("Weight", 2),
    "best_for": ("Best for", 0),
    "elpd": ("elpd", 1),
    "se": ("SE", 1),
    "p_loo": ("Effective parameters", 1),
    "elpd_diff": ("Difference", 1),
    "se_diff": ("SE of it", 1),
}
_DOUBTS = {"not_converged": "did not converge", "unreliable_trials": "trials unreliable"}
_AIC = "Summed over the fits; lower is better. “Best for” counts the groups in which a model wins."
_LOO = "Higher elpd is better. A difference of under twice its SE decides nothing."

Record = Mapping[Any, Any]


def shown_tables(result: Result, as_tutorial: bool) -> tuple[Table, ...]:
    """The headline first."""
    headline, *others = _tables(result, as_tutorial)
    return tuple(map(_trimmed, [headline, *(table for table in others if table.rows)]))


def _tables(result: Result, as_tutorial: bool) -> Iterator[Table]:
    if as_tutorial:
        yield _tutorial(result)
    if result.participant and len(result.fits) > 1:
        yield _summary(result)
        yield _by_group(result)
    else:
        yield _estimates(result)
    if result.fits[0].posterior:
        yield from posterior_tables(result.fits)
    yield _effects(result)
    yield _statistics(result)


def _tutorial(result: Result) -> Table:
    frame = per_person(result)
    records: list[Record] = list(frame.to_dict("records"))
    rows = tuple(
        tuple(
            estimate_cell(fit.estimates[name])._replace(detail="")
            if name in fit.estimates
            else _statistic(value)
            for name, value in row.items()
        )
        for fit, row in zip(result.fits, records, strict=True)
    )
    note = "NLL is the negative log-likelihood. Intervals are among the tables below."
    return Table("tutorial", "The tutorial's table", tuple(frame.columns), rows, note)


def _with_rows(result: Result) -> Iterator[tuple[Fit, Estimate, Record]]:
    """Each estimate beside its row of `result.estimates`."""
    rows = iter(result.estimates.to_dict("records"))
    return ((fit, each, next(rows)) for fit in result.fits for each in fit.estimates.values())


def _circular_sd(each: Estimate, row: Record) -> Cell | None:
    if each.parameter != "kappa" or "circular_sd" not in row:
        return None
    if each.status not in ("ok", "fixed"):
        return Cell("")
    span = interval(row["circular_sd_lower"], row["circular_sd_upper"])
    return Cell(number(row["circular_sd"]), span)


def _about_intervals(result: Result) -> str:
    if result.settings.method == "bayes":
        return f"{MEDIANS} {diagnostics(result.fits)}"
    return "On the natural scale, with 95% confidence intervals."


def _estimates(result: Result) -> Table:
    rows = []
    for fit, each, row in _with_rows(result):
        value, sd = estimate_cell(each), _circular_sd(each, row) or Cell("")
        rows.append(
            (
                Cell(each.parameter),
                Cell(words({**fit.group, **each.cell})),
                value._replace(detail=""),
                Cell(value.detail),
                Cell(f"{sd.text} {sd.detail}".strip()),
            )
        )
    header = ("Parameter", "Condition", "Estimate", "95% interval", _SD)
    posterior = result.fits[0].posterior
    caption = "Estimates" + " for the typical participant" * bool(posterior and posterior.persons)
    return Table("estimates", caption, header, tuple(rows), _about_intervals(result))


def _by_group(result: Result) -> Table:
    found: dict[int, dict[str, Cell]] = {}
    for fit, each, row in _with_rows(result):
        cells = found.setdefault(id(fit), {})
        cells[each.name] = estimate_cell(each)
        if sd := _circular_sd(each, row):
            cells[_SD + each.name.removeprefix("kappa").replace("[", " [", 1)] = sd
    names = list(dict.fromkeys(name for cells in found.values() for name in cells))
    rows = tuple(
        (*_levels(fit), *(found[id(fit)].get(name, Cell("")) for name in names))
        for fit in result.fits
    )
    caption = f"Estimates for each {' × '.join(result.settings.by)}"
    header = (*result.settings.by, *names)
    return Table("estimates", caption, header, rows, _about_intervals(result))


def _levels(fit: Fit) -> list[Cell]:
    return [Cell(str(level)) for level in fit.group.values()]


def _summary(result: Result) -> Table:
    summary = result.summary
    columns = list(summary.columns[: list(summary.columns).index("name")])
    statuses: dict[str, set[str]] = {}
    for fit in result.fits:
        for name, each in fit.estimates.items():
            statuses.setdefault(name, set()).add(each.status)
    rows = tuple(
        (
            Cell(row["parameter"]),
            Cell(words({column: row[column] for column in columns if pd.notna(row[column])})),
            *_pooled(row, statuses[row["name"]]),
        )
        for row in summary.to_dict("records")
    )
    header = ("Parameter", "Condition", "Mean", "SD", "SE", "Median", _SD, "n", "Flagged")
    note = "On the natural scale."
    if summary["left_out"].any() or summary["at_bound"].any():
        note += " Means include values at a bound, and leave out those flagged otherwise."
    caption = f"Summary over {result.participant}"
    return Table("summary", caption, header, rows, note)


def _pooled(row: Record, statuses: set[str]) -> list[Cell]:
    blank = [Cell("")] * 6
    if statuses == {"fixed"}:
        return [Cell(f"{number(row['mean'])}, fixed"), *blank]
    if not row["n"]:
        reasons = (text for status, text in WORDS.items() if status in statuses and text)
        return [Cell(" or ".join(reasons), flagged=True), *blank]
    counts = ((row["at_bound"], WORDS["at_bound"]), (row["left_out"], "left out"))
    flags = ", ".join(f"{count} {what}" for count, what in counts if count)
    names = ("mean", "sd", "se", "median", "circular_sd")
    numbers = (Cell(number(row.get(name, float("nan")))) for name in names)
    return [*numbers, Cell(str(row["n"])), Cell(flags, flagged=bool(flags))]


def _effects(result: Result) -> Table:
    rows = tuple(
        (
            Cell(name),
            Cell(words(fit.group)),
            estimate_cell(each),
            Cell(words(fit.baselines.get(name, {}))),
            Cell(scale_of(result.model, each.parameter)),
        )
        for fit in result.fits
        for name, each in fit.effects.items()
    )
    header = ("Effect", "Group", "Estimate", "Baseline", "Scale")
    note = "Differences from the baseline, or slopes at it, with 95% intervals."
    return Table("effects", "Slopes and differences", header, rows, note)


def _statistics(result: Result) -> Table:
    statistics = result.statistics
    names = [name for name in _HEADINGS if name in statistics.columns]
    rows = tuple(
        (
            *(_levels(fit) or [Cell("All trials")]),
            *(_statistic(row[name]) for name in names),
            Cell("") if fit.converged else Cell(WORDS["not_converged"], flagged=True),
        )
        for fit, row in zip(result.fits, statistics.to_dict("records"), strict=True)
    )
    header = (*(result.settings.by or ["Fit"]), *(_HEADINGS[name] for name in names), "Flagged")
    return Table("statistics", "Fit statistics", header, rows)


def _statistic(value: float) -> Cell:
    return Cell(f"{value:,}" if isinstance(value, int) else decimals(value, 2))


def comparison_table(ranked: pd.DataFrame) -> Table:
    bayesian = "aic" not in ranked.columns
    columns = {name: shown for name, shown in _RANKING.items() if name in ranked.columns}
    rows = tuple(
        (
            Cell(row["model"]),
            *(Cell(decimals(row[name], places)) for name, (_, places) in columns.items()),
            _doubts(row),
        )
        for row in ranked.to_dict("records")
    )
    header = ("Model", *(heading for heading, _ in columns.values()), "Flagged")
    caption = f"Comparison, best first by {'LOO' if bayesian else 'AIC'}"
    return _trimmed(Table("comparison", caption, header, rows, _LOO if bayesian else _AIC))


def _doubts(row: Record) -> Cell:
    doubts = ", ".join(f"{row[name]:,} {what}" for name, what in _DOUBTS.items() if row.get(name))
    return Cell(doubts, flagged=True) if doubts else Cell("")


def _trimmed(table: Table) -> Table:
    """Without the columns that are empty."""
    kept = [i for i in range(len(table.header)) if any(row[i].text for row in table.rows)]
    rows = tuple(tuple(row[i] for i in kept) for row in table.rows)
    return replace(table, header=tuple(table.header[i] for i in kept), rows=rows)
