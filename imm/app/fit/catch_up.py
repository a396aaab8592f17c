"""Fetches from the worker the tables and pictures that the view still lacks."""

import asyncio
import time
from typing import Any

from pyscript import document, window
from pyscript.ffi import is_none

from imm.app.browser.files import paint_png
from imm.app.browser.page import Page
from imm.app.browser.worker import WorkerError
from imm.app.fit import requests
from imm.app.fit.records import Failure, Request
from imm.app.fit.remote import Remote
from imm.app.fit.state import FitState, receive_answer
from imm.errors import InputError

_TYPING_PAUSE_SECONDS = 0.4
_QUICK_FIT_SECONDS = 4  # pictures wait this long for a fit, which they would hold up


class CatchUp:
    """One request at a time, each for the newest state, so that none queue up."""

    def __init__(self, page: Page[FitState], remote: Remote) -> None:
        self._page, self._remote = page, remote
        self._running = False
        self._typed_at = self._fit_started_at = 0.0

    def note_typing(self) -> None:
        self._typed_at = time.monotonic()

    def note_fit(self) -> None:
        self._fit_started_at = time.monotonic()

    def start(self) -> None:
        if not self._running:
            self._running = True
            self._page.spawn(self._run())

    async def _run(self) -> None:
        page = self._page
        try:
            while page.shell.current is page:
                if (pause := self._typed_at + _TYPING_PAUSE_SECONDS - time.monotonic()) > 0:
                    await asyncio.sleep(pause)
                elif wanted := self._unanswered():
                    await self._fetch(wanted[0])
                elif stale := self._stale_canvases():
                    await self._fetch(*stale[0])
                else:
                    break
        finally:
            self._running = False

    async def _fetch(self, request: Request, canvas: Any = None) -> None:
        try:
            if canvas is not None:
                return await self._draw(request, canvas)
            answer = await self._remote.ask(self._page.state, request)
        except (InputError, WorkerError) as error:
            answer = Failure(str(error), refused=isinstance(error, InputError))
        return self._page.set(receive_answer(self._page.state, request, answer))

    def _look(self, canvas: Any) -> tuple[str, str, int, float]:
        return "png", self._page.shell.theme, canvas.clientWidth, window.devicePixelRatio

    def _figures_wait(self) -> bool:
        running = self._page.state.run is not None
        return running and time.monotonic() < self._fit_started_at + _QUICK_FIT_SECONDS

    def _unanswered(self) -> list[Request]:
        waiting = ("plots", "axes") * self._figures_wait()
        return [each for each in requests.unanswered(self._page.state) if each.task not in waiting]

    def _stale_canvases(self) -> list[tuple[Request, Any]]:
        state = self._page.state
        if self._figures_wait():
            return []
        return [
            (request, canvas)
            for name, request in requests.pictures(state).items()
            if request not in state.answers
            and not is_none(canvas := document.getElementById(name))
            and canvas.clientWidth
            and canvas.getAttribute("data-drawn") != repr(self._look(canvas))
        ]

    async def _draw(self, request: Request, canvas: Any) -> None:
        look = self._look(canvas)
        png, alternative = await self._remote.ask(self._page.state, request, look)
        await paint_png(canvas, png)
        canvas.setAttribute("data-drawn", repr(look))
        canvas.setAttribute("aria-label", alternative)
