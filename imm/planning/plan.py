"""`imm.plan`: from a model or a fit to a finished plan."""

import math
import signal
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Any

from imm.errors import InputError
from imm.models.registry import AnyModel, name_of
from imm.models.similarity import NOT_MEASURED
from imm.notebook import finish_in_view
from imm.planning.experiment import Experiment
from imm.planning.findings import Plan
from imm.planning.running import plan_steps
from imm.planning.spreads import spreads_of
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

    Parameters
    ----------
    model : str, Model, a subclass of Model, or Result
        A name in `imm.MODELS`, your own model, or a fit whose median estimates are the truth.
    truth : mapping of str to float, optional
        The median participant's values. Those left out are the fit's, or else the explorer's.
    executor : concurrent.futures.Executor, optional
        Without one, a long job uses all local cores. No number depends on who does the work.
    watch : callable, optional
        Called with the progress, whose `partial()` is the plan so far.
    set_sizes : int or sequence of int, default (2, 4, 6)
        From 1 to 8, used equally often.
    layout : {"random", "even", "square"}, optional
        Items stand among 13 places on a circle, evenly around it, or scattered in a square.
        The default is "random", or "even" if there is a `spacing`.
    spacing : float, optional
        Items stand in a row on the circle, this many radians apart.
    trials : int or sequence of int, default (100, 200, 400)
        Per participant and condition, from 10 to 50,000. Each number is simulated.
    participants : int or sequence of int, default 20
        In each experiment, or with `between` in each group. Several give a curve of power.
    spread : float or mapping of str to float, default 0.3
        The SD between participants, on the log or log-odds scale. One number leaves angles alone.
        A hierarchical fit gives its own.
    experiments : int, default 20
        How often the experiment is simulated. Take some hundreds for a figure to report.
    condition_b : mapping of str to float, optional
        One parameter's value in a second condition. For power.
    between : bool, default False
        Whether each condition has its own participants. Else everybody does both.
    effect_spread : float, default 0
        The SD of that difference between participants, on the scale of `spread`. 0 is optimistic.
    analysis : {"usual", "separate", "shared"}, default "usual"
        Which other parameters are estimated in each condition: as on the Fit page, all, or none.
    rivals : str or sequence of str, optional
        Other models, for model recovery.
    seed : int, default 1
        The same seed gives the same plan.
    collapse_form : {"linear", "exponential", "hyperbolic"}, optional
        Of the true model and its fits, if `truth` has a `collapse`. By default linear.

    Returns
    -------
    Plan
        See its `recovery`, `tradeoffs`, `power` and `confusion`.

    Examples
    --------
    >>> plan = imm.plan("mixture2p", {"kappa": 8}, trials=[50, 200], participants=4, experiments=1)
    >>> plan.recovery()[["parameter", "trials", "fits"]].to_numpy().tolist()
    [['kappa', 50, 4], ['kappa', 200, 4], ['p_mem', 50, 4], ['p_mem', 200, 4]]
    """
    steps = plan_steps(design_of(model, truth or {}, **design), executor, local_cores)
    return finish(steps, watch) if watch else finish_in_view(steps)


def design_of(model: AnyModel | Result, truth: Mapping[str, float], **design: Any) -> Experiment:
    if isinstance(model, Result):
        if model.settings.similarity:
            raise InputError(NOT_MEASURED)
        truth = {**_median_values(model, truth), **truth}
        if truth.get("collapse"):
            design.setdefault("collapse_form", model.settings.collapse_form)
        if spreads := spreads_of(model):
            estimated = Experiment(model=name_of(model.settings.model), truth=truth).reported
            own, given = (
                {n: spreads[n] for n in estimated if n in spreads},
                design.get("spread", {}),
            )
            design["spread"] = own | dict(given) if isinstance(given, Mapping) else given
        model = model.settings.model
    return Experiment(model=name_of(model), truth=truth, **design)


def _median_values(result: Result, given: Mapping[str, float]) -> dict[str, float]:
    values = dict(result.settings.constants)
    summary = result.summary
    for name, rows in summary[summary["parameter"].isin(result.model.names)].groupby("parameter"):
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

    # Ctrl-C ends the workers. Otherwise they would go on with the batches already queued.
    pool: Executor = get_reusable_executor(
        env=_ONE_THREAD, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL)
    )
    return pool
