"""The view of the Results step: the chosen fit, the model comparison and the exports."""

from imm.app.fit import pieces, requests
from imm.app.fit.pieces import answered, fold, table
from imm.app.fit.records import Outcome
from imm.app.fit.state import FitState, same_analysis
from imm.app.html import Child, Node, h
from imm.app.widgets import button, code_block, explained, field, message, switch
from imm.models.registry import OwnName, model_named
from imm.results.tables.table import Table


def results_step(state: FitState) -> Node:
    fit = state.fit
    body = _results(state, fit) if fit else h("p.hint", "Estimates and plots appear here.")
    return pieces.step(3, "Results", "Each fit stays until you remove it.", body)


def _results(state: FitState, fit: Outcome) -> Child:
    headline, *others = fit.tables
    check = fit.check
    return [
        _comparison(state, fit),
        switch("Fit shown", "shown", state.labels(), fit.key) if len(state.fits) > 1 else None,
        _answer(fit),
        _provenance(state, fit),
        _mismatch(state, fit),
        pieces.warnings(fit.warnings),
        message(check.text, "warning" if check.misses else "note") if check.text else None,
        table(state, headline),
        _plots(state, fit),
        h("div.folds", (_folded(state, other) for other in others), _code(state, fit)),
        h("div.settings.ways-out", _keep(state, fit), _hand_over(state, fit)),
    ]


def _answer(fit: Outcome) -> Node | None:
    doubt = "This fit is incomplete. " * fit.incomplete
    return h("p.answer", doubt + fit.answer, id="fit-answer") if fit.answer else None


def _provenance(state: FitState, fit: Outcome) -> Node:
    analysis = fit.analysis
    method = (
        f"Bayesian, seed {analysis.seed}" if analysis.method == "bayes" else "Maximum likelihood"
    )
    by = f", for each {' × '.join(analysis.by)}" if analysis.by else ""
    density = analysis.outlier_density
    # The heading has the one word, and the line below it has the rest.
    pooled = fit.pooling and f", {fit.pooling.split()[0]}"
    people = fit.pooling and f" · {fit.pooling}"
    stated = [
        *([f"{analysis.collapse_form} collapse"] if analysis.collapse_form else []),
        *["measured similarity"] * bool(analysis.similarity),
        *fit.formulas,
        *analysis.fix,
        *(f"prior of {key}: {prior}" for key, prior in sorted(analysis.priors.items())),
        *([] if density is None else [f"outlier density {density:g}"]),
    ]
    return h(
        "div",
        h(
            "div.sheet-title",
            h("h3.headline", model_named(analysis.model).title, pooled),
            button("Remove this fit", "remove", fit.key, "quiet"),
        ),
        h("p.hint", f"{method}{by} · {fit.trials:,} trials of {fit.files}{people}"),
        pieces.formulas(stated),
    )


def _mismatch(state: FitState, fit: Outcome) -> Node | None:
    """Says so whenever the steps above do not describe the fit that is shown."""
    if state.loaded is None or state.data is None:
        return message(f"To plot this fit against its data, load {fit.files} too.", "note")
    if not state.has_trials_of(fit):
        text = "This fit is not of the trials loaded above, or they were read differently. "
        reread = state.loaded.name == fit.files and state.loaded.reading.options != fit.options
        mend = button("Read them as this fit did", "read-as-fit", kind="quiet") if reread else None
        return message([h("strong", text), "Its data are therefore not plotted. ", mend], "warning")
    if isinstance(fit.analysis.model, OwnName):
        return message("This fit is of a model that was written in Python. Refit it there.", "note")
    if any(same_analysis(fit.analysis, planned) for planned in state.plan()[0]):
        return None
    restore = button("Restore its settings", "adopt", kind="quiet")
    return message(["This fit's settings differ from those now in step 2. ", restore], "note")


