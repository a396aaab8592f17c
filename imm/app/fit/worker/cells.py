"""In the worker: numbers and estimates as the cells of a table."""

import math

from imm.app.fit.records import Cell
from imm.design import conditions
from imm.results.estimate import WITH_VALUE, WORDS, Estimate


def number(value: float) -> str:
    """Three significant digits, and no exponent within the usual range."""
    if math.isnan(value):
        return ""
    if value == 0 or 99.95 <= abs(value) < 1e6:
        text = f"{value + 0.0:,.0f}"
    else:
        text = f"{value:#.3g}" if 1e-4 <= abs(value) < 1e6 else f"{value:.2g}"
    return _signed(text.replace("inf", "∞"))


def decimals(value: float, places: int = 1) -> str:
    return "" if math.isnan(value) else _signed(f"{value:,.{places}f}")


def _signed(text: str) -> str:
    return "−" + text[1:] if text.startswith("-") else text


def interval(lower: float, upper: float) -> str:
    if math.isnan(lower) or math.isnan(upper):
        return ""
    return f"[{number(lower)}, {number(upper)}]"


def estimate_cell(each: Estimate) -> Cell:
    """Only an ordinary or a fixed estimate is a bare number."""
    if each.status == "ok":
        return Cell(number(each.estimate), interval(each.lower, each.upper))
    if each.status == "fixed":
        return Cell(number(each.estimate), WORDS["fixed"])
    has_value = each.status in (*WITH_VALUE, "not_converged") and math.isfinite(each.estimate)
    value = f": {number(each.estimate)}" * has_value
    return Cell(WORDS[each.status] + value, interval(each.lower, each.upper), flagged=True)


def words(cell: conditions.Cell) -> str:
    """Such as `ID 3, set_size 4`."""
    return ", ".join(f"{column} {level}" for column, level in cell.items())
