"""`set_size=5` is a constant in bmm, and a column's position here. The file may show which."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from imm.arrays import Ints
from imm.data import names
from imm.data.cells import number
from imm.data.limits import MAX_SET_SIZE
from imm.data.options import Choice, Question
from imm.data.report import Report
from imm.data.roles import Roles
from imm.data.sheet import Sheet
from imm.errors import InputError


def with_constant_size(
    columns: list[str], sample: Sequence[Sequence[str]], given: Mapping[str, Any]
) -> dict[str, Any]:
    """`given`, with `set_size` empty wherever the set size is a constant."""
    stated = str(given.get("set_size", ""))
    constant = {**given, "set_size": ""}
    if "constant_set_size" in given:
        return constant
    if not stated.isdecimal() or stated in columns or not 1 <= int(stated) <= MAX_SET_SIZE:
        return dict(given)
    size = int(stated)
    constant["constant_set_size"] = size
    if size > len(columns):
        return constant
    column = columns[size - 1]
    values = {value for row in sample if (value := number(row[size - 1])) == value}
    by_position = column == f"column_{size}" or any(
        str(given.get(role)).isdecimal() for role in ("error", "response")
    )
    if by_position or names.matching(f"{names.SINGLE['set_size']}|ss|n", [column]):
        return dict(given)
    if any(not 1 <= value <= MAX_SET_SIZE or value % 1 for value in values - {float("inf")}):
        return constant
    raise Question(
        f"Is the set size {size} on every trial, or is it in column {size}, {column}?",
        [
            Choice(f"it is always {size}", {"set_size": "", "constant_set_size": size}),
            Choice(f"it is in the column {column}", {"set_size": column}),
        ],
    )


def constant_sizes(sheet: Sheet, roles: Roles, size: int, report: Report) -> Ints:
    columns, unlisted = roles.listed, int(not roles.items)  # the target
    if columns and (
        size > len(columns) + unlisted
        or np.isfinite(sheet.block(columns)).sum(axis=1).max() + unlisted > size
    ):
        raise InputError(
            f"The set size is given as {size}, but the columns {', '.join(columns)} make it "
            f"{len(columns) + unlisted}. Correct one or the other."
        )
    report.understood.append(f"Set size: {size} on every trial, as given.")
    return np.full(len(sheet), size, np.intp)
