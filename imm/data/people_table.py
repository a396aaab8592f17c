"""A second table with a row for each person, such as their age, group and scores, joined by ID."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imm.data import cells, names
from imm.data.files import File, load, path_of, size_of
from imm.data.options import Choice, Question
from imm.data.parse import TextTables
from imm.data.people import participant_column
from imm.data.report import Report
from imm.data.roles import look_up
from imm.data.sheet import Sheet, frame_part
from imm.errors import InputError

FRAME_NAME = "people.csv"  # what scripts call a DataFrame
_LARGEST_UNNAMED = 500_000  # bytes
_LIKELY_CODES = (-9999, -999, -99, 999, 9999)


@dataclass(frozen=True)
class People:
    path: str
    table: pd.DataFrame
    layout: Mapping[str, Any] | None  # None for a DataFrame

    @classmethod
    def of(cls, source: Any) -> "People":
        if isinstance(source, pd.DataFrame):
            return cls(FRAME_NAME, frame_part(source).cells, None)
        is_pair = isinstance(source, tuple) and len(source) == 2 and isinstance(source[1], bytes)
        if not (is_pair or isinstance(source, str | os.PathLike)):
            raise InputError("`people` takes one path, a (name, bytes) pair or a DataFrame.")
        try:
            tables = TextTables(load([source], None), {})
        except Question:
            raise InputError(
                f"{path_of(source)} holds several tables. Save that of people in a file of its own."
            ) from None
        (part,) = tables.parse((), ())
        named = [
            name for name, own in zip(tables.names[0], tables.layouts[0].names, strict=True) if own
        ]
        table = pd.DataFrame({x: cells.labels(part.cells[x], part.decimal) for x in named})
        return cls(path_of(source), table.dropna(how="all"), tables.described()[0])


def apart(files: Sequence[File], asked: Any) -> tuple[list[File], People | None]:
    """The files of trials, and the table of people, which may be named among them."""
    if asked is None:
        _ask_about_unnamed(files)
    if asked is None or (isinstance(asked, str) and not asked):
        return list(files), None
    if isinstance(asked, str | os.PathLike):
        for file in files:
            if Path(path_of(file)) == Path(asked):
                return [other for other in files if other is not file], People.of(file)
    return list(files), People.of(asked)


def _ask_about_unnamed(files: Sequence[File]) -> None:
    """Among several files, the smallest may be one of people."""
    if len(files) < 2 or size_of(smallest := min(files, key=size_of)) > _LARGEST_UNNAMED:
        return
    try:
        table = People.of(smallest).table
    except InputError:
        return  # reading it as trials will say what is wrong
    ids = names.matching(names.PARTICIPANT, table.columns)
    if (
        len(table) < 2
        or names.names_a_response(table.columns)
        or not (ids and table[ids[0]].is_unique)
    ):
        return
    other = next(file for file in files if file is not smallest)
    try:
        if set(table.columns) <= set(TextTables(load([other], None), {}).columns):
            return
    except InputError:
        return
    path = path_of(smallest)
    raise Question(
        f"{Path(path).name} has one row for each {ids[0]}, and no responses. What does it hold?",
        [
            Choice("facts about the participants: join them to the trials", {"people": path}),
            Choice("trials", {"people": ""}),
        ],
    )


def joined(
    sheet: Sheet, people: People, columns: list[str], given: Mapping[str, Any], report: Report
) -> tuple[Sheet, list[str]]:
    """The sheet with the people's columns, and their names."""
    name = Path(people.path).name
    own, ids = _whose(sheet, columns, given, report, name)
    key = _key_column(people.table, own, ids, name)
    table = people.table[people.table[key].notna()]
    codes, who = pd.factorize(ids)
    theirs = pd.Index(_keys(table[key], is_file=not own))
    ours = _keys(pd.Series(who), is_file=not own)
    if theirs.has_duplicates:
        twice = table[key][theirs.duplicated()].iloc[0]
        raise InputError(f"{name} has {key} {twice} more than once. Keep one row for each person.")
    if len(set(ours)) < len(ours):
        twins = " and ".join(repr(x) for x in who[pd.Index(ours).duplicated(keep=False)][:2])
        raise InputError(f"The trials' {twins} look like one person to {name}. Rename one of them.")
    rows = theirs.get_indexer(pd.Index(ours))
    if not (rows >= 0).any():
        raise InputError(
            f"No {key} in {name} ({_some(table[key])}) is among the trials' ({_some(who)}). "
            "Write them the same way in both."
        )
    facts = _without_codes(table.drop(columns=key).reset_index(drop=True), given, name, report)
    by_person = facts.reindex(rows).reset_index(drop=True)
    by_trial = by_person.reindex(codes).set_axis(sheet.others.index)
    added = [str(c) for c in facts if not _is_there(sheet, by_trial[c], name)]
    report.people = {"layout": people.layout, "key": key, "by": own, "columns": added}
    report.understood.append(f"Joined from {name} by {key}: {', '.join(added) or 'nothing new'}.")
    _report_gaps(by_person[added], who, rows, name, report)
    return replace(sheet, others=pd.concat([sheet.others, by_trial[added]], axis=1)), added


