"""The view of the Fit page, made of its three steps."""

from imm.app.fit.data_view import data_step
from imm.app.fit.model_view import model_step
from imm.app.fit.results_view import results_step
from imm.app.fit.state import FitState
from imm.app.html import Node, h


def view(state: FitState) -> Node:
    intro = h(
        "div.intro",
        h("h1", "Fit your own data", tabindex=-1),
        h("p", "From a file of trials to a table for your paper. Nothing is uploaded."),
    )
    return h("div.steps", intro, data_step(state), model_step(state), results_step(state))


def start_view() -> Node:
    return view(FitState())
