"""A hash of each trial, part by part. Their sum is the same in any order of the trials.

Saved fits hold such sums, so nothing here may ever change its value.
"""

import hashlib
from functools import cached_property, reduce
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imm.arrays import Floats
from imm.data.trials import Trials

Hashes: TypeAlias = NDArray[np.uint64]


class TrialHashes:
    def __init__(self, trials: Trials, uses_times: bool) -> None:
        self.trials = trials = trials.seen_by(uses_times)
        responses = trials.responses
        parts = [trials.displays.set_size.astype(np.uint64), _measured(responses.error)]
        if uses_times:
            parts += [_measured(responses.durations)]
        self.responses = joined(*parts)

    @cached_property
    def colours(self) -> Hashes:
        return self._over_items(self.trials.displays.colours)

    @cached_property
    def distances(self) -> Hashes:
        displays = self.trials.displays
        known = [] if displays.distances is None else [displays.distances]
        return self._over_items(displays.colours, *known)

    @cached_property
    def context(self) -> Hashes:
        context = self.trials.displays.context
        known = np.zeros((len(self.trials), 1)) if context is None else context
        return joined(*map(_measured, known.T))

    @cached_property
    def people(self) -> Hashes:
        """Which trials share a participant, whatever they are called."""
        column = self.trials.participant
        person = np.zeros(len(self.trials), np.intp)
        if column is not None:
            person = pd.factorize(self.trials.table[column], use_na_sentinel=False)[0]
        sums = np.zeros(person.max(initial=0) + 1, np.uint64)
        np.add.at(sums, person, self.responses)
        return sums[person]

    def column(self, name: str) -> Hashes:
        column = self.trials.table[name]
        if column.dtype.kind in "iuf":
            return _numbers(column.to_numpy(np.float64, na_value=np.nan))
        codes, found = pd.factorize(column, use_na_sentinel=False)
        levels = np.asarray(found)
        if levels.dtype.kind in "iuf":
            return _numbers(levels.astype(np.float64))[codes]
        return np.array([_text(level) for level in levels], np.uint64)[codes]

    def everything(self) -> Hashes:
        """Tells apart any two trials that differ, in a column that a fit uses or not."""
        names = sorted(self.trials.table.columns, key=str)
        return joined(self.responses, self.distances, *map(self.column, names))

    def total(self, *parts: Hashes) -> str:
        """Of these parts, each tied to its trial's response."""
        return f"{int(joined(self.responses, *parts).sum(dtype=np.uint64)):016x}"

    def _over_items(self, *blocks: Floats) -> Hashes:
        shown = np.arange(blocks[0].shape[1]) < self.trials.displays.set_size[:, None] - 1
        return np.asarray((joined(*map(_measured, blocks)) * shown).sum(axis=1, dtype=np.uint64))


def joined(*parts: Hashes) -> Hashes:
    return reduce(lambda so_far, part: _mixed(so_far + part), parts[1:], _mixed(parts[0]))


def _mixed(values: Hashes) -> Hashes:
    """SplitMix64 (Steele et al. 2014)."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    return values ^ (values >> np.uint64(31))


def _measured(values: Floats) -> Hashes:
    """To a millionth, since platforms differ in the last bits."""
    return _numbers(np.rint(values * 2.0**20))


def _numbers(values: Floats) -> Hashes:
    """To 12 digits, which survive a text file."""
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
    return (bits + np.uint64(2048)) >> np.uint64(12)


def _text(level: Any) -> int:
    text = "" if level is None or level is pd.NA or level != level else str(level)
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])
