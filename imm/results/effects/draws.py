"""Marginal means of a Bayesian fit, and their differences, draw by draw."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Floats
from imm.design.conditions import Cell, label
from imm.models.parameter import Parameter
from imm.results.effects.findings import MEANS, pair_names
from imm.results.effects.gather import Study, layout_of
from imm.results.effects.layout import Layout, cells_of, families, term_name
from imm.results.effects.scales import is_logged, on_test_scale
from imm.results.frames import Row, frame


class Marginals:
    """Of a single fit, whose draws hold all conditions together."""

    def __init__(self, study: Study) -> None:
        self._models: list[tuple[Parameter, Layout, Floats]] = []
        if len(study.fits) > 1 or not (posterior := study.fits[0].posterior):
            return
        columns = posterior.columns()
        for quantity, found in study.observations().items():
            if found := [each for each in found if each.estimate.name in columns]:
                cells = [each.cell for each in found]
                layout = layout_of(study.terms(quantity, cells), cells)
                draws = np.array([columns[each.estimate.name].ravel() for each in found], float)
                coefficients = np.linalg.pinv(layout.matrix(cells)) @ on_test_scale(quantity, draws)
                self._models.append((quantity, layout, coefficients))

    @property
    def means(self) -> pd.DataFrame:
        rows: list[Row] = []
        for quantity, layout, coefficients in self._models:
            for term in layout.terms[1:]:
                for cell in cells_of(term):
                    row = _summary(_mean(quantity, layout, coefficients, cell))
                    row |= {"parameter": quantity.name, "term": term_name(term)}
                    row |= {"level": label(cell), "exploratory": False}
                    row["scale"] = "log" if is_logged(quantity) else "natural"
                    rows.append((cell, {key: row[key] for key in MEANS}))
        return frame(rows) if rows else pd.DataFrame(columns=list(MEANS))

    def contrasts(self) -> Iterator[dict[str, Any]]:
        """Of main effects that average over another predictor. The rest are pairs of cells."""
        for quantity, layout, coefficients in self._models:
            factors = [each for each in layout.predictors if each.levels]
            for factor in factors if len(layout.predictors) > 1 else ():
                for pair in next(families((factor,))):
                    first, second = (
                        _mean(quantity, layout, coefficients, cell)
                        for cell in (pair.first, pair.second)
                    )
                    name = pair_names(quantity.name, pair)["name"]
                    row = {"name": name, "parameter": quantity.name, **_summary(second - first)}
                    yield row | {"p_positive": float((second > first).mean())}


def _mean(quantity: Parameter, layout: Layout, coefficients: Floats, cell: Cell) -> Floats:
    draws = layout.row(cell) @ coefficients
    return np.exp(draws) if is_logged(quantity) else draws.clip(*quantity.valid)


def _summary(draws: Floats) -> dict[str, Any]:
    ends = np.quantile(draws, [0.5, 0.025, 0.975]).tolist()
    return dict(zip(("estimate", "lower", "upper"), ends, strict=True))