def _comparison(state: FitState, fit: Outcome) -> Child:
    apart: dict[str, list[str]] = {}
    unranked = state.unranked(fit)
    for key, label in state.labels().items():
        if reason := unranked.get(key):
            apart.setdefault(reason, []).append(label)
    notes = [f"Not ranked with {'; '.join(names)}: {why}." for why, names in apart.items()]
    request = requests.among_rivals(state, fit, "comparison")
    # While models finish one by one, the ranking so far stays in view.
    earlier = [
        asked
        for asked in state.answers
        if asked.task == "comparison" and {*asked.fits} < {*request.fits}
    ]
    shown = earlier[-1] if earlier and request not in state.answers else request
    picture = requests.rivals_picture(state, fit)
    return [
        answered(state, shown, "Comparing…", lambda ranked: table(state, ranked))
        if len(request.fits) > 1
        else None,
        picture and pieces.picture(state, picture, "The best models over the data"),
        h("p.hint", " ".join(notes)) if notes else None,
    ]


def _plots(state: FitState, fit: Outcome) -> Node:
    def show(titles: dict[str, str]) -> Child:
        request = requests.fit_picture(state, fit)
        return [
            pieces.tabs(state, "Plot", "plot", titles),
            request and pieces.picture(state, request, titles[state.pick("plot", titles)]),
            answered(state, requests.axes(state, fit), "Preparing the caption…", about_conditions)
            if state.pick("plot", titles) == requests.CONDITIONS
            else None,
            field("Width of downloads, in mm", "pick:width-mm", width, placeholder="as on screen"),
        ]

    def about_conditions(found: tuple[list[str], str]) -> Child:
        factors, caption = found
        axis = pieces.picker(state, "On the axis", "axis", {name: name for name in factors})
        return [h("p.hint.caption", caption), axis]

    width = state.picks.get("width-mm", "")
    groups = requests.group_options(fit) if len(fit.groups) > 1 else {}
    return h(
        "div.plots",
        pieces.picker(state, "Plot for", "group", groups),
        answered(state, requests.plots(state, fit), "Preparing the plots…", show),
    )


def _folded(state: FitState, shown: Table) -> Node:
    return fold(state, shown.name, shown.caption, lambda: table(state, shown))


def _code(state: FitState, fit: Outcome) -> Node:
    def show(listings: dict[str, str]) -> Child:
        return (code_block(title, code) for title, code in listings.items())

    def content() -> Child:
        return answered(state, requests.among_rivals(state, fit, "code"), "Writing…", show)

    return fold(state, "code", "Python and bmm code for this analysis", content)


def _keep(state: FitState, fit: Outcome) -> Node:
    bayesian = fit.analysis.method == "bayes"
    unsaved = "Not saved yet. " * (fit.key in state.unsaved)
    return h(
        "div.stack",
        explained(h("h3", "Keep it"), "fit-page#keeping-your-work", "saving"),
        field(
            "Name of this fit", "fit-name", fit.name, placeholder=fit.analysis.model, maxlength=60
        ),
        h(
            "div.row",
            button("Save fit", "save", kind="primary"),
            button("Download report", "report"),
            button("Estimates as CSV", "download-table", "estimates"),
            button("Draws as CSV", "download-table", "draws") if bayesian else None,
        ),
        h("p.hint", f"{unsaved}A saved fit reopens here and in Python. It holds no trials."),
    )


def _hand_over(state: FitState, fit: Outcome) -> Node | None:
    if isinstance(fit.analysis.model, OwnName):
        return None
    return h(
        "div.stack",
        explained(
            h("h3", "Take it further"), "explorer#a-fit-in-the-explorer", "a fit in the explorer"
        ),
        h(
            "div.row",
            pieces.picker(state, "Values of", "person", requests.numbered(fit.people)),
            pieces.picker(state, "In condition", "condition", requests.numbered(fit.conditions)),
        ),
        h(
            "div.row",
            button("Open in the explorer", "hand-over", "explore"),
            button("Plan an experiment", "hand-over", "plan"),
        ),
    )
