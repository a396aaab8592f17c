"""A figure whose axes are drawn once, and whose marks are drawn over them for each frame."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.plots.live.marks import Mark, Marks, Pen, labels
from imm.plots.theme import FONT_SIZE, POINTS_PER_INCH, Theme, themed_figure

Data = TypeVar("Data")

DIVISIONS = 4  # of an axis that rescales: its grid stays, and only the numbers change
_IN_FULL = {"prior": "prior means", "start": "start values"}
_NICE_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


def nice_limit(highest: float) -> float:
    """The least limit at or above `highest` whose divisions are round numbers."""
    step = max(highest, 1e-12) / DIVISIONS
    power = 10.0 ** math.floor(math.log10(step))
    return (
        DIVISIONS * power * next(nice for nice in _NICE_STEPS if nice * power >= step * (1 - 1e-9))
    )


def _numbers(limit: float) -> list[str]:
    values = (limit * tick / DIVISIONS for tick in range(DIVISIONS + 1))
    return [
        f"{value:.4g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
        for value in values
    ]


class Area(NamedTuple):
    """Where a plot lies in its figure, in CSS pixels."""

    left: float
    bottom: float
    right: float
    top: float

    def x(self, value: ArrayLike, low: float, high: float) -> Floats:
        return _scaled(value, low, high, self.left, self.right)

    def y(self, value: ArrayLike, low: float, high: float) -> Floats:
        return _scaled(value, low, high, self.bottom, self.top)

    @lru_cache(maxsize=64)  # noqa: B019
    def y_numbers(self, limit: float, colour: str) -> Mark:
        step = (self.top - self.bottom) / DIVISIONS
        placed = ((t, self.left - 6, self.bottom + i * step) for i, t in enumerate(_numbers(limit)))
        return labels(placed, colour, "right")

    @lru_cache(maxsize=64)  # noqa: B019
    def x_numbers(self, limit: float, colour: str) -> Mark:
        step = (self.right - self.left) / DIVISIONS
        placed = (
            (t, self.left + i * step, self.bottom - 12) for i, t in enumerate(_numbers(limit))
        )
        return labels(placed, colour)


def _scaled(value: ArrayLike, low: float, high: float, start: float, end: float) -> Floats:
    return start + (np.asarray(value, dtype=np.float64) - low) * ((end - start) / (high - low))


class Panel(ABC, Generic[Data]):
    """`series` names what the legend lists; a panel is built anew when that changes."""

    figure: Figure

    def __init__(self, theme: Theme, width: float, ratio: float, series: tuple[str, ...]) -> None:
        self.theme, self.width, self.series = theme, width, series
        self.height = self.height_for(width, series)
        self._steady, self._moving = Marks(), Marks()
        self._steady_inputs: tuple[Any, ...] | None = None
        self._steady_pixels: object = None
        with themed_figure(theme, width, self.height, layout=None) as self.figure:
            self.build()
        for layer in (self._steady, self._moving):
            self.figure.add_artist(layer).set_zorder(10)
        self.figure.set_dpi(POINTS_PER_INCH * ratio)
        self._canvas: Any = FigureCanvasAgg(self.figure)
        self._background = self._draw_in_full()

    @staticmethod
    @abstractmethod
    def height_for(width: float, series: tuple[str, ...]) -> int: ...

    @abstractmethod
    def build(self) -> None:
        """Add what never moves."""

    @abstractmethod
    def marks(self, data: Data) -> list[Mark]:
        """What may change in any frame."""

    def steady_inputs(self, data: Data) -> tuple[Any, ...]:
        """The arguments of `steady_marks`, as values that compare with ==."""
        return ()

    def steady_marks(self, *inputs: Any) -> list[Mark]:
        """What a slider leaves alone. It lies under the other marks, and its pixels are kept."""
        return []

    def show(self, data: Data) -> memoryview:
        """Draw a frame, and give its RGBA pixels by row."""
        inputs, canvas = self.steady_inputs(data), self._canvas
        unchanged = inputs == self._steady_inputs
        if unchanged and self._steady_pixels is not None:
            canvas.restore_region(self._steady_pixels)
        else:
            self._steady.marks, self._steady_inputs = self.steady_marks(*inputs), inputs
            canvas.restore_region(self._background)
            self._steady.draw(canvas.renderer)
            # During a drag they change in every frame, and a copy would be wasted.
            self._steady_pixels = canvas.copy_from_bbox(self.figure.bbox) if unchanged else None
        self._moving.marks = self.marks(data)
        self._moving.draw(canvas.renderer)
        pixels: memoryview = canvas.buffer_rgba()
        return pixels

    def _draw_in_full(self) -> object:
        self._canvas.draw()
        return self._canvas.copy_from_bbox(self.figure.bbox)

    def add_axes(self, area: Area) -> Axes:
        left, bottom, right, top = area
        width, height = self.width, self.height
        place = (left / width, bottom / height, (right - left) / width, (top - bottom) / height)
        return self.figure.add_axes(place)

    def add_legend(
        self, left: float, entries: Sequence[tuple[str, Pen, str]], columns: int
    ) -> None:
        """Each entry is a label, a pen and a matplotlib marker."""
        handles = [
            Line2D(
                [], [],
                label=_IN_FULL.get(label, label), color=pen.stroke or pen.fill, alpha=pen.alpha,
                marker=marker, markersize=6, linewidth=pen.width or 8, solid_capstyle="butt",
                linestyle=(0, tuple(d / pen.width for d in pen.dashes)) if pen.dashes else "-",
            )
            for label, pen, marker in entries
        ]  # fmt: skip
        self.figure.legend(
            handles=handles,
            loc="upper left",
            bbox_to_anchor=(left / self.width, 1),
            ncols=columns,
            fontsize=FONT_SIZE - 0.5,
            borderaxespad=0,
            borderpad=0.3,
            columnspacing=1.2,
            handletextpad=0.5,
            handlelength=1.7,
            labelspacing=0.3,
        )


def pens(theme: Theme) -> dict[str, Pen]:
    """One look for each series, in every panel. Each differs by more than its colour."""
    return {
        "sample": Pen(fill=theme.bars),
        "data": Pen(fill=theme.series[2], alpha=0.35),
        "prior": Pen(theme.muted, 1.3, (5, 3)),
        "start": Pen(theme.muted, 1.3, (5, 3)),
        "pinned": Pen(theme.contrast, 2, (2, 2.5)),
        "model for data": Pen(theme.series[2], 1.4),
        "now": Pen(theme.accent, 2.2),
    }
