"""The manual as pages of the site. They need no Python, and no script at all."""

import re
from collections import Counter
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from pathlib import Path
from string import Template

from markdown_it import MarkdownIt
from markdown_it.token import Token

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_README_ROW = re.compile(r"^\| \[(.+?)\]\(docs/([\w-]+)\.md\) \| (.*?) \|$", re.MULTILINE)
_MANUAL_PAGE = re.compile(r"^([\w-]+)\.md(?=#|$)")
_FILE_AS_LABEL = re.compile(r"(?<=>)([\w-]+)\.md(?=</a>)")
_WELCOME = """\
# Guide

imm explores and fits models of continuous-report working memory. These pages explain each control
and result, on this site and in the Python package. A **?** on the site opens its section here.
"""
# Whatever scrolls sideways must be within the keyboard's reach.
_SCROLLING = {
    "<table>": '<div class="table" tabindex="0"><table>',
    "</table>": "</table></div>",
    "<pre>": '<pre tabindex="0">',
}


@dataclass(frozen=True)
class _Page:
    name: str
    title: str
    html: str
    sections: dict[str, str]  # titles by anchor


def guide_files(top: Path, frame: Template) -> dict[str, bytes]:
    """Every page and picture of the Guide by file name, from `docs` and README.md in `top`."""
    rows = _README_ROW.findall((top / "README.md").read_text(encoding="utf-8"))
    listed = {name: (label, covers) for label, name, covers in rows}
    found = {path.stem: path for path in sorted(top.glob("docs/*.md"))}
    order = [name for name in dict.fromkeys([*listed, *found]) if name in found]
    pages = [_page(name, found[name].read_text(encoding="utf-8")) for name in order]
    about = {page.name: listed.get(page.name, (page.title, "")) for page in pages}
    contents = "".join(
        f"\n- [{label}]({name}.md) {covers}" for name, (label, covers) in about.items()
    )
    labels = {"index": "Contents"} | {name: label for name, (label, _) in about.items()}
    files = {
        f"{page.name}.html": frame.substitute(
            name=page.name,
            title=escape(page.title),
            menu=_menu(labels, page),
            # A file's name means nothing to a reader of the site.
            text=_FILE_AS_LABEL.sub(lambda m: escape(labels.get(m[1], m[0])), page.html),
        ).encode()
        for page in (_page("index", _WELCOME + contents), *pages)
    }
    pictures = re.findall(r'<img src="([^"/]+)"', "".join(page.html for page in pages))
    return files | {name: (top / "docs" / name).read_bytes() for name in pictures}


def _page(name: str, markdown: str) -> _Page:
    tokens = _MARKDOWN.parse(markdown)
    title, sections, seen = name, {}, Counter[str]()
    for token, following in pairwise(tokens):
        _relink(token.children or [])
        if token.type == "heading_open":
            words = "".join(child.content for child in following.children or [])
            # The anchors are GitHub's, so that one link serves both places.
            slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1
            token.attrSet("id", anchor)
            if token.tag == "h1":
                title = words
            elif token.tag == "h2":
                sections[anchor] = words
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    for tag, wrapped in _SCROLLING.items():
        html = html.replace(tag, wrapped)
    return _Page(name, title, html, sections)


def _relink(inline: list[Token]) -> None:
    """Point links at the built pages. The rest of the repository is not on the site."""
    outside = False
    for token in inline:
        if token.type == "link_open":
            target = str(token.attrs["href"]).replace("../README.md", "index.md")
            token.attrs["href"] = _MANUAL_PAGE.sub(r"\1.html", target)
            outside = target.startswith("../")
        if token.type in ("link_open", "link_close"):
            token.hidden = outside


def _menu(labels: dict[str, str], current: _Page) -> str:
    def item(name: str, label: str) -> str:
        if name != current.name:
            return f'<li><a href="{name}.html">{escape(label)}</a></li>'
        sections = "".join(
            f'<li><a href="#{anchor}">{escape(title)}</a></li>'
            for anchor, title in current.sections.items()
        )
        link = f'<a href="{name}.html" aria-current="page">{escape(label)}</a>'
        return f"<li>{link}{sections and f'<ul>{sections}</ul>'}</li>"

    return "".join(item(name, label) for name, label in labels.items())
