"""Formulas such as `c ~ 0 + set_size + (1|ID)`, read by recursive descent.

    sum      = [sign] part (sign part)*          sign = "+" | "-"
    part     = "0" | "1" | "(" sum bar group ")" | bias term | crossing
    group    = column | "gr(" column ["," "by" "=" column] ")"
    crossing = product ("*" product)*            bar = "|" | "||" | "|" label "|"
    product  = atom (":" atom)*
    atom     = column | function "(" column ["," degree] ")" | "(" sum ")"

Formula libraries evaluate the calls in a formula as Python, and have no participant effects. Here
a function is only a name from `FUNCTIONS`, so a formula cannot run code.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeAlias

from imm.errors import InputError
from imm.models.stimulus_bias import MOST_HARMONICS, PREVIOUS, BiasTerm, Harmonics, Serial

LONGEST = 1000
MOST_VARIABLES = 8

QUOTED = r"`(?:[^`]|``)+`"
_PLAIN = r"(?:[^\W\d]|\.)[\w.]*"
_TOKEN = re.compile(rf"{QUOTED}|{_PLAIN}|\|\||\d[\w.]*|\S")
_DEEPEST = 20  # brackets
FACTORS = ("factor", "as.factor")
FUNCTIONS = (*FACTORS, "as.numeric", "log", "scale", "poly")
_HIGHEST_DEGREE = 4
_GRAMMAR = (
    "Use column names, 0, 1, +, -, :, *, factor(x), log(x), scale(x), poly(x, 2), (1|ID), "
    "(1|p|ID) and (1|gr(ID, by = group)), as in 'c ~ 0 + set_size'. The bias can add "
    "harmonics(target, 2), serial(target) and serial(response). Put an unusual name between "
    "backticks."
)


@dataclass(frozen=True)
class Variable:
    column: str
    coding: str = ""  # the function around it, if any
    degree: int = 0  # of a polynomial
    basis: Sequence[Sequence[float]] = field(default=(), compare=False)  # see `transforms`
    origin: Sequence[float] = field(default=(), compare=False)  # taken from its numeric columns

    @property
    def needs_basis(self) -> bool:
        return self.coding in ("scale", "poly")

    def __str__(self) -> str:
        name = quote(self.column) + f", {self.degree}" * bool(self.degree)
        return f"{self.coding}({name})" if self.coding else name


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
    label: str = ""  # the p of (1|p|ID): terms that share one correlate with each other
    by: str = ""  # the column each of whose levels has its own SDs and correlations


@dataclass(frozen=True)
class Formula:
    parameter: str
    terms: Terms = Terms()
    effects: tuple[GroupTerm, ...] = ()
    bias_terms: tuple[BiasTerm, ...] = ()  # each has parameters of its own

    @property
    def variables(self) -> list[Variable]:
        """Of the population's terms and the participants' alike."""
        every = self.terms, *(effect.terms for effect in self.effects)
        return list(dict.fromkeys(variable for terms in every for variable in terms.variables))

    def with_bases(self, bases: Mapping[str, Sequence[Sequence[float]]]) -> "Formula":
        def based(terms: Terms) -> Terms:
            products = (
                tuple(replace(v, basis=bases.get(str(v), ())) for v in product)
                for product in terms.products
            )
            return replace(terms, products=tuple(products))

        effects = tuple(replace(effect, terms=based(effect.terms)) for effect in self.effects)
        return replace(self, terms=based(self.terms), effects=effects)

    @property
    def effect_columns(self) -> list[str]:
        named = (c for term in self.effects for c in (term.group, term.by, *term.terms.columns))
        return list(filter(None, named))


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
        return _Parser(right).formula(parameter)
    except InputError as error:
        raise InputError(f"Cannot read the formula {text!r}: {error}. {_GRAMMAR}") from None


# Each product under the set of its variables, so that a:b and b:a are one. The intercept is ().
_Products: TypeAlias = dict[frozenset[Variable], tuple[Variable, ...]]
_INTERCEPT: _Products = {frozenset(): ()}


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self._variables: set[Variable] = set()
        self._effects: list[GroupTerm] = []
        self._bias_terms: list[BiasTerm] = []

    def formula(self, parameter: str) -> Formula:
        products = self._sum(0, _INTERCEPT)
        self._expect("")
        alone = self._bias_terms and not (products or self._effects)
        terms = Terms(intercept=False) if alone else _terms(products)
        return Formula(parameter, terms, tuple(self._effects), tuple(self._bias_terms))

    def _take(self, *tokens: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in tokens else None

    def _expect(self, token: str) -> None:
        if self._take(token) is None:
            raise self._unexpected()

    def _unexpected(self) -> InputError:
        rest = " ".join(reversed(self._tokens)).strip()
        return InputError(f"{rest[:20]!r} is not allowed there" if rest else "it ends too soon")

    def _sum(self, depth: int, start: _Products) -> _Products:
        if depth > _DEEPEST:
            raise InputError("it has too many brackets")
        found, sign = start, self._sign() or "+"
        while sign:
            if number := self._take("0", "1"):
                part, sign = _INTERCEPT, "+" if (sign == "+") == (number == "1") else "-"
            elif (depth, sign) == (0, "+") and self._opens_effects():
                part = {}
                self._effects.append(self._group_term())
            elif (depth, sign) == (0, "+") and (term := self._bias_term()):
                part = {}
                self._bias_terms.append(term)
            else:
                part = self._crossing(depth)
            kept = {key: product for key, product in found.items() if key not in part}
            found, sign = _added(found, part) if sign == "+" else kept, self._sign()
        return found

    def _sign(self) -> str:
        """As in R, signs may follow each other: `+ -1` is `- 1`."""
        signs = list(iter(lambda: self._take("+", "-"), None))
        return "+-"[signs.count("-") % 2] if signs else ""

    def _opens_effects(self) -> bool:
        """Whether a bracket comes next that holds a bar."""
        depth = 0
        for token in reversed(self._tokens):
            depth += (token == "(") - (token == ")")
            if depth < 1 or token in ("|", "||"):
                break
        return depth == 1

    def _group_term(self) -> GroupTerm:
        self._expect("(")
        terms, bar = _terms(self._sum(1, _INTERCEPT)), self._take("|", "||")
        label = by = ""
        if bar == "|" and self._tokens[-2:-1] == ["|"]:
            if not re.fullmatch(r"\w+", self._tokens[-1], re.ASCII):
                raise self._unexpected()
            label, _ = self._tokens.pop(), self._tokens.pop()
        wrapped = self._call("gr")
        group = self._variable().column
        if wrapped and self._take(","):
            self._expect("by")
            self._expect("=")
            by = self._variable().column
        for _ in range(2 if wrapped else 1):
            self._expect(")")
        return GroupTerm(terms, group, bar == "|", label, by)

    def _call(self, *functions: str) -> str | None:
        """The function that opens here, if it is one of these."""
        function = self._take(*functions) if self._tokens[-2:-1] == ["("] else None
        return function and self._take("(") and function

    def _count(self, most: int) -> int:
        if not (self._take(",") and (count := self._take(*map(str, range(1, most + 1))))):
            raise InputError(f"a comma and a number from 1 to {most} must follow the column")
        return int(count)

    def _bias_term(self) -> BiasTerm | None:
        if not (function := self._call("harmonics", "serial")):
            return None
        if not (word := self._take(*(PREVIOUS if function == "serial" else ["target"]))):
            raise self._unexpected()
        term = Serial(word) if function == "serial" else Harmonics(self._count(MOST_HARMONICS))
        self._expect(")")
        if any(each.column == term.column for each in self._bias_terms):
            raise InputError(f"it has {function}({word}) twice")
        if self._take(":", "*"):
            name = term.parameters[0].name
            raise InputError(f"give {name} a formula of its own, as in '{name} ~ 0 + cue'")
        return term

    def _crossing(self, depth: int) -> _Products:
        found = self._product(depth)
        while self._take("*"):
            other = self._product(depth)
            found = _added(found, other, _multiplied(found, other))
        return found

    def _product(self, depth: int) -> _Products:
        found = self._atom(depth)
        while self._take(":"):
            found = _multiplied(found, self._atom(depth))
        return found

    def _atom(self, depth: int) -> _Products:
        if self._take("("):
            found = self._sum(depth + 1, {})
            self._expect(")")
            return found
        variable = self._variable()
        return {frozenset([variable]): (variable,)}

    def _variable(self) -> Variable:
        if function := self._call(*FUNCTIONS):
            column = self._column()
            degree = self._count(_HIGHEST_DEGREE) if function == "poly" else 0
            variable = Variable(column, function, degree)
            self._expect(")")
        else:
            variable = Variable(self._column())
        self._variables.add(variable)
        if len(self._variables) > MOST_VARIABLES:
            raise InputError(f"it can have at most {MOST_VARIABLES} columns")
        return variable

    def _column(self) -> str:
        if not re.fullmatch(f"{QUOTED}|{_PLAIN}", self._tokens[-1]) or self._tokens[-2] == "(":
            raise self._unexpected()
        return unquote(self._tokens.pop())


def _added(*parts: _Products) -> _Products:
    found: _Products = {}
    for key, product in (pair for part in parts for pair in part.items()):
        found.setdefault(key, product)
    return found


def _multiplied(left: _Products, right: _Products) -> _Products:
    pairs = (tuple(dict.fromkeys(a + b)) for a in left.values() for b in right.values())
    return _added(*({frozenset(product): product} for product in pairs))


def _terms(products: _Products) -> Terms:
    if not products:
        raise InputError("it leaves nothing to estimate; fix the parameter instead")
    return Terms(frozenset() in products, tuple(sorted(filter(None, products.values()), key=len)))
