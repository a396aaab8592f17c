"""The page's side of the worker, which holds scipy and pandas and does all long work."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from imm.app.browser.helpers import Helpers
from imm.app.browser.process import Process
from imm.app.browser.process import WorkerError as WorkerError
from imm.app.browser.process import WorkerLostError as WorkerLostError
from imm.errors import InputError

_PARTIAL_EVERY_SECONDS = 1.0


@dataclass
class Watch:
    """Follows one job. Set `cancelled` to stop it; the call then returns its partial result."""

    on_progress: Callable[[float, str], object]
    on_partial: Callable[[Any], object] | None = None
    cancelled: bool = False


class Worker:
    def __init__(self) -> None:
        self._process: Process | None = None
        self._lives = 0
        self._jobs = itertools.count()

    @property
    def life(self) -> int:
        """Changes when the worker is replaced: what an earlier life held must be sent again."""
        self._alive()
        return self._lives

    def _alive(self) -> Process:
        if self._process is None or self._process.lost.done():
            self._lives += 1
            self._process = Process()
            self._helpers = Helpers(self._process)
        return self._process

    async def call(self, task: str, *arguments: object, watch: Watch | None = None) -> Any:
        """Run "module:function" in the worker. Raises `InputError` or `WorkerError`."""
        process, job = self._alive(), next(self._jobs)
        helpers = self._helpers
        reply = await process.ask("start", job, task, arguments)
        next_partial = 0.0
        while reply.kind == "working":
            helpers.follow(reply.offers)
            wants_partial = False
            if watch:
                watch.on_progress(reply.fraction, reply.message)
                if watch.on_partial and reply.value is not None:
                    watch.on_partial(reply.value)
                    next_partial = time.monotonic() + _PARTIAL_EVERY_SECONDS
                wants_partial = watch.on_partial is not None and time.monotonic() > next_partial
            request = ("cancel", job) if watch and watch.cancelled else ("step", job, wants_partial)
            reply = await process.ask(*request)
        helpers.follow(reply.offers)
        if reply.kind == "refused":
            raise InputError(reply.message)
        if reply.kind == "failed":
            raise WorkerError(reply.message)
        return reply.value
