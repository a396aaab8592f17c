"""The Fit page's state as a project, for "Save project" and for the tab's storage alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from imm.app.fit.choices import Choices, Control
from imm.app.fit.records import Example, Outcome, Upload
from imm.app.fit.state import FitState
from imm.data.project_file import ProjectFile
from imm.errors import InputError

_PENDING = "pending:"


def as_project(state: FitState) -> ProjectFile:
    project, labels = _files_of(state.loaded), state.labels()
    page = {
        "name": state.project_name,
        "controls": [[*control, value] for control, value in state.choices.values.items()],
        "fits": [
            {"named": bool(fit.name), "asked": fit.analysis.formulas, "shown": fit is state.fit}
            for fit in state.fits
        ],
    }
    return replace(
        project,
        options=state.loaded.reading.options if state.loaded else {},
        fits=tuple((fit.name or labels[fit.key], fit.saved) for fit in state.fits),
        page={**project.page, **page},
    )


def _files_of(upload: Upload | None) -> ProjectFile:
    if upload is None:
        return ProjectFile()
    example = upload.example
    words = [example.title, example.credit, *example.model] if example else []
    return ProjectFile(upload.files, page={"given": upload.given, "example": words})


def to_store(state: FitState) -> dict[str, bytes]:
    """Beside the project, files that still wait for an answer or a correction."""
    if not (state.in_form or state.fits):
        return {}
    waiting = _files_of(state.pending).parts() if state.pending else {}
    return as_project(state).parts() | {_PENDING + path: each for path, each in waiting.items()}


def differs(before: FitState, after: FitState) -> bool:
    """Whether there is something new to store. Most changes are of progress alone."""
    stored = ("loaded", "pending", "choices", "fits", "shown", "project_name")
    return any(getattr(before, name) is not getattr(after, name) for name in stored)


def split(parts: Mapping[str, bytes]) -> list[ProjectFile]:
    waiting = {p.removeprefix(_PENDING): each for p, each in parts.items() if _PENDING in p}
    return [ProjectFile.from_parts(each) for each in (parts, waiting) if each]


@dataclass(frozen=True)
class _AboutFit:
    named: bool = True  # by the user
    asked: tuple[str, ...] | None = None  # the formulas before participant effects were added
    shown: bool = False


@dataclass(frozen=True)
class PageSettings:
    """A project's `page`, checked. One that was written in Python has none."""

    name: str
    given: Mapping[str, Any]
    example: Example | None
    controls: Mapping[Control, str]
    fits: tuple[_AboutFit, ...]

    @classmethod
    def of(cls, project: ProjectFile) -> Self:
        page = project.page
        try:
            words = _texts(page.get("example", []))
            controls = map(_texts, page.get("controls", []))
            fits = [
                _AboutFit(f["named"], _texts(f["asked"]), f["shown"]) for f in page.get("fits", [])
            ]
            return cls(
                str(page.get("name", "")),
                {**page.get("given", project.options)},
                Example(words[0], words[1], words[2:]) if words else None,
                {each[:-1]: each[-1] for each in controls} if project.files else {},
                (*fits, *[_AboutFit()] * (len(project.fits) - len(fits))),
            )
        except (TypeError, LookupError):
            raise InputError(
                "The settings in this project are damaged. Open another copy."
            ) from None

    def dressed(self, fit: Outcome, index: int, name: str) -> Outcome:
        about = self.fits[index]
        formulas = fit.analysis.formulas if about.asked is None else about.asked
        analysis = replace(fit.analysis, formulas=formulas)
        return replace(fit, name=name if about.named else "", analysis=analysis)

    def applied(self, state: FitState, fits: Sequence[Outcome]) -> FitState:
        present = {fit.key for fit in state.fits}
        shown = (fit.key for fit, about in zip(fits, self.fits, strict=False) if about.shown)
        return replace(
            state,
            project_name=self.name or state.project_name,
            choices=Choices(self.controls) if self.controls else state.choices,
            shown=next(filter(present.__contains__, shown), state.shown),
        )


def _texts(values: Sequence[object]) -> tuple[str, ...]:
    return tuple(map(str, values))
