"""The header's word on whether work is kept, and its Clear button."""

from typing import Any

from pyscript import document, when, window

from imm.app.browser.storage import Storage

_QUESTION = "Remove this tab's trials, fits, plans and answers? Saved files are not touched."


class KeptWork:
    def __init__(self, pages: tuple[str, ...]) -> None:
        self.storage = Storage(self._tell)
        self._pages = pages
        clear = document.getElementById("clear")
        clear.disabled = False
        when("click", clear)(self._clear)
        when("visibilitychange", document)(self._renew)

    def _tell(self) -> None:
        document.documentElement.toggleAttribute("data-unkept", bool(self.storage.refused))

    def _renew(self, _event: Any) -> None:
        if not document.hidden:
            self.storage.renew()

    async def _clear(self, _event: Any) -> None:
        if window.confirm(_QUESTION):
            await self.storage.clear(self._pages)
            # A new load also ends the worker, with all that it holds.
            window.history.replaceState(None, "", f"#{document.documentElement.dataset.page}")
            reload()


def reload() -> None:
    """Load the page again without the browser's prompt: the user has chosen this."""
    document.documentElement.toggleAttribute("data-reloading", True)
    window.location.reload()


def is_reloading() -> bool:
    return bool(document.documentElement.hasAttribute("data-reloading"))
