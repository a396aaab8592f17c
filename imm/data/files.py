"""From paths or bytes to text, within the size limits."""

import csv
import io
import os
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import charset_normalizer

from imm.data.damage import without_final_zeros
from imm.data.formats.convert import Converted, from_binary, from_json, how_to_export
from imm.data.limits import MAX_BYTES, MAX_LINES, check_size, too_large
from imm.data.names import names_a_response
from imm.data.options import Choice, Question
from imm.errors import InputError

# A table has too few words to tell more encodings apart.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
SAVE_AS = "Save the table as CSV (UTF-8) or .xlsx, and read that."

File: TypeAlias = str | os.PathLike[str] | tuple[str, bytes]


@dataclass(frozen=True)
class TextFile:
    name: str
    text: str  # every line ends in "\n" alone
    sheet: str | None = None
    encoding: str = "utf_8"
    kind: str = "text"  # or what the text was made from: "xlsx", "mat", "rda", "rds" or "json"
    warnings: tuple[str, ...] = ()
    nested: bool = False
    crashed: bool = False  # it ended in zero bytes


def load(files: Sequence[File], sheet: str | None) -> list[TextFile]:
    """The text of each file. A table in another format becomes CSV, with a line for each row."""
    if not files:
        raise InputError("No file was given. Name one or more files of trials.")
    check_size(sum(map(size_of, files)))
    loaded: dict[str, TextFile] = {}
    room, lines = MAX_BYTES, 0
    for name, file in zip(_names(files), files, strict=True):
        one = _as_text(name, _content(file), sheet, room)
        room, lines = room - len(one.text), lines + one.text.count("\n")
        if lines > MAX_LINES:
            raise too_large(f"The data have {lines:,} lines or more")
        if loaded.setdefault(one.text, one) is not one:
            raise InputError(f"{loaded[one.text].name} and {name} are the same. Leave one out.")
    return list(loaded.values())


def size_of(file: File) -> int:
    if isinstance(file, tuple):
        return len(file[1])
    if Path(file).is_dir():
        raise InputError(f"{file} is a folder. Name the files in it.")
    if not Path(file).is_file():
        raise InputError(f"There is no file {file}. Check its name and folder.")
    return Path(file).stat().st_size


def _content(file: File) -> bytes:
    if isinstance(file, tuple):
        return bytes(file[1])
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be opened: {error.strerror}.") from error


def path_of(file: File) -> str:
    return file[0] if isinstance(file, tuple) else os.fspath(file)


def _names(files: Sequence[File]) -> list[str]:
    """Names that tell the files apart, since they may stand for participants."""
    paths = list(map(path_of, files))
    for names in ([Path(path).name for path in paths], paths):
        if len(set(names)) == len(names):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]


def _as_text(name: str, content: bytes, sheet: str | None, room: int) -> TextFile:
    if converted := from_binary(name, content, sheet, room):
        return _as_file(name, converted)
    if content.startswith(b"PK\x03\x04"):
        return _workbook(name, content, sheet, room)
    content, zeros = without_final_zeros(content)
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    text = str(match)
    if match is None or "\0" in text:
        advice = how_to_export(name) or SAVE_AS
        raise InputError(f"{name} is neither text nor .xlsx, .mat, .rda or .rds. {advice}")
    if not text or text.isspace():
        raise InputError(f"{name} is empty. Choose a file with a row for each trial.")
    lost = [f"{name} ends in {zeros:,} zero bytes, as after a crash. They were dropped."] * bool(
        zeros
    )
    if table := from_json(name, text, sheet, room):
        return _as_file(name, table, *lost)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return TextFile(name, text, None, match.encoding, warnings=tuple(lost), crashed=bool(zeros))


def _as_file(name: str, table: Converted, *more: str) -> TextFile:
    return TextFile(
        name,
        table.text,
        table.path,
        kind=table.kind,
        nested=table.nested,
        warnings=(*table.warnings, *more),
    )


def _workbook(name: str, content: bytes, sheet: str | None, room: int) -> TextFile:
    import openpyxl

    try:
        # zipfile unpacks no more than these stated sizes.
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked > room:
            raise too_large(f"{name} unpacks to {unpacked / 1e6:,.0f} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            chosen = _choose_sheet(name, {page.title: page for page in book.worksheets}, sheet)
            return TextFile(name, _sheet_as_csv(name, chosen, room), chosen.title, kind="xlsx")
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        advice = how_to_export(name) or SAVE_AS
        raise InputError(f"{name} is damaged, or is not an .xlsx workbook. {advice}") from error


def _choose_sheet(name: str, sheets: dict[str, Any], wanted: str | None) -> Any:
    if wanted in sheets:
        return sheets[wanted]
    tops = {title: list(islice(_rows(sheet), 50)) for title, sheet in sheets.items()}
    filled = [title for title, rows in tops.items() if any(map(any, rows))]
    likely = [title for title in filled if any(map(names_a_response, tops[title]))] or filled
    if not likely:
        raise InputError(f"{name} is empty. Choose a file with a row for each trial.")
    if wanted is None and len(likely) == 1:
        return sheets[likely[0]]
    problem = "several sheets" if wanted is None else f"no sheet {wanted!r}"
    choices = [Choice(f"the sheet {title}", {"sheet": title}) for title in filled]
    raise Question(
        f"{name} has {problem}. Which holds the trials?", choices, filled.index(likely[0])
    )


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # the stated ones can be wrong, and would cut the table short
    for row in sheet.iter_rows(values_only=True):
        yield ["" if cell is None else " ".join(str(cell).splitlines()) for cell in row]


def _sheet_as_csv(name: str, sheet: Any, room: int) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for number, row in enumerate(_rows(sheet)):
        writer.writerow(row)
        if number > MAX_LINES or text.tell() > room:
            raise too_large(f"{name} holds too large a table")
    return text.getvalue()
