"""Grids of small panels, and the words around them."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from imm.plots.theme import FONT_SIZE, Theme, themed_figure

_LETTER, _LINE = 0.6 * FONT_SIZE, 1.25 * FONT_SIZE


def wrapped(text: str, width: float, most_lines: int = 3) -> str:
    letters = max(int(width / _LETTER), 6)
    lines = text.split("\n")
    return "\n".join(
        textwrap.fill(t, letters, max_lines=most_lines, placeholder="…") for t in lines
    )


def grid_shape(count: int, width: float, least: float) -> tuple[int, int]:
    """Rows and columns for panels at least `least` pixels wide, with few gaps."""
    rows = math.ceil(count / max(1, int(width // least)))
    return rows, math.ceil(count / rows)


@contextmanager
def small_multiples(
    titles: Sequence[str], words: tuple[str, str], theme: Theme, width: float
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Panels on common axes, with `words` along the bottom and the left.

    They are placed by arithmetic, as an automatic layout takes longer than all the drawing.
    """
    left, right, gap = 60, 6, 16
    rows, columns = grid_shape(len(titles), width - left + gap, 122)
    wide = (width - left - right + gap) / columns - gap
    tall = max(min(max(0.62 * wide, 100), 170), 160 / rows)
    joint = ", " if max(map(len, titles)) * _LETTER < wide + gap else ",\n"
    headings = [wrapped(title.replace(", ", joint, 2), wide + gap, 2) for title in titles]
    above = _LINE * max(text.count("\n") + 1 for text in headings) + 10
    between = above + (20 if len(titles) % columns else 6)  # a short last row bares some ticks
    below = 32 + _LINE * (wrapped(words[0], width - 20).count("\n") + 1)
    height = 26 + above + rows * (tall + between) - between + below
    with themed_figure(theme, width, height, layout=None) as figure:
        panels: list[Axes] = []
        for index, heading in enumerate(headings):
            row, column = divmod(index, columns)
            x, y = left + column * (wide + gap), below + (rows - 1 - row) * (tall + between)
            place = x / width, y / height, wide / width, tall / height
            first = panels[0] if panels else None
            axes = figure.add_axes(place, sharex=first, sharey=first)
            axes.set_title(heading, fontsize=FONT_SIZE, y=1)
            axes.tick_params(labelleft=column == 0, labelbottom=index + columns >= len(titles))
            axes.grid(axis="y")
            panels.append(axes)
        label(figure, theme, *words)
        yield figure, panels


def category_ticks(axes: Axes, levels: Sequence[Sequence[str]], width: float) -> None:
    """A tick for each condition, with a line for each column. Crowded ones are turned."""
    short = [[text[:11] + "…" if len(text) > 12 else text for text in cell] for cell in levels]
    longest = max((len(text) for cell in short for text in cell), default=0)
    if (longest * _LETTER + 4) * len(levels) > width - 50:
        turned = [wrapped(", ".join(cell), 130, 1) for cell in short]
        axes.set_xticks(range(len(levels)), turned, rotation=90)
    else:
        axes.set_xticks(range(len(levels)), ["\n".join(cell) for cell in short])
    axes.set_xlim(-0.6, len(levels) - 0.4)


def label(figure: Figure, theme: Theme, x: str = "", y: str = "") -> None:
    # Without an automatic layout, these keep a few pixels from the edge.
    by_hand = figure.get_layout_engine() is None
    style: dict[str, Any] = {"color": theme.muted, "size": FONT_SIZE}
    if x:
        bottom = 6 / figure.bbox.height if by_hand else None
        figure.supxlabel(wrapped(x, figure.bbox.width - 20), y=bottom, **style)
    if y:
        figure.supylabel(y, x=3 / figure.bbox.width if by_hand else None, **style)


def legend(figure: Figure, scale: float = 1) -> None:
    """One entry for each label in any panel, above them all."""
    entries = {
        text: handle
        for axes in figure.axes
        for handle, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        room = (figure.bbox.width - 10) // (_LETTER * max(map(len, entries)) + 30)
        total = sum(_LETTER * len(text) + 32 for text in entries)
        columns = len(entries) if total < figure.bbox.width else max(1, int(room))
        figure.legend(
            entries.values(),
            entries.keys(),
            loc="outside upper left" if figure.get_layout_engine() else "upper left",
            ncols=columns,
            fontsize=FONT_SIZE * scale,
            frameon=False,
            handlelength=1.3,
            handletextpad=0.5,
            columnspacing=1.2,
        )
