"""Downloads of files and pictures."""

from typing import Any

from pyscript import document, window
from pyscript.ffi import to_js

_TYPES = {"csv": "text/csv", "json": "application/json", "png": "image/png", "svg": "image/svg+xml"}
_TYPES |= {"pdf": "application/pdf", "html": "text/html"}


def _blob(content: bytes, kind: str) -> Any:
    return window.Blob.new(to_js([content]), type=_TYPES.get(kind, "text/plain"))


def download(name: str, content: bytes) -> None:
    link = document.createElement("a")
    link.href = window.URL.createObjectURL(_blob(content, name.rpartition(".")[2]))
    link.download = name
    link.click()
    window.setTimeout(window.URL.revokeObjectURL, 60_000, link.href)


async def paint_png(canvas: Any, png: bytes) -> None:
    """Show a picture that was drawn at `window.devicePixelRatio`."""
    picture = await window.createImageBitmap(_blob(png, "png"))
    canvas.width, canvas.height = picture.width, picture.height
    canvas.getContext("2d").drawImage(picture, 0, 0)
    picture.close()
