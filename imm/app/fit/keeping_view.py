"""The view in which a user chooses trials."""

from collections.abc import Mapping

from imm.app.fit import keeping, pieces, requests
from imm.app.fit.keeping import Facet
from imm.app.fit.state import FitState
from imm.app.html import Child, Node, h
from imm.app.widgets import button, checkbox, field
from imm.data.rules import Rule


def choose_trials(state: FitState) -> Node:
    def content() -> Child:
        example = "phase == 'test' and rt < 3"
        count = pieces.answered(state, requests.kept_count(state), "Counting…", _count)
        return [
            pieces.answered(state, state.facets_request, "Listing the columns…", controls),
            h("div.typed", field("Rules", "read:keep", state.rules, placeholder=example)),
            h(
                "div.row.kept",
                button("Keep these trials", "reread", kind="primary", disabled=not state.new_rules),
                count,
            ),
        ]

    def controls(facets: Mapping[str, Facet]) -> Child:
        rules = keeping.understood(state.rules)
        ticks = [_ticks(rules or [], facet) for facet in facets.values() if facet.levels]
        ranges = [_range(state, rules or [], f) for f in facets.values() if not f.levels]
        return h("fieldset.stack", ticks, h("div.fields.wide", ranges), disabled=rules is None)

    return pieces.fold(state, "keep", "Choose trials and people", content)


def _count(sentence: str) -> Node:
    return h("p", sentence, role="status")


def _ticks(rules: list[Rule], facet: Facet) -> Node:
    on = keeping.ticked(rules, facet)
    boxes = (
        checkbox(keeping.label(level), f"keep:{place}:{facet.column}", level in on)
        for place, level in enumerate(facet.levels)
    )
    return h("fieldset.ticks", h("legend", facet.column), h("div", boxes))


def _range(state: FitState, rules: list[Rule], facet: Facet) -> Node:
    def limit(end: str, extreme: float) -> Node:
        name = f"keep:{end}:{facet.column}"
        text = keeping.limit_text(rules, facet, end, state.picks.get(name, ""))
        return field(f"{facet.column} {end}", name, text, placeholder=f"{extreme:.4g}")

    return h("div.fields.narrow", map(limit, keeping.SIGNS, facet.span))
