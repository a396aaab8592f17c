"""What a user can tell the reader, and how the reader asks for it."""

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias, TypedDict

from imm.data.limits import MAX_SET_SIZE
from imm.data.rules import parse_rules
from imm.errors import InputError

Column: TypeAlias = str | int
Columns: TypeAlias = Column | Sequence[Column]
_SPELLED_OUT = 8  # of a question's answers; the others are listed briefly


class ReadOptions(TypedDict, total=False):
    """The reader works out whatever is absent or None. "" or [] says that there is no such column.

    A column is a name or a position, counted from 1. Several may be a pattern, such as "lure*".
    """

    error: Column | None
    response: Column | None
    target: Column | None
    set_size: Column | None
    rt: Column | None
    participant: Column | None
    non_targets: Columns | None
    items: Columns | None
    probed: Column | None
    probed_from: Literal[0, 1] | None
    distances: Columns | None
    positions: Columns | None
    x: Columns | None
    y: Columns | None
    unit: Literal["radians", "degrees"] | None
    period: float | None
    non_target_period: float | None
    frame: Literal["target", "absolute", "response", "reversed"] | None
    missing: str | float | Sequence[str | float] | None
    rt_unit: Literal["seconds", "milliseconds"] | None
    drop_bad_times: bool | None
    deadline: float | None
    distance_unit: Literal["degrees", "plain"] | None
    position_period: float | None
    sheet: str | None
    separator: Literal[",", ";", "tab", "|", "space"] | None
    decimal: Literal[".", ","] | None
    header_line: int | None
    keep: str | Sequence[str] | None
    constant_set_size: int | None
    join_rows: bool | None
    number_in: Columns | None
    number_place: int | None
    people: Any  # a path, a (name, bytes) pair or a DataFrame


