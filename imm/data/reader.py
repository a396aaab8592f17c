"""`read`: from files or a DataFrame to checked trials."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, Unpack

import numpy as np
import pandas as pd

from imm.circular import wrap
from imm.data.angles import read_angles
from imm.data.candidates import Sample
from imm.data.cells import labels
from imm.data.choosing import candidates_of, chosen
from imm.data.constant_size import with_constant_size
from imm.data.damage import misspellings, report_gaps, report_misspellings
from imm.data.deadline import censor
from imm.data.distances import read_distances
from imm.data.doubts import COLOURS, DISTANCES, TIMES, deferred
from imm.data.embedded import take_numbers
from imm.data.files import File, load, path_of
from imm.data.items import find_slots
from imm.data.joining import join_rows
from imm.data.keep import Candidates
from imm.data.lists import Lists, lists_as_text
from imm.data.options import Question, ReadOptions, checked
from imm.data.parse import TextTables
from imm.data.participants import settle_participant
from imm.data.people_table import People, apart, joined
from imm.data.project_file import with_project_opened
from imm.data.report import LeftOut, Report, count_cells
from imm.data.roles import Roles, find_roles
from imm.data.rows import blank_codes, keep_trials
from imm.data.sequence import context_of
from imm.data.sheet import Part, Sheet, frame_part
from imm.data.times import keep_timed, read_times
from imm.data.tools import known_layout
from imm.data.trials import Trials
from imm.data.wheel_steps import wheel_steps
from imm.errors import InputError
from imm.models.observations import Displays, Responses

Source: TypeAlias = File | Iterable[File] | pd.DataFrame
FIRST_ROWS = 8
_SAMPLE_ROWS = 100


@dataclass
class Inspection:
    """How far the reader got: to the trials, or to an error that may be a question."""

    columns: list[str] = field(default_factory=list)
    first_rows: list[list[str]] = field(default_factory=list)
    report: Report = field(default_factory=Report)
    trials: Trials | None = None
    error: InputError | None = None
    candidates: Candidates | None = None  # the trials before `keep`

    def to_dict(self) -> dict[str, Any]:
        question = self.error if isinstance(self.error, Question) else None
        return {
            "columns": self.columns,
            "first_rows": self.first_rows,
            "options": self.report.options,
            "question": question.to_dict() if question else None,
            "error": str(self.error) if self.error and not question else None,
            "report": None if self.trials is None else self.report.to_dict(),
        }


def read(source: Source, **options: Unpack[ReadOptions]) -> Trials:
    """Read and check the trials of a continuous-report experiment.

    The reader works out every option that is left out, and asks where the data could mean two
    things. A column is a name, or a position counted from 1. Several columns are a list, or a
    pattern such as "lure*". "" or [] says that there is no such column.

    Parameters
    ----------
    source : path, (name, bytes) pair, a list of either, or DataFrame
        Text, .xlsx, .mat, .rda, .rds, JSON or JSON Lines: at most 1,000,000 trials or 200 MB,
        unpacked. Several files are read together, and the column `file` tells them apart.
        The path of a project gives its trials, read as they were then.
    error : column, optional
        Response minus target, signed. Not needed if there are a response and a target.
    response, target : column, optional
        Angles on the wheel.
    set_size : column, optional
        The number of items. Without it, they are counted from the non-targets.
    rt : column, optional
        Response times, which the diffusion models need.
    participant : column, optional
        Who gave each response. By default a column with a name such as ID, or else the file.
    non_targets : columns, optional
        The other items' colours or orientations, which models with swaps need.
    items : columns, optional
        In place of non-targets: all items, the target included. Places then follow these columns.
    probed : column, optional
        The number of the item that was the target. Not needed if there is a target column.
    probed_from : {0, 1}, optional
        The number of the first item.
    distances : columns, optional
        Each non-target's distance from the cue.
    positions : columns, optional
        In place of distances: the items' places around a circle, target first.
    x, y : columns, optional
        In place of distances: the items' places on the screen, target first.
    unit : {"radians", "degrees"}, optional
        The unit of the angles.
    period : float, optional
        360, or 180 for orientations or a wheel of 180 colours, even if the angles are in radians.
        Any other number is a full turn in the file's own unit, such as 1 or 100.
    non_target_period : float, optional
        The same for the non-targets, if theirs differs.
    frame : {"target", "absolute", "response", "reversed"}, optional
        What the non-target columns hold. In that order: non-target minus target, the angle on
        the wheel, response minus non-target, or target minus non-target.
    missing : str, float or a list of them, optional
        Codes for "no value", such as -999. 0 applies to non-targets only. [] if there is none,
        and "none" among the codes if there is no other.
    rt_unit : {"seconds", "milliseconds"}, optional
        The unit of the response times.
    drop_bad_times : bool, optional
        Leave out trials whose time is missing, zero or negative.
    deadline : float, optional
        The time limit, in seconds. Trials without a time are kept, as having timed out.
    distance_unit : {"degrees", "plain"}, optional
        Whether distances are converted from degrees to radians, or used as they are.
    position_period : float, optional
        A full circle in `positions`: 360, say, or 8 for eight numbered places.
    sheet : str, optional
        The workbook's sheet, or the variable of a .mat or .rda file, that holds the trials.
    separator : {",", ";", "tab", "|", "space"}, optional
        What stands between the cells of a text file.
    decimal : {".", ","}, optional
        The decimal mark.
    header_line : int, optional
        The line with the column names, counted from 1, or 0 if there is none.
    keep : str or list of str, optional
        Rules that a trial must meet, in the file's own units: "phase == 'test' and rt < 3".
    constant_set_size : int, optional
        The number of items, where it is the same on every trial and has no column.
    join_rows : bool, optional
        Whether a trial is spread over several rows, with the display above the response.
    number_in : columns, optional
        Columns whose values stand within a text, as in "patch_220.png".
    number_place : int, optional
        Which of such a text's numbers is the value, counted from 1.
    people : path, (name, bytes) pair or DataFrame, optional
        A table with a row for each participant, such as their age, group and scores. Its columns
        join the trials by the participant's ID.

    Returns
    -------
    Trials
        Print them to see what was understood and which rows were left out.

    Raises
    ------
    Question
        If the data do not settle an option. The message says what to pass. A question about the
        non-targets, set sizes, distances or times waits for a fit that needs them.
    InputError
        If the data or an option cannot be used.

    Examples
    --------
    >>> table = pd.DataFrame({"shown": [10, 200, 350], "answer": [20, 195, 5]})
    >>> trials = imm.read(table, target="shown", response="answer", unit="degrees", period=360)
    >>> np.degrees(trials.responses.error).round().tolist()
    [10.0, -5.0, 15.0]
    """
    source, given = with_project_opened(source, options)
    return _read(source, checked(given), Inspection())


def inspect(source: Source, **options: Unpack[ReadOptions]) -> Inspection:
    """Like `read`, but keeps the columns and conclusions so far if it cannot finish."""
    reading = Inspection()
    try:
        reading.trials = _read(source, checked(options), reading)
    except InputError as error:
        reading.error = error.with_traceback(None)
    return reading


def _read(source: Source, given: dict[str, Any], reading: Inspection) -> Trials:
    report = reading.report
    source, people = _without_people(source, given)
    report.options.update(given)
    roles, parts = _open(source, given, reading)
    sheet = Sheet.join(parts, roles.columns, given.get("missing", []))
    take_numbers(sheet, roles, given, report)
    blank_codes(sheet, roles, given.get("missing", []))
    sheet = join_rows(sheet, roles, given, report)
    columns = list(dict.fromkeys(name for part in parts for name in part.cells.columns))
    if people:
        sheet, added = joined(sheet, people, reading.columns, given, report)
        columns += added

    def choose(trials: Sheet) -> Sheet:
        reading.candidates = candidates_of(trials, roles, report)
        return chosen(trials, reading.candidates, roles, report)

    sheet = keep_trials(sheet, roles, report, choose)
    roles = _without_empty_columns(sheet, roles, given, report)
    if roles.rt:
        sheet = keep_timed(sheet, roles.rt, given, report)
    elif "deadline" in given:
        raise InputError("A deadline needs response times. Name their column in `rt`.")
    table = _table(sheet, columns, isinstance(source, pd.DataFrame), report)
    sheet, table = settle_participant(sheet, table, reading.columns, given, report)
    report_gaps(sheet, table, report)
    return _trials(sheet, roles, table, given, report)


def _without_people(source: Source, given: dict[str, Any]) -> tuple[Source, People | None]:
    """From here on, the option is only the table's name."""
    is_frame = isinstance(source, pd.DataFrame)
    files, people = apart([] if is_frame else _as_files(source), given.get("people"))
    if people:
        given["people"] = people.path
    return source if is_frame else files, people


