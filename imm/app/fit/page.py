"""The Fit page's event handlers and its calls to the worker."""

import asyncio
import time
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pyodide.ffi import JsException
from pyscript import document, when, window
from pyscript.ffi import create_proxy

from imm.app.browser.files import download
from imm.app.browser.page import Page
from imm.app.browser.shell import Shell
from imm.app.browser.worker import Watch, WorkerError
from imm.app.fit import opening, project, requests
from imm.app.fit import state as change
from imm.app.fit.catch_up import CatchUp
from imm.app.fit.records import Example, Files, Outcome, files_name
from imm.app.fit.remote import Remote
from imm.app.fit.state import FitState, Running
from imm.app.fit.view import view
from imm.app.handoffs import TrialFile
from imm.app.html import Node
from imm.data.doubts import TIMES
from imm.data.limits import check_size
from imm.data.project_file import SUFFIX
from imm.design.analysis import Analysis
from imm.errors import InputError
from imm.models.registry import model_named
from imm.progress import with_time_left
from imm.results.tables.table import Table

_DOWNLOAD_WIDTH, _DOWNLOAD_RATIO = 760, 3
_PRINT_RATIO = 600 / 72  # 600 dots to the inch


class FitPage(Page[FitState]):
    name = "fit"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, FitState())
        self._remote = Remote(shell.worker)
        self._watch: Watch | None = None
        self._catch_up = CatchUp(self, self._remote)
        self._one_reading_at_a_time = asyncio.Lock()
        self._one_run_at_a_time = asyncio.Lock()
        self._is_restored = False  # until then, storing would overwrite the earlier work
        when("change", self.root)(self._files_picked)
        for event in ("dragover", "dragleave", "drop"):
            when(event, window)(self._dragged)
        # A toggle does not bubble.
        self.root.addEventListener("toggle", create_proxy(self._toggled), True)
        self._open("this tab's work", None)
        self.spawn(self._warm_up())

    def view(self) -> Node:
        return view(self.state)

    def paint(self) -> None:
        self._catch_up.start()

    def has_unsaved_work(self) -> bool:
        return self.state.run is not None or super().has_unsaved_work()

    def has_costly_result(self) -> bool:
        return self.state.has_unsaved_work

    def set(self, state: FitState) -> None:
        before = self.state
        super().set(state)
        if self._is_restored and project.differs(before, state):
            self.shell.storage.keep(self.name, project.to_store(state))

    def opened(self, gift: object) -> None:
        self._take_dropped()
        if isinstance(gift, TrialFile):
            self._open(gift.name, self._read(((gift.name, gift.content),), gift.options))

    def edit(self, name: str, value: str) -> None:
        if document.activeElement.matches("[type=text]"):
            self._catch_up.note_typing()
        self.set(change.edit(self.state, name, value))

    def act(self, action: str, value: str) -> None:
        state = self.state
        match action:
            case "example":
                self._open("the example", self._load_example(value))
            case "confirm" | "reread" | "read-afresh" if state.in_form and not state.reading:
                self._open(state.in_form.name, self._read_again(action))
            case "dismiss":
                self._set_and_focus(change.dismiss_pending(state), "fit-data")
            case "go-to":
                self._set_and_focus(state, value, scroll=True)
            case "download-data" if state.loaded:
                download(*state.loaded.files[0])
            case "save-project":
                self._attempt(self._save_project())
            case "fit" if not state.run:
                self.spawn(self._fit(state))
            case "compare-all" if not state.run:
                self._compare_all()
            case "cancel" if self._watch:
                self._watch.cancelled = True
            case "retry":
                self.set(change.forget_failures(state))
            case "turn":
                table, _, page = value.partition(":")
                self.edit(f"pick:rows-{table}", page)
            case "download-table" if value.startswith("description"):
                _, content = state.answers[requests.description(state)][value]
                download(f"{state.project_stem}-{value}.csv", content)
            case "download-figure":
                self._attempt(self._download_figure(*value.split(".")))
            case _ if state.fit:
                self._act_on_fit(state.fit, action, value)

    def _act_on_fit(self, fit: Outcome, action: str, value: str) -> None:
        state = self.state
        match action:
            case "save":
                download(state.stem(fit) + opening.SAVED_FIT, fit.saved)
                self.set(change.mark_saved(state, fit.key))
            case "download-table":
                self._attempt(self._download_table(fit, value))
            case "report":
                self._attempt(self._download_report(fit))
            case "hand-over":
                self._attempt(self._hand_over(fit, value))
            case "read-as-fit" if upload := state.loaded:
                self._open(upload.name, self._read(upload.files, fit.options, upload.example))
            case "adopt":
                self._set_and_focus(change.adopt(state, fit.analysis), "fit-model")
            case "remove":
                question = "This fit took a while and is not saved. Remove it?"
                if fit.key not in state.unsaved or window.confirm(question):
                    self._set_and_focus(change.remove_fit(state, fit.key), "fit-results")
                    self._attempt(self._remote.release(self.state))

    def _toggled(self, event: Any) -> None:
        self.set(change.fold(self.state, event.target.id.removeprefix("fold-"), event.target.open))

    def _set_and_focus(self, state: FitState, element: str, scroll: bool = False) -> None:
        """The pressed button may be gone, and the keyboard needs somewhere to go on from."""
        self.set(state)
        self.render()
        if self.shell.current is self and not document.activeElement.matches("[type=text]"):
            target = document.getElementById(element)
            target.focus(preventScroll=True)
            target.scrollIntoView(block="start" if scroll else "nearest")

    def _attempt(self, work: Coroutine[Any, Any, None]) -> None:
        async def announced() -> None:
            try:
                await work
            except (InputError, WorkerError) as error:
                self.shell.announce(str(error))

        self.spawn(announced())

    async def _warm_up(self) -> None:
        try:
            # A file that is dropped during the first call is read before the second.
            await self._remote.call("start")
            await self._remote.call("warm_up")
        except WorkerError as error:
            self.set(change.refuse_files(self.state, str(error)))

    # Files

    def _files_picked(self, event: Any) -> None:
        if event.target.type == "file":
            self._receive(list(event.target.files))
            event.target.value = ""  # so that the same file can be picked again

    def _dragged(self, event: Any) -> None:
        if self.shell.current is self and event.dataTransfer.types.includes("Files"):
            self.root.classList.toggle("dragging", event.type == "dragover")
            self._take_dropped()

    def _take_dropped(self) -> None:
        """The loader collects them, since it listens from the start."""
        for files in window.immDropped.splice(0):
            self._receive(list(files))

    def _receive(self, picked: list[Any]) -> None:
        if picked:
            self._open(files_name([file.name for file in picked]), self._load_files(picked))

    def _open(self, what: str, work: Coroutine[Any, Any, None] | None) -> None:
        """What the tab stored comes first, and is tried again if the worker failed to start."""

        async def in_turn() -> None:
            async with self._one_reading_at_a_time:
                self.set(change.start_reading(self.state, f"Reading {what}…"))
                try:
                    await self._restore()
                    if work:
                        await work
                except (InputError, WorkerError) as error:
                    refused = change.refuse_files(self.state, f"Could not open {what}. {error}")
                    self._set_and_focus(refused, "fit-data")
                finally:
                    self.set(replace(self.state, reading=""))

        self.spawn(in_turn())

    async def _restore(self) -> None:
        if self._is_restored:
            return
        try:
            if parts := await self.shell.storage.kept(self.name):
                opened = await opening.stored(self._remote, parts)
                self.set(opening.receive(self.state, opened))
        except InputError as error:
            self.set(replace(self.state, data_error=f"Could not restore this tab's work. {error}"))
        self._is_restored = True

    async def _load_files(self, picked: list[Any]) -> None:
        check_size(sum(file.size for file in picked))
        try:
            files = [(file.name, (await file.arrayBuffer()).to_bytes()) for file in picked]
        except JsException:
            raise InputError("Choose files, not a folder, and check that they exist.") from None
        opened = await opening.dropped(self._remote, tuple(files), self.state)
        state = opening.receive(self.state, opened)
        if opened.fits and not state.pending:
            self._set_and_focus(state, "fit-results", scroll=True)
        elif state.in_form:
            self._set_and_focus(state, "fit-pending" if state.pending else "fit-report")
        await self._remote.release(state)

    async def _load_example(self, name: str) -> None:
        example, files = await self._remote.call("example", name)
        await self._read(files, {}, example)
        if example.analysis:
            self.set(change.start_tutorial(self.state, example.analysis))
            if self.state.run:
                self.shell.announce("The tutorial starts when the running fit has ended.")
            self.spawn(self._fit(self.state, follow=False))

    async def _read_again(self, action: str) -> None:
        if upload := self.state.in_form:
            afresh, answering = action == "read-afresh", action == "confirm"
            given = {} if afresh else change.options_to_try(self.state, answering)
            await self._read(upload.files, given, upload.example)
            if self.state.wants_all and not self.state.pending:
                self._compare_all()

    async def _read(
        self, files: Files, given: Mapping[str, Any], example: Example | None = None
    ) -> None:
        upload = await self._remote.read(files, given, example)
        state = change.receive_upload(self.state, upload)
        self._set_and_focus(state, "fit-pending" if state.pending else "fit-report")
        await self._remote.release(state)

    # Fits

    def _compare_all(self) -> None:
        waiting = replace(self.state, wants_all=True)
        if waiting.data and waiting.data.questions.keys() - {TIMES}:
            self._set_and_focus(waiting, "fit-model", scroll=True)
        else:
            self.state = replace(self.state, wants_all=False)
            self.spawn(self._fit(self.state, everything=True))

    async def _fit(self, asked: FitState, follow: bool = True, everything: bool = False) -> None:
        """Run each model that is ticked in `asked` on its data, once no other fit is running."""
        async with self._one_run_at_a_time:
            analyses = asked.all_analyses() if everything else asked.plan()[0]
            await self._fit_each(asked, analyses, follow)
            if everything:
                await self._show_the_best()

    async def _show_the_best(self) -> None:
        state = self.state
        untimed = [fit for fit in state.fits if not model_named(fit.analysis.model).uses_times]
        last = untimed[-1] if untimed else None
        if last and len((request := requests.among_rivals(state, last, "comparison")).fits) > 1:
            with suppress(InputError, WorkerError):  # the comparison's own view reports these
                table = state.answers.get(request) or await self._remote.ask(state, request)
                if isinstance(table, Table):
                    best = request.fits[request.arguments.index(table.data["model"][0])]
                    self.set(replace(change.receive_answer(self.state, request, table), shown=best))

    async def _fit_each(self, asked: FitState, analyses: list[Analysis], follow: bool) -> None:
        self.set(replace(self.state, run=Running("Fitting"), run_errors=(), run_notes=()))
        if follow:
            self._set_and_focus(self.state, "fit-run")
        try:
            await self._remote.expect(asked, analyses[1:])
            for index, analysis in enumerate(analyses):
                label = analysis.model + f" ({index + 1} of {len(analyses)})" * (len(analyses) > 1)
                if not await self._fit_one(asked, analysis, label):
                    break
        finally:
            self.set(replace(self.state, run=None))
        waiting = document.activeElement.matches("body, #fit-run, #fit-run *")
        if follow and waiting and self.state.fits != asked.fits and not self.state.run_errors:
            self._set_and_focus(self.state, "fit-results", scroll=True)
        await self._remote.expect(asked, ())
        await self._remote.release(self.state)

    async def _fit_one(self, asked: FitState, analysis: Analysis, label: str) -> bool:
        """Gives whether to go on to the next model."""
        started = time.monotonic()
        self._catch_up.note_fit()

        def show(fraction: float, message: str) -> None:
            text = with_time_left(message, fraction, time.monotonic() - started)
            self.set(replace(self.state, run=Running(label, fraction, text)))

        show(0, "Starting")
        watch = self._watch = Watch(show)
        try:
            fit = await self._remote.fit(asked, requests.fit(asked, analysis), watch)
        except (InputError, WorkerError) as error:
            lost = isinstance(error, WorkerError)
            self.set(change.fail_run(self.state, analysis, str(error), lost))
            return not watch.cancelled
        if fit:
            self.set(change.receive_fit(self.state, fit, time.monotonic() - started))
        if watch.cancelled:
            self.set(change.note_cancelled(self.state, fit))
        return not watch.cancelled

    async def _hand_over(self, fit: Outcome, page: str) -> None:
        setting, caveat = await self._remote.ask(self.state, requests.hand_over(self.state, fit))
        self.shell.open(page, setting)
        self.shell.announce(caveat)

    async def _download_table(self, fit: Outcome, name: str) -> None:
        content = await self._remote.ask(self.state, requests.csv(self.state, fit, name))
        stem = self.state.project_stem if name == "comparison" else self.state.stem(fit)
        download(f"{stem}-{name}.csv", content)

    async def _save_project(self) -> None:
        download(self.state.project_stem + SUFFIX, project.as_project(self.state).to_bytes())
        self.set(replace(self.state, unsaved=frozenset()))

    async def _download_report(self, fit: Outcome) -> None:
        self.shell.announce("Writing the report…")
        content = await self._remote.ask(self.state, requests.report(self.state, fit))
        download(f"{self.state.stem(fit)}-report.html", content)

    async def _download_figure(self, canvas: str, kind: str) -> None:
        request = requests.pictures(self.state)[canvas]
        look: tuple[str, str, float, float] = (kind, "light", _DOWNLOAD_WIDTH, _DOWNLOAD_RATIO)
        if (millimetres := requests.width_mm(self.state)) is not None:
            look = (kind, "paper", millimetres, _PRINT_RATIO)
        content, _ = await self._remote.ask(self.state, request, look)
        download(f"{requests.picture_name(self.state, request)}.{kind}", content)


def create(shell: Shell) -> FitPage:
    return FitPage(shell)
