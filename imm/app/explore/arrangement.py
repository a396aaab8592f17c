"""The order of the explorer's cards. It follows the screen's, since Tab follows the document's."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from imm.app.html import Node, h

Arrangement: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]

_TRIAL = "left", ("trial", "data")
_PLOTS = "middle", ("errors", "times", "mechanism", "across")
_MODEL = "right", ("model", "simulation")

WIDE: Arrangement = (_TRIAL, _PLOTS, _MODEL)
_MEDIUM: Arrangement = (_PLOTS, _MODEL, _TRIAL)
_EMBEDDED: Arrangement = (_PLOTS, _TRIAL, _MODEL)
_NARROW: Arrangement = (
    ("only", ("errors", "times", "model", "mechanism", "trial", "data", "simulation", "across")),
)


def for_screen(matches: Callable[[str], bool], embedded: bool) -> Arrangement:
    """`matches` answers a media query. These are the widths in explore.css."""
    if matches("(max-width: 640px)"):
        return _NARROW
    if matches("(max-width: 1120px)"):
        return _EMBEDDED if embedded else _MEDIUM
    return WIDE


def bench(cards: Mapping[str, Node | None], arrangement: Arrangement) -> Node:
    sides = (h(f"div.side.{side}", [cards[n] for n in names]) for side, names in arrangement)
    # With an id of its own, each arrangement gets new elements.
    return h("div.bench", sides, id="-".join(side for side, _ in arrangement))
