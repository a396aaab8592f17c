"""A worker, as the page starts it, asks it and finds it dead."""

import asyncio
import pickle
from typing import Any

from pyodide.ffi import JsException, create_once_callable
from pyscript import window, workers
from pyscript.ffi import to_js

from imm.app.dispatch import Reply


class WorkerError(Exception):
    """The work failed through no fault of the user's input. The message is fit to show."""


class WorkerLostError(WorkerError):
    """The worker is gone, with all that it held. The next call starts a new one."""


class Process:
    """One life of a worker."""

    def __init__(self) -> None:
        self._script = window.immWorker()
        self.lost: asyncio.Future[None] = asyncio.Future()
        self._ready = asyncio.ensure_future(self._connect())

    async def _connect(self) -> Any:
        functions = await workers[self._script.getAttribute("name")]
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
