"""What a model says of its counterpart in the R package bmm."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class InBmm:
    family: str  # the constructor, and the d* and r* functions
    parameters: Mapping[str, str]  # our names to those of bmm's formulas
    bias: str = "mu1"
    version: str = ""
    non_targets: bool = True
    distances: bool = False
    # The names, target first, in the two-parameter mixture that this model is at set size 1.
    alone: Mapping[str, str] = field(default_factory=dict)
    # What bmm's d* and r* functions take beside `parameters`, where our model has no such value.
    padding: Mapping[str, float] = field(default_factory=dict)
    held: tuple[str, ...] = ()  # bmm's fits keep these at their `Parameter.fixed`
    distributional: bool = False  # whether brms has the parameters as dpar, and not as nlpar


def same(*names: str) -> dict[str, str]:
    return {name: name for name in names}
