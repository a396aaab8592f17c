"""One artist for everything that moves in a panel.

Standard artists spend far longer on bookkeeping than on drawing, and text is laid out afresh each
time. This one hands ready paths to the renderer, Agg or SVG alike.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from imm.arrays import Floats
from imm.plots.theme import FONT_SIZE

Anchor = Literal["left", "centre", "right"]

_TEXT_SIZE = FONT_SIZE - 0.5
_rgba = lru_cache(maxsize=1024)(to_rgba)


class Pen(NamedTuple):
    """How to draw a path. Sizes are in CSS pixels."""

    stroke: str | None = None
    width: float = 0
    dashes: tuple[float, float] | None = None
    fill: str | None = None
    alpha: float = 1


class Mark(NamedTuple):
    path: Path  # in CSS pixels from the figure's lower left corner
    pen: Pen


class Marks(Artist):
    def __init__(self) -> None:
        super().__init__()
        self.marks: Sequence[Mark] = ()

    def draw(self, renderer: RendererBase) -> None:
        if not self.get_visible():
            return
        to_pixels = Affine2D().scale(np.asarray(renderer.points_to_pixels(1.0)).item())
        context = renderer.new_gc()
        context.set_joinstyle("bevel")
        context.set_snap(False)
        for path, pen in self.marks:
            context.set_linewidth(pen.width)
            if pen.stroke:
                context.set_foreground(_rgba(pen.stroke, pen.alpha), isRGBA=True)
                context.set_dashes(0, pen.dashes)
            fill = _rgba(pen.fill, pen.alpha) if pen.fill else None
            renderer.draw_path(context, path, to_pixels, fill)
        context.restore()


def line(x: Floats, y: Floats, pen: Pen) -> Mark:
    return Mark(Path(np.array([x, y]).T), pen)


def circle(radius: float) -> Path:
    """A polygon, which at this size looks the same as curves and is drawn sooner."""
    angles = np.linspace(0, 2 * np.pi, 3 + round(3 * radius))
    return Path(radius * np.array([np.sin(angles), np.cos(angles)]).T, closed=True)


def stamps(shape: Path, x: Floats, y: Floats, pen: Pen) -> Mark:
    """A copy of a shape at each point."""
    vertices = (np.array([x, y]).T[:, None] + np.asarray(shape.vertices)).reshape(-1, 2)
    return Mark(Path(vertices, np.asarray(shape.codes)[None].repeat(len(x), axis=0).ravel()), pen)


def bars(edges: Floats, base: float, tops: Floats, pen: Pen) -> Mark:
    """Touching bars, as one outline: separate ones take three times as long to fill."""
    return line(edges.repeat(2), np.concatenate([[base], tops.repeat(2), [base]]), pen)


def box(left: float, bottom: float, right: float, top: float, pen: Pen) -> Mark:
    return Mark(Path([(left, bottom), (left, top), (right, top), (right, bottom)]), pen)


def labels(
    texts: Iterable[tuple[str, float, float]], colour: str, anchor: Anchor = "centre"
) -> Mark:
    """Short texts, each level with its (x, y)."""
    placed = [(_outline(text, anchor), x, y) for text, x, y in texts]
    if not placed:
        return Mark(Path(np.empty((0, 2))), Pen())
    vertices = np.concatenate([shape + (x, y) for (shape, _), x, y in placed])  # noqa: RUF005
    return Mark(
        Path(vertices, np.concatenate([codes for (_, codes), _, _ in placed])), Pen(fill=colour)
    )


@lru_cache(maxsize=512)
def _outline(text: str, anchor: Anchor) -> tuple[Floats, np.ndarray]:
    """Put together from single letters, since laying out a new text takes a whole frame."""
    shapes, codes, advance = [], [], 0.0
    for letter in text:
        shape, letter_codes, width = _letter(letter)
        shapes.append(shape + (advance, 0))  # noqa: RUF005
        codes.append(letter_codes)
        advance += width
    shift = {"left": 0, "centre": advance / 2, "right": advance}[anchor]
    return np.concatenate(shapes) - (shift, 0.365 * _TEXT_SIZE), np.concatenate(codes)


@lru_cache(maxsize=128)
def _letter(letter: str) -> tuple[Floats, np.ndarray, float]:
    path = TextPath((0, 0), letter, size=_TEXT_SIZE)
    vertices, codes = np.asarray(path.vertices, dtype=np.float64), np.asarray(path.codes)
    inked = vertices[codes != Path.CLOSEPOLY, 0]
    return vertices, codes, float(inked.max() + max(inked.min(), 0.5))
