"""The diffusion models' panels: evidence paths, response times, and error against time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.path import Path

from imm.arrays import Floats
from imm.plots.hues import hue
from imm.plots.live.marks import Mark, Pen, bars, circle, labels, line, stamps
from imm.plots.live.panel import DIVISIONS, Area, Panel, nice_limit, pens

_HEIGHT = 215
_BINS = 32
_SHADES = np.array([0.5, 0.2, 0.06, 0.015])  # of the highest joint density
_DOT = Path([(-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)], closed=True)
_END = circle(2.5)
_MOST_DOTS = 200
_ANGLES = np.radians(np.arange(0, 361, 5))
_RIM = np.array([np.sin(_ANGLES), np.cos(_ANGLES)]).T


@dataclass(frozen=True)
class Paths:
    colours: tuple[float, ...]
    walks: tuple[tuple[Floats, bool], ...]  # (x, y) in thresholds, and whether it is a guess
    radius: float = 1.0  # of a collapsing threshold, at the mean time


@dataclass(frozen=True)
class Times:
    """Within a source, error and time are independent, unless `joint` has its density."""

    limit: float
    densities: Mapping[str, tuple[Floats, Floats]]  # times, and weight × density at them
    errors: Mapping[str, tuple[Floats, Floats]]  # errors, and the density of each source at them
    total: tuple[Floats, Floats]
    pinned: tuple[Floats, Floats] | None
    samples: Mapping[str, tuple[Floats, Floats]]  # errors and times
    joint: Mapping[str, Floats] = field(default_factory=dict)  # by error and time, weighted


class _SourcesPanel:
    @staticmethod
    def height_for(width: float, series: tuple[str, ...]) -> int:
        return _HEIGHT


def _bare(axes: Axes) -> None:
    axes.set(ylim=(0, DIVISIONS))
    axes.set_yticks(range(DIVISIONS + 1), [""] * (DIVISIONS + 1))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")


class PathsPanel(_SourcesPanel, Panel[Paths]):
    def build(self) -> None:
        self._radius = radius = min(self.width, _HEIGHT - 20) / 2 - 19
        self._centre = x, y = self.width / 2, (_HEIGHT - 20) / 2
        axes = self.add_axes(Area(x - radius, y - radius, x + radius, y + radius))
        axes.set(xlim=(-1, 1), ylim=(-1, 1))
        axes.set_axis_off()
        arcs = LineCollection(
            list(pairwise(_RIM)),
            colors=[hue(angle) for angle in _ANGLES],
            linewidths=5,
            capstyle="projecting",
            clip_on=False,
        )
        axes.add_collection(arcs)
        self._pens = Pen(self.theme.accent, 1, alpha=0.8), Pen(self.theme.muted, 0.7, alpha=0.6)
        thick = [pen._replace(width=2) for pen in self._pens]
        self.add_legend(4, [(name, thick[row], "") for row, name in enumerate(self.series)], 2)

    def marks(self, data: Paths) -> list[Mark]:
        guesses_first = sorted(data.walks, key=lambda walk: not walk[1])
        marks = [
            Mark(Path(self._centre + self._radius * walk), self._pens[guess])
            for walk, guess in guesses_first
        ]
        if data.radius < 1:
            rim = Path(self._centre + self._radius * data.radius * _RIM)
            marks.append(Mark(rim, Pen(self.theme.ink, 1, (3, 3))))
        ends = self._centre + self._radius * np.array([walk[-1] for walk, _ in data.walks])
        marks.append(stamps(_END, ends[:, 0], ends[:, 1], Pen(fill=self.theme.ink)))
        x, y, reach = *self._centre, self._radius + 11
        numbers = (
            (str(item), x + reach * np.sin(colour), y + reach * np.cos(colour))
            for item, colour in enumerate(data.colours, 1)
        )
        return [*marks, labels(numbers, self.theme.ink)]


class TimesPanel(_SourcesPanel, Panel[Times]):
    def build(self) -> None:
        self._area = Area(46, 40, self.width - 14, _HEIGHT - 28)
        axes = self.add_axes(self._area)
        _bare(axes)
        axes.set(xlim=(0, DIVISIONS))
        axes.set_xticks(range(DIVISIONS + 1), [""] * (DIVISIONS + 1))
        axes.set_xlabel("response time (s)", labelpad=17)
        axes.set_ylabel("density", labelpad=28)
        self._pens = {
            "memory": Pen(self.theme.accent, 1.6),
            "guess": Pen(self.theme.muted, 1.4, (4, 2.5)),
            "all": Pen(self.theme.ink, 2),
        }
        self.add_legend(0, [(name, self._pens[name], "") for name in (*self.series, "all")], 3)

    def marks(self, data: Times) -> list[Mark]:
        area, shared = self._area, pens(self.theme)
        curves = [(self._pens["all"], data.total)]
        curves += [(self._pens[name], curve) for name, curve in data.densities.items()]
        if data.pinned:
            curves.append((shared["pinned"], data.pinned))
        heights = {name: _histogram(rt, data.limit) for name, (_, rt) in data.samples.items()}
        tops = [*heights.values(), *(density for _, (_, density) in curves)]
        limit = nice_limit(max(float(top.max()) for top in tops))
        edges = np.linspace(area.left, area.right, _BINS + 1)
        marks = [
            area.y_numbers(limit, self.theme.muted),
            area.x_numbers(data.limit, self.theme.muted),
        ]
        marks += [
            bars(edges, area.bottom, area.y(h, 0, limit), shared[n]) for n, h in heights.items()
        ]
        for pen, (times, density) in curves:
            shown = times <= data.limit
            marks.append(
                line(area.x(times[shown], 0, data.limit), area.y(density[shown], 0, limit), pen)
            )
        return marks


class JointPanel(_SourcesPanel, Panel[Times]):
    def build(self) -> None:
        self._area = Area(46, 40, self.width - 18, _HEIGHT - 28)
        axes = self.add_axes(self._area)
        _bare(axes)
        axes.set(xlim=(-180, 180))
        axes.set_xticks((-180, 0, 180), ("−180°", "0°", "180°"))
        axes.set_xlabel("response error", labelpad=2)
        axes.set_ylabel("time (s)", labelpad=28)
        self._pens = {
            "memory": Pen(fill=self.theme.accent, alpha=0.27),
            "guess": Pen(fill=self.theme.muted, alpha=0.2),
        }
        darker = [(name, self._pens[name]._replace(alpha=0.6), "") for name in self.series]
        self.add_legend(4, darker, 2)

    def marks(self, data: Times) -> list[Mark]:
        area = self._area
        marks = [area.y_numbers(data.limit, self.theme.muted)]
        levels = _SHADES * max(
            data.joint[n].max() if n in data.joint else density.max() * data.errors[n][1].max()
            for n, (_, density) in data.densities.items()
        )
        for name, (times, by_time) in reversed(list(data.densities.items())):
            errors, by_error = data.errors[name]
            x = area.x(np.concatenate([errors, errors[::-1]]), -np.pi, np.pi)
            if name in data.joint:
                joint = data.joint[name]
                first = _reached(levels, joint, times)
                last = _reached(levels, joint[:, ::-1], times[::-1])
            else:
                first, last = _reached_apart(levels, by_error, by_time, times)
            outlines = np.minimum(np.hstack([first, last[:, ::-1]]), data.limit)
            outlines = area.y(outlines, 0, data.limit)
            marks += [line(x, y, self._pens[name]) for y in outlines]
        for name, (errors, rt) in data.samples.items():
            shown = np.flatnonzero(rt[:_MOST_DOTS] <= data.limit)
            colour = self.theme.ink if name == "sample" else self.theme.series[2]
            places = area.x(errors[shown], -np.pi, np.pi), area.y(rt[shown], 0, data.limit)
            marks.append(stamps(_DOT, *places, Pen(fill=colour, alpha=0.6)))
        return marks


@np.errstate(divide="ignore", over="ignore")
def _reached_apart(
    levels: Floats, by_error: Floats, by_time: Floats, times: Floats
) -> tuple[Floats, Floats]:
    """The time density has one mode, so each level is reached once on either side of it."""
    needed, mode = np.outer(levels, 1 / by_error), int(by_time.argmax())
    return (
        np.interp(needed, by_time[: mode + 1], times[: mode + 1]),
        np.interp(needed, by_time[mode:][::-1], times[mode:][::-1]),
    )


def _reached(levels: Floats, joint: Floats, times: Floats) -> Floats:
    """When the density at each error first reaches each level, or else its highest."""
    needed, rows = np.minimum(levels[:, None], joint.max(axis=1)), np.arange(len(joint))
    after = (joint >= needed[..., None]).argmax(axis=2)
    before = np.maximum(after - 1, 0)
    high, low = joint[rows, after], joint[rows, before]
    back = (high - needed) / np.maximum(high - low, 1e-300)
    return np.asarray(times[after] + back * (times[before] - times[after]))


def _histogram(times: Floats, limit: float) -> Floats:
    bins = np.minimum(times * (_BINS / limit), _BINS).astype(np.intp)
    return np.asarray(np.bincount(bins, minlength=_BINS + 1)[:-1] * (_BINS / limit / len(times)))
