"""Pieces of work that a browser's worker offers to other workers, and does itself if none helps.

It never waits for a helper, so one that is slow or dies costs nothing.
"""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


@dataclass(eq=False)
class Offer(Generic[U, T]):
    work: Callable[[Any], Generator[U, None, T]]
    piece: object
    is_taken: bool = False
    results: list[T] = field(default_factory=list)

    def steps(self) -> Generator[U, None, T]:
        """Do the work here, until it ends or a helper hands in the result."""
        self.is_taken = True
        with closing(self.work(self.piece)) as steps:
            while not self.results:
                try:
                    yield next(steps)
                except StopIteration as end:
                    self.results.append(end.value)
        return self.results[0]


class Board:
    """The offers that stand, by number. Helpers get the oldest first."""

    def __init__(self) -> None:
        self.is_open = False  # only where somebody may come to help
        self._offers: dict[int, Offer[Any, Any]] = {}
        self._numbers = itertools.count()

    @contextmanager
    def offering(
        self, work: Callable[[Any], Generator[U, None, T]], pieces: Iterable[object]
    ) -> Iterator[list[Offer[U, T]]]:
        offers = {next(self._numbers): Offer(work, piece) for piece in pieces}
        self._offers |= offers
        try:
            yield list(offers.values())
        finally:
            for number in offers:
                del self._offers[number]

    def unfinished(self) -> dict[int, bool]:
        """Whether each is taken."""
        return {number: each.is_taken for number, each in self._offers.items() if not each.results}

    def lend(self) -> tuple[int, Offer[Any, Any]] | None:
        for number, offer in self._offers.items():
            if not offer.is_taken:
                offer.is_taken = True
                return number, offer
        return None

    def hand_in(self, number: int, result: object) -> None:
        if offer := self._offers.get(number):
            offer.results.append(result)


BOARD = Board()
