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
PARTICIPANT = "id|p?pid|(?:participant|subject|subj|sub|observer|person|pp|vp)(?:id|number|nr|no)?"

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


def families(role: str, names: list[str]) -> list[list[str]]:
    """Each set of columns whose names differ only in a non-target's number, in that order."""
    word, item = NUMBERED[role][0], _NON_TARGET
    forms = [rf"{word}{item}\d*", rf"{item}\d*{word}", rf"{item}{word}\d+", rf"{word}\d+{item}"]
    if role == "distances":
        forms.append(rf"{word}\d+")
    found: dict[str, list[str]] = {}
    for name in matching("|".join(forms), names):
        found.setdefault(re.sub(r"\d+|[^a-z(]", "", name.lower()), []).append(name)
    numbered = [family for family in found.values() if re.search(r"\d", family[0])]
    return [in_number_order(family) for family in numbered or found.values()]


def of_target(role: str, names: list[str]) -> list[str]:
    word, item = NUMBERED[role][0], f"(?:{_TARGET}|cued?|probed?)"
    return matching(f"{word}{item}|{item}{word}", names)


def item_number(name: str) -> int:
    digits = re.findall(r"\d{1,6}", re.sub(r" \(\d+\)$", "", name))
    return int(digits[-1]) if digits else 1


def in_number_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=item_number)
