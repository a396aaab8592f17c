"""Long jobs run in short steps, so that a caller can show progress and cancel between them."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar, cast

from imm.offers import BOARD

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")
Piece = TypeVar("Piece")

PAUSE = 0.1  # seconds between reports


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


def restated(steps: Generator[V, None, T], change: Callable[[V], U]) -> Generator[U, None, T]:
    """The same job, with each report of its progress changed."""
    with closing(steps):
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                return cast(T, end.value)
            yield change(progress)


def share_out(
    work: Callable[[Piece], Generator[U, None, T]],
    pieces: Iterable[Piece],
    done: list[T],
    report: Callable[[U | None], Progress],
    executor: Executor | None = None,
) -> Steps[None]:
    """Do `work` on independent pieces, and append their results to `done` in the pieces' order.

    `report` gets each step of a piece that runs here, and None when a piece has ended or an
    executor is awaited. An executor needs `work` and the pieces to pickle. Closing the job
    cancels the pieces that have not begun. In a browser, other workers may take some of the pieces.
    """
    if executor is None and BOARD.is_open:
        with BOARD.offering(work, pieces) as offers:
            for due in offers:
                while not due.results:
                    mine = next((offer for offer in offers if not offer.is_taken), due)
                    yield from restated(mine.steps(), report)
                done.append(due.results[0])
                yield report(None)
        return
    if executor is None:
        for piece in pieces:
            done.append((yield from restated(work(piece), report)))
            yield report(None)
        return
    futures = [executor.submit(_whole, work, piece) for piece in pieces]
    try:
        for future in futures:
            # Ctrl-C also ends a pool's workers: the caller can stop before their error is raised.
            while not future.done():
                wait([future], PAUSE)
                yield report(None)
            done.append(future.result())
            yield report(None)
    finally:
        for future in futures:
            future.cancel()


def _whole(work: Callable[[Piece], Generator[U, None, T]], piece: Piece) -> T:
    return finish(work(piece))


def with_time_left(message: str, fraction: float, seconds: float) -> str:
    """Add an estimate from the pace so far, unless it is too early to tell."""
    if seconds < 2 or not 0 < fraction < 1:
        return message
    left = seconds * (1 - fraction) / fraction
    span = f"{left / 60:.0f} min" if left > 90 else f"{max(left, 1):.0f} s"
    return f"{message}, about {span} left"


def presented(steps: Steps[T], show: Callable[[T], U]) -> Steps[U]:
    """The same job, with its result and any partial result passed through `show`."""

    def restate(progress: Progress) -> Progress:
        if (so_far := progress.partial) is None:
            return progress
        return replace(progress, partial=lambda: None if (got := so_far()) is None else show(got))

    return show((yield from restated(steps, restate)))