ROLES = {
    "error": "Response error",
    "response": "Response",
    "target": "Target",
    "set_size": "Set size",
    "rt": "Response time",
    "probed": "Number of the probed item",
}
LIST_ROLES = {
    "non_targets": "Non-targets",
    "items": "All items, target included",
    "distances": "Distances of the non-targets",
    "positions": "Positions as angles, target first",
    "x": "x positions, target first",
    "y": "y positions, target first",
}
# The name of each option's control on the page.
LABELS = (
    ROLES
    | LIST_ROLES
    | {
        "participant": "Participant",
        "probed_from": "Items are counted from",
        "unit": "Angles are in",
        "period": "Full turn (180 for orientations)",
        "non_target_period": "Full turn of the non-targets",
        "frame": "Non-target columns hold",
        "missing": "Codes for no value",
        "rt_unit": "Times are in",
        "drop_bad_times": "Trials without a time",
        "deadline": "Deadline, in seconds",
        "distance_unit": "Distances are",
        "position_period": "Full circle of the positions",
        "sheet": "Sheet or variable",
        "join_rows": "A trial takes",
        "constant_set_size": "Constant set size",
        "number_in": "Columns with a number in a text",
        "number_place": "Which number in that text",
        "people": "File with a row for each person",
        "keep": "Choose trials",
        "separator": "Separator",
        "decimal": "Decimal mark",
        "header_line": "Header line (0 for none)",
    }
)
CHOICES: dict[str, tuple[Any, ...]] = {
    "unit": ("radians", "degrees"),
    "probed_from": (0, 1),
    "frame": ("target", "absolute", "response", "reversed"),
    "rt_unit": ("seconds", "milliseconds"),
    "drop_bad_times": (False, True),
    "join_rows": (False, True),
    "distance_unit": ("degrees", "plain"),
    "separator": (",", ";", "tab", "|", "space"),
    "decimal": (".", ","),
}


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, refused if unknown or out of range."""
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in ReadOptions.__annotations__:
            known = ", ".join(ReadOptions.__annotations__)
            raise InputError(f"There is no reading option {name!r}. The options are: {known}.")
        if name in CHOICES and value not in CHOICES[name]:
            allowed = " or ".join(map(repr, CHOICES[name]))
            raise InputError(f"{name} cannot be {value!r}. Use {allowed}.")
    line = given.get("header_line", 0)
    if not isinstance(line, int) or line < 0:
        raise InputError("`header_line` must be a line number, or 0 if the file has no header.")
    for name in given.keys() & {"period", "non_target_period", "position_period"}:
        turn = given[name]
        if isinstance(turn, bool) or not isinstance(turn, Real) or not 1e-6 < float(turn) < 1e6:
            raise InputError(f"`{name}` must be the size of a full circle, such as 360.")
        given[name] = int(float(turn)) if float(turn).is_integer() else float(turn)
        for period in () if name == "position_period" else (180, 360):
            if math.isclose(turn, math.radians(period), rel_tol=0.004):
                given |= {name: period, "unit": given.get("unit", "radians")}
    if "deadline" in given:
        deadline = given["deadline"]
        if (
            isinstance(deadline, bool)
            or not isinstance(deadline, Real)
            or not 0 < float(deadline) < 1e6
        ):
            raise InputError("`deadline` must be a number of seconds above 0, such as 3.")
        given["deadline"] = float(deadline)
        given.pop("drop_bad_times", None)  # the deadline says what became of those trials
    for name in given.keys() & {"constant_set_size", "number_place"}:
        if isinstance(given[name], bool) or given[name] not in range(1, MAX_SET_SIZE + 1):
            raise InputError(f"`{name}` must be a whole number from 1 to {MAX_SET_SIZE}.")
        given[name] = int(given[name])
    if "keep" in given:
        given["keep"] = _one_text(as_list(given["keep"]))
    if "missing" in given:
        given["missing"] = [str(code).strip() for code in as_list(given["missing"])]
    return given


def _one_text(rules: list[Any]) -> str:
    if not all(isinstance(rule, str) for rule in rules):
        raise InputError('keep takes a rule as text, such as "rt < 3". For a mask, use `take`.')
    rules = [rule for rule in rules if parse_rules(rule)]
    return " and ".join(f"({rule})" if rules[1:] else rule for rule in rules)


def with_labels(message: str) -> str:
    """A message as the page shows it: with the names of its controls in place of the options."""

    def label(found: re.Match[str]) -> str:
        if found[3] not in LABELS:
            return found[0]
        return f"{found[1] + 'field' + found[2] + ' ' if found[1] else ''}“{LABELS[found[3]]}”"

    return re.sub(r"(?:([Tt]he )option(s?) )?`(\w+)`", label, message)


def as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) or not hasattr(value, "__iter__") else list(value)


@dataclass(frozen=True)
class Choice:
    """One answer to a question, and the options that give it."""

    label: str
    options: dict[str, Any]

    def as_arguments(self) -> str:
        python = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        flags = " ".join(_flag(name, value) for name, value in self.options.items())
        return f"{python} ({flags})"


def _flag(name: str, value: Any) -> str:
    flag = "--" + name.replace("_", "-")
    if value is True:
        return flag
    if value is False:
        return flag.replace("--", "--no-", 1)
    return " ".join(f"{flag} {shlex.quote(str(item))}" for item in as_list(value) or [""])


class Question(InputError):
    """The `InputError` that is raised where the data could mean two things.

    `imm.read` raises it, or `imm.fit` if only some models need the answer.

    Parameters
    ----------
    text : str
        What is in doubt.
    choices : sequence of Choice
        The answers. Each has a `label`, and the `options` of `imm.read` that give it.
    preselected : int, optional
        The index of the likeliest answer.

    Examples
    --------
    >>> table = pd.DataFrame({"target": range(175), "response": range(5, 180)})
    >>> try:
    ...     imm.read(table)
    ... except imm.Question as question:
    ...     print(question.choices[question.preselected].options)
    {'period': 180}
    """

    def __init__(self, text: str, choices: Sequence[Choice], preselected: int = 0) -> None:
        super().__init__(text, choices, preselected)
        self.text, self.choices, self.preselected = text, list(choices), preselected

    def __str__(self) -> str:
        likeliest_first = sorted(self.choices, key=lambda c: c != self.choices[self.preselected])
        first, rest = likeliest_first[:_SPELLED_OUT], likeliest_first[_SPELLED_OUT:]
        answers = [f"  {choice.as_arguments()}: {choice.label}" for choice in first]
        more: dict[str, list[str]] = {}
        for choice in rest:
            if len(choice.options) > 1:
                answers.append(f"  {choice.as_arguments()}: {choice.label}")
            else:
                ((name, value),) = choice.options.items()
                more.setdefault(name, []).append(repr(value))
        for name, values in more.items():
            flag = name.replace("_", "-")
            answers.append(f"  {len(values)} more for {name} (--{flag}): {', '.join(values)}")
        return "\n".join([f"{self.text} Pass one of these:", *answers])

    def to_dict(self) -> dict[str, Any]:
        """The question as plain data.

        Returns
        -------
        dict
            `text`, `choices` and `preselected`, ready for JSON.

        Examples
        --------
        >>> imm.Question("Which sheet?", []).to_dict()
        {'text': 'Which sheet?', 'choices': [], 'preselected': 0}
        """
        choices = [asdict(choice) for choice in self.choices]
        return {"text": self.text, "choices": choices, "preselected": self.preselected}
