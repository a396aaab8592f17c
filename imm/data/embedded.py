"""A number within a text, such as the 220 in pics/patch_220.png."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from imm.data.lists import items_in, list_of
from imm.data.options import Choice, Question, as_list
from imm.data.report import Report
from imm.data.roles import Roles
from imm.data.sheet import Sheet
from imm.errors import InputError

# A dash after a letter or digit is a hyphen.
_NUMBER = re.compile(r"(?:(?<![^\W_])-)?\d+(?:\.\d+)?")
_NOT_A_NAME = re.compile(r"[<{#]")  # markup, an object or a colour code


def take_numbers(sheet: Sheet, roles: Roles, given: Mapping[str, Any], report: Report) -> None:
    """Fill in the columns of `number_in`, or offer to."""
    if "number_in" not in given:
        return _offer(sheet, roles)
    names = []
    for wanted in filter(None, map(str, as_list(given["number_in"]))):
        found = [name for name in roles.columns if wanted in (name, (list_of(name) or " ")[0])]
        if not found:
            raise InputError(f"number_in names {wanted!r}, which is not a column with a role.")
        names += found
    if not names:
        return None
    texts = {name: _texts(sheet, name) for name in names}
    numbers = {text: _NUMBER.findall(text) for text in pd.concat(texts).unique()}
    place = given.get("number_place") or _place({t: n for t, n in numbers.items() if n})
    value = {t: float(n[place - 1]) if len(n) >= place else np.inf for t, n in numbers.items()}
    for name, column in texts.items():
        sheet.values[name][column.index] = column.map(value).to_numpy(float)
    example = next((f", such as {v:g} from {t}" for t, v in value.items() if v != np.inf), "")
    report.settle(f"Numbers from the text in {', '.join(names)}{example}.", number_place=place)
    return None


def _texts(sheet: Sheet, name: str) -> "pd.Series[str]":
    """The cells that are not numbers, by their row in the sheet."""
    return sheet.written(name)[np.isinf(sheet.values[name])].astype(str)


def _offer(sheet: Sheet, roles: Roles) -> None:
    examples = {}
    for name in roles.columns:
        values = sheet.values[name]
        if np.isinf(values).any() and not np.isfinite(values).any():
            texts = [t for t in _texts(sheet, name).unique()[:200] if not _NOT_A_NAME.search(t)]
            texts = [text for text in texts if _NUMBER.search(text) and not items_in(text)]
            if len(texts) > 1 and name != roles.rt:
                examples[name] = texts[0]
    if examples:
        name, text = next(iter(examples.items()))
        raise Question(
            f"The column {name} holds text with a number in it, such as {text[:60]!r}. "
            "Is that number the value?",
            [
                Choice("take the number from the text", {"number_in": list(examples)}),
                Choice("no, it is something else", {"number_in": []}),
            ],
        )


def _place(numbers: dict[str, list[str]]) -> int:
    """Which of a text's numbers is meant: the only one that varies."""
    if len({len(found) for found in numbers.values()}) > 1:
        few, many = (pick(numbers, key=lambda text: len(numbers[text])) for pick in (min, max))
        varying = list(range(1, len(numbers[few]) + 1))
        doubt = f"{few[:60]!r} has fewer numbers than {many[:60]!r}."
    else:
        places = enumerate(zip(*numbers.values(), strict=True), 1)
        varying = [place for place, values in places if len(set(values)) > 1] or [1]
        if len(varying) == 1:
            return varying[0]
        few = next(iter(numbers))
        doubt = f"Texts such as {few[:60]!r} hold several numbers."
    choices = [
        Choice(f"number {n}, here {numbers[few][n - 1]}", {"number_place": n}) for n in varying
    ]
    raise Question(f"{doubt} Which is the value?", choices, len(choices) - 1)
