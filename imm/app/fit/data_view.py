"""The view of the Data step: the files, and the reader's questions and report."""

from imm.app.fit import pieces, requests
from imm.app.fit.keeping_view import choose_trials
from imm.app.fit.mapping import mapping_form
from imm.app.fit.pieces import counted, fold
from imm.app.fit.records import Dataset, Example, Upload
from imm.app.fit.state import FitState
from imm.app.html import Child, Node, h
from imm.app.widgets import button, explained, message
from imm.data.limits import MAX_BYTES, MAX_TRIALS
from imm.data.options import Question

_MOST_RADIOS = 6


def data_step(state: FitState) -> Node:
    return pieces.step(
        1,
        "Data",
        "One row per trial, as your experiment wrote it.",
        _drop_zone(state),
        pieces.busy(state.reading) if state.reading else None,
        message([state.data_error, _still_loaded(state)]) if state.data_error else None,
        _pending(state, state.pending) if state.pending else None,
        _report(state, state.loaded, state.data) if state.loaded and state.data else None,
    )


def _drop_zone(state: FitState) -> Node:
    chooser = h("input.visually-hidden", type="file", multiple=True, id="fit-files")
    kinds = (
        "CSV, text, xlsx, MATLAB, R or JSON; one file, or one per participant, with any table of "
        "their ages or scores; a saved fit; or a project. "
        f"Up to {MAX_TRIALS:,} trials or {MAX_BYTES // 10**6} MB."
    )
    return h(
        "div.drop.compact" if state.in_form else "div.drop",
        h("div.row", h("label.button", chooser, "Choose files"), h("span", "or drop them here")),
        None if state.in_form else h("p.hint", kinds),
        h(
            "div.row.examples",
            h("span.hint", "Examples:"),
            button("Simulated trials", "example", "simulated"),
            button("Diffusion tutorial", "example", "tutorial"),
        ),
    )


def _still_loaded(state: FitState) -> str | None:
    return " What was loaded before is unchanged." if state.loaded else None


def _pending(state: FitState, upload: Upload) -> Node:
    reading = upload.reading
    if reading.question:
        top = question_box(state, upload, reading.question)
    else:
        problem = [h("strong", f"{upload.name} could not be read. "), reading.error]
        top = message([problem, _still_loaded(state), " ", button("Dismiss", "dismiss")])
    has_table = bool(reading.first_rows.header)
    return h(
        "div.stack.pending",
        top,
        pieces.table(state, reading.first_rows, exportable=False) if has_table else None,
        _corrections(state, upload),
        id="fit-pending",
        tabindex=-1,
    )


def question_box(state: FitState, upload: Upload, question: Question, more: Child = None) -> Node:
    chosen = question.preselected if state.choice is None else state.choice
    radios = (
        h(
            "label.check",
            h("input", type="radio", name="choice", value=index, checked=index == chosen),
            choice.label[:1].upper() + choice.label[1:],
        )
        for index, choice in enumerate(question.choices)
    )
    options = h("div.many" if len(question.choices) > _MOST_RADIOS else "div", radios)
    return h(
        "div.message.question.stack",
        explained(h("h3", f"A question about {upload.name}"), "data#questions", "questions"),
        h("fieldset", h("legend", question.text), options),
        more,
        h(
            "div.row",
            button("Confirm", "confirm", kind="primary"),
            button("Dismiss", "dismiss") if state.pending else None,
        ),
    )


def _corrections(state: FitState, upload: Upload) -> Node:
    def content() -> Child:
        return [
            mapping_form(upload.reading, state.corrections),
            h(
                "div.row",
                button("Read again", "reread", kind="primary", disabled=not state.corrections),
                button("Forget my answers", "read-afresh") if upload.given else None,
            ),
        ]

    return fold(state, "mapping", "Correct the columns and units", content)


def _report(state: FitState, upload: Upload, data: Dataset) -> Node:
    plot = state.pick("data-plot", data.plots)
    first_rows = upload.reading.first_rows
    return h(
        "div.stack",
        h("div", h("h3.headline", upload.name), h("p.hint", _facts(data))),
        _example_note(state, upload.example) if upload.example else None,
        pieces.warnings(data.warnings + data.left_out),
        h(
            "div.report",
            h("div", h("h4", "What was understood"), pieces.bullets(data.understood)),
            h(
                "div.stack",
                pieces.tabs(state, "Plot of the data", "data-plot", data.plots),
                pieces.picture(state, requests.data_picture(state), data.plots[plot]),
            ),
        ),
        h(
            "div.folds",
            fold(
                state, "description", "Errors and times, without a model", lambda: _described(state)
            ),
            fold(state, "cells", "Trials per cell", lambda: pieces.table(state, data.cells, False)),
            None
            if state.pending
            else [
                choose_trials(state),
                fold(state, "rows", "First rows", lambda: pieces.table(state, first_rows, False)),
                _corrections(state, upload),
            ],
        ),
        id="fit-report",
        tabindex=-1,
    )


def _described(state: FitState) -> Child:
    options = {label: label for label in requests.description_options(state)}
    return [
        h("div.row", pieces.picker(state, "Describe by", "describe", options)),
        pieces.answered(
            state,
            requests.description(state),
            "Describing…",
            lambda found: [pieces.table(state, table) for table, _ in found.values()],
        ),
    ]


def _facts(data: Dataset) -> str:
    people = data.factors.get(data.participant or "")
    sizes = data.set_sizes
    unbroken = len(sizes) > 3 and sizes[-1] - sizes[0] == len(sizes) - 1
    listed = f"{sizes[0]} to {sizes[-1]}" if unbroken else ", ".join(map(str, sizes))
    facts = (
        counted(data.trials, "trial"),
        people and f"{counted(people.levels, 'participant')} in {people.column}",
        f"set size{'s' * (len(sizes) > 1)} {listed}",
        not data.left_out and "no rows left out",
    )
    return " · ".join(fact for fact in facts if fact)


def _example_note(state: FitState, example: Example) -> Child:
    download = button("Download this file", "download-data", kind="quiet")
    note = message([h("strong", example.title), " ", example.credit, " ", download], "note")
    if not example.model:
        return note
    onward = button("Go to its results", "go-to", "fit-results", "primary", disabled=not state.fit)
    story = h("div.stack", (h("p", paragraph) for paragraph in example.model), h("div", onward))
    drawing = pieces.picture(state, requests.TUTORIAL_PICTURE, "The model")
    return [note, h("div.report.story", story, drawing)]
