"""Formulas such as `c ~ 0 + set_size + (1|ID)`.

Formulaic expands the operators, but sees only stand-ins for the user's names and never evaluates
anything. So a formula cannot run code.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from imm.errors import InputError

LONGEST = 1000
MOST_VARIABLES = 8

QUOTED = r"`(?:[^`]|``)+`"
_PLAIN = r"(?:[^\W\d]|\.)[\w.]*"
_NAME = rf"{QUOTED}|{_PLAIN}"
_TOKEN = re.compile(
    rf"\s*(?:(?P<coding>factor|as\.factor|as\.numeric)\s*\(\s*(?P<coded>{_NAME})\s*\)"
    rf"|(?P<name>{_NAME})(?P<call>\s*\()?|(?P<sign>[01](?![\w.])|\|\|?|\*(?!\s*\*)|[-+:()]))"
)
_GROUP_TERM = re.compile(r"(?:^|\+) ?\(((?:[^()|]|\([^()|]*\))*)(\|\|?) v(\d+) \) ?(?=[-+]|$)")
_GRAMMAR = (
    "Use column names, 0, 1, +, -, :, *, factor(column) and (1|ID), as in 'c ~ 0 + set_size'. "
    "Put an unusual name between backticks."
)


@dataclass(frozen=True)
class Variable:
    column: str
    coding: str = ""  # the function around it, if any


@dataclass(frozen=True)
class Terms:
    """The right side of a formula. Each product is a main effect or an interaction."""

    intercept: bool = True
    products: tuple[tuple[Variable, ...], ...] = ()

    @property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(variable for product in self.products for variable in product))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(variable.column for variable in self.variables))


@dataclass(frozen=True)
class GroupTerm:
    """Effects that vary over the levels of `group`, such as participants."""

    terms: Terms
    group: str
    correlated: bool


@dataclass(frozen=True)
class Formula:
    parameter: str
    terms: Terms = Terms()
    effects: tuple[GroupTerm, ...] = ()

    @property
    def effect_columns(self) -> list[str]:
        return [column for term in self.effects for column in (term.group, *term.terms.columns)]


def quote(column: str) -> str:
    """A column's name as a formula needs it."""
    return column if re.fullmatch(_PLAIN, column) else in_backticks(column)


def in_backticks(text: str) -> str:
    return "`" + text.replace("`", "``") + "`"


def unquote(text: str) -> str:
    return text[1:-1].replace("``", "`") if re.fullmatch(QUOTED, text) else text


@lru_cache(maxsize=256)
def parse_formula(text: str) -> Formula:
    if len(text) > LONGEST:
        raise InputError(f"A formula can have at most {LONGEST} characters.")
    parameter, tilde, right = (part.strip() for part in text.partition("~"))
    try:
        if not (tilde and right and parameter.isidentifier()):
            raise InputError("it needs one parameter, a ~ and what the parameter depends on")
        masked, variables = _mask(right)
        effects = tuple(
            GroupTerm(_expand(inner, variables), variables[int(group)].column, bar == "|")
            for inner, bar, group in _GROUP_TERM.findall(masked)
        )
        return Formula(parameter, _expand(_GROUP_TERM.sub("", masked), variables), effects)
    except InputError as error:
        raise InputError(f"Cannot read the formula {text!r}: {error}. {_GRAMMAR}") from None


def _mask(text: str) -> tuple[str, list[Variable]]:
    """The same formula with v0, v1... for its variables, and one space between tokens."""
    tokens: list[str] = []
    variables: dict[Variable, str] = {}
    position = 0
    while position < len(text):
        token = _TOKEN.match(text, position)
        if not token or token["call"]:
            raise InputError(f"{text[position:].strip()[:20]!r} is not allowed")
        position = token.end()
        if token["sign"]:
            tokens.append(token["sign"])
        else:
            variable = Variable(unquote(token["coded"] or token["name"]), token["coding"] or "")
            tokens.append(variables.setdefault(variable, f"v{len(variables)}"))
    if len(variables) > MOST_VARIABLES or tokens.count("*") > MOST_VARIABLES:
        raise InputError(f"it can have at most {MOST_VARIABLES} columns and as many *")
    return " ".join(tokens), list(variables)


def _expand(masked: str, variables: list[Variable]) -> Terms:
    if masked.strip() in ("", "1"):
        return Terms()
    if "|" in masked or re.search(r"[\d)] \(|\) [v\d]", masked):
        raise InputError("a bracket or | is out of place")
    # Slow to import, and most fits have no formula.
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    try:
        parsed: Any = DefaultFormulaParser().get_terms(masked)
    except (FormulaicError, RecursionError):
        raise InputError("an operator or bracket is missing or out of place") from None
    products = [
        tuple(variables[int(factor.expr[1:])] for factor in term.factors if factor.expr[0] == "v")
        for term in parsed.root
    ]
    if not products:
        raise InputError("it leaves nothing to estimate; fix the parameter instead")
    return Terms(() in products, tuple(sorted(filter(None, products), key=len)))
