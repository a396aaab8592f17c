"""The effects that each participant has, and which of them share an SD or correlate.

Under `gr(ID, by = group)` the sampler gives everybody a copy of the effect for each group. Only
the copy of a person's own group reaches their trials, and only that one is reported.
"""

from dataclasses import dataclass

import numpy as np

from imm.arrays import Floats, Ints
from imm.design.bayesian.predictors import MatrixColumns
from imm.design.cell_design import Design
from imm.design.conditions import Level, levels_of
from imm.design.formula import GroupTerm
from imm.design.model_matrix import as_in_brms
from imm.design.settings import Settings
from imm.errors import InputError

MOST_EFFECTS_EACH = 40
MOST_EFFECTS = 5_000


@dataclass(frozen=True)
class Copy:
    """An effect with an SD of its own."""

    parameter: str
    name: str  # as brms ends the names of its SD and correlations
    effect: int  # among a person's
    group: str  # such as ":groupold", or empty if it is for everybody
    block: tuple[str, int] | None  # shared by those that correlate: the prior's key, and a term


class ParticipantEffects:
    """`reported` are each person's (parameter, column), and `copies` what the sampler has."""

    def __init__(self, design: Design) -> None:
        self.column = _person_column(design.settings)
        self.person = np.zeros(design.count, np.intp)  # of each cell
        self.people: list[Level] = []
        if self.column:
            self.person, self.people = levels_of(design.table, self.column)
        self.reported: list[tuple[str, str]] = []
        self.copies: list[Copy] = []
        self.matrices = []
        members = []
        terms = [(n, term) for n in design.matrices for term in design.settings.free[n].effects]
        for place, (name, term) in enumerate(terms):
            matrix = design.estimable(name, term.terms)[0]
            block = (f"cor_{term.label}", -1) if term.label else (f"cor_{name}", place)
            for group, within in self._groups(design, term).items():
                for index, column in enumerate(matrix.names, len(self.reported)):
                    own = block if term.correlated else None
                    self.copies.append(Copy(name, f"{name}_{column}{group}", index, group, own))
                    members.append(within)
            self.reported += [(name, column) for column in matrix.names]
            self.matrices.append((name, matrix))
        self._check([term for _, term in terms])
        self._members = np.reshape(members, (len(self.copies), len(self.people)))
        self._effect = np.array([copy.effect for copy in self.copies], dtype=np.intp)

    def blocks(self) -> list[tuple[str, list[int]]]:
        """The key of each correlation matrix's prior, and the copies that it covers."""
        found: dict[tuple[str, int, str], list[int]] = {}
        for index, copy in enumerate(self.copies):
            if copy.block:
                found.setdefault((*copy.block, copy.group), []).append(index)
        return [(key[0], members) for key, members in found.items() if len(members) > 1]

    def copied_columns(self, columns: MatrixColumns) -> MatrixColumns:
        """Each copy's column, which is zero outside its group."""
        if not self.copies:
            return columns
        matrix = columns.matrix[self._effect] * self._members[:, self.person]
        return MatrixColumns(matrix, columns.owner[self._effect])

    def copied_change(self, change: Floats) -> Floats:
        """A change of the effects' coding, made within each group."""
        groups = np.array([copy.group for copy in self.copies], dtype=str)
        return np.asarray(change[np.ix_(self._effect, self._effect)] * (groups[:, None] == groups))

    def own(self, copies: Floats) -> Floats:
        """(..., person, copy) as (..., person, effect)."""
        if len(self.copies) == len(self.reported):
            return copies
        return np.asarray((copies * self._members.T) @ np.eye(len(self.reported))[self._effect])

    def _groups(self, design: Design, term: GroupTerm) -> dict[str, Ints]:
        """Whether each person is in each group."""
        if not term.by:
            return {"": np.ones(len(self.people), np.intp)}
        codes, levels = levels_of(design.table, term.by)
        within = np.zeros((len(levels), len(self.people)), np.intp)
        within[codes, self.person] = 1
        if (within.sum(0) > 1).any():
            raise InputError(
                f"{term.by} changes within {self.column} {self.people[within.sum(0).argmax()]}, so "
                f"it cannot sort people into groups. For an SD in each condition write "
                f"(0 + {term.by} || {self.column})."
            )
        if within.sum(1).min() < 2:
            raise InputError(
                f"Only one participant has {term.by} = {levels[within.sum(1).argmin()]}, and an SD "
                f"needs two or more. Leave out by = {term.by}, or use larger groups."
            )
        return {":" + as_in_brms(f"{term.by}{x}"): on for x, on in zip(levels, within, strict=True)}

    def _check(self, terms: list[GroupTerm]) -> None:
        each, people = len(self.copies), len(self.people)
        if len(set(self.reported)) < len(self.reported):
            raise InputError("A formula has the same participant effect twice. Keep one.")
        if people == 1:
            raise InputError(
                f"Participant effects need two or more values of {self.column} in a fit. "
                "Leave out the effects, or do not fit separately by that column."
            )
        if each > MOST_EFFECTS_EACH or each * people > MOST_EFFECTS:
            raise InputError(
                f"The formulas give {each} effects to each of {people:,} participants. The limits "
                f"are {MOST_EFFECTS_EACH} each and {MOST_EFFECTS:,} in all. Let fewer terms vary."
            )
        for label in {term.label for term in terms} - {""}:
            if len({term.by for term in terms if term.label == label}) > 1:
                raise InputError(
                    f"The terms with |{label}| correlate, so they need the same grouping. "
                    "Write the same gr() in each."
                )


def _person_column(settings: Settings) -> str | None:
    columns = sorted({term.group for each in settings.free.values() for term in each.effects})
    if len(columns) > 1:
        raise InputError(
            f"Effects can vary over one column, and these formulas use {' and '.join(columns)}. "
            "Keep the participant's, and put the others in as ordinary terms."
        )
    return next(iter(columns), None)
