"""The base class of the pages: one state, redrawn at most once a frame."""

import asyncio
import traceback
from collections.abc import Coroutine
from typing import Any, ClassVar, Generic, TypeVar

from pyscript import document, when, window
from pyscript.ffi import create_proxy, is_none

from imm.app.browser.dom import Mount
from imm.app.browser.shell import Shell
from imm.app.html import Node

State = TypeVar("State")


class Page(Generic[State]):
    name: ClassVar[str]

    def __init__(self, shell: Shell, state: State) -> None:
        self.shell = shell
        self.state = state
        self.root = document.getElementById(f"{self.name}-app")
        self._mount = Mount(self.root)
        self._frame_requested = False
        self._on_frame = create_proxy(lambda _time: self.render())
        self._tasks: set[asyncio.Task[None]] = set()
        when("click", self.root)(self._clicked)
        when("input", self.root)(self._edited)

    def view(self) -> Node:
        raise NotImplementedError

    def act(self, action: str, value: str) -> None:
        """A button was pressed."""

    def edit(self, name: str, value: str) -> None:
        """A field changed."""

    def paint(self) -> None:
        """Draw the canvases. Called after each render, and when the width or theme changes."""

    def opened(self, gift: object) -> None:
        """The page came into view, perhaps with something from `imm.app.handoffs`."""

    def has_unsaved_work(self) -> bool:
        """Whether a reload now would lose something."""
        return self.has_costly_result() and self.name in self.shell.storage.refused

    def has_costly_result(self) -> bool:
        """Whether closing the tab would lose a result that took long and is in no file."""
        return False

    def set(self, state: State) -> None:
        self.state = state
        self.request_render()

    def request_render(self) -> None:
        if not self._frame_requested:
            self._frame_requested = True
            window.requestAnimationFrame(self._on_frame)

    def render(self) -> None:
        self._frame_requested = False
        self._mount.show(self.view())
        if self.shell.current is self:
            self.paint()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run something in the background. A failure that it does not handle is shown."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            traceback.print_exception(error)
            self.shell.announce(f"Something went wrong: {error}")

    async def copy(self, text: str, what: str) -> None:
        try:
            await window.navigator.clipboard.writeText(text)
        except Exception:
            # Frames are often denied the clipboard.
            window.prompt(f"Copy the {what} from here:", text)
        else:
            self.shell.announce(f"The {what} is copied.")

    def _clicked(self, event: Any) -> None:
        pressed = event.target.closest("[data-action]")
        if is_none(pressed):
            return
        if pressed.dataset.action == "copy-code":
            code = pressed.closest(".code").querySelector("code").textContent
            self.spawn(self.copy(code, "code"))
        else:
            self.act(pressed.dataset.action, pressed.value)

    def _edited(self, event: Any) -> None:
        control = event.target
        if control.type != "file":
            unticked = control.type == "checkbox" and not control.checked
            self.edit(control.name, "" if unticked else control.value)
