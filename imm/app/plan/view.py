"""The Plan page: a form for the design, and the results beside it."""

import re

from imm.app import widgets
from imm.app.html import Child, Node, h
from imm.app.plan.state import PlanOutcome, PlanState, read_form
from imm.models.numerics.collapse import FORMS
from imm.models.parameter import Parameter
from imm.models.registry import MODELS
from imm.models.usual import ANALYSES
from imm.results.tables.table import Table

_LAYOUTS = {
    "random": "Circle, random among 13 places",
    "even": "Circle, evenly spread",
    "spaced": "Circle, a fixed step apart",
    "square": "Scattered in a square",
}
_FIGURES = {
    "recovered": "Recovered against true values",
    "precision": "Precision against trials",
    "tradeoffs": "Trade-offs between parameters",
    "power": "Power",
    "confusion": "Model recovery",
}
_GROUPS = {"within": "Within participants", "between": "Between two groups"}
_QUESTIONS = (
    ("Can the parameters be recovered?", "Estimates against the truth, with bias and coverage."),
    ("How many trials do they need?", "How the errors shrink, and which parameters trade off."),
    ("How many people do you need?", "Power by people and trials, if you name a difference."),
    ("Can the models be told apart?", "How often the true model wins, if you tick rivals."),
)


def start_view() -> Node:
    return view(PlanState())


def view(state: PlanState) -> Node:
    intro = h(
        "div.intro",
        h("h1", "Plan an experiment", tabindex=-1),
        h("p", "Simulate it, fit the simulated people, and see what the design can tell you."),
    )
    return h("div", intro, h("div.plan", _Form(state).node(), _results(state)))


class _Form:
    def __init__(self, state: PlanState) -> None:
        self._state, self._faults = state, read_form(state)[1]

    def node(self) -> Node:
        return h(
            "div.card.stack.design", self._truth(), self._design(), self._questions(), self._run()
        )

    def _field(self, label: Child, name: str, hint: str = "", wide: bool = False) -> Node:
        fault, key = self._faults.get(name), f"plan-{name.replace(':', '-')}"
        note = fault or hint
        field = widgets.field(
            label,
            name,
            self._state.text(name),
            autocomplete="off",
            aria_invalid="true" if fault else None,
            aria_describedby=f"{key}-note" if note else None,
        )
        below = h("p.hint.fault" if fault else "p.hint", note, id=f"{key}-note") if note else None
        return h("div.wide" if wide else "div", field, below, id=key)

    def _select(self, label: str, name: str, options: dict[str, str]) -> Node:
        # The other pages have lists of these names too, and a list's name makes its id.
        return h("div.wide", widgets.select(label, f"plan-{name}", options, self._state.text(name)))

    def _value(self, parameter: Parameter) -> Node:
        field = self._field(f"true {parameter.name}", f"true:{parameter.name}")
        return field._replace(attributes=field.attributes | {"title": parameter.help})

    def _truth(self) -> Node:
        state = self._state
        usual = [p for p in state.parameters if p.fixed is None]
        rare = [p for p in state.parameters if p not in usual]
        changed = [p.name for p in rare if p.name in read_form(state)[0]["truth"]]
        form = self._select("Form of the collapse", "collapse_form", {name: name for name in FORMS})
        return _section(
            "The truth",
            self._select("True model", "model", {name: m.title for name, m in MODELS.items()}),
            map(self._value, usual),
            self._field(
                "Spread between participants",
                "spread",
                "SD of log or log-odds: 0.3 is about ±30%.",
                True,
            ),
            h(
                "details.wide",
                h("summary", "Usually fixed" + f" (changed: {', '.join(changed)})" * bool(changed)),
                h("div.fields", map(self._value, rare), form if state.model.uses_times else None),
                id="plan-rare",
            ),
        )

    def _design(self) -> Node:
        spaced = self._state.form["layout"] == "spaced"
        return _section(
            "The design",
            self._field("Set sizes", "set_sizes"),
            self._field("Participants", "participants", "In each group." * self._state.between),
            self._field(
                "Trials to compare",
                "trials",
                f"Per participant and condition, over all set sizes.{self._counts_read()}",
                True,
            ),
            self._select("Places of the items", "layout", _LAYOUTS),
            self._field("Step between items (radians)", "spacing", wide=True) if spaced else None,
        )

    def _counts_read(self) -> str:
        """A comma can part two counts, or mark a thousand."""
        counts = read_form(self._state)[0]["trials"]
        in_doubt = counts and re.search(r",\d{3}", self._state.text("trials"))
        return f" Read as {' and '.join(map(str, counts))}." if in_doubt else ""

    def _questions(self) -> Node:
        state = self._state
        names = {p.name: p.name for p in state.parameters if p.fixed is None}
        rivals = (
            widgets.checkbox(name, f"rival:{name}", bool(state.form.get(f"rival:{name}")))
            for name in state.possible_rivals
        )
        difference = (
            self._field(f"{state.differs} in condition B", "condition_b", wide=True),
            self._select("The conditions differ", "groups", _GROUPS),
        )
        within = (
            self._field("Spread of the effect", "effect_spread", wide=True),
            self._select("Analysis of the conditions", "analysis", ANALYSES),
        )
        return _section(
            "Further questions",
            self._select("Power for a difference in", "differs", {"": "Nothing"} | names),
            difference if state.differs else None,
            within if state.differs and not state.between else None,
            h(
                "fieldset.wide.rivals",
                h("legend", "Rival models"),
                h("div.fields", rivals),
                id="plan-rivals",
            ),
        )

    def _run(self) -> Node:
        return _section(
            "The simulation",
            self._field("Experiments", "experiments"),
            self._field("Seed", "seed"),
        )


