"""Which columns are likeliest to hold the responses, judged by their names and first rows."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from imm.arrays import Floats
from imm.circular import TAU
from imm.data import names
from imm.data.cells import number
from imm.data.options import Choice

_PAIRED, _PAIRS_OFFERED = 40, 3


class Sample:
    """The first rows of the table. They are turned into numbers only if a choice needs them."""

    def __init__(self, columns: list[str], rows: Sequence[Sequence[str]]) -> None:
        self._places = {name: place for place, name in enumerate(columns)}
        self._rows = rows
        self._numbers: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        """NaN wherever a cell has no number."""
        if name not in self._numbers:
            values = np.array([number(row[self._places[name]]) for row in self._rows])
            self._numbers[name] = np.where(np.abs(values) < 1e9, values, np.nan)
        return self._numbers[name]

    def filled(self, name: str) -> Floats:
        return self[name][np.isfinite(self[name])]

    def block(self, columns: Iterable[str]) -> Floats:
        return np.column_stack([self[name] for name in columns])


def ranked(role: str, columns: Iterable[str], sample: Sample, partner: str = "") -> list[str]:
    """All of the columns, the likeliest for this role first. `partner` is the other of a pair."""

    def score(name: str) -> float:
        near = _agreement(sample[name], sample[partner]) if partner else 0
        return _likeness(role, name, sample) + 4 * near

    return sorted(columns, key=score, reverse=True)


def response_choices(columns: list[str], sample: Sample) -> list[Choice]:
    """Pairs of response and target that agree, and every column as the error or the response."""
    scored = [
        (_likeness(role, name, sample), Choice(f"the {role} is {name}", {role: name}))
        for role in ("error", "response")
        for name in columns
    ]
    angles = [name for name in columns if _like_angles(sample.filled(name)) > 0.5][:_PAIRED]
    pairs = []
    for earlier, later in combinations(angles, 2):
        if (near := _agreement(sample[earlier], sample[later])) > 0.25:
            named, target, response = max(
                (_named("target", a) + _named("response", b) + 0.1 * (a == earlier), a, b)
                for a, b in ((earlier, later), (later, earlier))
            )
            label = f"the response is {response}, and the target is {target}"
            choice = Choice(label, {"response": response, "target": target})
            pairs.append((2 + near + named, choice))
    scored += sorted(pairs, key=lambda pair: -pair[0])[:_PAIRS_OFFERED]
    return [choice for _, choice in sorted(scored, key=lambda each: -each[0])]


def _likeness(role: str, name: str, sample: Sample) -> float:
    values = sample.filled(name)
    content = _like_angles(values)
    if content > 0 and role == "error":
        # Errors have both signs and pile up at zero.
        size = np.abs(values)
        piled = values.min() < 0 < values.max() and np.median(size) < 0.3 * size.max()
        content += 1 if piled else -0.25
    return content + _named(role, name)


def _named(role: str, name: str) -> float:
    if re.search(names.NOT_AN_ANGLE, name, re.IGNORECASE):
        return -1.0
    return float(bool(re.search(names.HINTS[role], name, re.IGNORECASE)))


def _like_angles(values: Floats) -> float:
    """From -2 for text to 1 for many values within a turn that do not just count up."""
    if not len(values):
        return -2.0
    distinct = len(np.unique(values))
    if distinct < min(4, len(values)) or (len(values) > 4 and (np.diff(values) >= 0).mean() > 0.9):
        return -1.0
    return 1.0 if np.abs(values).max() <= 360 else 0.25


def _agreement(one: Floats, other: Floats) -> float:
    """The mean cosine of the differences, around the circle that both fill. 0 for copies."""
    both = np.isfinite(one + other)
    difference = (one - other)[both]
    if len(difference) < 5 or np.mean(difference == 0) > 0.95:
        return 0.0
    return float(np.cos(difference * TAU / np.ptp([one[both], other[both]])).mean())
