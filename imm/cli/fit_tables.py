"""Trials, fits and plans in a terminal."""

from collections.abc import Iterable

from imm.cli.terminal import console, printable
from imm.results.result import Result
from imm.results.tables.render import as_text
from imm.results.tables.table import Table

_MOST_ROWS = 200


def show(parts: Iterable[str | Table], to_stderr: bool = False) -> None:
    screen = console(to_stderr)
    text = as_text(parts, _MOST_ROWS, screen.width)
    shown = printable(text + "\n")
    shown.highlight_regex("(?m)^! .*", "yellow")
    screen.print(shown)


def print_result(result: Result, warnings_only: bool) -> None:
    show([*result.heading, *(() if warnings_only else result.tables.values())], warnings_only)