def _whose(
    sheet: Sheet, columns: list[str], given: Mapping[str, Any], report: Report, name: str
) -> tuple[str, "pd.Series[Any]"]:
    """The participant column and its cells, or no column and the files' names."""
    others = sheet.others
    if "participant" in given:
        column = look_up("participant", given["participant"], [*columns, "file"])
    else:
        candidates = names.matching(names.PARTICIPANT, others.columns)
        typed = pd.DataFrame({c: cells.labels(others[c], ".") for c in candidates})
        column = participant_column(typed, sheet.part_of_row) or ""
    if column in others:
        return column, cells.labels(others[column], ".")
    if len(report.files) > 1:
        return "", pd.Series(np.array(report.files, object)[sheet.part_of_row])
    raise InputError(
        f"To join {name}, the trials need a column of participants. Name it in `participant`."
    )


def _key_column(table: pd.DataFrame, own: str, ids: "pd.Series[Any]", name: str) -> str:
    same = [column for column in table if str(column).lower() == (own or "file").lower()]
    if found := same or names.matching(names.PARTICIPANT, table.columns):
        return str(found[0])
    raise InputError(
        f"{name} has no column of participants. Give it a first line with the columns' names, and "
        f"call that one {own or 'file'}, with values such as {_some(ids.dropna().unique())}."
    )


def _keys(values: "pd.Series[Any]", is_file: bool = False) -> list[str]:
    """Spreadsheets drop leading zeros, and people are careless of case."""
    texts = [str(value).strip().lower() for value in values]
    texts = [text.rpartition(".")[0] or text for text in texts] if is_file else texts
    return [
        f"{float(text):.15g}" if cells.is_number(text) and "," not in text else text
        for text in texts
    ]


def _without_codes(
    facts: pd.DataFrame, given: Mapping[str, Any], name: str, report: Report
) -> pd.DataFrame:
    codes = [code for code in given.get("missing", []) if code.strip("0.,")]
    for column, values in facts.items():
        if (coded := pd.Series(_keys(values)).isin(_keys(pd.Series(codes, dtype=object)))).any():
            facts[column] = cells.labels(values.mask(coded.to_numpy()), ".")
        elif values.dtype.kind in "if" and (odd := values[values.isin(_LIKELY_CODES)]).size:
            report.warnings.append(
                f"{column} in {name} holds {odd.iloc[0]:g}, which counts as a value. If it stands "
                "for none, give it in the option `missing`."
            )
    return facts


def _is_there(sheet: Sheet, values: "pd.Series[Any]", name: str) -> bool:
    column = str(values.name)
    if column not in sheet.values and column not in sheet.others:
        return False
    ours = sheet.values[column] if column in sheet.values else sheet.others[column].to_numpy()
    pairs = pd.DataFrame({"ours": ours, "theirs": values.to_numpy()}).dropna().drop_duplicates()
    if pairs.empty or _keys(pairs["ours"]) != _keys(pairs["theirs"]):
        raise InputError(
            f"The trials and {name} both have a column {column}, with different values. "
            "Rename or remove one of them."
        )
    return True


def _report_gaps(facts: pd.DataFrame, who: Any, rows: Any, name: str, report: Report) -> None:
    cure = "Analyses can use a column only if everybody has a value: fill it in, or keep the others"
    if (rows < 0).any():
        report.warnings.append(f"{name} has no row for {_some(who[rows < 0])}. {cure}.")
    for column, values in facts.items():
        if (empty := values.isna().to_numpy() & (rows >= 0)).any():
            report.warnings.append(f"{name} has no {column} for {_some(who[empty])}. {cure}.")


def _some(values: Any) -> str:
    return ", ".join(map(str, list(values)[:4])) + ", …" * (len(values) > 4)
