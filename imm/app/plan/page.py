"""The Plan page's event handlers and its calls to the worker."""

import asyncio
import json
import time
from dataclasses import replace
from typing import Any

from pyscript import document, when, window

from imm.app.browser.files import download, paint_png
from imm.app.browser.page import Page
from imm.app.browser.shell import Shell
from imm.app.browser.worker import Watch, WorkerError
from imm.app.handoffs import ModelSetting
from imm.app.html import Node
from imm.app.plan import state as change
from imm.app.plan.state import PlanOutcome, PlanState
from imm.app.plan.view import figure_key, view
from imm.errors import InputError

_DOWNLOAD_LOOK = ("light", 760, 3)
# Drawing takes the worker from its fits, so during a run it rests for this many times as long.
_REST = 3


class PlanPage(Page[PlanState]):
    name = "plan"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, PlanState())
        self._watch: Watch | None = None
        self._drawing = False
        when("keydown", self.root)(self._key_pressed)
        self._finished_plan: dict[str, bytes] = {}  # as it is stored
        self._form_is_restored = asyncio.Event()
        self.spawn(self._restore())

    def view(self) -> Node:
        return view(self.state)

    def has_unsaved_work(self) -> bool:
        return self.state.progress is not None or super().has_unsaved_work()

    def has_costly_result(self) -> bool:
        return self.state.unsaved

    def opened(self, gift: object) -> None:
        if isinstance(gift, ModelSetting):
            self.spawn(self._adopt(gift))

    async def _adopt(self, setting: ModelSetting) -> None:
        await self._form_is_restored.wait()
        self.set(change.adopt(self.state, setting))
        self._keep()

    async def _restore(self) -> None:
        try:
            try:
                self._finished_plan = parts = dict(await self.shell.storage.kept(self.name))
                if parts:
                    form = {**self.state.form, **json.loads(parts.pop("form"))}
                    self.set(replace(self.state, form=form))
            finally:
                self._form_is_restored.set()
            await self._call("warm_up")
            report = await self._call("reopen", parts["plan"]) if parts else None
        except (InputError, WorkerError) as error:
            self.set(replace(self.state, error=str(error)))
        else:
            if report and not self.state.report:
                self.set(change.receive(self.state, json.loads(parts["design"]), report, 0))

    def _keep(self) -> None:
        if self._form_is_restored.is_set():
            form = json.dumps(self.state.form).encode()
            self.shell.storage.keep(self.name, {"form": form, **self._finished_plan})

    async def _keep_report(self) -> None:
        if report := self.state.report:
            design = json.dumps(self.state.reported).encode()
            plan = await self._call("as_json", report.packed)
            self._finished_plan = {"design": design, "plan": plan}
            self._keep()

    def edit(self, name: str, value: str) -> None:
        self.set(change.edit(self.state, name.removeprefix("plan-"), value))
        self._keep()

    def act(self, action: str, value: str) -> None:
        report = self.state.report
        match action:
            case "run" if not self.state.progress:
                self.set(change.start(self.state))
                if self.state.progress:
                    self.spawn(self._run())
            case "cancel" if self._watch:
                self._watch.cancelled = True
                document.getElementById("plan-run").focus()
            case "download-csv" if report:
                file = f"{self.state.stem}-{value}.csv"
                self.spawn(self._download(file, "csv", report.packed, value))
            case "download-figure" if report:
                name, kind = value.removeprefix("plan-").split(".")
                key = figure_key(self.state, name)
                file = f"{self.state.stem}-{name}.{kind}"
                self.spawn(self._download(file, "draw", report.packed, key, kind, *_DOWNLOAD_LOOK))

    def _key_pressed(self, event: Any) -> None:
        if event.key == "Enter" and event.target.matches("[type=text]"):
            self.act("run", "")

    async def _call(self, task: str, *arguments: object, watch: Watch | None = None) -> Any:
        return await self.shell.worker.call(
            f"imm.app.plan.worker.tasks:{task}", *arguments, watch=watch
        )

    async def _run(self) -> None:
        design, started, error = change.read_form(self.state)[0], time.monotonic(), ""
        shown_after = 0.0

        def show(report: PlanOutcome) -> None:
            nonlocal shown_after
            first, shown_after = not shown_after, time.monotonic() - started
            self.set(change.receive(self.state, design, report, shown_after))
            if first and document.activeElement.id == "plan-run":
                self.render()
                self.root.querySelector(".results").scrollIntoView()

        def advance(fraction: float, message: str) -> None:
            # Summing up takes longer as the results grow, and changes them less.
            watch.on_partial = show if time.monotonic() - started > 1.15 * shown_after else None
            self.set(change.advance(self.state, fraction, message))

        watch = self._watch = Watch(advance)
        try:
            if report := await self._call("run", design, watch=watch):
                show(report)
                await self._keep_report()
            else:
                self.set(change.cancelled_early(self.state))
        except (InputError, WorkerError) as refusal:
            error = str(refusal)
        finally:
            self.set(change.stop(self.state, error))

    async def _download(self, name: str, task: str, *arguments: object) -> None:
        download(name, await self._call(task, *arguments))
        self.set(replace(self.state, unsaved=self.state.unsaved and "estimates" not in arguments))

    def paint(self) -> None:
        if not self._drawing:
            self._drawing = True
            self.spawn(self._draw_what_is_stale())

    async def _draw_what_is_stale(self) -> None:
        try:
            while self.shell.current is self and (report := self.state.report):
                started = time.monotonic()
                drawn = [await self._draw(report, c) for c in self.root.querySelectorAll("canvas")]
                if not any(drawn):
                    break
                until = time.monotonic() + _REST * (time.monotonic() - started)
                while self.state.progress and time.monotonic() < until:
                    await asyncio.sleep(0.1)
        finally:
            self._drawing = False

    async def _draw(self, report: PlanOutcome, canvas: Any) -> bool:
        key = figure_key(self.state, canvas.id.removeprefix("plan-"))
        look = self.shell.theme, canvas.clientWidth, window.devicePixelRatio
        wanted = repr((hash(report.packed), key, look))
        fresh = canvas.getAttribute("data-drawn") == wanted
        if fresh or not canvas.clientWidth or key not in report.alternatives:
            return False
        await paint_png(canvas, await self._call("draw", report.packed, key, "png", *look))
        canvas.setAttribute("data-drawn", wanted)
        return True


def create(shell: Shell) -> PlanPage:
    return PlanPage(shell)
