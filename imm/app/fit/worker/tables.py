"""In the worker: a result's tables, as the page shows them. The numbers are the result's own."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from imm.app.fit.records import Cell, Table
from imm.app.fit.worker.cells import decimals, estimate_cell, interval, number, words
from imm.app.fit.worker.posterior_tables import MEDIANS, diagnostics, posterior_tables
from imm.fitting.tutorial import per_person
from imm.results.baselines import scale_of
from imm.results.estimate import WORDS, Estimate, Fit
from imm.results.result import Result
from imm.results.summary import ABOUT, flags

_HEADINGS = {
    "n": "Trials",
    "k": "Parameters",
    "loglik": "Log-likelihood",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "outliers": "Outliers",
}
_DEGREES = {"circular_sd": "Circular SD (°)", "degrees": "Bias (°)"}
# By column of a comparison: its heading and its decimal places.
_RANKING = {
    "k": ("Parameters", 0),
    "loglik": ("Log-likelihood", 1),
    "aic": ("AIC", 1),
    "aicc": ("AICc", 1),
    "bic": ("BIC", 1),
    "delta": ("ΔAIC", 1),
    "weight": ("Weight", 2),
    "best_for": ("Best for", 1),
    "elpd": ("elpd", 1),
    "se": ("SE", 1),
    "p_loo": ("Effective parameters", 1),
    "elpd_diff": ("Difference", 1),
    "se_diff": ("SE of it", 1),
}
_DOUBTS = {"not_converged": "did not converge", "unreliable_trials": "trials unreliable"}
_AIC = (
    "Summed over the fits; lower is better. “Best for” counts the groups in which a model wins, "
    "and models that tie share the group."
)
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


def _in_degrees(row: Record) -> dict[str, Cell]:
    """By heading, what a row has in degrees."""
    return {
        heading: Cell(number(row[name]), interval(row[f"{name}_lower"], row[f"{name}_upper"]))
        for name, heading in _DEGREES.items()
        if f"{name}_lower" in row and pd.notna(row[name])
    }


def _spelled_out(value: Cell, row: Record) -> list[Cell]:
    """The value, its interval, and a cell for each heading in degrees."""
    degrees = (_in_degrees(row).get(heading, Cell("")) for heading in _DEGREES.values())
    inline = (Cell(f"{each.text} {each.detail}".strip()) for each in degrees)
    return [value._replace(detail=""), Cell(value.detail), *inline]


def _about_intervals(result: Result) -> str:
    about = "On the natural scale, with 95% confidence intervals."
    if result.settings.method == "bayes":
        about = f"{MEDIANS} {diagnostics(result.fits)}"
    return f"{about} {result.units}".strip()


def _estimates(result: Result) -> Table:
    rows = [
        (
            Cell(each.parameter),
            Cell(words({**fit.group, **each.cell})),
            *_spelled_out(estimate_cell(each), row),
        )
        for fit, each, row in _with_rows(result)
    ]
    header = ("Parameter", "Condition", "Estimate", "95% interval", *_DEGREES.values())
    posterior = result.fits[0].posterior
    caption = "Estimates" + " for the typical participant" * bool(posterior and posterior.persons)
    return Table("estimates", caption, header, tuple(rows), _about_intervals(result))


def _by_group(result: Result) -> Table:
    found: dict[int, dict[str, Cell]] = {}
    for fit, each, row in _with_rows(result):
        cells = found.setdefault(id(fit), {})
        cells[each.name] = estimate_cell(each)
        for heading, cell in _in_degrees(row).items():
            cells[heading + each.name.removeprefix(each.parameter).replace("[", " [", 1)] = cell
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
    rows = tuple(
        (
            Cell(row["parameter"]),
            Cell(words({column: row[column] for column in columns if pd.notna(row[column])})),
            *_pooled(row),
        )
        for row in summary.to_dict("records")
    )
    header = ("Parameter", "Condition", "Median", "95% interval", *_DEGREES.values())
    caption, note = f"Summary over {result.participant}", f"{ABOUT} {result.units}".strip()
    return Table("summary", caption, (*header, "n", "Mean", "SD", "Flagged"), rows, note)


def _pooled(row: Record) -> list[Cell]:
    median = Estimate("", {}, row["median"], row["lower"], row["upper"], row["status"])
    shown = _spelled_out(estimate_cell(median), row)
    if median.status == "fixed" or not row["people"]:
        return shown + [Cell("")] * 4
    others = str(row["people"]), number(row["mean"]), number(row["sd"])
    return [*shown, *map(Cell, others), Cell(flags(row), flagged=bool(flags(row)))]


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
