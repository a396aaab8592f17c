"""HTML and SVG as plain values. A string in a view is always text, never markup."""

from collections.abc import Iterable
from functools import cache
from html import escape
from typing import NamedTuple, TypeAlias

Attribute: TypeAlias = str | int | float | bool | None


class Node(NamedTuple):
    tag: str
    attributes: dict[str, str]
    children: tuple["Node | str", ...]


Child: TypeAlias = "Node | str | Iterable[Child] | None"

_VOID = frozenset({"br", "hr", "img", "input", "source"})


def h(tag: str, /, *children: Child, **attributes: Attribute) -> Node:
    """An element: `h("p.note", "Text", aria_live="polite")`.

    Classes follow the tag. Underscores in attribute names become hyphens, and a last one is
    dropped (`for_`). True is a bare attribute; False and None are left out, as are None children.
    """
    name, classes = _split(tag)
    written = {"class": classes} if classes else {}
    for key, value in attributes.items():
        if value is not None and value is not False:
            written[_attribute_name(key)] = "" if value is True else str(value)
    # Views are rebuilt for every frame, so this skips the named tuple's own slow constructor.
    return tuple.__new__(Node, (name, written, tuple(_flatten(children, []))))


@cache
def _split(tag: str) -> tuple[str, str]:
    name, _, classes = tag.partition(".")
    return name, classes.replace(".", " ")


@cache
def _attribute_name(name: str) -> str:
    return name.rstrip("_").replace("_", "-")


def _flatten(children: Iterable[Child], into: list[Node | str]) -> list[Node | str]:
    for child in children:
        if type(child) is Node or isinstance(child, str):
            into.append(child)
        elif child is not None:
            _flatten(child, into)
    return into


def to_html(node: Node | str) -> str:
    if isinstance(node, str):
        return escape(node, quote=False)
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in node.attributes.items())
    if node.tag in _VOID:
        return f"<{node.tag}{attributes}>"
    return f"<{node.tag}{attributes}>{''.join(map(to_html, node.children))}</{node.tag}>"


def text_of(node: Node | str) -> str:
    return node if isinstance(node, str) else "".join(map(text_of, node.children))
