"""A model's mechanism: curves, the dots of one trial and a pointer, over the wheel or precision."""

from abc import abstractmethod

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from imm.arrays import Floats
from imm.models.mechanism import Mechanism
from imm.plots.hues import hue
from imm.plots.live.marks import Mark, Pen, circle, labels, line, stamps
from imm.plots.live.panel import Area, Panel, pens

_HEIGHT = 180
_SMALL, _LARGE = circle(1.4), circle(3)
_FEW_DOTS = 300


def series_of(picture: Mechanism) -> tuple[str, ...]:
    """The axis's label, then the names in the legend: empty for a series that is absent."""
    parts = picture.curve, picture.baseline, picture.dots, picture.pointer
    return picture.y_label, *(part[0] if part else "" for part in parts)


class MechanismPanel(Panel[Mechanism]):
    limits: tuple[float, float]

    @staticmethod
    def height_for(width: float, series: tuple[str, ...]) -> int:
        return _HEIGHT

    @abstractmethod
    def label_x(self, axes: Axes) -> None: ...

    def build(self) -> None:
        theme, usual = self.theme, pens(self.theme)
        self._pens = usual["now"], usual["start"], Pen(fill=theme.muted), Pen(theme.contrast, 2)
        self._area = Area(54, 38, self.width - 18, _HEIGHT - 24)
        axes = self.add_axes(self._area)
        axes.set(xlim=self.limits, ylim=(0, 1), yticks=())
        axes.set_ylabel(self.series[0], labelpad=26)
        axes.spines["left"].set_visible(False)
        self.label_x(axes)
        looks = (*self._pens[:2], Pen(theme.muted, 1e-3), self._pens[3])
        entries = zip(self.series[1:], looks, ("", "", "o", ""), strict=True)
        self.add_legend(20, [entry for entry in entries if entry[0]], 3)

    def marks(self, data: Mechanism) -> list[Mark]:
        area, (curve, baseline, dots, pointer), marks = self._area, self._pens, []
        if data.dots and len(data.dots[1]):
            shape = _LARGE if len(data.dots[1]) <= _FEW_DOTS else _SMALL
            marks.append(stamps(shape, *self._placed(data, *data.dots[1:]), dots))
        for part, pen in ((data.baseline, baseline), (data.curve, curve)):
            if part:
                marks.append(line(*self._placed(data, *part[1:]), pen))
        if data.pointer[1] is not None:
            ends = np.full(2, data.pointer[1]), np.array(data.y_range)
            marks.append(line(*self._placed(data, *ends), pointer))
        if data.numbered:
            ticks = np.linspace(*data.y_range, 4)
            texts = (f"{tick:g}".replace("-", "−") for tick in ticks)
            heights = area.y(ticks, *data.y_range)
            placed = [(text, area.left - 6, y) for text, y in zip(texts, heights, strict=True)]
            marks.append(labels(placed, self.theme.muted, "right"))
        return marks

    def _placed(self, data: Mechanism, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """In pixels. What lies beyond an axis stays at its end."""
        across = self._area.x(np.clip(x, *self.limits), *self.limits)
        return across, self._area.y(np.clip(y, *data.y_range), *data.y_range)


class WheelPanel(MechanismPanel):
    limits = (-np.pi, np.pi)

    def label_x(self, axes: Axes) -> None:
        axes.set_xticks(np.linspace(*self.limits, 5), ["−180°", "−90°", "0°", "90°", "180°"])
        axes.set_xlabel("colour, from the item's", labelpad=2)
        edges = np.linspace(*self.limits, 73)
        pieces = [((left, 0), (min(left + 0.1, np.pi), 0)) for left in edges[:-1]]
        colours = [hue(left + np.pi / 72) for left in edges[:-1]]
        strip = LineCollection(pieces, colors=colours, linewidths=5, clip_on=False, zorder=3)
        axes.add_collection(strip)


class PrecisionPanel(MechanismPanel):
    limits = (-2.0, 3.0)

    def label_x(self, axes: Axes) -> None:
        axes.set_xticks(range(-2, 4), ["0.01", "0.1", "1", "10", "100", "1,000"])
        axes.set_xlabel("precision J", labelpad=2)


PANELS: dict[str, type[MechanismPanel]] = {"wheel": WheelPanel, "precision": PrecisionPanel}
