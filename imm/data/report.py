"""What the reader understood, in a form that can be shown, saved and checked."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from imm.errors import InputError

MAX_CELLS = 2000


@dataclass(frozen=True)
class LeftOut:
    """Rows that are not among the trials, for one reason."""

    reason: str
    count: int
    where: list[str]  # the first few, as "line 12" or "line 12 of p1.csv"

    def __str__(self) -> str:
        places = ", ".join(self.where) + ", …" * (self.count > len(self.where))
        return f"Left out {self.count:,}: {self.reason}{f' ({places})' * bool(self.where)}."


@dataclass
class Report:
    """How a file became trials. `imm.read(paths, **report.options)` reads it the same way again."""

    trials: int = 0
    files: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # as they were given
    options: dict[str, Any] = field(default_factory=dict)
    layouts: list[dict[str, Any]] = field(default_factory=list)  # where each file has its table
    understood: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    unanswered: int = 0  # of the rows left out, those that may have timed out
    participant: str | None = None  # the column that seems to tell people apart
    file_column: str | None = None
    people: dict[str, Any] = field(default_factory=dict)  # how a table of people was joined
    cells: list[dict[str, Any]] = field(default_factory=list)
    # By what it withholds, each question or refusal that waits for a model that needs that.
    open: dict[str, InputError] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)  # by column, where it is first empty

    def settle(self, sentence: str, **options: Any) -> None:
        """Record a conclusion, and the options that state it."""
        self.understood.append(sentence)
        self.options.update(options)

    def to_dict(self) -> dict[str, Any]:
        waiting = {need: str(error) for need, error in self.open.items()}
        return asdict(replace(self, open={})) | {"open": waiting}

    @property
    def withheld(self) -> list[str]:
        """A sentence for each open matter."""
        needs: dict[InputError, list[str]] = {}
        for need, error in self.open.items():
            needs.setdefault(error, []).append(need)
        return [
            f"Not read yet: the {' and '.join(some)}. A model that needs them will ask."
            if hasattr(error, "choices")
            else f"Not read: the {' and '.join(some)}. {error}"
            for error, some in needs.items()
        ]

    def __str__(self) -> str:
        lines = [f"{self.trials:,} trials.", *self.understood, *self.withheld]
        if len(self.cells) > 1:
            counts = [cell["n"] for cell in self.cells]
            span = " to ".join(f"{n:,}" for n in sorted({min(counts), max(counts)}))
            lines.append(f"{span} trials per cell of {' × '.join(self.cells[0]['cell'])}.")
        for rows in self.left_out:
            lines.append(str(rows))
        return "\n".join([*lines, *(f"Check: {warning}" for warning in self.warnings)])


def count_cells(table: pd.DataFrame, columns: Sequence[str]) -> list[dict[str, Any]]:
    """Trials per cell, as {"cell": {column: level}, "n": 50}. Too many cells lose a column."""
    counts = table.groupby(list(columns), dropna=False, observed=True).size()
    if len(counts) > MAX_CELLS and len(columns) > 1:
        return count_cells(table, columns[1:])
    cells = counts.index.to_frame().itertuples(index=False, name=None)
    return [
        {"cell": dict(zip(columns, map(_plain, cell), strict=True)), "n": int(n)}
        for cell, n in zip(cells, counts, strict=True)
    ]


def _plain(level: Any) -> Any:
    if pd.isna(level):
        return None
    return level if isinstance(level, int | float | str) else str(level)
