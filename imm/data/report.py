"""What the reader understood, in a form that can be shown, saved and checked."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class LeftOut:
    """Rows that are not among the trials, for one reason."""

    reason: str
    count: int
    where: list[str]  # the first few, as "line 12" or "p1.csv, line 12"


@dataclass(frozen=True)
class Report:
    """How a file became trials. `imm.read(files, **report.options)` reads it the same way again."""

    trials: int
    files: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    understood: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    participant: str | None = None  # the column that seems to tell people apart
    cells: list[dict[str, Any]] = field(default_factory=list)  # {"cell": {column: level}, "n": 50}

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [f"{self.trials:,} trials.", *self.understood]
        for rows in self.left_out:
            more = ", …" if rows.count > len(rows.where) else ""
            lines.append(f"Left out {rows.count:,}: {rows.reason} ({', '.join(rows.where)}{more}).")
        return "\n".join(lines)
