"""Progress in a notebook."""

import sys
import time
from contextlib import closing
from html import escape
from typing import Any, TypeVar

from imm.progress import PAUSE, Progress, Steps, finish, with_time_left

T = TypeVar("T")

_QUIET_SECONDS = 1.0  # a quick job shows nothing


def finish_in_view(steps: Steps[T]) -> T:
    """Run a job to its end. In Jupyter or Colab a long one shows a bar while it runs."""
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        return finish(steps)
    with closing(_Bar(ipython.display)) as bar:
        return finish(steps, bar.show)


class _Bar:
    def __init__(self, display: Any) -> None:
        self._display = display
        self._output: Any = None
        self._started = time.monotonic()
        self._due = _QUIET_SECONDS

    def show(self, progress: Progress) -> None:
        seconds = time.monotonic() - self._started
        if seconds < self._due:
            return
        self._due = seconds + PAUSE
        text = escape(with_time_left(progress.message, progress.fraction, seconds))
        bar = self._display.HTML(f'<progress value="{progress.fraction:.3f}"></progress> {text}')
        if self._output:
            self._output.update(bar)
        else:
            self._output = self._display.display(bar, display_id=True)

    def close(self) -> None:
        if self._output:
            self._output.update(self._display.HTML(""))
