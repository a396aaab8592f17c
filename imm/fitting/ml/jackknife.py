"""Intervals that allow for participants, where one fit pools several.

A profile interval takes every trial as new evidence, which holds only if people are alike. So the
fit is repeated without each person in turn, and the spread of those estimates gives a t interval.
Its scale and degrees of freedom come from the design, as in Bell & McCaffrey (2002), so that it is
right for few people and unequal groups. The reported interval spans both: at a bound the repeats
may not move at all, and then the profile still shows what the trials leave open.
"""

from dataclasses import replace

import numpy as np

from imm.arrays import Flags, Floats, Ints, matvec
from imm.circular import wrap
from imm.design.conditions import combinations, name_in
from imm.design.model_matrix import is_categorical
from imm.fitting.ml.derived import DerivedEstimates
from imm.fitting.ml.objective import Space
from imm.fitting.ml.quantities import Quantities, far_ends
from imm.fitting.ml.search import Search
from imm.models.parameter import Parameter
from imm.progress import Ticks
from imm.results.estimate import Repeats

_MOST_BLOCKS = 30  # more people are left out several at a time, so that time stays linear
_TRIALS_AT_ONCE = 130_000
_CLOSED = np.zeros(2, bool)
_ALONE = (
    "Some estimates rest on one participant, so nothing shows how far they would differ in others, "
    "and their intervals have no limits. To describe single people, fit each participant with by."
)


