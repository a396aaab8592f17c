"""Long jobs run in short steps, so that a caller can show progress and cancel between them."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar, cast

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Progress:
    """How far a job is. `partial` gives what a caller may show, or keep if it stops here."""

    fraction: float
    message: str
    partial: Callable[[], Any] | None = None


Steps: TypeAlias = Generator[Progress, None, T]
Ticks: TypeAlias = Generator[None, None, T]  # inner work, which pauses with nothing to report


def finish(steps: Generator[U, None, T], watch: Callable[[U], object] | None = None) -> T:
    """Run a job to its end."""
    while True:
        try:
            progress = next(steps)
        except StopIteration as end:
            return cast(T, end.value)
        if watch:
            watch(progress)


def restated(steps: Steps[T], change: Callable[[Progress], U]) -> Generator[U, None, T]:
    """The same job, with each report of its progress changed."""
    with closing(steps):
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                return cast(T, end.value)
            yield change(progress)


def presented(steps: Steps[T], show: Callable[[T], U]) -> Steps[U]:
    """The same job, with its result and any partial result passed through `show`."""

    def restate(progress: Progress) -> Progress:
        if (so_far := progress.partial) is None:
            return progress
        return replace(progress, partial=lambda: None if (got := so_far()) is None else show(got))

    return show((yield from restated(steps, restate)))
