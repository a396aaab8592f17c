"""Copies rendered panels to the page's canvases."""

from dataclasses import dataclass
from typing import Any

from pyscript import document, window
from pyscript.ffi import create_proxy

from imm.app.explore.figures import Drawn
from imm.plots.live.panel import Panel
from imm.plots.theme import THEMES

# Past this, more pixels cost frames and show nothing more.
_SHARPEST = 3


@dataclass
class _Canvas:
    panel: Panel[Any]
    made_for: object
    context: Any
    showing: object = None


class Canvases:
    def __init__(self) -> None:
        self._canvases: dict[str, _Canvas] = {}
        self._measured_for: object = None
        self._widths: dict[str, int] = {}

    def paint(self, figures: dict[str, Drawn], theme: str) -> None:
        ratio = min(window.devicePixelRatio, _SHARPEST)
        # Reading a width forces a layout, so it is done only when one may have changed.
        if self._measured_for != (window.innerWidth, tuple(figures)):
            self._measured_for = (window.innerWidth, tuple(figures))
            self._widths = {name: document.getElementById(name).clientWidth for name in figures}
            self._canvases = {n: canvas for n, canvas in self._canvases.items() if n in figures}
        for name, drawn in figures.items():
            if self._widths[name]:  # the embedded view hides some
                canvas = self._canvas(name, drawn, theme, ratio)
                if canvas.showing != drawn.depends_on:
                    put_pixels(canvas.panel.show(drawn.data()), canvas.context)
                    canvas.showing = drawn.depends_on

    def _canvas(self, name: str, drawn: Drawn, theme: str, ratio: float) -> _Canvas:
        made_for = (theme, self._widths[name], ratio, drawn.kind, drawn.series)
        if name not in self._canvases or self._canvases[name].made_for != made_for:
            panel = drawn.kind(THEMES[theme], self._widths[name], ratio, drawn.series)
            element = document.getElementById(name)
            element.width, element.height = panel.figure.canvas.get_width_height(physical=True)
            self._canvases[name] = _Canvas(panel, made_for, element.getContext("2d", alpha=False))
        return self._canvases[name]


def put_pixels(pixels: memoryview, context: Any) -> None:
    proxy = create_proxy(pixels)
    buffer = proxy.getBuffer("u8clamped")
    try:
        context.putImageData(window.ImageData.new(buffer.data, context.canvas.width), 0, 0)
    finally:
        buffer.release()
        proxy.destroy()