class Jackknife:
    """One group of a space. `block` tells whose each of its trials is, as `blocks_of` does."""

    def __init__(
        self, space: Space, quantities: Quantities, group: int, block: Ints, column: str
    ) -> None:
        self._column = column
        self.notes: tuple[str, ...] = ()
        self._space, self._quantities, self._group = space, quantities, np.array([group])
        self._trials = space.groups.take([group])
        self._blocks, self._block = np.unique(block, return_inverse=True)
        self._values: list[Floats] = []  # for each way to resample: (sample, parameter, cell)
        self._scales: list[float] = []
        self._without: dict[str, list[float]] = {}
        self._counts = np.zeros((self._block.max() + 1, space.design.count))
        np.add.at(self._counts, (self._block, self._trials.cell), 1)
        self._leverage: dict[str, Leverage] = {}

    def widen(self, point: Floats, profile: Floats) -> Ticks[tuple[Floats, bool]]:
        """The profile's intervals (quantity, end), widened, and whether every repeat converged.

        What a formula sets for each level of the participant column keeps its interval.
        """
        quantities, design = self._quantities, self._space.design
        values = quantities.all_at(point[None], self._group)[0][:, 0]
        count = len(self._counts)
        repeats, converged = yield from self._repeats(point, ~np.eye(count, dtype=bool))
        plans = [(repeats, 1.0)]
        if Search(self._space).kinked:
            # One person rarely moves an estimate off a kink or to another peak. Half of them do.
            halves = _halves(count)
            repeats, _ = yield from self._repeats(point, halves)
            plans.append((repeats, np.sqrt(count / (count - 1) / len(halves))))
        widened, self._scales = profile.copy(), [scale for _, scale in plans]
        for i, contrasts in enumerate(self._contrasts()):
            if any(self._column in design.settings.columns_of(name) for name in contrasts):
                continue
            reach = max(self._reach(name, weights) for name, weights in contrasts.items())
            if reach == np.inf:
                ends, self.notes = [np.array([-np.inf, np.inf])], (_ALONE,)
            elif i < len(quantities.lines):
                parameter = design.model.parameter(quantities.lines[i].parameter)
                self._without[quantities.lines[i].name] = plans[0][0][i].tolist()
                ends = [
                    _natural_ends(
                        parameter, values[i], each[i], reach * scale, np.isinf(profile[i])
                    )
                    for each, scale in plans
                ]
            else:
                ends = [
                    _ends(values[i], each[i] - values[i], reach * scale) for each, scale in plans
                ]
            every = np.array([profile[i], *ends])
            widened[i] = every[:, 0].min(), every[:, 1].max()
        return widened, converged

    def widen_derived(self, derived: DerivedEstimates) -> None:
        """After `widen`, the same for this group's derived probabilities."""
        design, lines = self._space.design, derived.lines
        places = derived.places(self._group[0])
        if not places or any(self._column in design.settings.columns_of(n) for n in lines.reads):
            return
        plans = list(zip(map(derived.at, self._values), self._scales, strict=True))
        for row, place in places:
            quantity, index = lines.quantities[row], lines.index[place]
            reach = max(
                self._reach(name, design.matrices[name].matrix[index])
                for name in lines.reads
                if np.isnan(design.held[design.model.names.index(name), index])
            )
            ends, value = [derived.ends[:, row, place]], derived.values[row, place]
            if reach == np.inf:
                ends.append(np.array([0.0, 1.0]))
            else:
                ends += [
                    _natural_ends(quantity, value, each[:, row, place], reach * scale, _CLOSED)
                    for each, scale in plans
                ]
                name = name_in(quantity.name, lines.cells[place])
                self._without[name] = plans[0][0][:, row, place].tolist()
            derived.ends[:, row, place] = np.clip([np.min(ends), np.max(ends)], 0, 1)

    def repeats(self, people: int) -> Repeats:
        """What tests of effects need. At a kink, one person's absence shows too little."""
        design = self._space.design
        if len(self._values) > 1:
            return Repeats()
        factors = [
            variable.column
            for formula in design.settings.free.values()
            for variable in formula.terms.variables
            if is_categorical(variable, design.table, design.set_size_column)
        ]
        condition = combinations(design.table, list(dict.fromkeys(factors)))[0]
        met = [tuple(np.unique(condition[own > 0])) for own in self._counts]
        return Repeats(people, self._blocks.tolist(), [*map(met.index, met)], self._without)

    def _repeats(self, point: Floats, samples: Flags) -> Ticks[tuple[Floats, bool]]:
        """Every quantity in each sample, a mask of the blocks kept: (quantity, sample)."""
        start, whole = self._space.predictors(point[None], self._group), self._trials
        found, values, converged = [], [], True
        step = _TRIALS_AT_ONCE // len(self._block) + 1
        for first in range(0, len(samples), step):
            kept = samples[first : first + step][:, self._block]
            rows = np.nonzero(kept)[1]
            space = Space(
                replace(
                    whole,
                    displays=whole.displays.take(rows),
                    responses=whole.responses.take(rows),
                    cell=whole.cell[rows],
                    sizes=kept.sum(axis=1),
                )
            )
            search, starts = Search(space), space.points(start.repeat(len(kept), axis=0))
            optima = yield from search.polish(space.everyone, starts)
            if search.kinked:
                # A repeat's optimum may lie across a kink.
                optima += yield from search.run()
            best = optima.best
            found.append(Quantities(space).all_at(optima.found.point[best], space.everyone)[0])
            values.append(space.values(optima.found.point[best], space.everyone))
            converged &= bool(optima.converged[best].all())
        self._values.append(np.concatenate(values))
        return np.hstack(found), converged

    def _contrasts(self) -> list[dict[str, Floats]]:
        """For each quantity, its weights on the coefficients of the parameters that set it."""
        model, matrices = self._space.design.model, self._space.design.matrices
        shares = [name for name in matrices if model.parameter(name).link == "share"]
        natural = [
            {
                name: matrices[name].matrix[line.index]
                for name in (shares if line.parameter in shares else [line.parameter])
                if np.isnan(self._space.design.held[model.names.index(name), line.index])
            }
            for line in self._quantities.lines
        ]
        each = [{name: row} for name, m in matrices.items() for row in np.eye(len(m.names))]
        return natural + [each[i] for i in self._quantities.effects]

    def _reach(self, name: str, weights: Floats) -> float:
        if name not in self._leverage:
            design = self._space.design
            free = np.isnan(design.held[design.model.names.index(name)])
            self._leverage[name] = Leverage(design.matrices[name].matrix, self._counts * free)
        return self._leverage[name].reach(weights)


