"""The project file: a ZIP archive of the trials' own files, their reading options and saved fits.

It holds data only. Every later release must read format 1, which docs/fit-page.md describes.
The page's own thread imports this, so it needs no pandas.
"""

import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeAlias

from imm import __version__
from imm.errors import InputError

FORMAT = 1
SUFFIX = ".imm"
MAX_UNPACKED_BYTES = 500_000_000

Named: TypeAlias = tuple[tuple[str, bytes], ...]

_INDEX = "imm-project.json"
_FIRST_NAME_AT = 30  # in a ZIP archive
_DAMAGED = (
    "This is not a whole project: it is cut short, damaged or another kind of file. "
    "Save the project again, or open another copy."
)


@dataclass(frozen=True)
class ProjectFile:
    files: Named = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # of `imm.read`
    fits: Named = ()  # each in the saved-fit format
    page: Mapping[str, Any] = field(default_factory=dict)  # what only the Fit page uses

    def parts(self) -> dict[str, bytes]:
        """The archive's members, by path."""
        index = {"format": FORMAT, "version": __version__, "options": self.options}
        members = {}
        for kind, suffix, named in (("trials", "", self.files), ("fits", ".json", self.fits)):
            index[kind] = listed = []
            for number, (name, content) in enumerate(named, 1):
                path = f"{kind}/{number}/{file_name(name)}{suffix}"
                members[path] = content
                listed.append({"name": name, "path": path})
        return {_INDEX: json.dumps(index | {"page": self.page}, indent=1).encode(), **members}

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes]) -> Self:
        try:
            index = json.loads(parts[_INDEX])
            if index["format"] > FORMAT:
                raise InputError(
                    f"This project was saved in format {index['format']}, and this release reads "
                    f"format {FORMAT}. Update imm to open it."
                )
            unused = dict(parts)
            files, fits = (
                tuple((str(each["name"]), unused.pop(each["path"])) for each in index[kind])
                for kind in ("trials", "fits")
            )
            options = {**index["options"]}
            # Nothing outside the archive is ever read on a project's say.
            if options.get("people") not in (None, "", *(name for name, _ in files)):
                raise ValueError("people")
            return cls(files, options, fits, {**index.get("page", {})})
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(_DAMAGED) from None

    def to_bytes(self) -> bytes:
        parts = self.parts()
        _check_size(sum(map(len, parts.values())))
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path, content in parts.items():
                archive.writestr(path, content)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                members = archive.infolist()
                _check_size(sum(member.file_size for member in members))
                parts = {member.filename: _unpacked(archive, member) for member in members}
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError):
            raise InputError(_DAMAGED) from None
        return cls.from_parts(parts)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls.from_bytes(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the stated size is ever held in memory."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(_DAMAGED)
    with archive.open(member) as file:
        return file.read(member.file_size)


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"This project takes {size / 1e6:,.0f} MB, and the limit is "
            f"{MAX_UNPACKED_BYTES // 10**6} MB. Save its larger fits one by one."
        )


def is_project(name: str | os.PathLike[str], start: bytes = b"") -> bool:
    """By its name or, if it was renamed, by its first bytes."""
    named = os.fspath(name).lower().endswith(SUFFIX)
    return named or (start.startswith(b"PK") and start.startswith(_INDEX.encode(), _FIRST_NAME_AT))


def with_project_opened(source: Any, given: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The arguments of `imm.read`, with a project's files and options in place of its path."""
    listed = source if isinstance(source, list | tuple) else [source]
    if not any(isinstance(each, str | os.PathLike) and is_project(each) for each in listed):
        return source, dict(given)
    if len(listed) > 1:
        raise InputError("A project has its own trials. Name it alone, without other files.")
    project = ProjectFile.open(listed[0])
    if not project.files:
        raise InputError(f"{listed[0]} holds fits but no trials. Name a file of trials.")
    chosen = {name: value for name, value in given.items() if value is not None}
    return list(project.files), {**project.options, **chosen}


def file_name(name: str) -> str:
    """A user's words as a name that every file system takes."""
    return re.sub(r"[^\w.+=-]+", "-", name)[:80].strip("-.") or "unnamed"


def told_apart(names: list[str]) -> list[str]:
    """The same names, with a number after each that occurs more than once."""
    unique: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in range(1, len(names) + 1))
        free = (each for each in numbered if each not in names and each not in unique)
        unique.append(next(free) if names.count(name) > 1 else name)
    return unique
