"""The worker's side of a call: run a function by name, a slice of time at once.

Requests and replies are pickled. Both ends are this same release, in one browser tab, and
nothing from a link or a file is ever unpickled.
"""

import pickle
import time
import traceback
from collections.abc import Generator, Mapping
from importlib import import_module
from typing import Any, Literal, NamedTuple

from imm.errors import InputError
from imm.offers import BOARD
from imm.progress import Progress, Steps, restated

_SLICE_SECONDS = 0.1


class Reply(NamedTuple):
    kind: Literal["done", "working", "refused", "failed"]
    value: Any = None
    fraction: float = 0.0
    message: str = ""
    offers: Mapping[int, bool] = {}  # that are unfinished, and whether each is taken


_running: dict[int, tuple[Steps[Any], Progress]] = {}


def start(job: int, task: str, arguments: tuple[Any, ...]) -> Reply:
    """`task` is "module:function". The function returns plain data, or `Steps` that end in it."""
    module, function = task.split(":")
    outcome = getattr(import_module(module), function)(*arguments)
    if not isinstance(outcome, Generator):
        return Reply("done", outcome)
    _running[job] = outcome, Progress(0, "Starting")
    return step(job, False)


def step(job: int, with_partial: bool) -> Reply:
    steps, _ = _running.pop(job)
    until = time.perf_counter() + _SLICE_SECONDS
    try:
        progress = next(steps)
        while time.perf_counter() < until:
            progress = next(steps)
    except StopIteration as end:
        return Reply("done", end.value)
    _running[job] = steps, progress
    partial = progress.partial() if with_partial and progress.partial else None
    return Reply("working", partial, progress.fraction, progress.message)


def cancel(job: int) -> Reply:
    steps, progress = _running.pop(job)
    partial = progress.partial() if progress.partial else None
    steps.close()
    return Reply("done", partial)


def drop(job: int) -> Reply:
    _running.pop(job)[0].close()
    return Reply("done")


def exchange(finished: Mapping[int, bytes]) -> Reply:
    """Take a helper's results, and lend it the next piece."""
    for number, result in finished.items():
        BOARD.hand_in(number, pickle.loads(result))
    if lent := BOARD.lend():
        number, offer = lent
        return Reply("done", (number, pickle.dumps((offer.work, offer.piece))))
    return Reply("done")


def do_piece(packed: bytes) -> Steps[bytes]:
    """A helper's job."""
    work, piece = pickle.loads(packed)
    return pickle.dumps((yield from restated(work(piece), lambda _: Progress(0, "Helping"))))


_VERBS: dict[str, Any] = {verb.__name__: verb for verb in (start, step, cancel, drop, exchange)}


def _packed(reply: Reply) -> bytes:
    return pickle.dumps(reply._replace(offers=BOARD.unfinished()))


def answer(request: bytes) -> bytes:
    verb, *arguments = pickle.loads(request)
    try:
        return _packed(_VERBS[verb](*arguments))
    except InputError as error:
        return _packed(Reply("refused", message=str(error)))
    except MemoryError:
        reason = "The browser ran out of memory. Use fewer trials, or the Python package."
        return _packed(Reply("failed", message=reason))
    except Exception as error:
        traceback.print_exc()
        reason = f"This is a fault in imm, not in your input: {type(error).__name__}: {error}"
        return _packed(Reply("failed", message=reason))