def _trials(
    sheet: Sheet, roles: Roles, table: pd.DataFrame, given: Mapping[str, Any], report: Report
) -> Trials:
    # Units can differ between people, and must be caught.
    people = pd.factorize(table[report.participant])[0] if report.participant else sheet.part_of_row
    people = people * len(sheet.parts) + sheet.part_of_row
    slots = find_slots(sheet, roles, given, report)
    sizes, answered = slots.sizes, ~np.isnan(sheet.values[roles.response or roles.error])
    angles = read_angles(
        sheet.take(answered), roles, slots.take(answered), people[answered], given, report
    )
    error, response, target = np.full((3, len(sheet)), np.nan)
    error[answered], response[answered], known = angles.error, angles.response, angles.colours
    context = None
    if angles.target is not None:
        target[answered] = angles.target
        separate = [*filter(None, [report.participant, report.file_column])]
        context = context_of(wrap(target), error, table, separate, sheet.row_in_part)
    distances = rt = None
    with deferred(report.open, DISTANCES):
        distances = read_distances(sheet, roles, slots, given, report)
    colours = np.empty((len(sheet), 0))
    if known is not None:
        # No likelihood looks at the colours of a trial that timed out.
        colours = np.where(np.arange(known.shape[1]) < sizes[:, None] - 1, 0.0, np.nan)
        colours[answered] = known
    elif distances is not None:
        distances, report.open[DISTANCES] = None, report.open[COLOURS]
    if roles.rt:
        with deferred(report.open, *[TIMES] * ("deadline" not in given)):
            rt = censor(read_times(sheet, roles.rt, people, given, report), answered, given, report)
    size_column = roles.set_size or _unused_name("set_size", table)
    table[size_column] = sizes.astype(np.int64)
    report.trials = len(table)
    report.cells = count_cells(table, [*filter(None, [report.participant]), size_column])
    steps = wheel_steps(error, response if roles.response else None, table, report)
    responses = Responses(error, rt, given.get("deadline"), steps)
    displays = Displays(sizes, colours, distances, context=context)
    return Trials(displays, responses, table, size_column, report)


