"""What a user can tell the reader, and how the reader asks for it."""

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


class ReadOptions(TypedDict, total=False):
    """The reader works out whatever is absent or None. "" or [] says that there is no such column.

    A column is a name or a position, counted from 1. Several may be a pattern, such as "lure*".
    """

    error: Column | None
    response: Column | None
    target: Column | None
    set_size: Column | None
    rt: Column | None
    non_targets: Columns | None
    distances: Columns | None
    positions: Columns | None
    x: Columns | None
    y: Columns | None
    unit: Literal["radians", "degrees"] | None
    period: Literal[180, 360] | None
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


ROLES = {
    "error": "Response error",
    "response": "Response",
    "target": "Target",
    "set_size": "Set size",
    "rt": "Response time",
}
LIST_ROLES = {
    "non_targets": "Non-targets",
    "distances": "Distances of the non-targets",
    "positions": "Positions as angles, target first",
    "x": "x positions, target first",
    "y": "y positions, target first",
}
CHOICES: dict[str, tuple[Any, ...]] = {
    "unit": ("radians", "degrees"),
    "period": (180, 360),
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
    line, circle = given.get("header_line", 0), given.get("position_period", 1)
    if not isinstance(line, int) or line < 0:
        raise InputError("header_line must be a line number, or 0 if the file has no header.")
    if not isinstance(circle, int | float) or not 0 < circle < 1e6:
        raise InputError("position_period must be the size of a full circle, such as 360.")
    if "deadline" in given:
        deadline = given["deadline"]
        if (
            isinstance(deadline, bool)
            or not isinstance(deadline, Real)
            or not 0 < float(deadline) < 1e6
        ):
            raise InputError("deadline must be a number of seconds above 0, such as 3.")
        given["deadline"] = float(deadline)
        given.pop("drop_bad_times", None)  # the deadline says what became of those trials
    for name in given.keys() & {"constant_set_size", "number_place"}:
        if isinstance(given[name], bool) or given[name] not in range(1, MAX_SET_SIZE + 1):
            raise InputError(f"{name} must be a whole number from 1 to {MAX_SET_SIZE}.")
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
    """The `InputError` that `imm.read` raises where the data could mean two things.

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
        answers = [f"  {choice.as_arguments()}: {choice.label}" for choice in likeliest_first[:8]]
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
