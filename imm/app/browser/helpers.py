"""Further workers, which take pieces that the first one offers (`imm.offers`)."""

import asyncio
import time
from collections.abc import Mapping

from pyscript import window

from imm.app.browser.process import Process, WorkerLostError

_WORTH_HELP_SECONDS = 0.7  # a helper takes seconds to start, so a quick job gets none
_IDLE_SECONDS = 20  # after which a helper gives its memory back
_MOST_HELPERS = 5


def _room_for_helpers() -> int:
    navigator = window.navigator
    # Only Chromium tells the gigabytes. Phones and tablets end a tab that takes much.
    gigabytes = getattr(navigator, "deviceMemory", 2 if navigator.maxTouchPoints > 1 else 4)
    return int(min(navigator.hardwareConcurrency - 1, gigabytes - 2, _MOST_HELPERS))


class Helpers:
    def __init__(self, first: Process) -> None:
        self._first = first
        self._room = _room_for_helpers()
        self._running: set[asyncio.Task[None]] = set()
        self._offers: Mapping[int, bool] = {}
        self._free = 0
        self._offered_since = 0.0

    def follow(self, offers: Mapping[int, bool]) -> None:
        """Hear of the unfinished offers, and whether each is taken."""
        if not self._free:
            self._offered_since = time.monotonic()
        self._offers, self._free = offers, len(offers) - sum(offers.values())
        is_long = time.monotonic() - self._offered_since > _WORTH_HELP_SECONDS
        if is_long and len(self._running) < min(self._room, self._free):
            task = asyncio.ensure_future(self._help())
            self._running.add(task)
            task.add_done_callback(self._running.discard)

    async def _help(self) -> None:
        helper = Process()
        try:
            await helper.ask("exchange", {})  # it takes no piece before it can begin
            while await self._work_appears():
                await self._take_offers(helper)
        except WorkerLostError:
            self._room -= 1  # most likely memory is short
        finally:
            helper.end()

    async def _work_appears(self) -> bool:
        until = time.monotonic() + _IDLE_SECONDS
        while not self._free and time.monotonic() < until:
            await asyncio.sleep(0.05)
        return self._free > 0

    async def _take_offers(self, helper: Process) -> None:
        finished: dict[int, bytes] = {}
        while True:
            lent = await self._first.ask("exchange", finished)
            self.follow(lent.offers)
            if lent.value is None:
                return
            number, piece = lent.value
            reply = await helper.ask("start", number, "imm.app.dispatch:do_piece", (piece,))
            while reply.kind == "working" and number in self._offers:
                reply = await helper.ask("step", number, False)
            if reply.kind == "working":
                await helper.ask("drop", number)
            # After a failure the first worker does the piece itself, and tells the user.
            finished = {number: reply.value} if reply.kind == "done" else {}
