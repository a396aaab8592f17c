"""How often the tests of a real analysis find a plan's difference."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Flags, Floats
from imm.design.conditions import Cell
from imm.models.parameter import Parameter
from imm.planning.experiment import CONDITIONS, Experiment, in_condition
from imm.results.effects.findings import ALPHA
from imm.results.effects.layout import Layout, Predictor
from imm.results.effects.linear import Linear
from imm.results.effects.scales import FLAGGED, winsorised

_COLUMNS = (
    *("trials", "participants", "test", "experiments", "power", "se", "lower", "upper"),
    *("failed", "flagged", "note"),
)
_CONDITION = Predictor("condition", CONDITIONS)
_CELLS: list[Cell] = [{"condition": each} for each in CONDITIONS]
_WITH, _WITHOUT = Layout(((), (_CONDITION,))), Layout()


def power_table(
    design: Experiment, estimates: pd.DataFrame, inestimable: Collection[str]
) -> pd.DataFrame:
    """A row per number of trials and of participants, over the experiments that are finished."""
    (name,) = design.condition_b
    note = f"cannot estimate {name}" * (name in inestimable)
    rows = [
        {"trials": trials, "test": "t", "note": note, **row}
        for trials, own in estimates.groupby("trials")
        for row in _curve(design, name, own, is_testable=not note)
    ]
    return pd.DataFrame(rows, columns=list(_COLUMNS))


def _curve(
    design: Experiment, name: str, estimates: pd.DataFrame, is_testable: bool
) -> Iterator[dict[str, Any]]:
    """The same simulated people serve every sample size. No two experiments share one."""
    both = [estimates[estimates["parameter"] == in_condition(name, each)] for each in CONDITIONS]
    parameter = design.true_model.parameter(name)
    for size in design.sample_sizes:
        if not (count := len(both[0]) // size):
            continue
        values, statuses, unfinished = (
            np.array([each[key].to_numpy()[: count * size].reshape(count, size) for each in both])
            for key in ("estimate", "status", "failed")
        )
        flagged, failed = np.isin(statuses, FLAGGED), np.asarray(unfinished.any(axis=(0, 2)))
        row = {"participants": size, "experiments": count, "failed": int(failed.sum())}
        if is_testable:
            tested = np.flatnonzero(~failed)
            p = [p_value(parameter, values[:, i], flagged[:, i], design.between) for i in tested]
            row |= _share(int((np.array(p) < ALPHA).sum()), count)
        yield row | {"flagged": flagged.mean()}


def p_value(parameter: Parameter, values: Floats, flagged: Flags, between: bool) -> float:
    """That of `Result.tests`, for estimates shaped (condition, participant)."""
    own, size = winsorised(parameter, values.ravel(), flagged.ravel()), values.shape[1]
    if between:
        people = [cell for cell in _CELLS for _ in range(size)]
        linear = Linear.over_people(_WITH, people, _WITHOUT, own[:, None])
    else:
        coefficients = np.linalg.solve(_WITH.matrix(_CELLS), own.reshape(2, size)).T
        linear = Linear.over_people(_WITHOUT, [{}] * size, _WITH, np.asarray(coefficients, float))
    return linear.test((_CONDITION,)).p


def standard_error(share: Any, count: Any) -> Any:
    """With two hits and two misses added, so that a share of 0 or 1 does not look certain."""
    adjusted = (share * count + 2) / (count + 4)
    return (adjusted * (1 - adjusted) / (count + 4)) ** 0.5


def _share(hits: int, count: int) -> dict[str, Any]:
    from scipy import stats  # slow to import, and only power needs it

    interval = stats.binomtest(hits, count).proportion_ci(method="wilson")
    error = standard_error(hits / count, count)
    return {"power": hits / count, "se": error, "lower": interval.low, "upper": interval.high}
