"""The tables of Bayes factors, reliabilities and correlations with scores."""

import math
from collections.abc import Iterator

from imm.design.conditions import name_in
from imm.results.evidence_frames import bayes_tests
from imm.results.fitted import Fitted
from imm.results.tables.entries import FLAGGED, GROUP, INTERVAL, words
from imm.results.tables.table import Column, Record, Table, flag, number

_ABOUT_TESTS = (
    "BF10 is how many times more probable the trials are with the term than without it, on the "
    "link scale; under 1 it favours no effect. The next two columns halve and double the width of "
    "the term's prior. A factor's main effect is its mean over the other factors' levels."
)
_ABOUT_BOUNDS = " “>” marks a bound: zero lies further out than the draws resolve."
_ABOUT_IMPRECISE = " For an imprecise one, compare the fits with and without that term."
_ABOUT_BASELINES = (
    " A prior for one named difference, one that is logistic or not centred on 0, or a "
    "participant term such as (1 + cue | ID) singles out the first level. Write (0 + cue | ID), "
    "and give a normal or t prior around 0 to all of a parameter's effects."
)
_ABOUT_RELIABILITY = (
    "The share of the variance between people that is real, and not error of measurement. Near 0, "
    "these trials cannot rank people."
)
_ABOUT_PREDICTORS = (
    " It is among people who are alike in the formula's predictors. For a correlation with a "
    "score, add scale(score) to the formulas."
)
_ABOUT_CORRELATIONS = (
    "Of people's true values with the score, allowing for the error of each person's estimate, "
    "but not for the score's own. Positive parameters are logged. The intervals are not corrected "
    "for the number of rows."
)
_PEOPLE = Column("people", "People")


def tests(result: Fitted) -> Table:
    records = []
    for fit in result.sampled:
        for row in bayes_tests([fit]).to_dict("records"):
            keys = "bf10", "bf10_half_width", "bf10_double_width"
            shown = {key: bayes_factor_text(row[key], row["is_bound"]) for key in keys}
            error = "" if math.isnan(row["log_error"]) else f"{max(row['log_error'], 0.01):.0%}"
            rest = {"group": words(fit.group), "error": error, "flagged": flag(row["note"])}
            records.append(row | shown | rest)
    columns = (
        *(Column("parameter", "Parameter", is_label=True), Column("term", "Term", is_label=True)),
        *(GROUP, Column("bf10", "BF10"), Column("bf10_half_width", "Half width")),
        *(Column("bf10_double_width", "Double width"), Column("error", "Error")),
        *(Column("evidence", "Evidence"), Column("prior", "Prior"), FLAGGED),
    )
    note = _ABOUT_TESTS + _ABOUT_BOUNDS * any(row["is_bound"] for row in records)
    note += _ABOUT_IMPRECISE * any("imprecise" in row["note"] for row in records)
    note += _ABOUT_BASELINES * any("first level" in row["note"] for row in records)
    frame = bayes_tests(result.sampled)
    return Table.of("tests", "Bayes factors for each term", columns, records, note, frame)


def bayes_factor_text(bf10: float, is_bound: bool) -> str:
    """Two significant digits, which is all that draws give."""
    if math.isnan(bf10):
        return ""
    rounded = float(f"{bf10:.2g}")
    text = number(rounded, ",.0f" if 10 <= rounded < 1e6 else "#.2g")
    return "> " * is_bound + text


def reliability(result: Fitted) -> Table:
    columns = (
        Column("name", "Parameter", is_label=True),
        GROUP,
        Column("estimate", "Reliability", ".2f"),
    )
    note = _ABOUT_RELIABILITY + _ABOUT_PREDICTORS * bool(result.varies_by)
    return Table.of(
        "reliability",
        "Reliability of differences between people",
        (*columns, INTERVAL, _PEOPLE, FLAGGED),
        _records(result, with_score=False),
        note,
        result.reliability,
    )


def correlations(result: Fitted) -> Table:
    columns = (
        *(Column("name", "Parameter", is_label=True), Column("score", "Score", is_label=True)),
        *(GROUP, Column("estimate", "Correlation", ".2f"), INTERVAL),
        *(Column("observed", "Of the estimates", ".2f"), _PEOPLE, FLAGGED),
    )
    records, frame = _records(result, with_score=True), result.correlations
    caption = "Correlations with scores"
    return Table.of("correlations", caption, columns, records, _ABOUT_CORRELATIONS, frame)


def _records(result: Fitted, with_score: bool) -> Iterator[Record]:
    failed = [fit.group for fit in result.fits if not fit.converged and result.varies_by]
    for group, each in result._individual:
        if bool(each.score) == with_score:
            ends = ", ".join(number(end, ".2f") for end in (each.lower, each.upper))
            doubt = f"{each.left_out} left out, with no limit" * bool(each.left_out)
            yield vars(each) | {
                "name": name_in(each.parameter, each.cell),
                "group": words(group),
                "interval": f"[{ends}]" * (not math.isnan(each.lower)),
                "flagged": flag("did not converge" if group in failed else doubt),
            }
