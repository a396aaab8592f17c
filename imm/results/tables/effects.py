"""The tables of tests, marginal means and contrasts."""

import math

import pandas as pd

from imm.results.effects.findings import ALPHA
from imm.results.fitted import MEDIANS, Fitted
from imm.results.tables.entries import FLAGGED, INTERVAL
from imm.results.tables.table import Column, Entry, Record, Table, flag, interval, number

_PARAMETER = Column("parameter", "Parameter")
_OVER_PEOPLE = (
    "Analysis of variance over participants' estimates, with degrees of freedom corrected for "
    "unequal variances and correlations."
)
_POOLED = "Tests over participants, from refitting without each in turn."
_WINSORISED = (
    "Flagged estimates, at a bound or without a limit, take part; unless they are probabilities, "
    "they are first pulled in to the range of the others."
)


def tests(result: Fitted) -> Table | None:
    if result.sampled:
        return None
    frame = result.tests
    columns = (
        *(_PARAMETER, Column("term", "Effect", is_label=True), Column("test", "Test")),
        *(Column("p", "p"), Column("contrast", "Contrast"), Column("size", "Difference")),
        *(Column("d", "d"), Column("eta", "Partial η²"), Column("people", "n"), FLAGGED),
    )
    notes = [_OVER_PEOPLE if result.participant else _POOLED]
    if logged := _logged(frame):
        notes.append(f"Tested in logs: {logged}.")
    notes += ["Intervals are 95%, and p is not corrected for the number of rows."]
    notes += [_WINSORISED] * bool(frame["flagged"].any())
    records = map(_test, frame.to_dict("records"))
    return Table.of("tests", "Tests of effects", columns, records, " ".join(notes), frame)


def _test(row: Record) -> Record:
    doubts = [
        f"{row['flagged']} estimate{'s' * (row['flagged'] > 1)}" * bool(row["flagged"]),
        f"{row['left_out']} left out for a missing condition or failed fit" * bool(row["left_out"]),
        row["note"],
    ]
    shown = {
        "parameter": _with_unit(row["parameter"]),
        "term": row["term"].replace(":", " × ") + " (exploratory)" * row["exploratory"],
        "people": row["people"],
        "flagged": flag("; ".join(filter(None, doubts))),
    }
    if row["note"]:
        return shown
    test = f"F({df_text(row['df1'])}, {df_text(row['df2'])}) = {number(row['F'], ',.2f')}"
    if row["contrast"]:
        test = f"t({df_text(row['df2'])}) = {number(row['t'], ',.2f')}"
    return shown | {
        "test": test,
        "p": p_text(row["p"]),
        "contrast": row["contrast"].replace(" - ", " − "),
        "size": _entry(row, "estimate", "lower", "upper"),
        "d": _entry(row, "d", "d_lower", "d_upper", ".2f"),
        "eta": _entry(row, "eta_squared", "eta_lower", "eta_upper", ".2f"),
    }


def means(result: Fitted) -> Table:
    frame = result.means
    records = (
        {"parameter": _with_unit(row["parameter"]), "level": row["level"].replace(",", ", ")}
        | {"mean": row["estimate"], "interval": interval(row["lower"], row["upper"])}
        for row in frame.to_dict("records")
    )
    columns = _PARAMETER, Column("level", "Condition", is_label=True), Column("mean", "Mean")
    note = f"Other factors' levels count equally. {MEDIANS if result.sampled else ''}".strip()
    if logged := _logged(frame):
        note += f" Geometric means: {logged}."
    return Table.of("means", "Marginal means", (*columns, INTERVAL), records, note, frame)


def contrasts(result: Fitted) -> Table | None:
    if result.sampled:
        return None
    frame, tested = result.contrasts, result.tests
    found = {(row.parameter, row.term) for row in tested[tested["p"] < ALPHA].itertuples()}
    records = (
        {
            "name": row["name"].replace("] - ", "] − "),
            "size": _entry(row, "estimate", "lower", "upper"),
            "ratio": _entry(row, "ratio", "ratio_lower", "ratio_upper"),
            "test": f"t({df_text(row['df'])}) = {number(row['t'], ',.2f')}",
            "p": p_text(row["p"]),
            "d": _entry(row, "d", "d_lower", "d_upper", ".2f"),
        }
        for row in frame.to_dict("records")
        if not row["at"] or (row["parameter"], row["term"]) in found
    )
    columns = (
        *(Column("name", "Contrast"), Column("size", "Difference"), Column("ratio", "Ratio")),
        *(Column("test", "Test"), Column("p", "p (Holm)"), Column("d", "d")),
    )
    note = (
        "Differences of marginal means. p and the 95% intervals of differences and ratios are "
        "corrected for all of a factor's contrasts in one effect. Simple effects are shown "
        "where the interaction has p < .05; the CSV file has them all."
    )
    return Table.of("contrasts", "Contrasts between conditions", columns, records, note, frame)


def p_text(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else f"{p:.3f}".lstrip("0")


def df_text(df: float) -> str:
    return f"{df:.2f}".removesuffix(".00")


def _with_unit(name: str) -> str:
    return name + " (°)" * name.startswith("circular_sd")


def _logged(frame: pd.DataFrame) -> str:
    return ", ".join(dict.fromkeys(frame["parameter"][frame["scale"] == "log"]))


def _entry(row: Record, value: str, lower: str, upper: str, style: str = "") -> Entry:
    if math.isnan(row[value]):
        return Entry("")
    ends = f"[{number(row[lower], style)}, {number(row[upper], style)}]"
    return Entry(number(row[value], style), ends)
