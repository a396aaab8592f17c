"""What a design says of its values, in the form that a result keeps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from imm.design.conditions import Level

Status: TypeAlias = Literal[
    "ok",
    "fixed",
    "at_bound",
    "unlimited",
    "imprecise",
    "prior_tail",
    "not_estimable",
    "not_converged",
]


@dataclass(frozen=True)
class CellValues:
    """Every parameter's natural value in each cell: two tables, stored by column."""

    levels: Mapping[str, list[Level]]
    values: Mapping[str, list[float]]
