"""Calls to the worker. A restarted worker is first sent the trials and fits that it lacks."""

import asyncio
import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from imm.app.browser.worker import Watch, Worker, WorkerError, WorkerLostError
from imm.app.fit.records import Example, Files, Outcome, Request, Upload
from imm.app.fit.state import FitState
from imm.design.analysis import Analysis


class Remote:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._keys = map(str, itertools.count(1))
        self._held: dict[str, int] = {}  # by key, the life of the worker that got it
        self._one_at_a_time = asyncio.Lock()

    async def call(self, task: str, *arguments: object, watch: Watch | None = None) -> Any:
        return await self._worker.call(f"imm.app.fit.worker.tasks:{task}", *arguments, watch=watch)

    async def _hold(self, key: str, task: str, *arguments: object) -> Any:
        life = self._worker.life
        answer = await self.call(task, key, *arguments)
        self._held[key] = life
        return answer

    async def read(self, files: Files, given: Mapping[str, Any], example: Example | None) -> Upload:
        key = next(self._keys)
        return Upload(key, files, given, example, await self._hold(key, "read", files, given))

    async def reopen(self, saved: bytes) -> Outcome:
        fit: Outcome = await self._hold(next(self._keys), "reopen", saved)
        return fit

    async def fit(self, state: FitState, request: Request, watch: Watch) -> Outcome | None:
        key, life = next(self._keys), self._worker.life
        fit: Outcome | None = await self.ask(state, request, key, watch=watch)
        self._held[key] = life
        return fit

    async def expect(self, state: FitState, analyses: Sequence[Analysis]) -> None:
        """Announce the fits to come, so that other workers can begin them."""
        data = state.loaded.key if state.loaded and analyses else ""
        with suppress(WorkerError):  # the fits themselves will meet it and say so
            await self.ask(state, Request("expect", data, (), tuple(analyses)))

    async def ask(
        self, state: FitState, request: Request, *more: object, watch: Watch | None = None
    ) -> Any:
        """`state` is the one that the request was made from."""
        async with self._one_at_a_time:
            if state.loaded and request.data and self._lacks(request.data):
                await self._hold(request.data, "read", state.loaded.files, state.loaded.given)
            for fit in state.fits:
                if fit.key in request.fits and self._lacks(fit.key):
                    await self._hold(fit.key, "reopen", fit.saved)
        task, data, fits, arguments = request
        return await self.call(task, data, fits, *arguments, *more, watch=watch)

    def _lacks(self, key: str) -> bool:
        return self._held.get(key) != self._worker.life

    async def release(self, state: FitState) -> None:
        """Free the worker's memory of whatever the state has let go."""
        async with self._one_at_a_time:
            used = {each.key for each in (state.loaded, *state.fits) if each}
            unused = self._held.keys() - used
            self._held = {key: life for key, life in self._held.items() if key in used}
            with suppress(WorkerLostError):  # then it holds nothing
                await self.call("forget", unused)
