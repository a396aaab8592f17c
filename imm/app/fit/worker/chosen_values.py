"""In the worker: one person's values in one condition, for the explorer or the Plan page."""

from dataclasses import dataclass

import numpy as np

from imm.app.handoffs import ModelSetting, Observed
from imm.data.trials import Trials
from imm.design.conditions import Cell, combinations
from imm.errors import InputError
from imm.models.similarity import NOT_MEASURED
from imm.planning.spreads import spreads_of
from imm.results.estimate import WORDS, Estimate, Fit
from imm.results.result import Result
from imm.results.tables.entries import words

_POPULATION = "The typical participant"


@dataclass(frozen=True)
class _Place:
    fit: Fit
    index: int  # among the fit's cells
    cell: Cell


class Places:
    """A result's cells by person and condition. A hierarchical fit also has its population."""

    def __init__(self, result: Result) -> None:
        self._result = result
        pooled = result.varies_by
        self._person = pooled or result.participant
        self._places: dict[tuple[str, str], _Place] = {}
        for fit in result.fits:
            for index in range(len(fit.cells.values[result.model.names[0]])):
                cell = {**fit.group, **{c: v[index] for c, v in fit.cells.levels.items()}}
                person = {c: v for c, v in cell.items() if c == self._person}
                rest = {c: v for c, v in cell.items() if c != self._person}
                if pooled:
                    self._places.setdefault((_POPULATION, words(rest)), _Place(fit, index, rest))
                self._places[words(person), words(rest)] = _Place(fit, index, cell)
        self.people = tuple(dict.fromkeys(person for person, _ in self._places))
        self.conditions = tuple(dict.fromkeys(condition for _, condition in self._places))

    def setting(
        self, person: int, condition: int, trials: Trials | None
    ) -> tuple[ModelSetting, str]:
        """Also gives a caveat if any of the values is flagged."""
        if self._result.settings.similarity:
            raise InputError(NOT_MEASURED)
        who, where = self.people[person], self.conditions[condition]
        place = self._places.get((who, where))
        if place is None:
            raise InputError(f"{who} has no trials with {where}. Choose another condition.")
        if not place.fit.has_values:
            raise InputError("That fit did not converge, so it has no values. Choose another.")
        values = {name: each[place.index] for name, each in place.fit.cells.values.items()}
        estimates = _estimates_in(place)
        if who == _POPULATION:
            values |= {e.parameter: e.estimate for e in estimates if e.status != "not_estimable"}
        set_size = place.cell.get(self._result.source.get("set_size_column", ""))
        if set_size == 1 and not place.fit.rescaled:
            values |= {p.name: 0.0 for p in self._result.model.parameters if p.is_swap_share}
        setting = ModelSetting(
            self._result.model.name,
            values,
            set_size if isinstance(set_size, int) else None,
            None if trials is None else _observed(trials, place.cell),
            self._result.settings.collapse_form,
            spread=spreads_of(self._result),
        )
        telling = (e for e in estimates if not self._result.model.parameter(e.parameter).nuisance)
        flagged = (e for e in telling if e.status not in ("ok", "fixed"))
        caveats = "; ".join(f"{e.parameter}: {WORDS[e.status]}" for e in flagged)
        return setting, caveats and f"Flagged in this fit: {caveats}."


def _estimates_in(place: _Place) -> list[Estimate]:
    return [e for e in place.fit.estimates.values() if e.cell.items() <= place.cell.items()]


def _observed(trials: Trials, cell: Cell) -> Observed | None:
    if not set(cell) <= set(trials.table.columns):
        return None
    index, cells = combinations(trials.table, list(cell))
    rows = np.array([each == cell for each in cells])[index]
    own = trials.displays.take(rows), trials.responses.take(rows)
    return Observed(words(cell) or "All trials", *own, trials.period)
