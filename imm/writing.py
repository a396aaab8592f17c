"""Writing files whole or not at all, and never over somebody's own work."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from imm.errors import InputError

_SCRATCH = ".imm-unfinished-"


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turns a failure of the disk into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {place}: {error.strerror}. Choose another place.") from None


def write_whole(path: Path, content: bytes) -> None:
    """After a failure, an earlier file of this name is as it was."""
    if path.exists() and not path.is_file():  # such as a pipe
        path.write_bytes(content)
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=_SCRATCH) as scratch:
        draft = Path(scratch, "draft")
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def files_in(folder: Path, names: Iterable[str]) -> list[str]:
    """Those of a record's names that exist in the folder. A record may come from anyone."""
    inside = (name for name in names if not Path(name).anchor and ".." not in Path(name).parts)
    return [name for name in inside if os.path.lexists(folder / name)]


def refuse_edited(folder: Path, edited: Collection[str]) -> None:
    if edited:
        raise InputError(
            f"{folder / min(edited)} was changed after imm wrote it. "
            "Rename it, or name another folder."
        )


def refuse_foreign(folder: Path, names: Iterable[str], own: Collection[str]) -> None:
    if foreign := [name for name in files_in(folder, names) if name not in own]:
        raise InputError(
            f"{folder / foreign[0]} is in the way, and imm has no record of writing it. "
            "Move it, or name another folder."
        )


def replace_files(folder: Path, files: Mapping[str, bytes], own: Collection[str]) -> None:
    """Put `files` in place of those named in `own`. After a failure, the folder is as it was."""
    refuse_foreign(folder, files, own)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=_SCRATCH) as scratch:
        moves = [(folder / name, Path(scratch, f"old{i}")) for i, name in enumerate(own)]
        for i, (name, content) in enumerate(files.items()):
            draft = Path(scratch, f"new{i}")
            draft.write_bytes(content)
            moves.append((draft, folder / name))
        done = []
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                done.append((source, target))
                source.replace(target)
        except BaseException:
            for source, target in reversed(done):
                if not source.exists():
                    target.replace(source)
            raise
        finally:
            for emptied in {(folder / name).parent for name in (*own, *files)} - {folder}:
                with suppress(OSError):
                    emptied.rmdir()


@dataclass(frozen=True)
class RunFolder:
    """Holds one run of a command, with a record by which the next run knows its files."""

    path: Path
    command: str

    @property
    def _record(self) -> str:
        return f".imm-{self.command}.json"

    def earlier(self) -> list[str]:
        """The last run's files that are still there. Refuses if one was edited."""
        try:
            hashes = dict(json.loads((self.path / self._record).read_bytes()))
            names = files_in(self.path, hashes)
        except (FileNotFoundError, ValueError, TypeError):
            return []
        edited = [name for name in names if _hash((self.path / name).read_bytes()) != hashes[name]]
        refuse_edited(self.path, edited)
        return [*names, self._record]

    def check(self, names: Iterable[str], inputs: Iterable[Path] = ()) -> list[str]:
        """Refuse, before a long job, what `write` would. Gives the earlier run's files."""
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
            earlier = self.earlier()
        refuse_foreign(self.path, [*names, self._record], earlier)
        replaced = {(self.path / name).resolve() for name in earlier}
        for file in inputs:
            if file.resolve() in replaced:
                raise InputError(f"--out would replace the input {file}. Name another folder.")
        return earlier

    def write(self, files: Mapping[str, bytes]) -> None:
        record = json.dumps({name: _hash(content) for name, content in files.items()}, indent=1)
        with writing(self.path):
            replace_files(self.path, {self._record: record.encode(), **files}, self.earlier())


def place_for_stopped_run(path: Path) -> Path:
    """What Ctrl-C leaves takes a new name beside an earlier file or folder, never its place."""
    place, count = path, 1
    while os.path.lexists(place):
        place = path.with_stem(f"{path.stem}-incomplete" + f"-{count}" * (count > 1))
        count += 1
    return place


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