def _open(
    source: Source, given: Mapping[str, Any], reading: Inspection
) -> tuple[Roles, list[Part]]:
    report = reading.report
    if isinstance(source, pd.DataFrame):
        part = lists_as_text(frame_part(source))
        lists = Lists([part], given)
        reading.columns = lists.columns(list(part.cells.columns))
        top = lists.spread(replace(part, cells=part.cells.head(_SAMPLE_ROWS)), reading.columns)
        sample = top.cells[reading.columns].to_numpy(object).astype(str).tolist()
        roles = _roles(sample, lists.options(given), reading)
        return roles, [lists.spread(part, roles.columns)]
    files = _as_files(source)
    report.paths = list(map(path_of, files))
    tables = TextTables(load(files, given.get("sheet")), given)
    reading.columns = tables.columns
    _report_layout(tables, report)
    odd = misspellings(report.files, tables.names)
    ignored = {each.own for each in odd if each.alike}
    roles = _roles(tables.first_rows(_SAMPLE_ROWS), tables.lists.options(given), reading, ignored)
    report_misspellings(odd, roles, report)
    return roles, tables.parse(roles.columns, roles.per_item)


def _roles(
    sample: list[list[str]],
    given: Mapping[str, Any],
    reading: Inspection,
    ignored: Collection[str] = (),
) -> Roles:
    columns, report = reading.columns, reading.report
    reading.first_rows = sample[:FIRST_ROWS]
    given = with_constant_size(columns, sample, given)
    report.options.update(given)
    tool, implied = known_layout(columns, given)
    if tool:
        report.understood.append(f"The layout is that of {tool}.")
        report.options.update(implied)  # its frame is assumed, and the data may yet contradict it
    return find_roles(columns, given | implied, report, Sample(columns, sample), ignored)


