"""Which listed columns hold an item on each trial, and which of those is the target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.data.options import Choice, Question
from imm.data.report import Report
from imm.data.roles import Roles, distance_to
from imm.data.rows import NOT_A_NUMBER, require_numbers, set_sizes
from imm.data.sheet import Sheet

HOLE = "but the set size says that this {} was shown. Fill it in, or delete the row."


@dataclass(frozen=True)
class Slots:
    """A row per trial and a column for each of `Roles.listed`."""

    sizes: Ints
    shown: Flags
    own: Ints | None = None  # the target's column, if it is listed

    def take(self, rows: Flags) -> "Slots":
        return Slots(
            self.sizes[rows], self.shown[rows], None if self.own is None else self.own[rows]
        )

    def target(self, block: Floats) -> Floats:
        return block[np.arange(len(block)), self.own]

    def others(self, block: Floats) -> Floats:
        """The non-targets' values, moved to the left. `block` has NaN where nothing was shown."""
        if self.own is None:
            return block
        is_target = np.arange(block.shape[1]) == self.own[:, None]
        order = np.argsort(2 * is_target + ~self.shown, axis=1, kind="stable")
        return np.take_along_axis(block, order[:, :-1], axis=1)


def find_slots(sheet: Sheet, roles: Roles, given: Mapping[str, Any], report: Report) -> Slots:
    sizes = set_sizes(sheet, roles, report)
    columns = np.arange(len(roles.listed))
    if not roles.items:
        return Slots(sizes, columns < sizes[:, None] - 1)
    # With a column for each place on the screen, the items may stand anywhere among empty cells.
    present = ~np.isnan(sheet.block(roles.items))
    shown = np.where((present.sum(axis=1) == sizes)[:, None], present, columns < sizes[:, None])
    items = require_numbers(sheet, roles.items, shown, HOLE.format("item"))
    if roles.probed:
        own, first = _probed(sheet, roles, items, given)
        how = f"{roles.probed} counts from {first} to the target"
        report.options["probed_from"] = first
    else:
        own = _equal_to_target(sheet, roles, items)
        how = f"the target is the one that equals {roles.target or 0}"
    report.understood.append(f"Items: {', '.join(roles.items)}; {how}. The rest are non-targets.")
    return Slots(sizes, shown, own)


def _equal_to_target(sheet: Sheet, roles: Roles, items: Floats) -> Ints:
    off = distance_to(items, sheet.values[roles.target] if roles.target else 0.0)
    sheet.refuse(
        off.min(axis=1) > 1,
        [roles.target or roles.items[0]],
        f"but none of the items equals {'it' if roles.target else 0}. Correct the row, or name the "
        "column that says which item was the target in the option `probed`.",
    )
    return np.asarray(off.argmin(axis=1), np.intp)


def _probed(
    sheet: Sheet, roles: Roles, items: Floats, given: Mapping[str, Any]
) -> tuple[Ints, int]:
    """Programs count from 0 or from 1. Usually only one of these always points at an item."""
    index = sheet.values[roles.probed]
    sheet.refuse(np.isinf(index), [roles.probed], NOT_A_NUMBER)
    fits = np.isfinite(items)
    if roles.target:
        fits = distance_to(items, sheet.values[roles.target]) <= 1
    columns = np.arange(items.shape[1])
    wrong = {
        first: ~(fits & (columns + first == index[:, None])).any(axis=1)
        for first in ([given["probed_from"]] if "probed_from" in given else [1, 0])
    }
    first = min(wrong, key=lambda first: wrong[first].sum())
    sheet.refuse(
        wrong[first],
        [roles.probed],
        f"which, counted from {first}, is not the number of "
        f"{'the item that equals ' + roles.target if roles.target else 'an item that was shown'}. "
        "Correct the cell, or the option `probed`.",
    )
    if len(wrong) > 1 and not wrong[1 - first].any():
        raise Question(
            f"Does {roles.probed} count the items from 1 or from 0?",
            [Choice(f"the first item is {n}", {"probed_from": n}) for n in wrong],
        )
    return (index - first).astype(np.intp), first
