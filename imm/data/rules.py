"""The rules of `keep`, such as "phase == 'test' and rt < 3". They are parsed, and never run.

The page edits rules too, so this needs no pandas.
"""

import ast
import keyword
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from imm.errors import InputError

MAX_CHARACTERS = 20_000
_MAX_DEPTH = 20
_SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`((?:[^`]|``)+)`|&&?|\|\|?|\n""")
_WORDS = {"TRUE": True, "true": True, "FALSE": False, "false": False, "NA": None}
_HOW = (
    "Compare columns with values, as in \"phase == 'test' and 0.2 < rt < 3 and id not in [4, 9]\". "
    "Put quotes around a text, and `backticks` around a column's name that has spaces or signs."
)

Value: TypeAlias = str | float | bool | None


@dataclass(frozen=True)
class Among:
    """The column holds one of the values. None stands for an empty cell."""

    column: str
    values: tuple[Value, ...]


@dataclass(frozen=True)
class Bound:
    column: str
    sign: str  # <, <=, > or >=
    limit: float


@dataclass(frozen=True)
class Not:
    rule: "Rule"


@dataclass(frozen=True)
class Joined:
    word: str  # "and" or "or"
    rules: "tuple[Rule, ...]"


Rule: TypeAlias = Among | Bound | Not | Joined


def parse_rules(text: str) -> list[Rule]:
    """The rules that a trial must all meet."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The rules for keeping trials exceed {MAX_CHARACTERS:,} characters.")
    if not text.strip():
        return []
    quoted: dict[str, str] = {}

    def plain(token: re.Match[str]) -> str:
        if token[1] is None:
            return {"&": " and ", "|": " or ", "\n": " "}.get(token[0][0], token[0])
        name = f"_quoted_column_{len(quoted)}"
        quoted[name] = token[1].replace("``", "`")
        return f" {name} "

    try:
        tree = ast.parse(_TOKEN.sub(plain, text).strip(), mode="eval")
        return list(_all_of(_Parser(quoted).rule(tree.body, 0)))
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(f"The rule {text[:200]!r} is not understood. {_HOW}") from None


def _all_of(rule: Rule) -> Iterator[Rule]:
    if isinstance(rule, Joined) and rule.word == "and":
        for part in rule.rules:
            yield from _all_of(part)
    else:
        yield rule


@dataclass(frozen=True)
class _Parser:
    """Raises ValueError for anything but comparisons of a column with values."""

    quoted: dict[str, str]

    def rule(self, node: ast.expr, depth: int) -> Rule:
        if depth > _MAX_DEPTH:
            raise ValueError
        match node:
            case ast.BoolOp(op, values):
                word = "and" if isinstance(op, ast.And) else "or"
                return Joined(word, tuple(self.rule(value, depth + 1) for value in values))
            case ast.UnaryOp(ast.Not(), operand):
                return Not(self.rule(operand, depth + 1))
            case ast.Compare(left, ops, rights):
                pairs = zip(ops, pairwise([left, *rights]), strict=True)
                parts = tuple(self.comparison(op, *sides) for op, sides in pairs)
                return Joined("and", parts) if parts[1:] else parts[0]
        return Among(self.column(node), (True,))

    def comparison(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Rule:
        if isinstance(op, ast.In | ast.NotIn):
            listed = right.elts if isinstance(right, ast.List | ast.Tuple | ast.Set) else [right]
            among = Among(self.column(left), tuple(map(_value, listed)))
            return among if isinstance(op, ast.In) else Not(among)
        sign = _SIGNS.get(type(op))
        if isinstance(left, ast.Constant | ast.UnaryOp):
            left, right, sign = right, left, _MIRRORED.get(sign or "", sign)
        column, value = self.column(left), _value(right)
        if sign in ("==", "!="):
            return Among(column, (value,)) if sign == "==" else Not(Among(column, (value,)))
        if sign is None or not isinstance(value, float):
            raise ValueError
        return Bound(column, sign, value)

    def column(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self.quoted.get(name, name)
            case ast.Attribute(value, name):  # PsychoPy's key_resp.rt
                return f"{self.column(value)}.{name}"
        raise ValueError


def _value(node: ast.expr) -> Value:
    match node:
        case ast.Name(name) if name in _WORDS:
            return _WORDS[name]
        case ast.Constant(value) if value is None or isinstance(value, str | bool):
            return value
        case ast.Constant(int() | float() as number) if math.isfinite(number):
            return float(number)
        case ast.UnaryOp(ast.USub(), operand) if isinstance(size := _value(operand), float):
            return -size
    raise ValueError


def comparisons(rule: Rule) -> Iterator[Among | Bound]:
    if isinstance(rule, Among | Bound):
        yield rule
    else:
        for part in (rule.rule,) if isinstance(rule, Not) else rule.rules:
            yield from comparisons(part)


def written(rules: Iterable[Rule]) -> str:
    """The text that `parse_rules` turns into these rules."""
    return " and ".join(map(_written, rules))


def _written(rule: Rule) -> str:
    match rule:
        case Bound(column, sign, limit):
            return f"{_name(column)} {sign} {written_value(limit)}"
        case Among(column, values) | Not(Among(column, values)):
            listed, wanted = ", ".join(map(written_value, values)), isinstance(rule, Among)
            if len(values) == 1:
                return f"{_name(column)} {'==' if wanted else '!='} {listed}"
            return f"{_name(column)} {'in' if wanted else 'not in'} [{listed}]"
        case Not(inner):
            return f"(not {_written(inner)})"
    return "(" + f" {rule.word} ".join(map(_written, rule.rules)) + ")"


def written_value(value: Value) -> str:
    return repr(value).removesuffix(".0")


def _name(column: str) -> str:
    words = column.split(".")
    bare = all(w.isascii() and w.isidentifier() and not keyword.iskeyword(w) for w in words)
    return column if bare else "`" + column.replace("`", "``") + "`"
