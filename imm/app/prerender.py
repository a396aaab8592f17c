"""The start state, written at build time so that it shows before Python has loaded."""

from pathlib import Path

from imm.app.explore import view as explore
from imm.app.explore.figures import Drawn, figures_of
from imm.app.explore.scene import Scene
from imm.app.explore.state import State
from imm.app.fit import view as fit
from imm.app.html import Node, h, to_html
from imm.app.plan import view as plan
from imm.plots.theme import THEMES

# The panels' width on a laptop and on a phone.
_WIDTHS = {"wide": 610, "narrow": 318}
_MEDIA = {"narrow": "(max-width: 480px)", "dark": "(prefers-color-scheme: dark)"}


def write_start_state(folder: Path) -> None:
    folder.mkdir()
    figures = figures_of(Scene(State()))
    for name, drawn in figures.items():
        _write_pictures(folder, name, drawn)
    views = {
        "explore": _with_pictures(explore.start_view(), figures),
        "fit": fit.start_view(),
        "plan": plan.start_view(),
    }
    for name, view in views.items():
        waiting = h("fieldset.starting", view, disabled=True)
        (folder / f"{name}.html").write_text(to_html(waiting), encoding="utf-8")


def _write_pictures(folder: Path, name: str, drawn: Drawn) -> None:
    for theme_name, theme in THEMES.items():
        for size, width in _WIDTHS.items():
            picture = drawn.file("png", theme, width, pixel_ratio=2)
            (folder / f"{name}-{size}-{theme_name}.png").write_bytes(picture)


def _with_pictures(node: Node, figures: dict[str, Drawn]) -> Node:
    if node.tag == "canvas":
        name = node.attributes["id"]
        return _picture(name, figures[name], node.attributes["aria-label"])
    children = (c if isinstance(c, str) else _with_pictures(c, figures) for c in node.children)
    return node._replace(children=tuple(children))


def _picture(name: str, drawn: Drawn, alternative: str) -> Node:
    def variant(size: str, theme: str) -> Node:
        width = _WIDTHS[size]
        return h(
            "source",
            media=" and ".join(_MEDIA[key] for key in (size, theme) if key in _MEDIA) or None,
            srcset=f"$app/{name}-{size}-{theme}.png",
            width=width,
            height=drawn.kind.height_for(width, drawn.series),
        )

    sources = (variant(size, theme) for size in ("narrow", "wide") for theme in ("dark", "light"))
    return h("picture", sources, h("img", src=f"$app/{name}-wide-light.png", alt=alternative))
