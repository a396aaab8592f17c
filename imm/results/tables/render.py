"""Sentences and tables as plain text and as HTML. Whatever they hold stays text."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from imm.results.tables.table import Entry, Table


def as_text(parts: Iterable[str | Table], most_rows: int = 60, width: int = 120) -> str:
    blocks, said = [], {""}
    for part in parts:
        if isinstance(part, str):
            blocks.append(part)
            continue
        cells = [part.header, *([_words(each) for each in row] for row in part.rows[:most_rows])]
        labels = [i for i, column in enumerate(part.columns) if column.is_label or i == 0]
        note, lines = _note(part, most_rows), _aligned(cells, labels, width)
        blocks.append("\n".join(["", part.caption, *lines, *{note} - said]))
        said.add(note)
    # With a hyphen for minus, a number can be pasted into a program.
    return "\n".join(blocks).replace("−", "-").strip("\n")


def as_html(parts: Iterable[str | Table], most_rows: int = 60) -> str:
    blocks = []
    for part in parts:
        if isinstance(part, str):
            blocks.append(_tag("p", part))
            continue
        head = "".join(_tag("th", heading) for heading in part.header)
        body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in part.rows[:most_rows])
        blocks.append(
            f"<table>{_tag('caption', part.caption)}<thead><tr>{head}</tr></thead>"
            f"<tbody>{body}</tbody></table>{_tag('p', _note(part, most_rows))}"
        )
    # The classes stop Jupyter from reading text between dollar signs as TeX.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _aligned(cells: Sequence[Sequence[str]], labels: list[int], width: int) -> Iterator[str]:
    """Columns that do not fit go on below, beside the labels again."""
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    blocks = [[0]]
    for place in range(1, len(widths)):
        is_full = sum(widths[i] + 2 for i in blocks[-1]) + widths[place] > width
        if is_full and place > labels[-1] + 1:
            blocks.append([*labels])
        blocks[-1].append(place)
    for block in blocks:
        yield from [""] * (block is not blocks[0])
        yield from ("  ".join(row[i].ljust(widths[i]) for i in block).rstrip() for row in cells)


def _note(table: Table, most_rows: int) -> str:
    more = len(table.rows) - most_rows
    return (f"{more:,} more rows are not shown. " * (more > 0) + table.note).strip()


def _words(entry: Entry) -> str:
    return f"{entry.text} {entry.detail}".strip()


def _cell(entry: Entry) -> str:
    return f"<td>{_tag('mark' if entry.flagged else 'span', _words(entry))}</td>"


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>" if text else ""
