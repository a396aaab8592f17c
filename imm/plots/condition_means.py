"""The numbers in a figure of effects: means by one or two factors, and each person's values.

Where every person met several of the conditions shown, the intervals are within-participant ones
(Cousineau, 2005, with the correction of Morey, 2008), on the scale of the tests.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from imm.arrays import Floats
from imm.errors import InputError
from imm.models.parameter import Parameter
from imm.results.effects.gather import Observation
from imm.results.effects.scales import flags_of, is_logged, winsorised
from imm.results.estimate import WITH_VALUE
from imm.results.result import Result
from imm.results.traits import with_traits

MOST_ON_AXIS, MOST_LINES = 24, 8
Levels: TypeAlias = tuple[Any, ...]  # on the axis, and then of the lines


class Point(NamedTuple):
    value: float
    lower: float = math.nan
    upper: float = math.nan
    flagged: bool = False


@dataclass(frozen=True)
class Panel:
    quantity: Parameter
    factors: list[str]  # that on the axis, and that of the lines if there is one
    means: dict[Levels, Point]
    people: list[dict[Levels, Point]] = field(default_factory=list)
    within: bool = False
    averaged_over: Sequence[str] = ()


def unlimited(result: Result) -> list[Parameter]:
    """Those for which a mean would only show where the search stopped."""
    return [
        quantity
        for quantity, found in result._study.observations().items()
        if 2 * sum(each.estimate.status == "unlimited" for each in found) > len(found)
    ]


class ConditionMeans:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._observed = result._study.observations()
        for quantity in unlimited(result):
            del self._observed[quantity]
        self._means = result.means
        self._factors = {q: self._varying(q, found) for q, found in self._observed.items()}

    def _varying(self, quantity: Parameter, found: list[Observation]) -> dict[str, int]:
        """The factors that the quantity depends on, with their numbers of levels."""
        result, tests = self._result, self._result.tests
        own = tests[tests["parameter"] == quantity.name]
        planned = own[~own["exploratory"].astype(bool)] if "exploratory" in own else own
        tested = [name for name in planned["term"] if name in self._means]
        cells = [with_traits(each.cell, result.traits) for each in found]
        counts = {
            name: len({cell[name] for cell in cells})
            for name in dict.fromkeys([*found[0].cell, *tested])
            if name != result.participant and all(name in cell for cell in cells)
        }
        return {name: count for name, count in counts.items() if 1 < count <= MOST_ON_AXIS}

    @property
    def factors(self) -> list[str]:
        """Those that can go on the axis. The first has the most levels."""
        counts = {name: n for factors in self._factors.values() for name, n in factors.items()}
        size = self._result.source["set_size_column"]
        return sorted(counts, key=lambda name: (name != size, -counts[name]))

    def panels(self, axis: str | None = None) -> list[Panel]:
        if axis is not None and axis not in self.factors:
            known = ", ".join(self.factors) or "none"
            raise InputError(f"{axis!r} cannot go on the axis. This fit's factors are: {known}.")
        order = list(dict.fromkeys([*filter(None, [axis]), *self.factors]))
        panels = []
        for quantity, counts in self._factors.items():
            own = [name for name in order if name in counts]
            shown = own[:1] + [name for name in own[1:] if counts[name] <= MOST_LINES][:1]
            rest = [name for name in own if name not in shown]
            build = self._over_people if self._result.is_by_person else self._of_one_fit
            if shown and (panel := build(quantity, shown, rest)).means:
                panels.append(panel)
        return panels

    def _tabled(self, quantity: Parameter, factors: list[str]) -> dict[Levels, Point]:
        """The rows of the table of marginal means, if it has these factors together."""
        rows = self._means[self._means["parameter"] == quantity.name].to_dict("records")
        failed = not all(fit.converged for fit in self._result.sampled)
        return {
            tuple(row[name] for name in factors): Point(
                row["estimate"], row["lower"], row["upper"], failed
            )
            for row in rows
            if row["term"] in (":".join(factors), ":".join(factors[::-1]))
            and all(name in row for name in factors)
        }

    def _of_one_fit(self, quantity: Parameter, factors: list[str], rest: list[str]) -> Panel:
        found = self._observed[quantity]
        if rest or not all(name in found[0].cell for name in factors):
            means = self._tabled(quantity, factors)
            if not means and factors[1:]:
                return self._of_one_fit(quantity, factors[:1], [*factors[1:], *rest])
        else:
            means = {
                tuple(cell[name] for name in factors): Point(
                    each.estimate if each.status in WITH_VALUE else math.nan,
                    *(each.lower, each.upper, each.status != "ok"),
                )
                for _, cell, each in found
            }
        return Panel(quantity, factors, means, averaged_over=rest)

    def _over_people(self, quantity: Parameter, factors: list[str], rest: list[str]) -> Panel:
        result, found = self._result, self._observed[quantity]
        cells = [with_traits(each.cell, result.traits) for each in found]
        flagged = flags_of([each.estimate for each in found])
        values = winsorised(quantity, np.array([e.estimate.estimate for e in found]), flagged)
        conditions = sorted({tuple(cell[name] for name in factors) for cell in cells})
        place = {levels: index for index, levels in enumerate(conditions)}
        rows = pd.DataFrame({"value": values, "flagged": flagged}).assign(
            person=[str(cell[str(result.participant)]) for cell in cells],
            condition=[place[tuple(cell[name] for name in factors)] for cell in cells],
        )
        wide = rows.groupby(["person", "condition"]).mean().unstack()
        table, doubted = wide["value"].to_numpy(float), wide["flagged"].to_numpy(float) > 0

        def natural(value: Any) -> Floats:
            return np.asarray(
                np.exp(value) if is_logged(quantity) else np.clip(value, *quantity.valid)
            )

        widths, within = half_widths(table)
        tabled, means = self._tabled(quantity, factors), {}
        for levels, column, width in zip(conditions, table.T, widths, strict=True):
            middle = np.nanmean(column)
            if levels in tabled:
                middle = tabled[levels].value
                middle = math.log(middle) if is_logged(quantity) else middle
            own = Point(*natural(middle + np.array([0, -width, width])).tolist())
            means[levels] = own if within else tabled.get(levels, own)
        people = [
            {
                c: Point(v, flagged=f)
                for c, v, f in zip(conditions, row, flags, strict=True)
                if v == v
            }
            for row, flags in zip(natural(table).tolist(), doubted.tolist(), strict=True)
        ]
        return Panel(quantity, factors, means, people, within, rest)


def half_widths(table: Floats) -> tuple[Floats, bool]:
    """Of the 95% interval of each column's mean, and whether they are within-participant ones.

    `table` has a row per person. People who met the same conditions form a group, and a condition
    takes its interval from the largest group that met it.
    """
    from scipy.special import stdtrit

    patterns, group, sizes = np.unique(
        np.isfinite(table), axis=0, return_inverse=True, return_counts=True
    )
    largest = (patterns * sizes[:, None]).argmax(axis=0)
    within = bool((patterns[largest].sum(axis=1) > 1).all())
    widths = np.full(table.shape[1], np.nan)
    for column, index in enumerate(largest):
        values = table[np.isfinite(table[:, column]), column]
        if within:
            own, count = table[group.ravel() == index], patterns[index].sum()
            values = (own[:, column] - np.nanmean(own, axis=1)) * np.sqrt(count / (count - 1))
        if (n := len(values)) > 1:
            widths[column] = stdtrit(n - 1, 0.975) * values.std(ddof=1) / np.sqrt(n)
    return widths, within
