"""The worker's entry point."""

import asyncio
import gc
import os

import archives  # noqa: F401
import js
from pyodide.ffi import JsException, create_once_callable, to_js

from imm.app import dispatch
from imm.offers import BOARD

BOARD.is_open = True

# Every job needs these, and the page may not be ready to ask yet. Imports make no garbage.
gc.disable()
import imm.fitting.fit  # noqa: E402, F401

gc.freeze()
gc.enable()


def answer(request):
    return to_js(dispatch.answer(request.to_bytes()))


async def lifeline():
    """Take a lock for life and give its name, or nothing where the browser refuses locks."""
    name, held = f"imm-{os.urandom(8).hex()}", asyncio.Future()

    def hold(_lock):
        held.set_result(name)
        return js.Promise.race(to_js([]))  # never settles

    try:
        js.navigator.locks.request(name, create_once_callable(hold)).catch(
            lambda _error: held.set_result("")
        )
    except (AttributeError, JsException):
        return ""
    return await held


__export__ = ["answer", "lifeline"]
