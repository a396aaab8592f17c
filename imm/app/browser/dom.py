"""Updates the DOM to match a view, changing only what differs."""

from dataclasses import dataclass
from typing import Any

from pyscript import document

from imm.app.html import Node

_SVG = "http://www.w3.org/2000/svg"
_HTML = "http://www.w3.org/1999/xhtml"


@dataclass(slots=True)
class _Shown:
    view: Node | str
    element: Any
    namespace: str
    children: list["_Shown"]


class Mount:
    """Owns the content of one element. Unchanged elements keep their focus and their pixels."""

    def __init__(self, element: Any) -> None:
        self._element = element
        self._shown: _Shown | None = None

    def show(self, view: Node) -> None:
        if self._shown is None:
            self._shown = _create(view, _HTML)
            self._element.replaceChildren(self._shown.element)
        else:
            self._shown = _patch(self._shown, view, _HTML)


def _create(view: Node | str, namespace: str) -> _Shown:
    if isinstance(view, str):
        return _Shown(view, document.createTextNode(view), namespace, [])
    if view.tag == "svg":
        namespace = _SVG
    element = document.createElementNS(namespace, view.tag)
    # A slider clamps its value as it is set, so the limits go first.
    for name in sorted(view.attributes, key="value".__eq__):
        element.setAttribute(name, view.attributes[name])
    children = [_create(child, namespace) for child in view.children]
    if children:
        element.append(*(child.element for child in children))
    return _Shown(view, element, namespace, children)


def _patch(shown: _Shown, view: Node | str, namespace: str) -> _Shown:
    old = shown.view
    if old == view:
        return shown
    if isinstance(old, str) and isinstance(view, str):
        shown.element.data = view
    elif isinstance(old, Node) and isinstance(view, Node) and _identity(old) == _identity(view):
        if old.attributes != view.attributes:
            _patch_attributes(shown.element, old.attributes, view)
        _patch_children(shown, view.children)
    else:
        fresh = _create(view, namespace)
        shown.element.replaceWith(fresh.element)
        return fresh
    shown.view = view
    return shown


def _identity(view: Node) -> tuple[str | None, ...]:
    get = view.attributes.get
    return view.tag, get("id"), get("name"), get("type")


def _patch_attributes(element: Any, old: dict[str, str], view: Node) -> None:
    new = view.attributes
    for name in old.keys() - new.keys():
        element.removeAttribute(name)
    for name, value in new.items():
        if old.get(name) != value:
            element.setAttribute(name, value)
    # Once a user has touched a control, its attributes no longer decide what it shows.
    if view.tag == "input":
        if new.get("type") in ("checkbox", "radio"):
            element.checked = "checked" in new
        elif "value" in new and element.value != new["value"]:
            element.value = new["value"]
    elif view.tag == "option":
        element.selected = "selected" in new


def _patch_children(shown: _Shown, views: tuple[Node | str, ...]) -> None:
    children = shown.children
    if len(children) != len(views):
        _resize(shown, views)
    for index, view in enumerate(views):
        if children[index].view is not view:
            children[index] = _patch(children[index], view, shown.namespace)


def _resize(shown: _Shown, views: tuple[Node | str, ...]) -> None:
    """Add or remove children where the lists first differ, so that later ones stay in place."""
    children = shown.children
    at = 0
    while at < min(len(children), len(views)) and _same_kind(children[at].view, views[at]):
        at += 1
    surplus = len(children) - len(views)
    if surplus > 0:
        for child in children[at : at + surplus]:
            child.element.remove()
        del children[at : at + surplus]
        return
    added = [_create(view, shown.namespace) for view in views[at : at - surplus]]
    insert = children[at].element.before if at < len(children) else shown.element.append
    insert(*(child.element for child in added))
    children[at:at] = added


def _same_kind(old: Node | str, new: Node | str) -> bool:
    if isinstance(old, str) or isinstance(new, str):
        return isinstance(old, str) and isinstance(new, str)
    same_class = old.attributes.get("class") == new.attributes.get("class")
    return same_class and _identity(old) == _identity(new)
