"""Pieces of view that every page uses.

A button reaches `Page.act` with its action and value. A field reaches `Page.edit` with its name.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from imm.app.html import Attribute, Child, Node, h


def button(label: Child, action: str, value: str = "", kind: str = "", **more: Attribute) -> Node:
    """`kind` is "primary", "quiet" or nothing."""
    tag = f"button.{kind}" if kind else "button"
    return h(tag, label, type="button", data_action=action, value=value or None, **more)


@lru_cache(maxsize=128)
def guide_link(section: str, topic: str) -> Node:
    """A "?" for a section of the manual, as "fitting#intervals". A new tab spares running work."""
    page, mark, anchor = section.partition("#")
    address, sign = f"guide/{page}.html{mark}{anchor}", h("span", "?", aria_hidden="true")
    return h("a.help", sign, href=address, target="_blank", title=f"Guide: {topic}")


def explained(part: Node, section: str, topic: str) -> Node:
    """A heading or a control, with its link to the manual beside it."""
    return h("div.explained", part, guide_link(section, topic))


def field(label: Child, name: str, value: str, kind: str = "text", **more: Attribute) -> Node:
    return h("label.field", h("span", label), h("input", type=kind, name=name, value=value, **more))


def select(
    label: Child,
    name: str,
    options: Mapping[str, str],
    chosen: str,
    groups: Mapping[str, str] | None = None,
) -> Node:
    """A drop-down list. `options` maps each value to its label, and `groups` to its heading."""
    control = f"select-{name}"
    made = {v: h("option", text, value=v, selected=v == chosen) for v, text in options.items()}
    listed = list(made.values())
    if groups:
        listed = [
            h("optgroup", (made[v] for v in made if groups[v] == heading), label=heading)
            for heading in dict.fromkeys(groups.values())
        ]
    return h(
        "div.field", h("label", label, for_=control), h("select", listed, name=name, id=control)
    )


def checkbox(label: Child, name: str, checked: bool, **more: Attribute) -> Node:
    """Its value in `Page.edit` is "on" or empty."""
    return h("label.check", h("input", type="checkbox", name=name, checked=checked, **more), label)


def switch(legend: str, name: str, options: Mapping[str, str], chosen: str) -> Node:
    """Radio buttons, drawn side by side."""
    radios = (
        h("label", h("input", type="radio", name=name, value=v, checked=v == chosen), text)
        for v, text in options.items()
    )
    return h("fieldset.switch", h("legend", legend), h("div", radios))


def message(text: Child, kind: str = "error") -> Node:
    """`kind` is "error", "warning" or "note"."""
    return h(f"div.message.{kind}", text, role="alert" if kind == "error" else "status")


def progress(fraction: float, text: str) -> Node:
    bar = h("progress", value=f"{fraction:.3f}", max=1, aria_label="Progress")
    return h("div.progress", bar, h("span", text), button("Cancel", "cancel"))


def table(caption: str, header: Sequence[Child], rows: Iterable[Sequence[Child]]) -> Node:
    """A table whose first column names the rows. It scrolls if it is too wide."""
    body = (h("tr", _cell(row[0], "row"), [_cell(cell) for cell in row[1:]]) for row in rows)
    head = h("thead", h("tr", [_cell(cell, "col") for cell in header]))
    grid = h("table", h("caption", caption), head, h("tbody", body))
    return h("div.table", grid, tabindex=0, role="group", aria_label=caption)


def _cell(content: Child, scope: str | None = None) -> Node:
    if isinstance(content, str):
        return _text_cell(content, scope)
    return h("th" if scope else "td", content, scope=scope)


@lru_cache(maxsize=256)
def _text_cell(text: str, scope: str | None) -> Node:
    return _cell([text], scope)


def figure(name: str, title: str, alternative: str, *below: Child, pdf: bool = False) -> Node:
    """A canvas with the id `name`. Its buttons send "download-figure" with `name`.png, say."""
    canvas = h("canvas", id=name, role="img", aria_label=alternative)
    return h("figure", _figure_title(name, title, pdf), canvas, below)


@lru_cache(maxsize=64)
def _figure_title(name: str, title: str, pdf: bool) -> Node:
    downloads = (
        button(kind, "download-figure", f"{name}.{kind.lower()}", "quiet", aria_label=label)
        for kind, label in ((k, f"Download {title} as {k}") for k in ("PNG", "SVG", *["PDF"] * pdf))
    )
    return h("figcaption", h("span", title), h("span.actions", downloads))


def code_block(title: str, code: str) -> Node:
    listing = h("pre", h("code", code), tabindex=0, role="group", aria_label=title)
    return h("div.code", _code_title(title), listing)


@lru_cache(maxsize=8)
def _code_title(title: str) -> Node:
    copy = button("Copy", "copy-code", kind="quiet", aria_label=f"Copy the code: {title}")
    return h("div.code-title", h("h3", title), copy)
