"""The Explore page's event handlers and drawing loop."""

import asyncio
import math
import time
from dataclasses import replace
from random import Random
from typing import Any

from pyscript import document, when, window
from pyscript.ffi import create_proxy, is_none

from imm.app.browser.files import download
from imm.app.browser.page import Page
from imm.app.browser.shell import Shell
from imm.app.explore import arrangement, drawings, game, kept, link
from imm.app.explore.canvases import Canvases
from imm.app.explore.figures import figures_of
from imm.app.explore.scene import Scene
from imm.app.explore.state import (
    State,
    edited,
    from_fit,
    pressed,
    settled,
    with_answers,
    with_display,
)
from imm.app.explore.view import view
from imm.app.handoffs import ModelSetting
from imm.app.html import Node
from imm.display import Place, angle_of
from imm.errors import InputError
from imm.plots.theme import LIGHT

# During a drag, the address and any code that is out of sight wait for a pause this long.
_PAUSE_SECONDS = 0.1


class ExplorePage(Page[State]):
    name = "explore"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, State())
        self._rng = Random()
        self._canvases = Canvases()
        self._is_embedded = document.documentElement.hasAttribute("data-embed")
        self._arrangement = arrangement.WIDE
        self._arrange()
        when("resize", window)(lambda _event: self._arrange())
        self._scene = Scene(self.state)
        self._held: tuple[str, int, Place] | None = None  # surface, item, and where it was gripped
        self._listed = self.state
        self._changed_at = 0.0
        self._in_motion = self._code_is_visible = False
        self._game_timer: asyncio.TimerHandle | None = None
        self._cued_at = 0.0
        self._watcher: Any = None
        when("pointerdown", self.root)(self._grip)
        when("pointermove", self.root)(self._move)
        when("pointerup", self.root)(self._release)
        when("pointercancel", self.root)(self._release)
        when("keydown", self.root)(self._key)
        when("focusout", self.root)(self._left_field)
        when("touchstart", self.root, passive=False)(self._hold_scrolling)
        self._was_given = self._is_restored = False
        # The embeds in one article would share their storage.
        if not self._is_embedded:
            self.spawn(self._restore())

    def view(self) -> Node:
        if self._scene.state is not self.state:
            self._scene = Scene(self.state)
        if self._code_is_visible or not self._in_motion:
            self._listed = self.state
        return view(self._scene, self._listed, self._arrangement)

    def _arrange(self) -> None:
        fitting = arrangement.for_screen(lambda q: window.matchMedia(q).matches, self._is_embedded)
        if fitting != self._arrangement:
            self._arrangement, self._canvases = fitting, Canvases()

    def paint(self) -> None:
        self._canvases.paint(figures_of(self._scene), self.shell.theme)
        if self._watcher is None:
            self._watcher = window.IntersectionObserver.new(create_proxy(self._code_scrolled))
            self._watcher.observe(self.root.querySelector(".listings"))

    def set(self, state: State) -> None:
        super().set(state)
        self._in_motion = self._changed_at > 0
        self._changed_at = time.monotonic()
        if not self._in_motion:
            self.spawn(self._catch_up())

    def opened(self, gift: object) -> None:
        self._was_given |= gift is not None
        if isinstance(gift, ModelSetting):
            self.set(with_answers(from_fit(gift), self.state.game))
        elif isinstance(gift, str) and gift != link.encode(self.state):
            self.set(with_answers(link.decode(gift), self.state.game))
        elif gift is None and self.state != State():
            self.set(self.state)

    def has_unsaved_work(self) -> bool:
        return self.state.game is not None and self.name in self.shell.storage.refused

    async def _restore(self) -> None:
        try:
            if parts := await self.shell.storage.kept(self.name):
                self.set(kept.restored(self.state, parts, with_link=not self._was_given))
        except InputError as error:
            self.shell.announce(str(error))
        self._is_restored = True

    def _keep(self) -> None:
        if self._is_restored:
            self.shell.storage.keep(self.name, kept.to_store(self.state))

    def _left_field(self, _event: Any) -> None:
        self.state = settled(self.state)

    def edit(self, name: str, value: str) -> None:
        self.set(edited(self.state, name, value))

    def act(self, action: str, value: str) -> None:
        state = self.state
        if action == "download-figure":
            name, kind = value.split(".")
            width = 640 if name in ("errors", "mechanism", "across") else 300
            download(f"imm-{value}", figures_of(self._scene)[name].file(kind, LIGHT, width))
        elif action == "copy-link":
            self.spawn(self.copy(self._full_page(), "link"))
        elif action == "plan":
            setting = state.setting
            self.shell.open(
                "plan",
                ModelSetting(
                    setting.model_name,
                    setting.values,
                    setting.display.set_size,
                    None,
                    setting.collapse_form,
                ),
            )
        elif action == "play":
            self._play(game.next_trial(state.game, state.setting.display.set_size, self._rng))
        elif action == "stop-playing" and state.game:
            self._play(replace(state.game, playing=False))
        elif action == "send-to-fit" and state.game:
            self.shell.open("fit", game.as_file(state.game))
        else:
            self.set(pressed(state, action, self._rng))

    def _full_page(self) -> str:
        return f"{window.location.origin}{window.location.pathname}#{link.encode(self.state)}"

    async def _catch_up(self) -> None:
        while (left := self._changed_at + _PAUSE_SECONDS - time.monotonic()) > 0:
            await asyncio.sleep(left)
        self._changed_at, self._in_motion = 0.0, False
        self.request_render()
        self._keep()
        self.root.querySelector(".full-page").href = self._full_page()
        if self.shell.current is self:
            self.shell.replace_address(link.encode(self.state))

    def _code_scrolled(self, entries: Any, _watcher: Any) -> None:
        self._code_is_visible = entries[-1].isIntersecting

    def _hold_scrolling(self, event: Any) -> None:
        if not is_none(event.target.closest(".handle, #stage")):
            event.preventDefault()

    def _grip(self, event: Any) -> None:
        handle = event.target.closest(".handle")
        if event.button or is_none(handle):
            self._point(event)
            return
        surface, item = handle.ownerSVGElement.id, int(handle.dataset.item)
        x, y = _place(event, surface)
        display = self.state.setting.display
        free = surface == "display" and display.layout == "square"
        centre = display.places[item] if free else (x, y)
        self._held = surface, item, (centre[0] - x, centre[1] - y)
        handle.setPointerCapture(event.pointerId)

    def _move(self, event: Any) -> None:
        if self._held is None:
            self._point(event)
            return
        surface, item, (dx, dy) = self._held
        x, y = _place(event, surface)
        display = drawings.dragged(self.state.setting.display, surface, item, (x + dx, y + dy))
        self.set(with_display(self.state, display))

    def _release(self, event: Any) -> None:
        self._held = None
        if event.type == "pointerup" and self._point(event):
            self._answer()

    def _key(self, event: Any) -> None:
        if event.altKey or event.ctrlKey or event.metaKey:
            return
        target, playing = event.target, self.state.game
        if target.classList.contains("handle"):
            surface, item = target.ownerSVGElement.id, int(target.dataset.item)
            display = drawings.keyed(
                self.state.setting.display, surface, item, event.key, event.shiftKey
            )
            if display:
                event.preventDefault()
                self.set(with_display(self.state, display))
        elif target.id == "stage" and playing:
            if turn := drawings.key_turn(event.key, event.shiftKey):
                event.preventDefault()
                self.set(
                    replace(self.state, game=game.pointed(playing, (playing.pointing or 0) + turn))
                )
            elif event.key == "Enter":
                event.preventDefault()
                self._answer()

    def _point(self, event: Any) -> bool:
        """Follow the pointer while it is near the answer wheel, and say whether it is."""
        playing = self.state.game
        if not playing or playing.phase != "respond" or is_none(event.target.closest("#stage")):
            return False
        place = _place(event, "stage")
        if math.hypot(*place) < 0.5:
            return False
        self.set(replace(self.state, game=game.pointed(playing, angle_of(place))))
        return True

    def _answer(self) -> None:
        if self.state.game:
            self._play(game.answered(self.state.game, time.monotonic() - self._cued_at))

    def _play(self, playing: game.Game) -> None:
        if self._game_timer:
            self._game_timer.cancel()
        observed = game.as_observed(playing) if playing.answers else self.state.observed
        remains = playing if playing.playing or playing.answers else None
        self.state = replace(self.state, game=remains, observed=observed)
        self._keep()
        self.render()
        if not playing.playing:
            self.root.querySelector("[data-action=play]").focus()
            return
        following_key = "next-trial" if playing.phase == "feedback" else "stage"
        document.getElementById(following_key).focus(preventScroll=True)
        document.getElementById("game").scrollIntoView(block="nearest")
        if playing.phase in game.TIMED:
            seconds, following = game.TIMED[playing.phase]
            self._game_timer = asyncio.get_event_loop().call_later(
                seconds, self._advance, following
            )

    def _advance(self, phase: game.Phase) -> None:
        if self.state.game and self.state.game.playing:
            self._cued_at = time.monotonic()
            self._play(replace(self.state.game, phase=phase))


def _place(event: Any, surface: str) -> Place:
    """Where the pointer is, in radii from the drawing's centre."""
    box = document.getElementById(surface).getBoundingClientRect()
    scale = 2 * drawings.REACH / drawings.UNIT / box.width
    return (event.clientX - box.x - box.width / 2) * scale, (
        box.y + box.height / 2 - event.clientY
    ) * scale


def create(shell: Shell) -> ExplorePage:
    return ExplorePage(shell)
