"""Target weight and share within ±20°, from set size 1 to 8."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.path import Path

from imm.arrays import Floats
from imm.display import MAX_SET_SIZE
from imm.plots.live.marks import Mark, Pen, circle, line, stamps
from imm.plots.live.panel import Area, Panel, pens

_SIZES = np.arange(1, MAX_SET_SIZE + 1)
_X_LIMITS = (0.7, MAX_SET_SIZE + 0.3)
_Y_LIMITS = (0, 1.06)


def _shapes(radius: float) -> tuple[Path, Path]:
    """A circle and a square that look alike in size."""
    corners = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)]) * radius * 0.88
    return circle(radius), Path(corners, closed=True)


_SMALL, _PLAIN, _OPEN = _shapes(2.4), _shapes(3.4), _shapes(5.5)


@dataclass(frozen=True)
class Across:
    set_size: int
    lines: Mapping[str, tuple[Floats, Floats]]  # target weights and shares within the band


class AcrossPanel(Panel[Across]):
    first = 0  # of the measures that are drawn

    @staticmethod
    def height_for(width: float, series: tuple[str, ...]) -> int:
        return 190 if width > 600 else 206

    def build(self) -> None:
        self._pens = pens(self.theme)
        wide = self.width > 600
        self._area = Area(54, 38, self.width - 18, 168)
        self._x = self._area.x(_SIZES, *_X_LIMITS)
        axes = self.add_axes(self._area)
        axes.set(xlim=_X_LIMITS, ylim=_Y_LIMITS, xticks=_SIZES, yticks=(0, 0.25, 0.5, 0.75, 1))
        axes.set_yticklabels(["0", "0.25", "0.5", "0.75", "1"])
        axes.set_xlabel("set size", labelpad=2)
        axes.set_ylabel("probability")
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.grid(axis="y")
        entries = [
            ("target weight", Pen(self.theme.accent, 2), "o"),
            ("within ±20°", Pen(self.theme.series[2], 2), "s"),
            *((name, self._pens[name], "") for name in self.series[1:]),
        ]
        self.add_legend(20, entries[self.first :], 4 if wide else 2)

    def steady_inputs(self, data: Across) -> tuple[Any, ...]:
        return tuple([values.tolist() for values in data.lines[name]] for name in self.series[1:])

    def steady_marks(self, *inputs: Any) -> list[Mark]:
        return [
            mark
            for name, measures in zip(self.series[1:], inputs, strict=True)
            for values, shape in zip(measures[self.first :], _SMALL[self.first :], strict=True)
            for mark in self._dotted_line(values, shape, self._pens[name])
        ]

    def marks(self, data: Across) -> list[Mark]:
        marks, here = [], data.set_size - 1
        for measure, values in enumerate(data.lines["now"][self.first :], self.first):
            pen = self._pens["now"]._replace(stroke=self.theme.series[2 * measure])
            marks += self._dotted_line(values, _PLAIN[measure], pen)
            x, y = self._x[here, None], self._area.y(values[here, None], *_Y_LIMITS)
            marks.append(
                stamps(_OPEN[measure], x, y, Pen(pen.stroke, 2, fill=self.theme.background))
            )
        return marks

    def _dotted_line(self, values: Floats, shape: Path, pen: Pen) -> list[Mark]:
        y = self._area.y(values, *_Y_LIMITS)
        return [line(self._x, y, pen), stamps(shape, self._x, y, Pen(fill=pen.stroke))]


class WithinPanel(AcrossPanel):
    """For a model with one source of responses, whose target weight says nothing."""

    first = 1