def _section(title: str, *fields: Child) -> Node:
    section = "planning#power" if title == "Further questions" else "planning#the-design"
    return h(
        "fieldset",
        h("legend", widgets.explained(h("h2", title), section, title)),
        h("div.fields", fields),
    )


def _results(state: PlanState) -> Node:
    # The button stays enabled while a plan runs, so that the keyboard keeps its place.
    run = widgets.button(
        "Simulate and refit",
        "run",
        kind="primary",
        id="plan-run",
        aria_disabled="true" if state.progress else None,
    )
    status: Child = h("p.hint", "Nothing leaves this browser. Results build up as they come.")
    if state.progress:
        status = widgets.progress(*state.progress)
    elif state.note:
        status = widgets.message(state.note, "note")
    elif state.report:
        text = "The form has changed. The results below are for the earlier design."
        status = h("p.hint", text if state.outdated else "The same seed gives the same results.")
    bar = h("div.card.run", run, status, widgets.message(state.error) if state.error else None)
    return h("div.stack.results", bar, _report(state, state.report) if state.report else _outlook())


def _outlook() -> Node:
    items = (h("li", h("h3", question), h("p", answer)) for question, answer in _QUESTIONS)
    return h(
        "section.card.outlook", h("h2", "What you will learn"), h("ul", items), id="plan-outlook"
    )


def figure_key(state: PlanState, name: str) -> str:
    """The figure with the choices that it depends on."""
    choices: dict[str, list[object]] = {
        "recovered": [state.shown_trials],
        "tradeoffs": [state.shown_trials],
        "confusion": [state.shown_trials, state.form["criterion"]],
    }
    return " ".join([name, *map(str, choices.get(name, []))])


def _report(state: PlanState, report: PlanOutcome) -> Child:
    criterion = state.form["criterion"]

    def card(name: str, *more: Child) -> Node | None:
        key = figure_key(state, name)
        if key not in report.alternatives:
            return None
        file = {
            "recovered": "recovery",
            "precision": "",
            "confusion": f"confusion-{criterion}",
        }.get(name, name)
        label = f"Download as CSV: {_FIGURES[name]}"
        figure = widgets.figure(f"plan-{name}", _FIGURES[name], report.alternatives[key])
        return h(
            "section.card.stack",
            figure,
            more,
            _table(report.tables.get(key)),
            h(
                "div.row",
                widgets.button("Download as CSV", "download-csv", file, "quiet", aria_label=label),
            )
            if file
            else None,
            id=f"plan-card-{name}",
        )

    counts = {str(count): f"{count:,}" for count in report.trials}
    head = h(
        "section.card.stack",
        h(
            "div.row.heading",
            widgets.explained(h("h2", "Results"), "planning#the-results", "the results"),
            widgets.button("Download all estimates (CSV)", "download-csv", "estimates"),
        ),
        h("p", report.summary)
        if state.progress
        else widgets.message(report.summary, "warning" if report.troubled else "note"),
        widgets.switch("Trials shown", "shown", counts, str(state.shown_trials))
        if len(counts) > 1
        else None,
        widgets.field("Name for the downloads", "name", state.text("name"), placeholder="plan"),
        id="plan-results",
    )
    criteria = widgets.switch("Criterion", "criterion", {"aic": "AIC", "bic": "BIC"}, criterion)
    return (
        head,
        card("power"),
        card("recovered"),
        card("confusion", criteria),
        card("precision"),
        card("tradeoffs"),
        h(
            "section.card",
            widgets.code_block("The same plan in Python", report.code),
            id="plan-code",
        ),
    )


def _table(table: Table | None) -> Child:
    if table is None:
        return None
    rows = ([entry.text for entry in row] for row in table.rows)
    return widgets.table(table.caption, table.header, rows), h("p.hint", table.note)
