"""The view of the Fit page, made of its three steps."""

from imm.app.fit.data_view import data_step
from imm.app.fit.model_view import model_step
from imm.app.fit.results_view import results_step
from imm.app.fit.state import FitState
from imm.app.html import Node, h
from imm.app.widgets import button, field


def view(state: FitState) -> Node:
    intro = h(
        "div.intro",
        h("h1", "Fit your own data", tabindex=-1),
        h("p", "From a file of trials to a table for your paper. Nothing is uploaded."),
    )
    steps = data_step(state), model_step(state), results_step(state)
    return h("div.steps", intro, steps, _project(state) if state.loaded or state.fits else None)


def _project(state: FitState) -> Node:
    name = field("Name of the project", "project-name", state.project_name, placeholder="project")
    told = (
        "One file with the trials, the way they were read, the settings and every fit. "
        "Drop it on this page, or open it with imm.load_project."
    )
    return h(
        "section.card.project",
        h("div.row", name, button("Save project", "save-project", kind="primary")),
        h("p.hint", told),
        aria_label="Project",
    )


def start_view() -> Node:
    return view(FitState())
