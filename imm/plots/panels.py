"""Grids of small panels, and the words around them."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from imm.plots.theme import FONT_SIZE, Theme

_LETTER = 0.6 * FONT_SIZE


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


def small_multiples(figure: Figure, titles: Sequence[str], columns: int) -> list[Axes]:
    """Panels on common axes, whose ticks are labelled along the left and the bottom."""
    grid = figure.add_gridspec(math.ceil(len(titles) / columns), columns, wspace=0.05)
    panels: list[Axes] = []
    for index, title in enumerate(titles):
        first = panels[0] if panels else None
        axes = figure.add_subplot(grid[index], sharex=first, sharey=first)
        axes.set_title(wrapped(title, (figure.bbox.width - 70) / columns), fontsize=FONT_SIZE)
        axes.tick_params(labelleft=index % columns == 0, labelbottom=index + columns >= len(titles))
        axes.grid(axis="y")
        panels.append(axes)
    return panels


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
    if x:
        figure.supxlabel(wrapped(x, figure.bbox.width - 20), color=theme.muted, size=FONT_SIZE)
    if y:
        figure.supylabel(y, color=theme.muted, size=FONT_SIZE)


def legend(figure: Figure) -> None:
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
            loc="outside upper left",
            ncols=columns,
            handlelength=1.3,
            handletextpad=0.5,
            columnspacing=1.2,
        )
