"""What a state needs from the worker. Views look the answers up, and the page fetches the rest."""

import zlib
from dataclasses import replace
from itertools import combinations

from imm.app.fit.records import Outcome, Request
from imm.app.fit.state import FitState
from imm.design.analysis import Analysis
from imm.errors import InputError
from imm.results.tables.table import Table

TUTORIAL_PICTURE = Request("tutorial_picture")
_MOST_LINES = 4
CONDITIONS = "conditions"
_MOST_OPTIONS = 1000
_MOST_DESCRIBED = 8


def _data(state: FitState) -> str:
    return state.loaded.key if state.loaded else ""


def about(state: FitState, fit: Outcome, task: str, *arguments: str | int | None) -> Request:
    """A request about one fit. It gets the loaded trials only if they are that fit's."""
    return Request(task, _data(state) if state.has_trials_of(fit) else "", (fit.key,), arguments)


def among_rivals(state: FitState, fit: Outcome, task: str) -> Request:
    keys, labels = tuple(rival.key for rival in state.rivals(fit)), state.labels()
    return Request(task, "", keys, tuple(labels[key] for key in keys))


def rivals_picture(state: FitState, fit: Outcome) -> Request | None:
    """The best few of a comparison over their data, once all its fits are done."""
    request = among_rivals(state, fit, "comparison")
    table = state.answers.get(request)
    if state.run or not isinstance(table, Table) or not state.has_trials_of(fit):
        return None
    keys = dict(zip(request.arguments, request.fits, strict=True))
    own = {each.key for each in state.fits if state.has_trials_of(each)}
    best = tuple(label for label in table.data["model"] if keys[label] in own)[:_MOST_LINES]
    return Request("models_picture", _data(state), tuple(map(keys.__getitem__, best)), (best,))


def csv(state: FitState, fit: Outcome, table: str) -> Request:
    if table == "comparison":
        return among_rivals(state, fit, "comparison_csv")
    return about(state, fit, "table_csv", table)


def fit(state: FitState, analysis: Analysis) -> Request:
    return Request("fit", _data(state), (), (analysis,))


def check(state: FitState, analysis: Analysis) -> Request:
    return Request("check", _data(state), (), (analysis,))


def priors(state: FitState, analysis: Analysis) -> Request:
    """The same whatever priors are typed, so that their fields stay while the user types."""
    bare = replace(analysis, priors={}, seed=Analysis.seed, max_draws=Analysis.max_draws)
    return Request("priors", _data(state), (), (bare,))


def prior_picture(state: FitState, analysis: Analysis) -> Request:
    return Request("prior_picture", _data(state), (), (analysis,))


def kept_count(state: FitState) -> Request:
    return Request("kept_count", _data(state), (), (state.rules,))


def data_picture(state: FitState) -> Request:
    name = state.pick("data-plot", state.data.plots if state.data else {})
    return Request("picture", _data(state), (), (name, None))


def description_options(state: FitState) -> dict[str, tuple[str, ...]]:
    """The conditions by which the data can be described: one column, two, or none."""
    factors = state.data.factors.values() if state.data else ()
    person = state.data and state.data.participant
    columns = [each.column for each in factors if each.column != person][:_MOST_DESCRIBED]
    chosen = [*combinations(columns, 1), *combinations(columns, 2), ()]
    return {" × ".join(by) or "All trials together": by for by in chosen}


def description(state: FitState) -> Request:
    options = description_options(state)
    picked = state.pick("describe", {label: label for label in options})
    return Request("description", _data(state), (), options[picked])


def numbered(labels: tuple[str, ...]) -> dict[str, str]:
    return {str(index): label for index, label in enumerate(labels[:_MOST_OPTIONS])}


def group_options(fit: Outcome) -> dict[str, str]:
    return {"": "All together"} | numbered(fit.groups)


def hand_over(state: FitState, fit: Outcome) -> Request:
    person = state.pick("person", numbered(fit.people))
    condition = state.pick("condition", numbered(fit.conditions))
    return about(state, fit, "model_setting", int(person), int(condition))


def group(state: FitState, fit: Outcome) -> int | None:
    picked = state.pick("group", group_options(fit)) if len(fit.groups) > 1 else ""
    return int(picked) if picked else None


def plots(state: FitState, fit: Outcome) -> Request:
    return about(state, fit, "plots", group(state, fit))


def fit_picture(state: FitState, fit: Outcome) -> Request | None:
    titles = state.answers.get(plots(state, fit))
    if not (isinstance(titles, dict) and titles):
        return None
    name = state.pick("plot", titles)
    if name == CONDITIONS:
        return about(state, fit, "conditions_picture", state.picks.get("axis"))
    return about(state, fit, "picture", name, group(state, fit))


def axes(state: FitState, fit: Outcome) -> Request:
    return about(state, fit, "axes")


def report(state: FitState, fit: Outcome) -> Request:
    """Of this fit, beside those that it can be ranked against."""
    keys = (fit.key, *(rival.key for rival in state.rivals(fit) if rival is not fit))
    labels = tuple(state.labels()[key] for key in keys)
    return about(state, fit, "report")._replace(
        fits=keys, arguments=(labels, state.picks.get("axis"))
    )


def width_mm(state: FitState) -> float | None:
    """Of downloaded figures, if the user has stated one."""
    text = state.picks.get("width-mm", "").strip()
    try:
        return float(text.replace(",", ".")) if text else None
    except ValueError:
        raise InputError(f"The width {text!r} is not a number of millimetres.") from None


def unanswered(state: FitState) -> list[Request]:
    wanted = [description(state)] if state.data and "description" in state.unfolded else []
    if state.data and "keep" in state.unfolded:
        wanted += [state.facets_request, kept_count(state)]
    if shown := state.fit:
        if len(state.rivals(shown)) > 1:
            wanted.append(among_rivals(state, shown, "comparison"))
        wanted.append(plots(state, shown))
        if (picture := fit_picture(state, shown)) and picture.task == "conditions_picture":
            wanted.append(axes(state, shown))
        if "code" in state.unfolded:
            wanted.append(among_rivals(state, shown, "code"))
    for analysis in state.plan()[0]:
        wanted.append(check(state, analysis))
        if analysis.method == "bayes":
            wanted.append(priors(state, analysis))
    return [request for request in wanted if request not in state.answers]


def pictures(state: FitState) -> dict[str, Request]:
    """Every picture that the view may hold, by the id of its canvas."""
    wanted = [
        fit_picture(state, state.fit) if state.fit else None,
        rivals_picture(state, state.fit) if state.fit else None,
        TUTORIAL_PICTURE,
        data_picture(state),
        *(prior_picture(state, analysis) for analysis in state.plan()[0]),
    ]
    return {canvas_id(request): request for request in wanted if request}


def picture_name(state: FitState, request: Request) -> str:
    """For a downloaded file."""
    if request.task == "conditions_picture" and state.fit:
        return f"{state.stem(state.fit)}-{CONDITIONS}"
    if request.task != "picture":
        return request.task.removesuffix("_picture")
    subject = state.stem(state.fit) if request.fits and state.fit else "data"
    return f"{subject}-{request.arguments[0]}"


def canvas_id(request: Request) -> str:
    """Each picture has a canvas of its own, so an old one never stands in for a new one."""
    return f"plot-{zlib.crc32(repr(request).encode()):08x}"
