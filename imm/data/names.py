"""The column names that researchers use, whatever their case and punctuation."""

import re
from collections.abc import Iterable

_FEATURE = "(?:ori|orientation|colou?r|col|hue|angle|direction|dir|feature|value|val)"
_RESPONSE = "(?:response|resp|report|reported|answer|chosen|recalled|selected)"
_TARGET = "(?:target|targ|tar|tgt)"
_NON_TARGET = "(?:nontargets?|nontarg|nt|lures?|foils?|distract[eo]rs?)"
_PLACE = "(?:location|loc|position|pos)"
_UNIT = "(?:in)?(?:deg|degrees?|rad|radians?|ms|msec|milliseconds|s|sec|secs|seconds|px)?"

SINGLE = {
    "error": f"(?:{_RESPONSE}|recall|signed|angular|{_FEATURE})?(?:error|err|dev|deviation)",
    "response": f"{_RESPONSE}{_FEATURE}?|{_FEATURE}{_RESPONSE}",
    "target": f"{_TARGET}{_FEATURE}?|{_FEATURE}{_TARGET}",
    "set_size": "(?:set|array|memoryset)size|(?:n|num|numberof)(?:items|stimuli|stimulus)",
    "rt": f"{_RESPONSE}?rt|(?:{_RESPONSE}|reaction)time|latency",
}
# These may well mean something else, so the reader asks before it uses one.
DOUBTFUL_SET_SIZE = "ss|n|size|items|(?:memory|wm)?load"
_PERSON = "(?:participant|subject|subj|sub|observer|person|proband|ppt?|vpn?)"
PARTICIPANT = f"id|p?pid|{_PERSON}(?:id|number|num|nr|no|code)?"
_ITEM = "(?:items?|stim|stimulus|sample|mem|memory)"
ITEM = rf"{_FEATURE}s?\d+|{_FEATURE}?{_ITEM}{_FEATURE}?\d+|{_ITEM}\d+{_FEATURE}"
PROBED = f"(?:probed?|cued?|tested|{_TARGET}){_ITEM}?(?:index|idx|number|num|nr|no)?"
# Parts of a name that make a column a likelier candidate, or an unlikely one.
HINTS = {
    "error": "err|dev|diff|offset",
    "response": "resp|report|answer|chos|choice|click|recall|select|estimate",
    "target": "targ|tgt|correct|true|shown|present|stim|sample|probe|cue",
}
NOT_AN_ANGLE = r"time|(?<![a-z])rt(?![a-z])|latency|duration|onset|started|stopped|index|trial.?n"

# Per list of columns: what the name says beside the item, and whether the target has one too.
NUMBERED = {
    "non_targets": (f"{_FEATURE}?", False),
    "distances": ("(?:distance|dist)", False),
    "positions": (f"{_PLACE}(?:angle)?", True),
    "x": (f"(?:{_PLACE}?x|x{_PLACE})", True),
    "y": (f"(?:{_PLACE}?y|y{_PLACE})", True),
}


def _is(pattern: str, name: str) -> re.Match[str] | None:
    without_copy_number = re.sub(r" \(\d+\)$", "", name)
    return re.fullmatch(f"(?:{pattern}){_UNIT}", re.sub(r"[\W_]", "", without_copy_number.lower()))


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if _is(pattern, name)]


def names_a_response(cells: Iterable[str]) -> bool:
    return bool(matching(f"{SINGLE['error']}|{SINGLE['response']}", cells))


def numbered(names: Iterable[str]) -> list[list[str]]:
    """Each run of two or more columns whose names differ only in a number that counts up."""
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(re.sub(r"\d+(?=\D*$)", "#", name), []).append(name)
    runs = [
        in_number_order(run)
        for stem, run in found.items()
        if len(run) > 1 and "column_" not in stem
    ]
    return [run for run in runs if item_number(run[-1]) - item_number(run[0]) == len(run) - 1]


def families(role: str, names: list[str], any_item: bool = False) -> list[list[str]]:
    """Each set of columns whose names differ only in a non-target's number, in that order."""
    word, item = NUMBERED[role][0], f"(?:{_NON_TARGET}|{_ITEM})" if any_item else _NON_TARGET
    forms = [rf"{word}{item}\d*", rf"{item}\d*{word}", rf"{item}{word}\d+", rf"{word}\d+{item}"]
    if role == "distances" or any_item:
        forms.append(rf"{word}\d+")
    found: dict[str, list[str]] = {}
    for name in matching("|".join(forms), names):
        found.setdefault(re.sub(r"\d+|[^a-z(]", "", name.lower()), []).append(name)
    counted = [family for family in found.values() if re.search(r"\d", family[0])]
    return [in_number_order(family) for family in counted or found.values()]


def of_target(role: str, names: list[str]) -> list[str]:
    word, item = NUMBERED[role][0], f"(?:{_TARGET}|cued?|probed?)"
    return matching(f"{word}{item}|{item}{word}", names)


def item_number(name: str) -> int:
    digits = re.findall(r"\d{1,6}", re.sub(r" \(\d+\)$", "", name))
    return int(digits[-1]) if digits else 1


def in_number_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=item_number)
