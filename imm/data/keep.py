"""Which rows meet the rules of `keep`. Values are the file's own, in its own units."""

import operator
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Flags, Floats
from imm.data import cells
from imm.data.report import LeftOut, Report
from imm.data.rules import Among, Bound, Not, Rule, Value, comparisons, written, written_value
from imm.errors import InputError

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass
class Candidates:
    """The trials before any rule is applied."""

    columns: Mapping[str, "pd.Series[Any]"]
    count: int
    decimal: str = "."
    _numbers: dict[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.count

    def column(self, name: str) -> "pd.Series[Any]":
        alike = [other for other in self.columns if other.lower() == name.lower()]
        name = alike[0] if len(alike) == 1 else name
        if name not in self.columns:
            raise InputError(
                f"A rule for keeping trials names {name!r}, but there is no such column. "
                f"The columns are: {', '.join(list(self.columns)[:40])}."
            )
        return self.columns[name]

    def numbers(self, name: str) -> Floats:
        """NaN where the cell is empty or holds text."""
        if name not in self._numbers:
            column = self.column(name)
            column = column.astype(float) if column.dtype == bool else column
            values = cells.numbers(column, self.decimal, [])
            self._numbers[name] = np.where(np.isinf(values), np.nan, values)
        return self._numbers[name]

    def texts(self, name: str) -> "pd.Series[Any]":
        column = self.column(name)
        return column.astype(str).mask(column.isna(), "").str.strip().str.normalize("NFC")

    def meet(self, rule: Rule) -> Flags:
        if isinstance(rule, Bound):
            values = self.numbers(rule.column)
            if np.isnan(values).all():
                raise InputError(f"The rule {written([rule])} needs numbers in {rule.column}.")
            return np.asarray(_COMPARE[rule.sign](values, rule.limit))
        if isinstance(rule, Among):
            return self._among(rule.column, rule.values)
        if isinstance(rule, Not):
            return ~self.meet(rule.rule)
        join = np.logical_and if rule.word == "and" else np.logical_or
        return np.asarray(join.reduce([self.meet(part) for part in rule.rules]))

    def _among(self, name: str, values: tuple[Value, ...]) -> Flags:
        codes, levels = self._levels(name)
        found = np.zeros(len(levels), bool)
        for value in values:
            found |= levels._holds(name, value)
        return np.asarray(found[codes])

    def _levels(self, name: str) -> tuple[Any, "Candidates"]:
        codes, levels = pd.factorize(self.column(name), use_na_sentinel=False)
        return codes, Candidates({name: pd.Series(levels)}, len(levels), self.decimal)

    def _holds(self, name: str, value: Value) -> Flags:
        if isinstance(value, str) and self.column(name).dtype.kind in "iuf":
            value = cells.number(value) if value.strip() else None
        if isinstance(value, float):
            found = np.asarray(self.numbers(name) == value)
            spellings = sorted(set(self.texts(name)[found]))
            if spellings[1:] and all(map(str.isdecimal, spellings)):
                raise InputError(
                    f"In {name}, {value:g} could be {' or '.join(map(repr, spellings))}. "
                    "Put quotes around the one that you mean."
                )
            return found
        texts = self.texts(name)
        if value is None:
            return texts.str.lower().isin([word.lower() for word in cells.BLANKS]).to_numpy(bool)
        if isinstance(value, bool):
            spelled = (texts.str.lower() == str(value).lower()).to_numpy(bool)
            return np.asarray(spelled | (self.numbers(name) == value))
        return (texts == value.strip()).to_numpy(bool)

    def kept(self, rules: list[Rule], where: Callable[[int], str], report: Report) -> Flags:
        """Each rule is counted among the trials that the rules before it kept."""
        kept = np.ones(len(self), bool)
        for rule in rules:
            fails = kept & ~self.meet(rule)
            kept &= ~fails
            if not kept.any():
                column = next(comparisons(rule)).column
                raise InputError(f"No trial is left after {written([rule])}. {self._has(column)}")
            reason = f"not meeting {written([rule])}"
            if isinstance(rule, Bound) and (
                empty := np.isnan(self.numbers(rule.column))[fails].sum()
            ):
                reason += f", {empty:,} of them for lack of a value"
            places = [where(row) for row in np.flatnonzero(fails)[:5].tolist()]
            report.left_out.append(LeftOut(reason, int(fails.sum()), places))
            report.warnings += self._doubts(rule, report)
        return kept

    def _doubts(self, rule: Rule, report: Report) -> list[str]:
        """A misspelt name would keep the very participant who was to be left out."""
        doubts, rt = [], report.options.get("rt")
        for part in comparisons(rule):
            name = part.column
            if isinstance(part, Among):
                levels = self._levels(name)[1]
                if absent := [v for v in part.values if not levels._holds(name, v).any()]:
                    listed = " or ".join(map(written_value, absent))
                    doubts.append(f"No trial has {listed} in {name}. {self._has(name)}")
                named = {_letters(v): v for v in part.values if isinstance(v, str) and _letters(v)}
                doubts += [
                    f"{name} also holds {text!r}, which is not {named[_letters(text)]!r}."
                    for text in levels.texts(name).unique()
                    if _letters(text) in named and text not in part.values
                ]
            elif name == rt and 0 < 100 * part.limit < np.nanmedian(self.numbers(name)):
                doubts.append(f"{written([part])} is in the file's unit. {self._has(name)}")
        return doubts

    def _has(self, name: str) -> str:
        levels, values = self.texts(name).unique(), self.numbers(name)
        if len(levels) > 12 and np.isfinite(values).any():
            return f"{name} runs from {np.nanmin(values):g} to {np.nanmax(values):g}."
        return f"{name} holds {', '.join(map(repr, levels[:12]))}{', …' * (len(levels) > 12)}."


def _letters(text: str) -> str:
    """What is left of a label if its case and closing punctuation are slips."""
    return re.sub(r"[.,;:!\s]+$", "", unicodedata.normalize("NFKC", text).casefold())
