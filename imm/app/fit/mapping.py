"""The form in which a user corrects how a file is read."""

from collections.abc import Mapping
from typing import Any

from imm.app.fit.records import Reading
from imm.app.html import Node, h
from imm.app.widgets import field, select
from imm.data.options import CHOICES, LIST_ROLES, ROLES, as_list
from imm.errors import InputError

_LISTS = {
    "unit": ("Angles are in", ("Radians", "Degrees")),
    "period": ("Angles repeat after", ("180° (orientations)", "360° (colours)")),
    "frame": (
        "Non-target columns hold",
        (
            "Non-target minus target",
            "The non-target itself",
            "Response minus non-target",
            "Target minus non-target",
        ),
    ),
    "rt_unit": ("Times are in", ("Seconds", "Milliseconds")),
    "drop_bad_times": ("Trials without a time", ("Ask if it matters", "Leave them out")),
    "join_rows": ("A trial takes", ("One row", "Several rows")),
    "distance_unit": ("Distances are", ("In degrees", "Used as they are")),
    "separator": ("Separator", ("Comma", "Semicolon", "Tab", "Bar", "Spaces")),
    "decimal": ("Decimal mark", ("Point", "Comma")),
}
_TEXTS = {
    "deadline": "Deadline, in seconds",
    "missing": "Codes for no value",
    "position_period": "Full circle of the positions",
    "header_line": "Header line (0 for none)",
    "sheet": "Sheet or variable",
    "constant_set_size": "Constant set size",
    "number_in": "Columns with a number in a text",
    "number_place": "Which number in that text",
}
_NUMBERS = {
    "deadline": float,
    "position_period": float,
    "header_line": int,
    "constant_set_size": int,
    "number_place": int,
}


def typed_options(corrections: Mapping[str, str]) -> dict[str, Any]:
    """The reader's options for what was typed. None hands a matter back to the reader."""
    return {name: _option(name, text) for name, text in corrections.items()}


def _option(name: str, text: str) -> Any:
    if name in ROLES:
        return text
    if name in CHOICES:
        return next((value for value in CHOICES[name] if str(value) == text), None)
    if name in LIST_ROLES or name in ("missing", "number_in"):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        return _NUMBERS.get(name, str)(text) if text.strip() else None
    except ValueError:
        raise InputError(f"{_TEXTS[name]}: {text!r} is not a number that fits here.") from None


def mapping_form(reading: Reading, corrections: Mapping[str, str]) -> Node:
    def shown(name: str) -> str:
        return corrections.get(name, ", ".join(map(str, as_list(reading.options.get(name, "")))))

    def text_field(name: str, label: str) -> Node:
        return field(label, f"read:{name}", shown(name), spellcheck="false")

    def choice(name: str, label: str, labels: tuple[str, ...]) -> Node:
        listed = dict(zip(map(str, CHOICES[name]), labels, strict=True))
        return select(label, f"read:{name}", {"": "Automatic"} | listed, shown(name))

    columns = {"": "None"} | {column: column for column in reading.first_rows.header}
    return h(
        "div.stack",
        h("div.fields", (select(t, f"read:{r}", columns, shown(r)) for r, t in ROLES.items())),
        h("div.fields.wide", (text_field(*role) for role in LIST_ROLES.items())),
        h("p.hint", "Separate several columns with commas, or give a pattern such as lure*."),
        h(
            "div.fields",
            (choice(name, *labels) for name, labels in _LISTS.items()),
            (text_field(*option) for option in _TEXTS.items()),
        ),
    )
