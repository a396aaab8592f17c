"""Progress bars and tables for the commands."""

import signal
import time
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich import box, get_console
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table
from rich.text import Text

from imm.progress import Steps, with_time_left

T = TypeVar("T")


def console(stderr: bool = False) -> Console:
    """Users' names are never read as markup, and piped tables are never cut to a width."""
    plain = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = 1000
    return plain


def printable(text: str, style: str = "") -> Text:
    """Without control characters, or any that the terminal's encoding lacks."""
    encoding = get_console().encoding
    kept = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return Text(kept.encode(encoding, errors="replace").decode(encoding), style)


def table(header: Sequence[str], rows: Iterable[Sequence[str | Text]], labels: int) -> Table:
    """The first `labels` columns are words, and the others numbers."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(header):
        made.add_column(
            printable(name), justify="left" if place < labels else "right", overflow="fold"
        )
    for row in rows:
        made.add_row(*(cell if isinstance(cell, Text) else printable(cell) for cell in row))
    return made


def until_interrupted(steps: Steps[T]) -> tuple[T | None, bool]:
    """Run a job with a progress bar: its result and True, or after Ctrl-C what it has so far."""
    stop = False

    def ask_to_stop(*_: object) -> None:
        # Stopping between steps leaves the partial result whole. A second Ctrl-C does not wait.
        nonlocal stop
        stop = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    screen = console(stderr=True)
    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    before = signal.signal(signal.SIGINT, ask_to_stop)
    try:
        with Progress(
            *columns, console=screen, transient=True, disable=not screen.is_terminal
        ) as bar:
            task, started = bar.add_task("Starting", total=1), time.monotonic()
            while True:
                progress = next(steps)
                text = with_time_left(
                    progress.message, progress.fraction, time.monotonic() - started
                )
                bar.update(task, completed=progress.fraction, description=text)
                if stop:
                    return progress.partial() if progress.partial else None, False
    except StopIteration as end:
        return end.value, True
    finally:
        signal.signal(signal.SIGINT, before)
        steps.close()
