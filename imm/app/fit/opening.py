"""Opening what was dropped or stored: trials, saved fits and projects.

The state changes only once every file has been read, so a refusal leaves it as it was.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from imm.app.fit import state as change
from imm.app.fit.mapping import COLUMNS
from imm.app.fit.project import PageSettings, split
from imm.app.fit.records import Example, Files, Outcome, Upload
from imm.app.fit.state import FitState
from imm.data.options import LIST_ROLES, as_list, checked
from imm.data.project_file import ProjectFile, is_project
from imm.errors import InputError

SAVED_FIT = "-fit.json"


class Reader(Protocol):
    async def read(
        self, files: Files, given: Mapping[str, Any], example: Example | None
    ) -> Upload: ...

    async def reopen(self, saved: bytes) -> Outcome: ...


@dataclass(frozen=True)
class Opened:
    uploads: tuple[Upload, ...] = ()
    fits: tuple[Outcome, ...] = ()
    settings: PageSettings | None = None


async def dropped(reader: Reader, files: Files, state: FitState | None = None) -> Opened:
    projects = [content for name, content in files if is_project(name, content)]
    if projects and len(files) > 1:
        raise InputError("A project has its own trials and fits. Open it alone.")
    if projects:
        return await _project(reader, ProjectFile.from_bytes(projects[0]))
    saved = [file for file in files if _is_saved_fit(*file)]
    fits = [await _named_after_file(reader, *file) for file in saved]
    trials = tuple(file for file in files if file not in saved)
    state = state or FitState()
    waiting = state.fit if state.fit and not state.has_trials_of(state.fit) else None
    fit = fits[-1] if fits else waiting
    if trials:
        upload = await reader.read(trials, {}, None)
        return Opened((await _mapped_like(fit, upload, reader) if fit else upload,), tuple(fits))
    # The trials came first, and may be stopped at a question that the fit answers.
    unsettled = state.pending or (state.loaded if state.data and state.data.questions else None)
    if fit and unsettled and not unsettled.given:
        mapped = await _mapped_like(fit, unsettled, reader)
        return Opened(() if mapped is unsettled else (mapped,), tuple(fits))
    return Opened((), tuple(fits))


async def _mapped_like(fit: Outcome, upload: Upload, reader: Reader) -> Upload:
    """A fit's own trials are read as it read them. Others like them take only its columns."""
    columns = {role: fit.options[role] for role in (*COLUMNS, *LIST_ROLES) if fit.options.get(role)}
    named = {str(name) for some in columns.values() for name in as_list(some)}
    known = {*upload.reading.first_rows.header, *upload.reading.file_columns, "file"}
    if FitState(upload).has_trials_of(fit) or not columns or not named <= known:
        return upload
    same = await reader.read(upload.files, fit.options, upload.example)
    if FitState(same).has_trials_of(fit):
        return same
    if columns.get("participant") not in upload.reading.first_rows.header:
        columns.pop("participant", None)
    if all(upload.reading.options.get(role) == name for role, name in columns.items()):
        return upload
    alike = await reader.read(upload.files, columns, upload.example)
    return upload if alike.reading.error else alike


def _is_saved_fit(name: str, content: bytes) -> bool:
    """Trials come as JSON too. Even a damaged fit starts with its format."""
    marked = b'"fits"' in content or b'"format"' in content[:40]
    return name.lower().endswith(".json") and marked


async def _named_after_file(reader: Reader, name: str, saved: bytes) -> Outcome:
    fit = await reader.reopen(saved)
    stem = name.removesuffix(SAVED_FIT)
    return fit if stem in (name, fit.analysis.model) else replace(fit, name=stem)


async def stored(reader: Reader, parts: Mapping[str, bytes]) -> Opened:
    """What `project.to_store` gave."""
    main, *waiting = [await _project(reader, each) for each in split(parts)]
    return replace(main, uploads=(*main.uploads, *(u for each in waiting for u in each.uploads)))


async def _project(reader: Reader, project: ProjectFile) -> Opened:
    settings = PageSettings.of(project)
    fits = [
        settings.dressed(await reader.reopen(saved), index, name)
        for index, (name, saved) in enumerate(project.fits)
    ]
    if not project.files:
        return Opened((), tuple(fits), settings)
    upload = await reader.read(project.files, checked(settings.given), settings.example)
    # Another release may conclude otherwise from the same answers.
    if project.options and json.loads(json.dumps(upload.reading.options)) != project.options:
        upload = await reader.read(project.files, checked(project.options), settings.example)
    return Opened((upload,), tuple(fits), settings)


def receive(state: FitState, opened: Opened) -> FitState:
    """Fits add to those that are there."""
    for upload in opened.uploads:
        state = change.receive_upload(state, upload)
    for fit in opened.fits:
        state = change.receive_saved_fit(state, fit)
    return opened.settings.applied(state, opened.fits) if opened.settings else state
