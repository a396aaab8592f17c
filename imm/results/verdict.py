"""The words of a fit's predictive check."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Verdict:
    """`text` is empty if there was no check."""

    text: str = ""
    misses: bool = False

    def __str__(self) -> str:
        return self.text


class Pending:
    """A check that runs when it is first asked for, so that a fit in a loop never pays for it."""

    def __init__(self, check: Callable[[], Verdict] = Verdict) -> None:
        self._check = check

    @classmethod
    def of(cls, verdict: Verdict) -> "Pending":
        return cls(lambda: verdict)

    @cached_property
    def verdict(self) -> Verdict:
        found, self._check = self._check(), Verdict  # which lets go of the trials
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return Pending.of, (self.verdict,)
