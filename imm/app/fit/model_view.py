"""The view of the Model step: models, grouping, formulas and method."""

from collections.abc import Iterable

from imm.app.fit import pieces, requests
from imm.app.fit.choices import BIAS_TERMS, Choices, control_name, optional_parameters
from imm.app.fit.data_view import question_box
from imm.app.fit.pieces import fold
from imm.app.fit.records import Dataset, Factor, Failure, PriorField
from imm.app.fit.state import FitState
from imm.app.html import Attribute, Child, Node, h
from imm.app.widgets import (
    button,
    checkbox,
    explained,
    field,
    guide_link,
    message,
    progress,
    select,
    switch,
)
from imm.design.analysis import Analysis
from imm.models.model import Model
from imm.models.numerics.collapse import FORMS
from imm.models.registry import MODELS

_SIZE_FORMS = {"": "One value per set size", "on": "A power law"}
_METHODS = {"ml": "Maximum likelihood", "bayes": "Bayesian"}
_THRESHOLDS = {"": "Fixed"} | {name: f"{name.capitalize()} collapse" for name in FORMS}
_OUTLIERS = {"estimate": "Estimate their share", "constant": "Constant density", "none": "None"}


def model_step(state: FitState) -> Node:
    data = state.data
    body = _form(state, data) if data else h("p.hint", "Load trials, and the models appear here.")
    return pieces.step(2, "Model", "Tick several to compare them.", body)


def _form(state: FitState, data: Dataset) -> Child:
    choices = state.choices
    analyses, problem = state.plan()
    by_model = {analysis.model: analysis for analysis in analyses}
    return [
        _models(choices, data),
        _question(state),
        h("div.settings", _method(choices, data), _grouping(choices, data)),
        h(
            "div",
            (
                _model(state, data, model, by_model.get(model.name))
                for model in choices.models(data)
            ),
        ),
        _run(state, analyses, problem),
    ]


def _question(state: FitState) -> Child:
    if state.pending or not (state.loaded and state.question):
        return None
    if not any("deadline" in choice.options for choice in state.question.choices):
        return question_box(state, state.loaded, state.question)
    typed = state.corrections.get("deadline", "")
    other = field("Another deadline (s)", "read:deadline", typed, inputmode="decimal")
    return question_box(state, state.loaded, state.question, h("div.fields.narrow", other))


def _tick(choices: Choices, label: Child, *control: str, **more: Attribute) -> Node:
    checked = bool(choices.get(*control)) and not more.get("disabled")
    return checkbox(label, control_name(*control), checked, **more)


def _text(choices: Choices, label: str, *control: str, **more: Attribute) -> Node:
    name, value = control_name(*control), choices.get(*control)
    return field(label, name, value, "text", spellcheck="false", autocomplete="off", **more)


def _ticks(legend: str, boxes: Iterable[Node]) -> Node | None:
    listed = list(boxes)
    return h("fieldset.ticks", h("legend", legend), h("div", listed)) if listed else None


def _models(choices: Choices, data: Dataset) -> Node:
    def option(model: Model) -> Node:
        reason, about = data.unsupported.get(model.name), f"about-{model.name}"
        label = h("span", model.title, " ", h("code", model.name))
        tick = _tick(
            choices, label, "model", model.name, disabled=bool(reason), aria_describedby=about
        )
        return h("div.option", tick, h("p.hint", reason or model.summary, id=about))

    usable_first = sorted(MODELS.values(), key=lambda model: model.name in data.unsupported)
    legend = h("legend.visually-hidden", "Models")
    return h("fieldset", legend, h("div.options", map(option, usable_first)))


def _method(choices: Choices, data: Dataset) -> Node:
    effects = choices.bayesian and data.participant in data.factors
    timed = any(model.uses_times for model in choices.models(data))
    method = switch("Method", control_name("method"), _METHODS, choices.get("method"))
    hierarchy = _tick(choices, "Participant effects (hierarchical)", "effects")
    correlated = _tick(choices, "Correlate them across parameters", "correlated")
    sampling = h(
        "div.fields.narrow",
        _text(choices, "Seed", "seed", inputmode="numeric"),
        _text(choices, "Cap on draws per chain", "max-draws", inputmode="numeric"),
    )
    return h(
        "div.stack",
        explained(method, "bayes" if choices.bayesian else "fitting#intervals", "this method"),
        explained(hierarchy, "bayes#participant-effects", "hierarchies") if effects else None,
        correlated if choices.hierarchical(data) else None,
        sampling if choices.bayesian else None,
        [_threshold(choices), _outliers(choices)] if timed else None,
    )


def _threshold(choices: Choices) -> Node:
    chosen = choices.get("collapse-form")
    forms = select("Threshold", control_name("collapse-form"), _THRESHOLDS, chosen)
    return explained(forms, "diffusion#collapsing-thresholds", "collapsing thresholds")


def _outliers(choices: Choices) -> Child:
    chosen = choices.get("outliers")
    density = h("div.fields.narrow", _text(choices, "Outlier density", "outlier-density"))
    kinds = switch("Fast guesses and lapses", control_name("outliers"), _OUTLIERS, chosen)
    return [
        explained(kinds, "diffusion#outliers", "outliers"),
        density if chosen == "constant" else None,
    ]


def _grouping(choices: Choices, data: Dataset) -> Node:
    def label(factor: Factor) -> Node:
        return h("span", factor.column, " ", h("span.hint", f"({factor.levels:,})"))

    pooled = data.participant if choices.hierarchical(data) else None
    by = (_tick(choices, label(f), "by", c) for c, f in data.factors.items() if c != pooled)
    conditions = (
        _tick(choices, label(f), "condition", f.column) for f in choices.possible_conditions(data)
    )
    return h(
        "div.stack",
        _ticks("Fit separately for each", by),
        _ticks("Conditions that parameters may vary with", conditions),
    )


