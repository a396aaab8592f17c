"""Which column holds what."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

import numpy as np

from imm.arrays import Floats
from imm.circular import TAU
from imm.data import names
from imm.data.candidates import Sample, ranked, response_choices
from imm.data.doubts import COLOURS, DISTANCES, SET_SIZE, TIMES, deferred
from imm.data.options import LIST_ROLES, ROLES, Choice, Question, as_list
from imm.data.report import Report
from imm.errors import InputError

_PLACES = ("distances", "positions", "x", "y")


@dataclass(frozen=True)
class Roles:
    """Column names; empty where the file has no such column."""

    error: str
    response: str
    target: str
    set_size: str
    rt: str
    probed: str
    non_targets: list[str]
    items: list[str]
    distances: list[str]
    positions: list[str]
    x: list[str]
    y: list[str]

    @property
    def listed(self) -> list[str]:
        """The columns of colours, with the target among them or not."""
        return self.items or self.non_targets

    @property
    def per_item(self) -> list[str]:
        return [name for role in LIST_ROLES for name in getattr(self, role)]

    @property
    def columns(self) -> list[str]:
        return [name for role in ROLES if (name := getattr(self, role))] + self.per_item

    def as_options(self) -> dict[str, Any]:
        return asdict(self)


def find_roles(
    columns: list[str],
    given: Mapping[str, Any],
    report: Report,
    sample: Sample,
    ignored: Collection[str] = (),
) -> Roles:
    """Fills the report's options as it goes, so that a form can show them beside a question.

    A role that is still in doubt stays out of the options, and is empty in the result.
    """
    found = report.options
    stated = {role: look_up(role, given[role], columns) for role in ROLES if role in given}
    lists = {role: _look_up_all(role, given[role], columns) for role in LIST_ROLES if role in given}
    if lists.get("items"):
        lists["non_targets"] = []
    found.update(stated | lists)
    taken = [*filter(None, stated.values()), *(name for some in lists.values() for name in some)]
    for name in taken:
        if taken.count(name) > 1:
            raise InputError(f"The column {name} is given twice. Give each column one role.")
    free = [name for name in columns if name not in taken and name not in ignored]
    if stated.get("error") or stated.get("response"):
        found.update({role: stated.get(role, "") for role in ("error", "response")})
    for role in ("error", "response", "target"):
        _single(role, free, found, sample)
    with deferred(report.open, SET_SIZE):
        _single("set_size", free, found, sample)
    with deferred(report.open, *[TIMES] * ("deadline" not in given)):
        _single("rt", free, found, sample)
    counted = not (found.get("set_size") or given.get("constant_set_size"))  # from the items
    with deferred(report.open, COLOURS, *[SET_SIZE] * counted):
        _find_items(found, free, sample)
    if found.get("probed") and not found.get("items"):
        raise InputError("The option `probed` needs the columns of all items, in `items`.")
    _require_responses(found, _unused(found, free), sample, report.open.get(COLOURS))
    if COLOURS not in report.open:
        _find_places(found, _unused(found, free), any(lists.get(role) for role in _PLACES))
    elif names.families("distances", free, True) or names.families("positions", free, True):
        report.open[DISTANCES] = report.open[COLOURS]
    stated_size = given.keys() & {"set_size", "constant_set_size"}
    if not (found.get("set_size") or _listed(found) or stated_size):
        with deferred(report.open, SET_SIZE):
            _ask_about("set_size", names.matching(names.DOUBTFUL_SET_SIZE, free))
    if SET_SIZE in report.open:
        found.pop("set_size", None)
    roles: dict[str, Any] = {role: found.get(role, "") for role in ROLES}
    roles |= {role: found.get(role, []) if _listed(found) else [] for role in LIST_ROLES}
    return Roles(**roles)


def _listed(found: Mapping[str, Any]) -> list[str]:
    return list(found.get("items") or found.get("non_targets") or [])


def _unused(found: Mapping[str, Any], free: list[str]) -> list[str]:
    used = {name for role in ROLES | LIST_ROLES for name in as_list(found.get(role, []))}
    return [name for name in free if name not in used]


def look_up(role: str, column: Any, columns: list[str]) -> str:
    name = str(column)
    if name == "" or name in columns:
        return name
    alike = [other for other in columns if other.lower() == name.strip().lower()]
    if len(alike) == 1:
        return alike[0]
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    raise InputError(
        f"There is no column {name!r} for `{role}`. Give a position from 1 to {len(columns)}, "
        f"or one of: {', '.join(columns[:40])}."
    )


def _look_up_all(role: str, wanted: Any, columns: list[str]) -> list[str]:
    found = []
    for item in map(str, as_list(wanted)):
        for piece in [item] if item in columns else item.split(","):
            matches = [
                name for name in columns if piece not in columns and fnmatchcase(name, piece)
            ]
            found += names.in_number_order(matches) or [look_up(role, piece, columns)]
    return [name for name in found if name]


def _single(role: str, free: list[str], found: dict[str, Any], sample: Sample) -> None:
    if role not in found:
        matches = names.matching(names.SINGLE[role], free)
        if len(matches) > 1:
            _ask_about(role, ranked(role, matches, sample) if role in names.HINTS else matches)
        found[role] = matches[0] if matches else ""


def _ask_about(role: str, candidates: list[str]) -> None:
    if candidates:
        choices = [Choice(f"the column {name}", {role: name}) for name in candidates]
        raise Question(
            f"Which column holds the {ROLES[role].lower()}?",
            [*choices, Choice("none of them", {role: ""})],
        )


def _find_items(found: dict[str, Any], free: list[str], sample: Sample) -> None:
    """The non-targets by their names, or all items by the target being among them."""
    free = _unused(found, free)
    if "non_targets" not in found and (named := _non_targets(free)):
        found["non_targets"] = named
    if "items" not in found and "non_targets" not in found:
        _find_unnamed(found, free, sample)
    elif "items" not in found and (
        found.get("probed") or _holds_target(found["non_targets"], found, sample)
    ):
        found.update(items=found["non_targets"], non_targets=[])
    found.setdefault("non_targets", [])
    items = found.get("items")
    if items and not (found["target"] or "probed" in found or _holds_target(items, found, sample)):
        indices = _indices(items, _unused(found, free), sample)
        if len(likely := names.matching(names.PROBED, indices)) != 1:
            del found["items"], found["non_targets"]
            raise _which_item(items, indices, found)
        found["probed"] = likely[0]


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


def _find_unnamed(found: dict[str, Any], free: list[str], sample: Sample) -> None:
    families = [some for some in names.numbered(free) if len(sample.filled(some[0]))]
    likely = [some for some in families if names.matching(names.ITEM, some)]
    # Many things are 0, but only an item equals the target on every trial.
    for some in likely + families * bool(found["target"]):
        if _holds_target(some, found, sample):
            found["items"] = some
            return
    if len(likely) == 1 and not found["target"] and (found["response"] or found.get("probed")):
        found["items"] = likely[0]
    elif likely:
        choices = [Choice(", ".join(some), {"non_targets": some}) for some in likely]
        raise Question(
            "Do any of these columns hold the non-targets' colours or orientations?",
            [*choices, Choice("none of them", {"non_targets": []})],
        )


def distance_to(items: Floats, target: Floats | float) -> Floats:
    """How far each item is from the target, where 1 is what rounding could explain."""
    largest = np.abs(items[np.isfinite(items)]).max(initial=1e-9)
    turn = TAU if largest < 1.1 * TAU else 360 if largest <= 360 else 4 * largest
    off = np.abs((items - np.reshape(target, (-1, 1)) + turn / 2) % turn - turn / 2)
    return np.asarray(np.nan_to_num(off / (0.002 * largest), nan=np.inf))


def _holds_target(columns: list[str], found: Mapping[str, Any], sample: Sample) -> bool:
    """Whether one of the columns is the target on every trial: as it is, or as 0 from itself."""
    if len(columns) < 2:
        return False
    block, answer = sample.block(columns), found["response"] or found["error"]
    rows = np.isfinite(sample[answer]) if answer else np.isfinite(block).any(axis=1)
    if rows.sum() < 3:
        return False
    if found.get("set_size"):
        sizes = sample[found["set_size"]][:, None]
        if (sizes > len(columns)).any():
            return False
        # A 0 just past the non-targets may be padding, so only a trial's earlier columns count.
        padded = (block == 0) & (np.arange(len(columns)) >= sizes - 1)
        if not found["target"] and padded[rows].any(axis=1).all():
            return False
    if found["target"]:
        return bool(
            np.mean(distance_to(block, sample[found["target"]])[rows].min(axis=1) <= 1) > 0.95
        )
    return bool(found["error"] and np.mean((block[rows] == 0).sum(axis=1) == 1) > 0.95)


def _indices(items: list[str], unused: list[str], sample: Sample) -> list[str]:
    """The columns that could number the items, those named like it first."""
    possible = [
        name
        for name in unused
        if len(values := sample.filled(name)) and np.isin(values, range(len(items) + 1)).all()
    ]
    return list(dict.fromkeys(names.matching(names.PROBED, possible) + possible))


def _which_item(items: list[str], indices: list[str], found: Mapping[str, Any]) -> Question:
    first = {"target": items[0], "non_targets": items[1:], "items": []}
    return Question(
        f"Which of {', '.join(items)} was the target?",
        [
            *(Choice(f"{name} says which", {"items": items, "probed": name}) for name in indices),
            Choice(f"always {items[0]}", first),
            Choice("none: they are all non-targets", {"non_targets": items, "items": []}),
            Choice("do not use these columns", {"non_targets": [], "items": []}),
        ],
    )


def _find_places(found: dict[str, Any], free: list[str], stated: bool) -> None:
    """Distances if the file has them, else angles, else x and y: for every item, or not at all."""
    count, has_target = len(_listed(found)), bool(found.get("items"))
    for roles in (["distances"], ["positions"], ["x", "y"]):
        sets = {role: found.get(role) or _complete_set(role, free, found) for role in roles}
        if not stated and all(sets.values()) and not any(role in found for role in roles):
            found.update(sets)
            break
    for role in _PLACES:
        have, with_target = len(found.setdefault(role, [])), names.NUMBERED[role][1]
        if has_target and with_target and have == count + 1:
            found[role] = found[role][1:]  # the target's place is among the others too
        elif have and have not in (count, count + with_target):
            kind = "item" if has_target else "non-target"
            raise InputError(
                f"The option `{role}` names {have} columns, but there are {count} {kind}s. Name "
                f"one for each {kind}{', after one for the target' * (with_target > has_target)}."
            )
    if len(found["x"]) != len(found["y"]):
        raise InputError("The options `x` and `y` must name the same number of columns.")


def _complete_set(role: str, free: list[str], found: Mapping[str, Any]) -> list[str]:
    items, has_target = list(map(names.item_number, _listed(found))), bool(found.get("items"))
    needs_target = names.NUMBERED[role][1] and not has_target
    first = names.of_target(role, free) if needs_target else []
    if len(first) != needs_target:
        return []
    for family in names.families(role, free, has_target):
        by_item = {names.item_number(name): name for name in family}
        if items and len(set(items)) == len(items) and set(items) <= set(by_item):
            return first + [by_item[item] for item in items]
    return []


def _require_responses(
    found: dict[str, Any], unused: list[str], sample: Sample, about_items: InputError | None
) -> None:
    has_target = found["target"] or found.get("probed")
    if found["error"] and not has_target:
        found["response"] = ""
    if found["error"] or (found["response"] and has_target):
        return
    if response := found["response"]:
        itself = Choice(f"{response} is already the error", {"error": response, "response": ""})
        targets = ranked("target", unused, sample, response)
        choices = [Choice(f"the target is {name}", {"target": name}) for name in targets]
        if isinstance(about_items, Question):  # the target may be among them
            finds = [c for c in about_items.choices if {"probed", "target"} & c.options.keys()]
            choices = [Choice(f"{about_items.text} {c.label}", c.options) for c in finds] + choices
        is_error = ranked("error", [response, *unused], sample)[0] == response
        signed = is_error and (sample.filled(response) < 0).any()
        choices.insert(0 if signed else min(len(choices), 3), itself)
        raise Question(
            f"The column {response} holds responses, but no column is named as the target.", choices
        )
    if not unused:
        raise InputError("No column holds the responses. Add one named error, or response.")
    choices = response_choices(unused, sample)
    if has_target:
        likeliest = ranked("response", unused, sample, found["target"])
        errors = [choice for choice in choices if "error" in choice.options]
        responses = [Choice(f"the response is {name}", {"response": name}) for name in likeliest]
        choices = [choice for pair in zip(responses, errors, strict=True) for choice in pair]
    raise Question(
        "Which columns hold the responses? The reader needs the response and the target, or the "
        "error. Name any set size and non-targets too.",
        choices,
    )
