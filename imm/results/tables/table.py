"""A table as plain data. The page's own thread imports this, so it needs no pandas."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

Record: TypeAlias = Mapping[Any, Any]


class Entry(NamedTuple):
    """What a table shows in one row and column. A flagged one has words for its number."""

    text: str
    detail: str = ""
    flagged: bool = False


class Column(NamedTuple):
    """`format` is a format specification; without one, numbers have three significant digits."""

    key: str
    heading: str
    format: str = ""
    unit: str = ""
    is_label: bool = False  # it says which row this is

    def entry(self, value: Entry | str | float | None) -> Entry:
        if isinstance(value, Entry):
            return value
        return Entry(value if isinstance(value, str) else number(value, self.format))


@dataclass(frozen=True, eq=False)
class Table:
    """`rows` are for reading. `data` has the same in full, by column, for the file `name`.csv."""

    name: str
    caption: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Entry, ...], ...]
    note: str = ""
    data: Mapping[Any, Sequence[Any]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        name: str,
        caption: str,
        columns: Iterable[Column],
        records: Iterable[Record],
        note: str = "",
        frame: Any = None,
    ) -> "Table":
        """A row per record, without the columns that none fills. The DataFrame gives `data`."""
        records = list(records)
        entries = {c: [c.entry(record.get(c.key)) for record in records] for c in columns}
        filled = {c: found for c, found in entries.items() if any(each.text for each in found)}
        rows = tuple(zip(*filled.values(), strict=True))
        data = {} if frame is None else frame.to_dict("list")
        return cls(name, caption, tuple(filled), rows, note, data)

    @property
    def header(self) -> tuple[str, ...]:
        return tuple(c.heading + f" ({c.unit})" * bool(c.unit) for c in self.columns)


def named(names: Iterable[str]) -> tuple[Column, ...]:
    """Columns that are headed by their own keys."""
    return tuple(Column(name, name) for name in names)


def number(value: float | None, style: str = "") -> str:
    """By default three significant digits, and no exponent within the usual range."""
    if value is None or math.isnan(value):
        return ""
    if not style and (isinstance(value, int) or value == 0 or 99.95 <= abs(value) < 1e6):
        value, style = value + 0.0, ",.0f"
    text = format(value, style or ("#.3g" if 1e-4 <= abs(value) < 1e6 else ".2g"))
    return text.replace("inf", "∞").replace("-", "−", text.startswith("-"))


def interval(lower: float, upper: float) -> str:
    return "" if math.isnan(lower) or math.isnan(upper) else f"[{number(lower)}, {number(upper)}]"


def flag(text: str) -> Entry:
    return Entry(text, flagged=bool(text))