def _as_files(source: Any) -> list[File]:
    def is_file(item: Any) -> bool:
        pair = isinstance(item, tuple) and len(item) == 2
        return isinstance(item[1], bytes | bytearray | memoryview) if pair else is_path(item)

    def is_path(item: Any) -> bool:
        return isinstance(item, str | os.PathLike)

    files = list(source) if isinstance(source, Iterable) and not is_file(source) else [source]
    if hasattr(source, "read") or isinstance(source, Mapping) or not all(map(is_file, files)):
        raise InputError("Give a path, a list of paths, (name, bytes) pairs or a DataFrame.")
    return files


def _report_layout(tables: TextTables, report: Report) -> None:
    report.files, report.layouts = [file.name for file in tables.files], tables.described()
    several = len(tables.files) > 1
    titles = [
        f"line {line}" + f" of {file.name}" * several
        for file, layout in zip(tables.files, tables.layouts, strict=True)
        for line in layout.title_lines
    ]
    if titles:
        report.left_out.append(LeftOut("above the table", len(titles), titles[:5]))
    if cut := [f"line {line} of {name}" for name, line in tables.cut.items()]:
        report.left_out.append(LeftOut("cut short at the end of the file", len(cut), cut[:5]))
    if sheets := sorted({file.sheet for file in tables.files if file.sheet}):
        word = "Sheet" if tables.files[0].kind == "xlsx" else "Table"
        report.understood.append(f"{word}: {', '.join(sheets)}.")
    report.warnings += dict.fromkeys(text for file in tables.files for text in file.warnings)
    if not all(layout.has_header for layout in tables.layouts):
        report.understood.append("There is no header, so columns are named by position.")
    if any(layout.decimal == "," for layout in tables.layouts):
        report.understood.append("Numbers have decimal commas.")


def _without_empty_columns(
    sheet: Sheet, roles: Roles, given: Mapping[str, Any], report: Report
) -> Roles:
    """A column that was recognised by name but holds no number is not in use."""
    for role in ("rt", "distances", "positions", "x", "y"):
        columns = [roles.rt] if role == "rt" else getattr(roles, role)
        if any(columns) and role not in given and not np.isfinite(sheet.block(columns)).any():
            unused: dict[str, Any] = {role: "" if role == "rt" else []}
            if role in "xy":
                unused = {"x": [], "y": []}
            if role == "rt" or np.isfinite(sheet.block(roles.listed)).any():
                report.settle(f"Not used, for lack of numbers: {', '.join(columns)}.", **unused)
                roles = replace(roles, **unused)
    return roles


def _table(sheet: Sheet, columns: list[str], is_typed: bool, report: Report) -> pd.DataFrame:
    """The file's own columns, less an unnamed index and unnamed empty ones."""
    kept: dict[str, Any] = {}
    dropped = []
    for name in columns:
        if name in sheet.values:
            kept[name] = np.where(np.isinf(sheet.values[name]), np.nan, sheet.values[name])
            continue
        column = sheet.others[name]
        column = column if is_typed else labels(column, sheet.parts[0].decimal)
        unnamed = name == f"column_{columns.index(name) + 1}" or name.startswith("Unnamed: ")
        is_index = name == columns[0] and column.dtype.kind == "i" and len(sheet.parts) == 1
        if unnamed and (column.isna().all() or (is_index and column.is_unique)):
            dropped.append(str(columns.index(name) + 1))
        else:
            kept[name] = column
    if dropped:
        which = f"column{'s' * (len(dropped) > 1)} {', '.join(dropped)}"
        report.understood.append(f"Left out {which}: unnamed, and an index or empty.")
    if len(sheet.parts) > 1:
        report.file_column = _unused_name("file", kept)
        kept[report.file_column] = np.array(report.files, dtype=object)[sheet.part_of_row]
        report.understood.append(f"The column {report.file_column} holds each trial's file name.")
    return pd.DataFrame(kept)


def _unused_name(name: str, columns: Iterable[Any]) -> str:
    taken = list(columns)
    return name if name not in taken else _unused_name(f"{name}_", taken)
