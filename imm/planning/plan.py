"""`imm.plan`: from a model or a fit to a finished plan."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Any

from imm.errors import InputError
from imm.models.registry import AnyModel, name_of
from imm.planning.experiment import Experiment
from imm.planning.findings import Plan
from imm.planning.running import plan_steps
from imm.progress import Progress, finish
from imm.results.result import Result

_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


def plan(
    model: AnyModel | Result,
    truth: Mapping[str, float] | None = None,
    *,
    executor: Executor | None = None,
    watch: Callable[[Progress], object] | None = None,
    **design: Any,
) -> Plan:
    """Simulate an experiment many times, and refit every simulated participant.

    `model` is a name, your own `Model`, or a fit whose median estimates are the truth.
    `design` holds the other
    fields of `Design`. Without an `executor`, a long job uses all local cores; no number depends
    on who does the work. `watch` is called with the progress, whose `partial()` is the plan so far.
    """
    return finish(plan_steps(design_of(model, truth or {}, **design), executor, local_cores), watch)


def design_of(model: AnyModel | Result, truth: Mapping[str, float], **design: Any) -> Experiment:
    if isinstance(model, Result):
        truth = {**_median_values(model, truth), **truth}
        model = model.settings.model
    return Experiment(model=name_of(model), truth=truth, **design)


def _median_values(result: Result, given: Mapping[str, float]) -> dict[str, float]:
    values = dict(result.settings.constants)
    for name, rows in result.summary.groupby("parameter"):
        parameter, median = result.model.parameter(str(name)), float(rows["median"].iloc[0])
        if parameter.nuisance or name in given:
            continue
        if len(rows) > 1 or not math.isfinite(median) or math.isinf(rows["upper"].iloc[0]):
            raise InputError(f"This fit has no single value of {name}. Give its true value.")
        values[parameter.name] = median
    return {n: v for n, v in values.items() if not result.model.parameter(n).nuisance}


def local_cores() -> Executor:
    # Unlike the standard pool, loky's needs no `if __name__ == "__main__"` in the user's script.
    from loky import get_reusable_executor

    pool: Executor = get_reusable_executor(env=_ONE_THREAD)
    return pool
