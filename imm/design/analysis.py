"""What a user asks of a fit, as plain data. The page's thread imports it, so it needs no pandas."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Self


@dataclass(frozen=True)
class Analysis:
    """The arguments of `imm.fit`, unchecked. `Settings` checks and interprets them."""

    model: str
    formulas: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    fix: tuple[str, ...] = ()
    method: str = "ml"
    seed: int = 1
    outlier_density: float | None = None
    priors: Mapping[str, str] = field(default_factory=dict, hash=False)
    max_draws: int = 10_000  # of each chain
    ignore_participants: bool = False  # treat pooled trials as one person's
    similarity: tuple[tuple[float, float], ...] = ()  # measured: (degrees, similarity)
    collapse_form: str | None = None  # naming one frees `collapse`, which is otherwise linear

    @classmethod
    def of(cls, other: "Analysis") -> Self:
        """The same request as this class: `Settings.of(analysis)`, or the reverse."""
        return cls(**{each.name: getattr(other, each.name) for each in fields(Analysis)})