def _model(state: FitState, data: Dataset, model: Model, analysis: Analysis | None) -> Node:
    choices = state.choices
    checked = state.answers.get(requests.check(state, analysis)) if analysis else None
    formulas = checked if isinstance(checked, tuple) else choices.formulas(data, model)
    return h(
        "fieldset.model",
        h(
            "legend",
            model.title,
            guide_link("diffusion#the-models" if model.uses_times else "models", "this model"),
        ),
        (_varies(choices, data, model, factor) for factor in choices.conditions(data)),
        pieces.formulas(formulas + choices.fixes(model)),
        fold(
            state,
            f"more-{model.name}",
            "Formulas, fixed values and optional parameters",
            lambda: _more(choices, data, model),
        ),
        _priors(state, model, analysis) if analysis and choices.bayesian else None,
        pieces.failure(checked) if isinstance(checked, Failure) else None,
        id=f"model-{model.name}",
    )


def _varies(choices: Choices, data: Dataset, model: Model, factor: Factor) -> Node | None:
    boxes = (
        _tick(
            choices,
            p.name,
            *("varies", model.name, p.name, factor.column),
            disabled=bool(choices.typed_terms(model, p.name)) or choices.is_fixed(model, p.name),
            title=p.help,
        )
        for p in choices.estimated(model)
    )
    if factor.column != data.set_size:
        return _ticks(f"Varies with {factor.column}", boxes)
    power = "power", model.name
    form = switch("Set size enters as", control_name(*power), _SIZE_FORMS, choices.get(*power))
    return h("div.stack", _ticks("Varies with set size", boxes), form)


def _more(choices: Choices, data: Dataset, model: Model) -> Child:
    optional = (
        _tick(
            choices, h("span", p.name, " ", h("span.hint", p.help)), "estimate", model.name, p.name
        )
        for p in optional_parameters(model)
    )
    formulas = (
        _text(
            choices,
            f"{p.name} ~",
            *("formula", model.name, p.name),
            placeholder=choices.ticked_terms(data, model, p.name),
        )
        for p in model.parameters
        if p in choices.estimated(model) or choices.typed_terms(model, p.name)
    )
    first = choices.estimated(model)[0].name
    cell = f"{first}[{data.set_size}={data.set_sizes[0]}]"
    return [
        h("div.listed", _ticks("Also estimate", optional)),
        _ticks(
            "The bias follows",
            (_tick(choices, words, "bias", model.name, term) for term, words in BIAS_TERMS.items()),
        ),
        _similarity(choices, model) if model.takes_similarity else None,
        h("div.fields.wide.typed", formulas),
        h(
            "p.hint",
            "A typed formula takes the place of the ticks. The syntax is bmm's.",
            guide_link("fitting#formulas", "formulas"),
        ),
        h("div.typed", _text(choices, "Fixed values", "fix", model.name)),
        h(
            "p.hint",
            f"Overall, as {first}=2, or in one cell, as {cell}=2. Separate several with ;",
            guide_link("fitting#fixed-values", "fixed values"),
        ),
    ]


def _similarity(choices: Choices, model: Model) -> Child:
    return [
        h("div.typed", _text(choices, "Measured similarity", "similarity", model.name)),
        h(
            "p.hint",
            "In place of kappa: each distance in degrees with its similarity, as in "
            "0=1, 20=0.5, 60=0.15, 180=0.",
            guide_link("models#target-confusability-competition", "measured similarity"),
        ),
    ]


def _priors(state: FitState, model: Model, analysis: Analysis) -> Node:
    def fields(priors: tuple[PriorField, ...]) -> Child:
        # A prior typed for earlier settings stays in view until it is cleared.
        known = {prior.key for prior in priors}
        others = [PriorField(key, key, "") for key in analysis.priors if key not in known]
        boxes = (
            _text(state.choices, p.label, "prior", model.name, p.key, placeholder=p.default)
            for p in (*priors, *others)
        )
        accepted = isinstance(state.answers.get(requests.check(state, analysis)), tuple)
        title = f"What the priors of {model.name} predict"
        return [
            h(
                "p.hint",
                "On the link scale, as in brms. An empty field keeps the default shown.",
                guide_link("bayes#priors", "priors"),
            ),
            h("div.fields.wide.typed", boxes),
            pieces.picture(state, requests.prior_picture(state, analysis), title)
            if accepted
            else None,
        ]

    def content() -> Child:
        return pieces.answered(state, requests.priors(state, analysis), "Listing priors…", fields)

    return fold(state, f"priors-{model.name}", "Priors, and what they predict", content)


def _run(state: FitState, analyses: list[Analysis], problem: str) -> Node:
    label = f"Fit {len(analyses)} models" if len(analyses) > 1 else "Fit"
    if state.run:
        control = progress(state.run.fraction, f"{state.run.label}: {state.run.message}")
    else:
        waiting = "Settle the new file above first, or dismiss it." if state.pending else ""
        hint = waiting or ("" if analyses or problem else "Tick at least one model.")
        blocked = bool(hint or problem or state.reading)
        start = button(label, "fit", kind="primary", id="fit-start", disabled=blocked)
        held = bool(state.pending or state.reading or state.new_rules)
        everything = button("Compare all models", "compare-all", disabled=held)
        about = guide_link("comparing", "comparing all models")
        control = h("div.row", start, everything, about, h("span.hint", hint))
    return h(
        "div.stack.run",
        control,
        (message(text) for text in filter(None, (problem, *state.run_errors))),
        (message(text, "note") for text in state.run_notes),
        id="fit-run",
        tabindex=-1,
    )
