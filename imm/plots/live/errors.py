"""The error distribution, with a stacked bar of the weights beneath it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.path import Path

from imm.arrays import Floats
from imm.circular import NEAR, TAU
from imm.plots.hues import INK_ON_HUES, hue
from imm.plots.live.marks import Mark, Pen, bars, box, labels, line
from imm.plots.live.panel import DIVISIONS, Area, Panel, nice_limit, pens

_BINS = 36
_ROW = 21  # the height of a stacked bar, with its gap
_LEGEND_ROW = 16


@dataclass(frozen=True)
class Errors:
    colours: tuple[float, ...]
    curves: Mapping[str, tuple[Floats, Floats]]
    samples: Mapping[str, Floats]
    weights: Mapping[str, tuple[list[float], tuple[float, ...]]]  # with the colours of their items


def _legend_columns(width: float) -> int:
    return 6 if width > 600 else 3


def _legend_height(width: float, series: tuple[str, ...]) -> int:
    return _LEGEND_ROW * -(-len(series) // _legend_columns(width))


class ErrorPanel(Panel[Errors]):
    weighted: tuple[str, ...] = ("now", "prior", "start", "pinned")  # the series with a bar

    @classmethod
    def height_for(cls, width: float, series: tuple[str, ...]) -> int:
        stacked = sum(name in cls.weighted for name in series)
        return (250 if width > 440 else 180) + _ROW * stacked + _legend_height(width, series)

    def build(self) -> None:
        self._pens = pens(self.theme)
        self._stacked = [name for name in self.weighted if name in self.series]
        top = self.height - 30 - _legend_height(self.width, self.series)
        self._area = Area(54, 44 + _ROW * len(self._stacked), self.width - 18, top)
        self._edges = np.linspace(self._area.left, self._area.right, _BINS + 1)
        axes = self.add_axes(self._area)
        ticks = range(-180, 181, 45 if self.width > 520 else 90)
        axes.set(xlim=(-180, 180), ylim=(0, DIVISIONS), xlabel="response error")
        axes.set_xticks(ticks, [f"{tick}°".replace("-", "−") for tick in ticks])
        axes.set_yticks(range(DIVISIONS + 1), [""] * (DIVISIONS + 1))
        axes.set_ylabel("density per radian", labelpad=33)
        axes.xaxis.labelpad = 2
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.grid(axis="y")
        limit = float(np.degrees(NEAR))
        axes.axvspan(-limit, limit, color=self.theme.accent, alpha=0.09, linewidth=0)
        for row, name in enumerate(self._stacked):
            at = (self._area.left - 6) / self.width, self._row_middle(row) / self.height
            self.figure.text(*at, name, ha="right", va="center", color=self.theme.muted)
        entries = [(name, self._pens[name], "") for name in self.series]
        self.add_legend(20, entries, _legend_columns(self.width))

    def marks(self, data: Errors) -> list[Mark]:
        area = self._area
        heights = {name: _histogram(errors) for name, errors in data.samples.items()}
        tops = [*heights.values(), *(density for _, density in data.curves.values())]
        limit = nice_limit(max(float(top.max()) for top in tops))
        marks = [area.y_numbers(limit, self.theme.muted)]
        for name, pen in self._pens.items():
            if name in heights:
                marks.append(bars(self._edges, area.bottom, area.y(heights[name], 0, limit), pen))
            elif name in data.curves:
                errors, density = data.curves[name]
                marks.append(line(area.x(errors, -np.pi, np.pi), area.y(density, 0, limit), pen))
        return marks + self._stacked_bar(0, *data.weights["now"]) if self._stacked else marks

    def steady_inputs(self, data: Errors) -> tuple[Any, ...]:
        return data.colours, [data.weights[name] for name in self._stacked[1:]]

    def steady_marks(self, *inputs: Any) -> list[Mark]:
        colours, others = inputs
        rows = (self._stacked_bar(row, *other) for row, other in enumerate(others, 1))
        return [*self._triangles(colours), *chain.from_iterable(rows)]

    def _triangles(self, colours: tuple[float, ...]) -> list[Mark]:
        places, tip = self._area.x(colours, -np.pi, np.pi).tolist(), self._area.top + 2
        shapes = [
            Mark(Path([(x, tip), (x - 6, tip + 10), (x + 6, tip + 10)]), Pen(fill=hue(colour)))
            for x, colour in zip(places, colours, strict=True)
        ]
        numbers = ((str(item), x, tip + 17) for item, x in enumerate(places, 1))
        return [*shapes, labels(numbers, self.theme.ink)]

    def _row_middle(self, row: int) -> float:
        return _ROW * (len(self._stacked) - row - 0.5)

    def _stacked_bar(
        self, row: int, weights: list[float], colours: tuple[float, ...]
    ) -> list[Mark]:
        fills = [*map(hue, colours), self.theme.bars]
        names = ["T", *map(str, range(2, len(colours) + 1)), "G"]
        middle, left = self._row_middle(row), self._area.left
        marks, texts = [], []
        for weight, fill, name in zip(weights, fills, names, strict=True):
            right = left + weight * (self._area.right - self._area.left)
            if right - left > 1:
                marks.append(box(left, middle - 9, right - 1, middle + 9, Pen(fill=fill)))
            if right - left > 11:
                texts.append((name, (left + right - 1) / 2, middle))
            left = right
        marks.append(labels((text for text in texts if text[0] != "G"), INK_ON_HUES))
        return [*marks, labels((text for text in texts if text[0] == "G"), self.theme.ink)]


class CurvePanel(ErrorPanel):
    """For a model with one source of responses, which has no weights to show."""

    weighted = ()


def _histogram(errors: Floats) -> Floats:
    """10° bars on the density's scale."""
    bins = ((errors + np.pi) * (_BINS / TAU)).astype(np.intp) % _BINS
    return np.asarray(np.bincount(bins, minlength=_BINS) * (_BINS / TAU / len(errors)))
