"""Which column holds what."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

from imm.data import names
from imm.data.options import LIST_ROLES, ROLES, Choice, Question, as_list
from imm.errors import InputError


@dataclass(frozen=True)
class Roles:
    """Column names; empty where the file has no such column."""

    error: str
    response: str
    target: str
    set_size: str
    rt: str
    non_targets: list[str]
    distances: list[str]
    positions: list[str]
    x: list[str]
    y: list[str]

    @property
    def per_item(self) -> list[str]:
        return [name for role in LIST_ROLES for name in getattr(self, role)]

    @property
    def columns(self) -> list[str]:
        return [name for role in ROLES if (name := getattr(self, role))] + self.per_item

    def as_options(self) -> dict[str, Any]:
        return asdict(self)


def find_roles(columns: list[str], given: Mapping[str, Any], found: dict[str, Any]) -> Roles:
    """Fills `found` as it goes, so that a form can show it while a question is open."""
    stated = {role: _look_up(role, given[role], columns) for role in ROLES if role in given}
    lists = {role: _look_up_all(role, given[role], columns) for role in LIST_ROLES if role in given}
    found.update(stated | lists)
    taken = [*filter(None, stated.values()), *(name for some in lists.values() for name in some)]
    for name in taken:
        if taken.count(name) > 1:
            raise InputError(f"The column {name} is given twice. Give each column one role.")
    free = [name for name in columns if name not in taken]
    if stated.get("error") or stated.get("response"):
        found.update({role: stated.get(role, "") for role in ("error", "response")})
    for role in ROLES:
        if role not in found:
            found[role] = _single(role, free)
    if "non_targets" not in found:
        found["non_targets"] = _non_targets(free)
    _find_places(found, free, any(lists.get(role) for role in _PLACES))
    _require_responses(found, free)
    if not (found["set_size"] or found["non_targets"] or "set_size" in given):
        _ask_about("set_size", names.matching(names.DOUBTFUL_SET_SIZE, free))
    return Roles(**{role: found[role] for role in ROLES | LIST_ROLES})


def _look_up(role: str, column: Any, columns: list[str]) -> str:
    name = str(column)
    if name == "" or name in columns:
        return name
    alike = [other for other in columns if other.lower() == name.strip().lower()]
    if len(alike) == 1:
        return alike[0]
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    raise InputError(
        f"There is no column {name!r} for {role}. Give a position from 1 to {len(columns)}, "
        f"or one of: {', '.join(columns[:40])}."
    )


def _look_up_all(role: str, wanted: Any, columns: list[str]) -> list[str]:
    found = []
    for item in map(str, as_list(wanted)):
        for piece in [item] if item in columns else item.split(","):
            matches = [
                name for name in columns if piece not in columns and fnmatchcase(name, piece)
            ]
            found += names.in_number_order(matches) or [_look_up(role, piece, columns)]
    return [name for name in found if name]


def _single(role: str, free: list[str]) -> str:
    matches = names.matching(names.SINGLE[role], free)
    if len(matches) > 1:
        _ask_about(role, matches)
    return matches[0] if matches else ""


def _ask_about(role: str, candidates: list[str]) -> None:
    if candidates:
        choices = [Choice(f"the column {name}", {role: name}) for name in candidates]
        raise Question(
            f"Which column holds the {ROLES[role].lower()}?",
            [*choices, Choice("none of them", {role: ""})],
        )


def _non_targets(free: list[str]) -> list[str]:
    families = names.families("non_targets", free)
    numbers = [names.item_number(name) for family in families for name in family]
    if len(families) > 1 or any(later != one + 1 for one, later in pairwise(numbers)):
        choices = [Choice(", ".join(some), {"non_targets": some}) for some in families]
        raise Question(
            "Which columns hold the non-targets' colours or orientations?",
            [*choices, Choice("none of them", {"non_targets": []})],
        )
    return families[0] if families else []


_PLACES = ("distances", "positions", "x", "y")


def _find_places(found: dict[str, Any], free: list[str], stated: bool) -> None:
    """Distances if the file has them, else angles, else x and y: for every item, or not at all."""
    count = len(found["non_targets"])
    for roles in (["distances"], ["positions"], ["x", "y"]):
        sets = {role: found.get(role, _complete_set(role, free, found)) for role in roles}
        if not stated and all(sets.values()):
            found.update(sets)
            break
    for role in _PLACES:
        have, with_target = len(found.setdefault(role, [])), names.NUMBERED[role][1]
        if have and have not in (count, count + with_target):
            raise InputError(
                f"{role} names {have} columns, but there are {count} non-targets. Name one for "
                f"each non-target{', after one for the target' * with_target}."
            )
    if len(found["x"]) != len(found["y"]):
        raise InputError("x and y must name the same number of columns.")


def _complete_set(role: str, free: list[str], found: Mapping[str, Any]) -> list[str]:
    items = [names.item_number(name) for name in found["non_targets"]]
    first = names.of_target(role, free) if names.NUMBERED[role][1] else []
    if len(first) != names.NUMBERED[role][1]:
        return []
    for family in names.families(role, free):
        by_item = {names.item_number(name): name for name in family}
        if items and len(set(items)) == len(items) and set(items) <= set(by_item):
            return first + [by_item[item] for item in items]
    return []


def _require_responses(found: dict[str, Any], free: list[str]) -> None:
    if found["error"] and not found["target"]:
        found["response"] = ""
    if found["error"] or (found["response"] and found["target"]):
        return
    used = [name for role in ROLES | LIST_ROLES for name in as_list(found[role])]
    unused = [name for name in free if name not in used]
    if response := found["response"]:
        raise Question(
            f"The column {response} holds responses, but no column is named as the target.",
            [Choice(f"{response} is already the error", {"error": response, "response": ""})]
            + [Choice(f"the target is {name}", {"target": name}) for name in unused],
        )
    role = "response" if found["target"] else "error"
    if not unused:
        raise InputError("No column holds the responses. Add one named error, or response.")
    raise Question(
        f"Which column holds the {ROLES[role].lower()}? The reader needs the error, or the "
        "response and the target; name any set size and non-targets too.",
        [Choice(f"the column {name}", {role: name}) for name in unused],
    )
