"""JSON, JSON Lines, and the arrays one after another that JATOS exports."""

import json
import re
from typing import Any

import numpy as np

from imm.data.limits import MAX_NESTING, too_deep
from imm.errors import InputError

START = re.compile(r'\s*(\[\s*)*\{\s*"|\s*\[\s*\[')
_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_NO_BRACKET = bytes(set(range(256)) - set(b"[]{}"))
_GAP = re.compile(r"[\s,]*")


def read_json(name: str, text: str) -> Any:
    """The one value in the text, or a list of all the records if there are several values."""
    signs = np.frombuffer(_STRING.sub("", text).encode().translate(None, _NO_BRACKET), np.uint8)
    steps = np.where(np.isin(signs, list(b"[{")), np.int8(1), np.int8(-1))
    if steps.cumsum(dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise too_deep(name)
    values, decoder, at = [], json.JSONDecoder(), 0
    try:
        while (gap := _GAP.match(text, at)) and gap.end() < len(text):
            value, at = decoder.raw_decode(text, gap.end())
            values.append(value)
    except ValueError as error:
        raise InputError(
            f"{name} is JSON that is damaged or cut short: {error}. Mend it, or export it again."
        ) from None
    if isinstance(values[0], dict) and {"format", "fits"} <= values[0].keys():
        raise InputError(f"{name} is a saved fit, not trials. Open it as a fit.")
    return values if values[1:] else values[0]
