"""A picture of how a model works inside, as plain data for the explorer to draw."""

from dataclasses import dataclass
from typing import Literal

from imm.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Mechanism:
    title: str
    caption: str
    axis: Literal["wheel", "precision"]  # x is in radians from the item, or is log10 of J
    y_label: str
    y_range: tuple[float, float]
    numbered: bool = False  # whether the y axis has a scale
    # Each series has its name in the legend, and then its x and y.
    curve: tuple[str, Floats, Floats] | None = None
    baseline: tuple[str, Floats, Floats] | None = None
    dots: tuple[str, Floats, Floats] | None = None
    pointer: tuple[str, float | None]  # a line at this x
