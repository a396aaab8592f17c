"""Long jobs run in short steps, so that a caller can show progress and cancel between them."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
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
