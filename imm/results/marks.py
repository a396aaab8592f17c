"""What a fit keeps of its trials, in order to know them again."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from imm.arrays import Ints
from imm.data.hashes import Hashes, TrialHashes
from imm.data.trials import Trials
from imm.design.settings import Settings
from imm.results.identity import RESPONSES, TOGETHER

_CONTEXT = "targets or their order"


@dataclass(frozen=True)
class Marks:
    """All empty in a fit that 0.1.0 saved."""

    used: Mapping[str, str] = field(default_factory=dict)
    # Bayesian fits only, which are compared trial by trial:
    table: str = ""  # a hash of every column
    order: str = ""  # the rows, sorted by their content, as 32-bit integers in Base64

    @classmethod
    def of(cls, trials: Trials, settings: Settings) -> "Marks":
        hashes = TrialHashes(trials, settings.definition.uses_times)
        used = used_by(settings, hashes)
        if settings.method != "bayes":
            return cls(used)
        rows = hashes.everything()
        order = np.argsort(rows, kind="stable").astype("<i4")
        return cls(used, hashes.total(rows), base64.b64encode(order.tobytes()).decode())

    @property
    def digest(self) -> str:
        return next((mark for name, mark in self.used.items() if name.startswith(TOGETHER)), "")

    @property
    def sorted_rows(self) -> Ints:
        return np.frombuffer(base64.b64decode(self.order, validate=True), "<i4").astype(np.intp)


def used_by(settings: Settings, hashes: TrialHashes) -> dict[str, str]:
    """A hash of each thing that these settings read from the trials, and one of them all."""
    model = settings.definition
    columns = sorted({*settings.named_columns} & {*hashes.trials.table.columns})
    colours = model.uses_colours or settings.swaps
    parts = _parts(hashes, colours, model.uses_distances, not settings.ignore_participants, columns)
    if settings.bias_terms:
        parts[_CONTEXT] = hashes.context
    together = TOGETHER + ", ".join([RESPONSES, *parts])
    return _totals(hashes, parts) | {together: hashes.total(*parts.values())}


def on_offer(hashes: TrialHashes, columns: Iterable[str]) -> dict[str, str]:
    """A hash of each thing that some fit could use."""
    return _totals(hashes, _parts(hashes, True, True, True, columns) | {_CONTEXT: hashes.context})


def _parts(
    hashes: TrialHashes, colours: bool, distances: bool, people: bool, columns: Iterable[str]
) -> dict[str, Hashes]:
    return {
        **({"non-targets": hashes.colours} if colours else {}),
        **({"distances": hashes.distances} if distances else {}),
        **{f"values of {name}": hashes.column(name) for name in columns},
        **({"participants": hashes.people} if people else {}),
    }


def _totals(hashes: TrialHashes, parts: Mapping[str, Hashes]) -> dict[str, str]:
    return {RESPONSES: hashes.total()} | {name: hashes.total(part) for name, part in parts.items()}
