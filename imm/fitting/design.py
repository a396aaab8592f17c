"""How one group's coefficients set the parameters of each of its cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from imm.circular import Floats
from imm.data.trials import Trials
from imm.errors import InputError
from imm.fitting.conditions import Cell, combinations, name_in
from imm.fitting.estimate import CellValues, Status
from imm.fitting.formula import Terms, quote
from imm.fitting.links import Links
from imm.fitting.matrix import (
    ModelMatrix,
    check_size,
    independent_columns,
    is_categorical,
    model_matrix,
)
from imm.fitting.settings import Settings

_MOST_VALUES = 12  # a numeric predictor with more is reported at its ends and middle


@dataclass(frozen=True)
class Reported:
    """One line of the results: `values[row, index]`."""

    parameter: str
    cell: Cell
    row: int
    index: int
    status: Status  # "ok" if it is to be estimated

    @property
    def name(self) -> str:
        return name_in(self.parameter, self.cell)


class Design:
    """A cell is a combination of the levels of the settings' columns and any `extra` ones."""

    def __init__(self, trials: Trials, settings: Settings, extra: Sequence[str] = ()) -> None:
        self.settings, self.model = settings, settings.definition
        self._set_size_column = trials.set_size_column
        columns = list(dict.fromkeys([*settings.columns, *extra]))
        self.of_trial, self.cells = combinations(trials.table, columns)
        self.count = len(self.cells)
        first = np.empty(self.count, np.intp)
        first[self.of_trial] = np.arange(len(trials))
        self.table = trials.table[columns].iloc[first] if columns else pd.DataFrame(index=[0])
        self._has_others = np.bincount(self.of_trial, trials.displays.set_size > 1) > 0

        self.held = self._fixed_values()  # NaN where a value is estimated
        self._idle = np.zeros(self.held.shape, dtype=bool)
        matrices = {name: self._estimable(name) for name in settings.free}
        self.matrices = {name: matrix for name, matrix in matrices.items() if matrix.names}
        self.coefficients = [f"b_{p}_{n}" for p, m in self.matrices.items() for n in m.names]
        check_size(len(self.coefficients))
        self.links = Links(self.model, list(self.matrices), self.held)
        shown = {*settings.free, *(fix.parameter for fix in settings.fixes)}
        self.reported = [r for name in self.model.names if name in shown for r in self.lines(name)]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of this group's estimates must know."""
        notes = []
        for name, formula in self.settings.free.items():
            full = self.matrix(formula.terms)
            dropped = np.setdiff1d(
                np.flatnonzero(full.matrix.any(axis=0)), independent_columns(full.matrix)
            )
            if dropped.size:
                notes.append(
                    f"In the formula of {name}, {', '.join(full.take(dropped).names)} cannot be "
                    "told apart from the other terms and was left out. They include its effect."
                )
            notes += [
                f"{name} follows a line in {v.column}, which holds numbers. "
                f"For one value per level write factor({quote(v.column)})."
                for v in formula.terms.variables
                if not (v.coding or is_categorical(v, self.table, self._set_size_column))
                and 2 < self.table[v.column].nunique() <= _MOST_VALUES
            ]
        if "a" in self.model.names and self._idle[self.model.names.index("a")].any():
            notes.append(
                "At set size 1 only c + a matters: there a is held at 0, and c is the sum."
            )
        return tuple(notes)

    def matrix(self, terms: Terms) -> ModelMatrix:
        """The model matrix of any terms, with a row per cell."""
        return model_matrix(terms, self.table, self._set_size_column)

    def cell_values(self, values: Floats) -> CellValues:
        """Natural values (parameter, cell), in the form that a result keeps."""
        levels = {column: [cell[column] for cell in self.cells] for column in self.cells[0]}
        return CellValues(levels, dict(zip(self.model.names, values.tolist(), strict=True)))

    def _fixed_values(self) -> Floats:
        held = np.full((len(self.model.names), self.count), np.nan)
        for name, value in self.settings.constants.items():
            held[self.model.names.index(name)] = value
        for fix in self.settings.fixes:
            covered = [fix.covers(cell) for cell in self.cells]
            held[self.model.names.index(fix.parameter), covered] = fix.value
        shares = [p.name for p in self.model.parameters if p.link == "share"]
        self.model.check(
            {name: np.nan_to_num(held[self.model.names.index(name)]) for name in shares}
        )
        return held

    def _estimable(self, name: str) -> ModelMatrix:
        """The coefficients that the trials inform. Cells that they do not reach are held."""
        row, idle_value = (
            self.model.names.index(name),
            self.model.parameter(name).without_non_targets,
        )
        full, free = self.matrix(self.settings.free[name].terms), np.isnan(self.held[row])
        informed = free if idle_value is None else free & self._has_others
        kept = independent_columns(full.matrix[informed])
        if (free != informed).any():
            known = full.matrix[informed]
            implied = full.matrix[:, kept] @ np.linalg.lstsq(known[:, kept], known)[0]
            self._idle[row] = free & ~informed & ~np.isclose(implied, full.matrix).all(axis=1)
            self.held[row, self._idle[row]] = idle_value
        if not kept.size and np.isnan(self.held[row]).any():
            raise InputError(f"The formula of {name} is 0 in all of a group's trials. Add '1 +'.")
        return full.take(kept)

    def lines(self, name: str, effects: bool = False) -> list[Reported]:
        """The cells in which a parameter is reported; with `effects`, for each participant."""
        row, linked = self.model.names.index(name), [name]
        if self.model.parameter(name).link == "share" and name in self.settings.free:
            linked += [p.name for p in self.model.parameters if p.link == "share"]
        formulas = [self.settings.free[each] for each in linked if each in self.settings.free]
        columns = [column for each in linked for column in self.settings.columns_of(each)]
        terms = [formula.terms for formula in formulas]
        if effects:
            columns += [column for formula in formulas for column in formula.effect_columns]
            terms += [effect.terms for formula in formulas for effect in formula.effects]
        of_cell, cells = combinations(self.table, list(dict.fromkeys(columns)))
        firsts = np.unique(of_cell, return_index=True)[1].tolist()
        lines = []
        for cell, index in zip(cells, firsts, strict=True):
            status: Status = "ok" if np.isnan(self.held[row, index]) else "fixed"
            status = "not_estimable" if self._idle[row, index] else status
            lines.append(Reported(name, cell, row, index, status))
        return self._thinned(lines, self._continuous(terms))

    def _continuous(self, terms: Sequence[Terms]) -> list[str]:
        return [
            variable.column
            for each in terms
            for variable in each.variables
            if not is_categorical(variable, self.table, self._set_size_column)
            and self.table[variable.column].nunique() > _MOST_VALUES
        ]

    @staticmethod
    def _thinned(lines: list[Reported], continuous: list[str]) -> list[Reported]:
        if not continuous:
            return lines
        runs: dict[tuple[object, ...], list[Reported]] = {}
        for line in sorted(lines, key=lambda line: line.cell[continuous[0]]):
            rest = tuple(level for column, level in line.cell.items() if column not in continuous)
            runs.setdefault(rest, []).append(line)
        return [run[i] for run in runs.values() for i in sorted({0, len(run) // 2, len(run) - 1})]
