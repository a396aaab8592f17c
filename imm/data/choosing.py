"""Applying `keep` to the rows that are trials."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from imm.data.items import find_slots
from imm.data.joining import refuse_second_responses
from imm.data.keep import Candidates
from imm.data.report import Report
from imm.data.roles import Roles
from imm.data.rules import parse_rules
from imm.data.sheet import Sheet


class _Columns(Mapping[str, "pd.Series[Any]"]):
    """The file's columns and those that the reader adds, each made when a rule names it."""

    def __init__(self, sheet: Sheet, roles: Roles, report: Report) -> None:
        def file() -> Any:
            return np.array(report.files, object)[sheet.part_of_row]

        def set_size() -> Any:
            return find_slots(
                sheet, roles, report.options, Report(options=dict(report.options))
            ).sizes

        self._sheet = sheet
        self._added = {"file": file} if report.files[1:] else {}
        self._added |= {} if roles.set_size else {"set_size": cache(set_size)}

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._sheet.others, *self._sheet.values, *self._added]))

    def __contains__(self, name: object) -> bool:
        return name in set(iter(self))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __getitem__(self, name: str) -> "pd.Series[Any]":
        if name in self._sheet.others:
            return self._sheet.others[name]
        values = self._sheet.values.get(name)
        return pd.Series(self._added[name]() if values is None else values)


def candidates_of(sheet: Sheet, roles: Roles, report: Report) -> Candidates:
    return Candidates(_Columns(sheet, roles, report), len(sheet), sheet.parts[0].decimal)


def chosen(sheet: Sheet, candidates: Candidates, roles: Roles, report: Report) -> Sheet:
    if len(sheet) and (rules := parse_rules(report.options.get("keep", ""))):
        sheet = sheet.take(candidates.kept(rules, sheet.where, report))
    refuse_second_responses(sheet, roles.response or roles.error)
    return sheet
