"""The frame around the pages: which one shows, the theme, and short announcements."""

import asyncio
from importlib import import_module
from typing import Any, Protocol

from pyscript import document, when, window
from pyscript.ffi import is_none

from imm.app.browser.kept_work import KeptWork, is_reloading
from imm.app.browser.offline import keep_offline
from imm.app.browser.worker import Worker

_PAGES = ("explore", "fit", "plan")
_ANNOUNCEMENT_SECONDS = 5


class _Shown(Protocol):
    """What the shell asks of a page."""

    def opened(self, gift: object) -> None: ...
    def render(self) -> None: ...
    def request_render(self) -> None: ...
    def has_unsaved_work(self) -> bool: ...
    def has_costly_result(self) -> bool: ...


class Shell:
    def __init__(self) -> None:
        self.worker = Worker()
        self.storage = KeptWork(_PAGES).storage
        self.current: _Shown | None = None
        self._pages: dict[str, _Shown] = {}
        self._dark = window.matchMedia("(prefers-color-scheme: dark)")
        self._followed = ""  # the fragment that the page in view belongs to
        self._announcement: asyncio.TimerHandle | None = None

    @property
    def theme(self) -> str:
        """A key of `imm.plots.theme.THEMES`."""
        return "dark" if self._dark.matches else "light"

    def start(self) -> None:
        self._follow_address()
        when("hashchange", window)(lambda _event: self._follow_address())
        when("beforeunload", window)(self._guard_unsaved_work)
        when("resize", window)(self._repaint)
        when("change", self._dark)(self._repaint)
        document.documentElement.dataset.ready = "true"
        self._offline = asyncio.ensure_future(keep_offline(self.has_unsaved_work))

    def open(self, name: str, gift: object = None) -> None:
        """Go to a page, handing it something from `imm.app.handoffs`."""
        window.history.pushState(None, "", f"#{name}")
        self._followed = window.location.hash
        self._show(name, gift)
        window.scrollTo(0, 0)
        document.querySelector(f"#page-{name} h1").focus()

    def announce(self, text: str) -> None:
        toast = document.getElementById("toast")
        toast.textContent = text
        if self._announcement:
            self._announcement.cancel()
        loop = asyncio.get_event_loop()
        self._announcement = loop.call_later(_ANNOUNCEMENT_SECONDS, toast.replaceChildren)

    def has_unsaved_work(self) -> bool:
        return self.storage.is_writing or any(p.has_unsaved_work() for p in self._pages.values())

    def replace_address(self, fragment: str) -> None:
        """Unless the user has just gone elsewhere: the address changes before its event comes."""
        if window.location.hash == self._followed:
            window.history.replaceState(None, "", f"#{fragment}")
            self._followed = window.location.hash

    def _follow_address(self) -> None:
        self._followed = window.location.hash
        fragment = self._followed.removeprefix("#")
        if fragment in _PAGES or not fragment:
            self._show(fragment or "explore", None)
        elif is_none(document.getElementById(fragment)):
            self._show("explore", fragment)
        elif self.current is None:
            self._show("explore", None)

    def _show(self, name: str, gift: object) -> None:
        document.documentElement.dataset.page = name
        for link in document.querySelectorAll("nav a[data-page]"):
            link.ariaCurrent = "page" if link.dataset.page == name else "false"
        if name not in self._pages:
            # A page's code loads on its first visit, so the explorer starts no later for it.
            self._pages[name] = import_module(f"imm.app.{name}.page").create(self)
        self.current = self._pages[name]
        self.current.opened(gift)
        self.current.render()

    def _repaint(self, _event: Any) -> None:
        if self.current:
            self.current.request_render()

    def _guard_unsaved_work(self, event: Any) -> None:
        # The browser does not tell a reload from the closing of the tab.
        costly = any(page.has_costly_result() for page in self._pages.values())
        if (costly or self.has_unsaved_work()) and not is_reloading():
            event.preventDefault()
