"""Telling the user whether the site is stored for offline use, and offering a new release."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pyodide.ffi import JsException
from pyscript import document, when, window
from pyscript.ffi import is_none

from imm.app.browser.dom import Mount
from imm.app.browser.kept_work import reload
from imm.app.html import Node, h
from imm.app.widgets import button

_SAVING = h("span", "Saving for offline use…")
_READY = h("span.ready", "Ready offline")
_REFUSED = h("span", "Online only: this browser refuses storage")
_FAILED = h(
    "span", "Not saved for offline use: the download broke off or storage is full. ",
    button("Try again", "store"),
)  # fmt: skip
_UPDATE = h("span", "A new release is ready. ", button("Update", "update", kind="primary"))
_BUSY = h("span", "Finish and save your work first. ", button("Update anyway", "force-update"))


class _Offline:
    def __init__(self, container: Any, has_unsaved_work: Callable[[], bool]) -> None:
        self._container = container
        self._has_unsaved_work = has_unsaved_work
        self._registration: Any = None
        self._updating = False
        self._outdated = False
        status = document.getElementById("offline")
        self._mount = Mount(status)
        when("click", status)(self._clicked)
        when("controllerchange", container)(self._replaced)
        when("visibilitychange", document)(self._look_for_release)

    async def store(self) -> None:
        self._mount.show(_SAVING)
        # sw.js keeps only the explorer's files for a scope that is not the whole site.
        embedded = document.documentElement.hasAttribute("data-embed")
        scope = window.location.href.partition("#")[0] if embedded else "./"
        try:
            self._registration = await self._container.register("sw.js", scope=scope)
        except JsException as error:
            denied = error.name in ("SecurityError", "NotSupportedError")
            self._mount.show(_REFUSED if denied else _FAILED)
            return
        if not embedded:
            # Or Safari drops a site's files after a week unused. WebKitGTK cannot be asked.
            with suppress(AttributeError):
                window.navigator.storage.persist()
        when("updatefound", self._registration)(self._watch_install)
        self._watch_install(None)
        if not is_none(self._container.controller):
            self._container.controller.postMessage(document.documentElement.dataset.release)
            await self._look_for_release(None)

    def _watch_install(self, _event: Any) -> None:
        if not is_none(self._registration.installing):
            when("statechange", self._registration.installing)(self._state_changed)
        self._mount.show(self._status())

    def _state_changed(self, event: Any) -> None:
        failed = event.target.state == "redundant" and is_none(self._registration.active)
        self._mount.show(_FAILED if failed else self._status())

    def _status(self) -> Node:
        if is_none(self._registration.active):
            return _SAVING
        self._outdated |= not is_none(self._registration.waiting)
        return _UPDATE if self._outdated else _READY

    async def _look_for_release(self, _event: Any) -> None:
        if self._registration and not document.hidden:
            try:
                await self._registration.update()
            except JsException:
                return  # offline: the stored release carries on

    async def _clicked(self, event: Any) -> None:
        action = event.target.getAttribute("data-action")
        if action == "store":
            await self.store()
        elif action == "update" and self._has_unsaved_work():
            self._mount.show(_BUSY)
        elif action in ("update", "force-update"):
            self._updating = True
            if is_none(self._registration.waiting):  # another tab has switched already
                reload()
            else:
                self._registration.waiting.postMessage("take over")

    def _replaced(self, _event: Any) -> None:
        if self._updating:
            reload()


async def keep_offline(has_unsaved_work: Callable[[], bool]) -> None:
    try:
        container = window.navigator.serviceWorker
    except (AttributeError, JsException):  # not a secure address, or a sandboxed frame
        Mount(document.getElementById("offline")).show(_REFUSED)
    else:
        await _Offline(container, has_unsaved_work).store()
