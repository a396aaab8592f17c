"""The messages between the Fit page and the worker: plain data, without pandas."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from imm.data.options import Question
from imm.design.analysis import Analysis
from imm.results.identity import Identity
from imm.results.tables.table import Table
from imm.results.verdict import Verdict

Files: TypeAlias = tuple[tuple[str, bytes], ...]


@dataclass(frozen=True)
class Factor:
    """A column that can tell groups or conditions apart."""

    column: str
    term: str  # as a formula writes it
    levels: int
    within: bool  # it changes within participants


@dataclass(frozen=True, eq=False)
class Dataset:
    """Trials that were read, and what they allow."""

    marks: Mapping[bool, Mapping[str, str]]  # as in `Identity.used`, by whether a model uses times
    trials: int
    understood: tuple[str, ...]
    warnings: tuple[str, ...]
    left_out: tuple[str, ...]
    cells: Table
    plots: Mapping[str, str]  # titles by name
    participant: str | None
    set_size: str
    set_sizes: tuple[int, ...]
    factors: Mapping[str, Factor]
    unsupported: Mapping[str, str]  # by model, the reason
    has_colours: bool = False
    unmarked_fits: frozenset[str] = frozenset()  # keys of fits that 0.1.0 made of these trials
    questions: Mapping[str, Question] = field(default_factory=dict)  # by the need that raises each


@dataclass(frozen=True, eq=False)
class Reading:
    """How far the reader got: to a data set, a question or an error."""

    first_rows: Table
    options: Mapping[str, Any]
    dataset: Dataset | None
    question: Question | None
    error: str
    file_columns: tuple[str, ...] = ()  # the one that holds the names of several files


@dataclass(frozen=True)
class Example:
    """A bundled data set. One with an analysis is a tutorial, which runs by itself."""

    title: str
    credit: str
    model: tuple[str, ...] = ()  # in words
    analysis: Analysis | None = None


@dataclass(frozen=True, eq=False)
class Upload:
    """Files and their reading. The page keeps them, so that a new worker can read them again."""

    key: str
    files: Files
    given: Mapping[str, Any]
    example: Example | None
    reading: Reading

    @property
    def name(self) -> str:
        return files_name([name for name, _ in self.files])


class PriorField(NamedTuple):
    key: str
    label: str
    default: str


@dataclass(frozen=True, eq=False)
class Outcome:
    """One model's finished fit. `saved` restores it in a new worker."""

    key: str
    analysis: Analysis  # as it was asked for
    formulas: tuple[str, ...]  # in force
    pooling: str
    identity: Identity
    trials: int
    files: str
    options: Mapping[str, Any]  # with which they were read
    incomplete: bool
    warnings: tuple[str, ...]
    tables: tuple[Table, ...]  # the first is the headline
    groups: tuple[str, ...]
    people: tuple[str, ...]  # whom the explorer can show
    conditions: tuple[str, ...]
    saved: bytes
    trials_keys: frozenset[str] = frozenset()  # for a fit of 0.1.0, the loaded trials that are its
    name: str = ""  # the user's
    answer: str = ""  # what differs between the conditions
    check: Verdict = field(default_factory=Verdict)


class Request(NamedTuple):
    """A call of a function in `tasks`, with the keys of the trials and fits that it needs."""

    task: str
    data: str = ""
    fits: tuple[str, ...] = ()
    arguments: tuple[Hashable, ...] = ()


@dataclass(frozen=True)
class Failure:
    """In place of an answer. A refusal would only be repeated, so it offers no retry."""

    message: str
    refused: bool


def files_name(names: list[str]) -> str:
    return f"{len(names)} files" if len(names) > 2 else " and ".join(names)
