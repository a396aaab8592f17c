"""Plans: how often their tests find a difference that is not there, under each hazard.

A run is one simulated experiment. `bias` is the median error over the median true value.
"""

from collections.abc import Mapping
from typing import Any

from benchmarks.hazards.rows import row
from imm.planning.plan import design_of
from imm.planning.running import plan_steps
from imm.progress import finish

Row = dict[str, Any]


def ordinary(runs: int, seed: int) -> list[Row]:
    """Estimates that are far from any bound."""
    return _no_difference("plan", "mixture2p", {"kappa": 8, "p_mem": 0.7}, "kappa", runs, seed)


def at_a_bound(runs: int, seed: int) -> list[Row]:
    """Swaps so rare that many estimates are 0."""
    cases: list[tuple[str, dict[str, float], str]] = [
        ("imm_abc", {"c": 5, "a": 0.05, "kappa": 9}, "a"),
        ("mixture3p", {"kappa": 9, "p_mem": 0.8, "p_nt": 0.02}, "p_nt"),
    ]
    return [one for case in cases for one in _no_difference("plan, at a bound", *case, runs, seed)]


def without_a_limit(runs: int, seed: int) -> list[Row]:
    """So few guesses that c often runs off."""
    truth = {"c": 30, "s": 2, "kappa": 9}
    return _no_difference("plan, without a limit", "imm_bsc", truth, "c", runs, seed)


def _no_difference(
    hazard: str, model: str, truth: Mapping[str, float], name: str, runs: int, seed: int
) -> list[Row]:
    size = {"trials": 80, "participants": 8, "experiments": runs, "seed": seed}
    plan = finish(plan_steps(design_of(model, truth, condition_b={name: truth[name]}, **size)))
    recovery = plan.recovery()
    tested = recovery[recovery["parameter"].astype(str).str.startswith(f"{name}[")]
    bias, coverage = (tested["median_bias"] / tested["true"]).mean(), tested["coverage"].mean()
    return [
        row(f"{hazard}, {each['test']} test", model, "ml", name, bias, coverage, each["power"])
        for each in plan.power().to_dict("records")
    ]
