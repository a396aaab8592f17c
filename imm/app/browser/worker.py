"""The page's side of the worker, which holds scipy and pandas and does all long work."""

import asyncio
import itertools
import json
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pyodide.ffi import JsException, create_once_callable
from pyscript import config, document, window, workers
from pyscript.ffi import to_js

from imm.app.dispatch import Reply
from imm.errors import InputError

_PARTIAL_EVERY_SECONDS = 1.0


class WorkerError(Exception):
    """The work failed through no fault of the user's input. The message is fit to show."""


class WorkerLostError(WorkerError):
    """The worker is gone, with all that it held. The next call starts a new one."""


@dataclass
class Watch:
    """Follows one job. Set `cancelled` to stop it; the call then returns its partial result."""

    on_progress: Callable[[float, str], object]
    on_partial: Callable[[Any], object] | None = None
    cancelled: bool = False


class _Process:
    """One life of the worker."""

    def __init__(self, number: int) -> None:
        self._name = f"imm-worker-{number}"
        settings = (
            config | config["worker"] | {"files": config["files"] | config["worker"]["files"]}
        )
        self._script = document.createElement("script")
        for name, value in {
            "type": "py",
            "src": settings["script"],
            "worker": "",
            "name": self._name,
            "config": json.dumps(settings),
        }.items():
            self._script.setAttribute(name, value)
        document.body.append(self._script)
        self.lost: asyncio.Future[None] = asyncio.Future()
        self._ready = asyncio.ensure_future(self._connect())

    async def _connect(self) -> Any:
        functions = await workers[self._name]
        # The worker holds this lock for life, so getting it means that the worker has died.
        if lock := await functions.lifeline():
            window.navigator.locks.request(lock, create_once_callable(lambda _lock: self.end()))
        return functions

    def end(self) -> None:
        if not self.lost.done():
            self.lost.set_result(None)
            self._script.xworker.terminate()
            self._script.remove()

    async def ask(self, *request: object) -> Reply:
        reply = asyncio.ensure_future(self._exchange(pickle.dumps(request)))
        either: list[asyncio.Future[Any]] = [reply, self.lost]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if reply.done() and not isinstance(reply.exception(), JsException):
            return reply.result()
        reply.cancel()
        started = self._ready.done() and not self._ready.exception()
        self.end()
        raise WorkerLostError(
            "The background worker stopped, perhaps for lack of memory. Try again."
            if started
            else "The fitting tools could not be downloaded. Check the connection and try again."
        )

    async def _exchange(self, request: bytes) -> Reply:
        functions = await asyncio.shield(self._ready)
        reply: Reply = pickle.loads((await functions.answer(to_js(request))).to_bytes())
        return reply


class Worker:
    def __init__(self) -> None:
        self._process: _Process | None = None
        self._lives = 0
        self._jobs = itertools.count()

    @property
    def life(self) -> int:
        """Changes when the worker is replaced: what an earlier life held must be sent again."""
        self._alive()
        return self._lives

    def _alive(self) -> _Process:
        if self._process is None or self._process.lost.done():
            self._lives += 1
            self._process = _Process(self._lives)
        return self._process

    async def call(self, task: str, *arguments: object, watch: Watch | None = None) -> Any:
        """Run "module:function" in the worker. Raises `InputError` or `WorkerError`."""
        process, job = self._alive(), next(self._jobs)
        reply = await process.ask("start", job, task, arguments)
        next_partial = 0.0
        while reply.kind == "working":
            wants_partial = False
            if watch:
                watch.on_progress(reply.fraction, reply.message)
                if watch.on_partial and reply.value is not None:
                    watch.on_partial(reply.value)
                    next_partial = time.monotonic() + _PARTIAL_EVERY_SECONDS
                wants_partial = watch.on_partial is not None and time.monotonic() > next_partial
            request = ("cancel", job) if watch and watch.cancelled else ("step", job, wants_partial)
            reply = await process.ask(*request)
        if reply.kind == "refused":
            raise InputError(reply.message)
        if reply.kind == "failed":
            raise WorkerError(reply.message)
        return reply.value
