"""View components that the Fit page's three steps share."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from imm.app import widgets
from imm.app.fit.records import Failure, Request
from imm.app.fit.requests import canvas_id
from imm.app.fit.sections import section_about
from imm.app.fit.state import FitState
from imm.app.html import Child, Node, h
from imm.app.widgets import button, explained, message
from imm.results.tables.table import Entry, Table

# A table is shown in pages of about this many cells, so that none can freeze the page.
_CELLS_PER_PAGE = 600
_MOST_ROWS = 32
_MOST_COLUMNS = 100

_STEP_SECTIONS = {1: "fit-page#1-data", 2: "fit-page#2-model", 3: "fit-page#3-results"}


def step(number: int, title: str, purpose: str, *body: Child) -> Node:
    name = f"fit-{title.lower()}"
    heading = h(
        "h2", h("span.number", str(number), aria_hidden="true"), title, id=name, tabindex=-1
    )
    return h(
        "section.step",
        h(
            "div.step-title",
            explained(heading, _STEP_SECTIONS[number], title),
            h("p.hint", purpose),
        ),
        h("div.card.stack", body),
        aria_labelledby=name,
    )


def fold(state: FitState, name: str, summary: Child, content: Callable[[], Child]) -> Node:
    """Its content is built only while it is open."""
    is_open = name in state.unfolded
    body = h("div.stack", content()) if is_open else None
    return h("details", h("summary", summary), body, id=f"fold-{name}", open=is_open)


def busy(text: str) -> Node:
    return h("p.busy", text, role="status")


def failure(failed: Failure) -> Node:
    return message([failed.message, " ", None if failed.refused else button("Try again", "retry")])


def answered(
    state: FitState, request: Request, waiting: str, show: Callable[[Any], Child]
) -> Child:
    """The view of the worker's answer, once there is one."""
    if request not in state.answers:
        return busy(waiting)
    answer = state.answers[request]
    return failure(answer) if isinstance(answer, Failure) else show(answer)


def picture(state: FitState, request: Request, title: str) -> Node:
    failed = state.answers.get(request)
    if failed:
        return failure(failed)
    return widgets.figure(canvas_id(request), title, title, pdf=True)


def picker(state: FitState, label: str, name: str, options: Mapping[str, str]) -> Node | None:
    if len(options) < 2:
        return None
    return widgets.select(label, f"pick:{name}", options, state.pick(name, options))


def tabs(state: FitState, label: str, name: str, options: Mapping[str, str]) -> Node | None:
    if len(options) < 2:
        return None
    return widgets.switch(label, f"pick:{name}", options, state.pick(name, options))


def bullets(sentences: tuple[str, ...]) -> Node:
    return h("ul", (h("li", sentence) for sentence in sentences))


def formulas(stated: Sequence[str]) -> Node | None:
    return h("p.formulas", ([h("code", text), " "] for text in stated)) if stated else None


def warnings(sentences: tuple[str, ...]) -> Node | None:
    if not sentences:
        return None
    return message(sentences[0] if len(sentences) == 1 else bullets(sentences), "warning")


def table(state: FitState, shown: Table, exportable: bool = True) -> Node:
    return _table(shown, state.picks.get(f"rows-{shown.name}", ""), exportable)


@lru_cache(maxsize=12)
def _table(shown: Table, picked: str, exportable: bool) -> Node:
    header, count = shown.header[:_MOST_COLUMNS], len(shown.rows)
    size = min(_CELLS_PER_PAGE // max(len(header), 1), _MOST_ROWS)
    pages = -(-count // size)
    page = min(int(picked or 0), max(pages - 1, 0))
    rows = shown.rows[page * size : (page + 1) * size]
    cells = ([_cell(cell) for cell in row[:_MOST_COLUMNS]] for row in rows)
    cut = f" The first {_MOST_COLUMNS} columns are shown." * (header != shown.header)
    download = button(
        "CSV", "download-table", shown.name, "quiet", aria_label=f"Download as CSV: {shown.caption}"
    )
    pager = h(
        "div.row",
        button("Previous", "turn", f"{shown.name}:{(page - 1) % max(pages, 1)}"),
        button("Next", "turn", f"{shown.name}:{(page + 1) % max(pages, 1)}"),
        h("span.hint", f"Rows {page * size + 1:,} to {page * size + len(rows):,} of {count:,}"),
        role="group",
        aria_label=f"Pages of: {shown.caption}",
    )
    title = explained(h("h3", shown.caption), section_about(shown), "this table")
    return h(
        "div.sheet",
        h("div.sheet-title", title, download if exportable else None),
        widgets.table(shown.caption, list(map(_heading, header)), cells),
        pager if pages > 1 else None,
        h("p.hint", shown.note + cut) if shown.note or cut else None,
        id=f"table-{shown.name}",
    )


def _heading(text: str) -> Child:
    """The cell of a name such as `kappa[set_size=4]` goes on a second line."""
    name, bracket, cell = text.partition("[")
    return [name, h("small", bracket + cell)] if name and cell.endswith("]") else text


def _cell(cell: Entry) -> Child:
    text = h("span.flag", cell.text) if cell.flagged else cell.text
    return [text, " ", h("small", cell.detail)] if cell.detail else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
