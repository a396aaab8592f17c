"""A figure at the width that a journal asks for, with lettering of 8 points."""

from collections.abc import Callable

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from imm.errors import InputError
from imm.plots.panels import legend
from imm.plots.theme import FONT_SIZE, POINTS_PER_INCH

NARROWEST_MM, WIDEST_MM = 60, 400
PRINT_RATIO = 600 / POINTS_PER_INCH  # 600 dots to the inch
_SCALE = 8 / FONT_SIZE


def check_width(width_mm: float) -> None:
    if not NARROWEST_MM <= width_mm <= WIDEST_MM:
        raise InputError(f"A figure's width must be from {NARROWEST_MM} to {WIDEST_MM} mm.")


def for_paper(draw: Callable[[float], Figure], width_mm: float) -> Figure:
    """`draw` takes a width in points. It is given a larger one, and all that it draws is shrunk."""
    check_width(width_mm)
    figure = draw(width_mm / 25.4 * POINTS_PER_INCH / _SCALE)
    had_legend = bool(figure.legends)
    figure.legends.clear()
    lines = [line for axes in figure.axes for line in axes.lines]
    texts = [*figure.texts]
    for axes in figure.axes:
        axes.tick_params(
            labelsize=(FONT_SIZE - 0.5) * _SCALE, length=2.5, pad=2.4, grid_linewidth=0.5
        )
        axes.xaxis.labelpad = axes.yaxis.labelpad = 2.8
        texts += [child for child in axes.get_children() if isinstance(child, Text)]
        texts += [axes.xaxis.label, axes.yaxis.label]
    for text in texts:
        text.set_fontsize(float(text.get_fontsize()) * _SCALE)
    for line in lines:
        _shrink(line)
    if had_legend:
        legend(figure, _SCALE)
    figure.set_size_inches(*(figure.get_size_inches() * _SCALE))
    return figure


def _shrink(line: Line2D) -> None:
    line.set_linewidth(line.get_linewidth() * _SCALE)
    line.set_markersize(line.get_markersize() * _SCALE)
    line.set_markeredgewidth(line.get_markeredgewidth() * _SCALE)
