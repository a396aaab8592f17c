"""How one group's coefficients set the parameters of each of its cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from imm.arrays import Flags, Floats
from imm.data.trials import Trials
from imm.design.conditions import Cell, combinations, name_in
from imm.design.formula import Terms, quote
from imm.design.links import Links
from imm.design.model_matrix import (
    ModelMatrix,
    check_size,
    estimable_matrix,
    independent_columns,
    is_categorical,
    model_matrix,
)
from imm.design.sensitivity import Probes, Sensitivity, weight_parameters
from imm.design.set_size_power import absorbed_cells
from imm.design.settings import Settings
from imm.design.values import CellValues, Status
from imm.errors import InputError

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
        self.set_size_column, self.displays = trials.set_size_column, trials.displays
        columns = list(dict.fromkeys([*settings.columns, *extra]))
        self.of_trial, self.cells = combinations(trials.table, columns)
        self.count = len(self.cells)
        first = np.empty(self.count, np.intp)
        first[self.of_trial] = np.arange(len(trials))
        self.table = trials.table[columns].iloc[first] if columns else pd.DataFrame(index=[0])
        self._probes = Probes(self.model, trials.displays, self.of_trial, self.count)
        self._has_lone = bool((trials.displays.set_size == 1).any())
        self._shares = [p.name for p in self.model.parameters if p.link == "share"]

        self.held = self._fixed_values()  # NaN where a value is estimated
        self._unknown = np.zeros(self.held.shape, dtype=bool)  # where the trials give no value
        self._absorbed: list[str] = []  # held, though they matter: others take their part
        self._confounded: dict[str, list[str]] = {}
        self._ridges: dict[str, Floats] = {}
        self._spare = self._settle_weights()
        self._settle_powers(trials)
        matrices = {name: self._estimable(name) for name in settings.free}
        self.matrices = {name: matrix for name, matrix in matrices.items() if matrix.names}
        self.coefficients = [f"b_{p}_{n}" for p, m in self.matrices.items() for n in m.names]
        self.rank = len(self.coefficients) - self._spare  # how many numbers the trials inform
        check_size(len(self.coefficients))
        self.links = Links(self.model, list(self.matrices), self.held)
        shown = {*settings.free, *(fix.parameter for fix in settings.fixes)}
        self.reported = [r for name in self.model.names if name in shown for r in self.lines(name)]
        if self.coefficients and all(line.status != "ok" for line in self.reported):
            raise InputError(
                f"A group's trials cannot tell {', '.join(self.matrices)} apart, and nothing else "
                "is estimated. Fix one of them, or choose a simpler model."
            )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of this group's estimates must know."""
        notes = []
        for name, formula in self.settings.free.items():
            if dropped := self._confounded[name]:
                notes.append(
                    f"In the formula of {name}, {', '.join(dropped)} cannot be "
                    "told apart from the other terms and was left out. They include its effect."
                )
            notes += [
                f"{name} follows a line in {v.column}, which holds numbers. "
                f"For one value per level write factor({quote(v.column)})."
                for v in formula.terms.variables
                if not (v.coding or is_categorical(v, self.table, self.set_size_column))
                and 2 < self.table[v.column].nunique() <= _MOST_VALUES
            ]
        return (*notes, *self._weight_notes())

    def _weight_notes(self) -> list[str]:
        notes = [
            p.absorbed for p in self.model.parameters if p.absorbed and p.name in self._absorbed
        ]
        if self._spare:
            notes.append(
                f"These trials inform only {self.rank} combinations of the "
                f"{len(self.coefficients)} coefficients, as happens at set size 1, or if all "
                "non-targets are equally far from the cue. Let fewer terms vary, or choose a "
                "simpler model."
            )
        if len(self._shares) > 1 and self._has_lone and self._probes.has_others.any():
            other, swaps = self._shares
            lines = self.lines(other)
            if self.held[self._row(swaps)].any() and not any(
                self.set_size_column in line.cell for line in lines
            ):
                notes.append(
                    f"{other} and {swaps} are for set sizes above 1. At set size 1 {other} "
                    f"becomes {other} / (1 - {swaps})."
                )
        return notes

    @cached_property
    def open_coefficients(self) -> set[str]:
        found = set()
        for name in self._ridges.keys() & self.matrices.keys() if self._spare else ():
            estimated, columns = np.isnan(self.held[self._row(name)]), self.matrices[name]
            matrix = columns.matrix[estimated]
            moves = np.linalg.lstsq(matrix / abs(matrix).max(axis=0), self._ridges[name][estimated])
            moving = np.flatnonzero(abs(moves[0]).max(axis=1) > 1e-4)
            found |= {f"b_{name}_{column}" for column in columns.take(moving).names}
        return found

    def matrix(self, terms: Terms) -> ModelMatrix:
        """The model matrix of any terms, with a row per cell."""
        return model_matrix(terms, self.table, self.set_size_column)

    def estimable(self, name: str, terms: Terms) -> tuple[ModelMatrix, list[str]]:
        """The columns that the cells in which a parameter is estimated inform, and confound."""
        estimated = np.isnan(self.held[self._row(name)])
        return estimable_matrix(terms, self.table, self.set_size_column, estimated)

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
        self.model.check({name: np.nan_to_num(held[self._row(name)]) for name in self._shares})
        return held

    def _row(self, name: str) -> int:
        return self.model.names.index(name)

    def _settle_weights(self) -> int:
        """Hold what set size 1 leaves open, if that costs no fit. Count what stays open."""
        names = weight_parameters(self.model)
        if not names or (self._probes.informative and not self.settings.fixes):
            return 0
        self._drop_swaps()
        full = {
            name: self.matrix(self.settings.free[name].terms).matrix
            for name in names
            if name in self.settings.free
        }
        if not full:
            return 0
        found = self._sensitivity(full, self.held)
        for name, matrix in full.items():
            row, value = self._row(name), self.model.parameter(name).without_non_targets
            if value is None or not (idle := self._beyond_others(row, matrix)).any():
                continue
            held = self.held.copy()
            held[row, idle] = value
            reduced = self._sensitivity(full, held)
            if reduced.rank == found.rank:
                self.held, found = held, reduced
                self._unknown[row] |= idle
                self._absorbed.append(name)
            elif name in self._shares:
                self._unknown[row] |= idle  # it only rescales the other share
        self._ridges = found.ridges()
        for name, ridge in self._ridges.items():
            self._unknown[self._row(name)] |= ridge.any(axis=1)
        return found.spare

    def _settle_powers(self, trials: Trials) -> None:
        """Hold a power of the set size at 0 where the value that it scales can take its part."""
        for power in map(self.model.parameter, self.settings.free):
            if power.set_size_power_of:
                own, base = map(self._free_matrix, (power.name, power.set_size_power_of))
                idle = absorbed_cells(power, own, base, self.of_trial, trials.displays.set_size)
                self.held[self._row(power.name), idle] = 0
                self._unknown[self._row(power.name)] |= idle
                self._absorbed += [power.name] * bool(idle[self._probes.has_others].any())

    def _free_matrix(self, name: str) -> Floats:
        if name not in self.settings.free:
            return np.zeros((self.count, 1))
        estimated = np.isnan(self.held[self._row(name), :, None])
        return np.asarray(self.matrix(self.settings.free[name].terms).matrix * estimated)

    def _drop_swaps(self) -> None:
        """Where set size 1 has a line of its own, that gives the shares after rescaling."""
        if len(self._shares) < 2:
            return
        other, swaps = self._shares
        columns = self._reported_by(other, effects=True)[0] + self.settings.columns_of(swaps)
        line = combinations(self.table, list(dict.fromkeys(columns)))[0]
        alone = np.bincount(line, self._probes.has_others)[line] == 0
        if self._probes.has_others.any():
            # A share that is fixed for set size 1 and others alike is rescaled there.
            own = [
                fix
                for fix in self.settings.fixes
                if fix.parameter == other and self.set_size_column in fix.cell
            ]
            meant = [any(fix.covers(cell) for fix in own) for cell in self.cells]
            alone &= np.isnan(self.held[self._row(other)]) | meant
        row = self._row(swaps)
        self._unknown[row] = alone & (self.held[row] != 0)
        self.held[row, alone] = 0

    def _beyond_others(self, row: int, matrix: Floats) -> Flags:
        """The estimated cells whose predictors do not follow from the cells with non-targets."""
        free = np.isnan(self.held[row])
        known = matrix[free & self._probes.has_others]
        kept = independent_columns(known)
        implied = matrix[:, kept] @ np.linalg.lstsq(known[:, kept], known)[0]
        follows = np.isclose(implied, matrix).all(axis=1)
        beyond: Flags = free & ~self._probes.has_others & ~follows
        return beyond

    def _sensitivity(self, full: Mapping[str, Floats], held: Floats) -> Sensitivity:
        matrices = {name: m * np.isnan(held[self._row(name), :, None]) for name, m in full.items()}
        matrices = {name: m[:, independent_columns(m)] for name, m in matrices.items()}
        return Sensitivity(self.model, self._probes, held, matrices)

    def _estimable(self, name: str) -> ModelMatrix:
        matrix, self._confounded[name] = self.estimable(name, self.settings.free[name].terms)
        if not matrix.names and np.isnan(self.held[self._row(name)]).any():
            raise InputError(f"The formula of {name} is 0 in all of a group's trials. Add '1 +'.")
        return matrix

    def lines(self, name: str, effects: bool = False) -> list[Reported]:
        """The cells in which a parameter is reported; with `effects`, for each participant."""
        return self.lines_of([name], effects)[0]

    def lines_of(self, names: Sequence[str], effects: bool) -> tuple[list[Reported], list[str]]:
        """The first parameter's lines in the cells of all, and their columns of few values."""
        name, row = names[0], self._row(names[0])
        found = [self._reported_by(each, effects) for each in names]
        columns = list(dict.fromkeys(column for own, _ in found for column in own))
        continuous = self._continuous([each for _, terms in found for each in terms])
        of_cell, cells = combinations(self.table, columns)
        # A line that spans set sizes is read from a cell with non-targets.
        order = np.argsort(~self._probes.has_others, kind="stable")
        firsts = order[np.unique(of_cell[order], return_index=True)[1]].tolist()
        lines = []
        for cell, index in zip(cells, firsts, strict=True):
            status: Status = "ok" if np.isnan(self.held[row, index]) else "fixed"
            status = "not_estimable" if self._unknown[row, index] else status
            lines.append(Reported(name, cell, row, index, status))
        return self._thinned(lines, continuous), [c for c in columns if c not in continuous]

    def _reported_by(self, name: str, effects: bool) -> tuple[list[str], list[Terms]]:
        """The columns and terms that a parameter's natural value depends on."""
        linked = [name]
        if name in self._shares and name in self.settings.free:
            linked += self._shares
        formulas = [self.settings.free[each] for each in linked if each in self.settings.free]
        columns = [column for each in linked for column in self.settings.columns_of(each)]
        terms = [formula.terms for formula in formulas]
        if effects:
            columns += [column for formula in formulas for column in formula.effect_columns]
            terms += [effect.terms for formula in formulas for effect in formula.effects]
        return columns, terms

    def _continuous(self, terms: Sequence[Terms]) -> list[str]:
        return [
            variable.column
            for each in terms
            for variable in each.variables
            if not is_categorical(variable, self.table, self.set_size_column)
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
