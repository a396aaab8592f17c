"""Parameters held at a value: `s=2`, or in some cells only, `p_guess[setSize=2]=0`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from imm.design.conditions import Cell, Level
from imm.design.formula import LONGEST, QUOTED, unquote
from imm.errors import InputError

_WORD = rf"\s*+{QUOTED}\s*+|[^][,=`]++"
_PAIR = rf"({_WORD})=({_WORD})"
_FIX = re.compile(rf"\s*(?P<name>\w+)\s*(?:\[(?P<cell>{_PAIR}(?:,{_PAIR})*)\]\s*)?=(?P<value>.+)")


@dataclass(frozen=True)
class Fix:
    parameter: str
    cell: Mapping[str, str]  # empty for all trials
    value: float

    def covers(self, cell: Cell) -> bool:
        return all(_is(cell[column], text) for column, text in self.cell.items())


def parse_fix(text: str) -> Fix:
    found = _FIX.fullmatch(text) if len(text) <= LONGEST else None
    value = _number(found["value"]) if found else None
    if not found or value is None:
        raise InputError(
            f"Cannot read the fixed value {text[:LONGEST]!r}. "
            "Write it as 's=2', or for one cell as 'kappa[set_size=4]=8'."
        )
    pairs = re.findall(_PAIR, found["cell"] or "")
    cell = {unquote(column.strip()): unquote(level.strip()) for column, level in pairs}
    if len(cell) < len(pairs):
        raise InputError(f"{text!r} names a column twice. Fix each cell separately.")
    return Fix(found["name"], cell, value)


def _is(level: Level, text: str) -> bool:
    return level == (text if isinstance(level, str) else _number(text))


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
