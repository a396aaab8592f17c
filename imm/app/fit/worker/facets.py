"""In the worker: the columns by which trials can be chosen, and how many some rules keep."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from imm.app.fit.keeping import Facet
from imm.data.cells import labels
from imm.data.keep import Candidates
from imm.data.options import LIST_ROLES, as_list
from imm.data.report import Report
from imm.data.rules import Value, parse_rules

_MOST_TICKS, _MOST_PEOPLE, _MOST_COLUMNS = 12, 200, 30


def facets_of(candidates: Candidates, report: Report) -> dict[str, Facet]:
    """Angles are not offered: choosing by the error would bias every estimate."""
    roles = ("error", "response", "target", *LIST_ROLES)
    angles = {name for role in roles for name in as_list(report.options.get(role, []))}
    people = [name for name in (report.participant, report.file_column) if name]
    names = dict.fromkeys([*people, *candidates.columns])
    found = [
        _facet(candidates, name, _MOST_PEOPLE if name in people else _MOST_TICKS)
        for name in names
        if name in candidates.columns and name not in angles
    ]
    first = sorted(filter(None, found), key=lambda f: f.column != report.options.get("rt"))
    return {facet.column: facet for facet in first[:_MOST_COLUMNS]}


def _facet(candidates: Candidates, name: str, most: int) -> Facet | None:
    column = candidates.column(name)
    if column.nunique() <= most:
        found = column.drop_duplicates()
        found = found if found.dtype.kind in "iuf" else labels(found, candidates.decimal)
        levels: list[Value] = sorted(map(_value, found.dropna().unique()))
        levels += [None] * bool(found.isna().any())
        return Facet(name, tuple(levels)) if levels[1:] else None
    values = candidates.numbers(name)
    if np.isnan(values).all():
        return None
    return Facet(name, span=(float(np.nanmin(values)), float(np.nanmax(values))))


def _value(level: Any) -> Any:
    return level if isinstance(level, str) else float(level)


def count_kept(candidates: Candidates, rules: str, options: Mapping[str, Any]) -> str:
    report = Report(options=dict(options))
    kept = candidates.kept(parse_rules(rules), str, report)
    return " ".join([f"{kept.sum():,} of {len(kept):,} trials.", *report.warnings])
