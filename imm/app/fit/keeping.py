"""Ticks and ranges that choose trials. They only edit the text of the rules, which is the state."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from imm.data.rules import Among, Bound, Not, Rule, Value, parse_rules, written, written_value
from imm.errors import InputError

SIGNS = {"from": ">=", "to": "<="}


@dataclass(frozen=True)
class Facet:
    """A column by which to choose: its levels, or else the span of its numbers."""

    column: str
    levels: tuple[Value, ...] = ()
    span: tuple[float, float] = (0, 0)


def understood(text: str) -> list[Rule] | None:
    try:
        return parse_rules(text)
    except InputError:
        return None


def label(level: Value) -> str:
    return "(empty)" if level is None else level if isinstance(level, str) else written_value(level)


def _listing(rule: Rule, column: str) -> Among | None:
    inner = rule.rule if isinstance(rule, Not) else rule
    return inner if isinstance(inner, Among) and inner.column == column else None


def ticked(rules: list[Rule], facet: Facet) -> list[Value]:
    levels = list(facet.levels)
    for rule in rules:
        if among := _listing(rule, facet.column):
            listed = set(map(label, among.values))
            levels = [level for level in levels if (label(level) in listed) == (rule is among)]
    return levels


def with_tick(rules: list[Rule], facet: Facet, place: int, on: bool) -> str:
    before = ticked(rules, facet)
    now = [on if at == place else level in before for at, level in enumerate(facet.levels)]
    kept = tuple(level for level, tick in zip(facet.levels, now, strict=True) if tick)
    dropped = tuple(level for level in facet.levels if level not in kept)
    shorter = 0 < len(kept) <= len(dropped)
    rule = Among(facet.column, kept) if shorter else Not(Among(facet.column, dropped))
    others = [other for other in rules if not _listing(other, facet.column)]
    return written([*others, rule] if dropped else others)


def _limits(rules: list[Rule], facet: Facet, end: str) -> list[Bound]:
    bounds = (rule for rule in rules if isinstance(rule, Bound) and rule.column == facet.column)
    return [bound for bound in bounds if bound.sign[0] == SIGNS[end][0]]


def _number(text: str) -> float | None:
    try:
        return value if math.isfinite(value := float(text.replace(",", "."))) else None
    except ValueError:
        return None


def with_limit(rules: list[Rule], facet: Facet, end: str, text: str) -> str:
    others, limit = [r for r in rules if r not in _limits(rules, facet, end)], _number(text)
    return written(others if limit is None else [*others, Bound(facet.column, SIGNS[end], limit)])


def limit_text(rules: list[Rule], facet: Facet, end: str, typed: str) -> str:
    """What was typed, such as "0.0" on the way to "0.05", while the rules agree with it."""
    limit = next((bound.limit for bound in _limits(rules, facet, end)), None)
    return typed if _number(typed) == limit else "" if limit is None else written_value(limit)


def edited(text: str, facets: Mapping[str, Facet], control: str, value: str) -> str:
    """The rules after a change of the control "from:COLUMN", "to:COLUMN" or "LEVEL:COLUMN"."""
    part, _, column = control.partition(":")
    rules = understood(text)
    if rules is None or column not in facets:
        return text
    if part in SIGNS:
        return with_limit(rules, facets[column], part, value)
    return with_tick(rules, facets[column], int(part), bool(value))