class Leverage:
    """How a jackknife behaves in a linear model with this matrix and (block, cell) trial counts."""

    def __init__(self, matrix: Floats, counts: Floats) -> None:
        # In these coordinates the whole sample's information is the identity.
        self._root = np.linalg.qr(matrix * np.sqrt(counts.sum(axis=0))[:, None]).R
        white = np.linalg.solve(self._root.T, matrix.T)
        self._own = np.array([(white * each) @ white.T for each in counts])
        self._rest = np.eye(len(white)) - self._own
        sizes, axes = np.linalg.eigh(self._rest)
        self._inverse = axes / np.where(sizes > 1e-9, sizes, np.inf)[:, None] @ axes.mT

    def reach(self, weights: Floats) -> float:
        """A 95% interval's half-width, in roots of the repeats' summed squared changes.

        It is infinite for what only one block informs.
        """
        # Slow to load in the browser, and only pooled fits need it.
        from scipy.special import stdtrit

        contrast = np.linalg.solve(self._root.T, weights)
        if not contrast.any():
            return 0.0
        contrast /= np.linalg.norm(contrast)
        solved = self._inverse @ contrast
        if abs(matvec(self._rest, solved) - contrast).max() > 1e-6:
            return np.inf
        moved = matvec(self._own, solved)
        covariance = np.diag(np.vecdot(solved, moved)) - moved @ moved.T
        total = np.trace(covariance)
        return float(stdtrit(total**2 / np.square(covariance).sum(), 0.975) / np.sqrt(total))


def blocks_of(person: Ints, cell: Ints) -> Ints:
    """People are dealt out in the order of their cells, so a small group is never one block."""
    first = np.full(person.max() + 1, cell.max())
    np.minimum.at(first, person, cell)
    return np.argsort(np.argsort(first, kind="stable")) % _MOST_BLOCKS


def _halves(count: int) -> Flags:
    """Balanced half-samples (McCarthy 1969): each keeps one of every two neighbouring blocks."""
    from scipy.linalg import hadamard

    blocks = np.arange(count)
    signs = hadamard(2 ** ((count + 1) // 2).bit_length())[:, 1 + blocks // 2]
    return np.asarray((signs > 0) == blocks % 2)


def _ends(value: float, changes: Floats, reach: float) -> Floats:
    half = reach * float(np.linalg.norm(changes))
    return np.array([value - half, value + half])


@np.errstate(divide="ignore", over="ignore")
def _natural_ends(
    parameter: Parameter, value: float, repeats: Floats, reach: float, is_open: Flags
) -> Floats:
    """The t interval, on a scale that stays finite at any bound that the estimate is near."""
    low, high = far_ends(parameter)
    if parameter.link == "identity":
        changes = wrap(repeats - value) if parameter.is_angle else repeats - value
        ends = _ends(value, changes, reach)
        return ends if ends[1] - ends[0] < high - low else np.array([-np.inf, np.inf])
    near_zero, near_infinity = is_open | [repeats.min() <= low, repeats.max() >= high]
    if parameter.link != "log":
        angle = np.arcsin(np.sqrt(value))
        angles = _ends(angle, np.arcsin(np.sqrt(repeats)) - angle, reach)
        ends = np.sin(angles.clip(0, np.pi / 2)) ** 2
    elif near_zero != near_infinity:
        power = 0.5 if near_zero else -0.5
        roots = _ends(value**power, repeats**power - value**power, reach)
        ends = np.sort(roots.clip(0) ** (1 / power))
    else:
        ends = np.exp(_ends(np.log(value), np.log(repeats / value), reach))
    return np.where([ends[0] <= low, ends[1] >= high], [-np.inf, np.inf], ends)
