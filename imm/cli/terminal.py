"""Progress bars and tables for the commands."""

import signal
import time
from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.text import Text

from imm.progress import Steps, with_time_left
from imm.results.tables.render import as_text
from imm.results.tables.table import Table

T = TypeVar("T")


def console(stderr: bool = False) -> Console:
    """Users' names are never read as markup, and piped tables are never cut to a width."""
    plain = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not plain.is_terminal:
        plain.width = 1000
    return plain


def show(parts: Iterable[str | Table], to_stderr: bool = False) -> None:
    """Sentences and tables, without control characters. Warnings are yellow."""
    screen = console(to_stderr)
    text = as_text(parts, most_rows=200, width=screen.width)
    shown = Text("".join(c if c.isprintable() or c == "\n" else " " for c in text))
    shown.highlight_regex("(?m)^! .*", "yellow")
    screen.print(shown, end="\n\n")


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
