"""The form in which a user corrects how a file is read."""

from collections.abc import Mapping
from typing import Any

from imm.app.fit.records import Reading
from imm.app.html import Node, h
from imm.app.widgets import field, select
from imm.data.options import CHOICES, LABELS, LIST_ROLES, ROLES, as_list
from imm.errors import InputError

_LISTS = {
    "unit": ("Radians", "Degrees"),
    "frame": (
        "Non-target minus target",
        "The non-target itself",
        "Response minus non-target",
        "Target minus non-target",
    ),
    "probed_from": ("0", "1"),
    "rt_unit": ("Seconds", "Milliseconds"),
    "drop_bad_times": ("Ask if it matters", "Leave them out"),
    "join_rows": ("One row", "Several rows"),
    "distance_unit": ("In degrees", "Used as they are"),
    "separator": ("Comma", "Semicolon", "Tab", "Bar", "Spaces"),
    "decimal": ("Point", "Comma"),
}
_TURNS = ("period", "non_target_period", "position_period")
_COUNTS = ("header_line", "constant_set_size", "number_place")
_TEXTS = (*_TURNS, "deadline", "missing", "sheet", "people", "number_in", *_COUNTS)
_NUMBERS = dict.fromkeys((*_TURNS, "deadline"), float) | dict.fromkeys(_COUNTS, int)
COLUMNS = ("participant", *ROLES)


def typed_options(corrections: Mapping[str, str]) -> dict[str, Any]:
    """The reader's options for what was typed. None hands a matter back to the reader."""
    return {name: _option(name, text) for name, text in corrections.items()}


def _option(name: str, text: str) -> Any:
    if name in COLUMNS:
        return text
    if name in CHOICES:
        return next((value for value in CHOICES[name] if str(value) == text), None)
    if name in LIST_ROLES or name in ("missing", "number_in"):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        return _NUMBERS.get(name, str)(text) if text.strip() else None
    except ValueError:
        raise InputError(f"{LABELS[name]}: {text!r} is not a number that fits here.") from None


def mapping_form(reading: Reading, corrections: Mapping[str, str]) -> Node:
    def shown(name: str) -> str:
        return corrections.get(name, ", ".join(map(str, as_list(reading.options.get(name, "")))))

    def text_field(name: str) -> Node:
        return field(LABELS[name], f"read:{name}", shown(name), spellcheck="false")

    def choice(name: str) -> Node:
        listed = dict(zip(map(str, CHOICES[name]), _LISTS[name], strict=True))
        return select(LABELS[name], f"read:{name}", {"": "Automatic"} | listed, shown(name))

    def column(name: str) -> Node:
        names = [*reading.first_rows.header, *reading.file_columns * (name == "participant")]
        return select(
            LABELS[name], f"read:{name}", {"": "None"} | {c: c for c in names}, shown(name)
        )

    return h(
        "div.stack",
        h("div.fields", map(column, COLUMNS)),
        h("div.fields.wide", map(text_field, LIST_ROLES)),
        h("p.hint", "Separate several columns with commas, or give a pattern such as lure*."),
        h("div.fields", map(choice, _LISTS), map(text_field, _TEXTS)),
    )
