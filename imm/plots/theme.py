"""The look that every figure shares. One point in a figure is one CSS pixel on the page."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Literal

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

POINTS_PER_INCH = 72
FONT_SIZE = 11.5


@dataclass(frozen=True)
class Theme:
    """Colours, matching static/styles/base.css. The series are safe for colour-blind readers."""

    background: str
    ink: str
    muted: str
    grid: str
    bars: str
    series: tuple[str, ...]

    @property
    def accent(self) -> str:
        return self.series[0]

    @property
    def contrast(self) -> str:
        return self.series[1]


LIGHT = Theme(
    background="#ffffff",
    ink="#1c2330",
    muted="#596273",
    grid="#e7e9ed",
    bars="#c9d0da",
    series=("#0b62b0", "#c4500a", "#00805f", "#a8508a", "#8a6d00", "#3e9bd1", "#596273", "#1c2330"),
)
DARK = Theme(
    background="#1a1e25",
    ink="#e8ebf0",
    muted="#a3acba",
    grid="#2c323c",
    bars="#49525f",
    series=("#6db6f5", "#f5a25d", "#4cc9a4", "#e59ccb", "#e6d35a", "#b5dcfa", "#a3acba", "#e8ebf0"),
)
THEMES = {"light": LIGHT, "dark": DARK}


def _style(theme: Theme) -> dict[Any, Any]:
    return {
        "font.size": FONT_SIZE,
        "text.color": theme.ink,
        "text.parse_math": False,  # users' column names are text, whatever they contain
        "figure.facecolor": theme.background,
        "axes.facecolor": theme.background,
        "axes.edgecolor": theme.muted,
        "axes.labelcolor": theme.muted,
        "axes.titlesize": FONT_SIZE + 0.5,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.prop_cycle": cycler("color", theme.series),
        "grid.color": theme.grid,
        "xtick.color": theme.muted,
        "ytick.color": theme.muted,
        "legend.frameon": False,
        "legend.fontsize": FONT_SIZE,
        "lines.linewidth": 2,
    }


@contextmanager
def themed_figure(
    theme: Theme, width: float, height: float, layout: Literal["constrained"] | None = "constrained"
) -> Iterator[Figure]:
    """A figure of this size in CSS pixels. Build it inside the block, where the theme applies."""
    with matplotlib.rc_context(_style(theme)):
        size = (width / POINTS_PER_INCH, height / POINTS_PER_INCH)
        figure = Figure(figsize=size, dpi=POINTS_PER_INCH, layout=layout)
        yield figure
        for axes in figure.axes:
            # Ticks are made when drawn, after the theme has been lifted.
            axes.tick_params(
                which="both", colors=theme.muted, labelsize=FONT_SIZE - 0.5, grid_color=theme.grid
            )


def figure_bytes(figure: Figure, kind: str = "png", pixel_ratio: float = 3) -> bytes:
    """The figure as a PNG, SVG or PDF file."""
    file = BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # journals refuse the default, Type 3
        figure.savefig(file, format=kind, dpi=POINTS_PER_INCH * pixel_ratio)
    return file.getvalue()
