"""What each effect is a difference from, and on which scale."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from imm.design.cell_design import Design
from imm.design.conditions import Cell, Level
from imm.design.model_matrix import as_in_brms
from imm.design.settings import Settings
from imm.models.model import Model
from imm.results.estimate import Estimate, Fit

T = TypeVar("T")

_OTHER_BASELINE = "_vs_"


def scale_of(model: Model, parameter: str) -> str:
    """The scale of a parameter's effects, in words."""
    words = {"identity": "linear", "logit": "log-odds", "share": f"log-odds against {model.rest}"}
    return words.get(model.parameter(parameter).link, "log")


def explained(design: Design, fit: Fit) -> Fit:
    """A fit with its effects' baselines, and with no value for an effect that has none."""
    effects = {
        name: Estimate(each.parameter, {}, math.nan, status="not_estimable")
        if name in design.open_coefficients
        else each
        for name, each in fit.effects.items()
    }
    every = (baseline for matrix in design.matrices.values() for baseline in matrix.baselines)
    named = zip(design.coefficients, every, strict=True)
    baselines = {name: baseline for name, baseline in named if baseline and name in effects}
    return replace(fit, effects=effects, baselines=baselines)


def named_apart(fits: Sequence[Fit]) -> tuple[Fit, ...]:
    """A group that lacks the others' baseline has other effects, so they get other names."""
    first: dict[tuple[str, str], Level] = {}
    for fit in fits:
        for name, baseline in fit.baselines.items():
            for column, level in baseline.items():
                key = _owner(fit, name), column
                first[key] = min(first.get(key, level), level)
    return tuple(_with_own_names(fit, first) for fit in fits)


def without_baseline(name: str) -> str:
    """A coefficient's name as it would be if its group were fitted alone."""
    return name.partition(_OTHER_BASELINE)[0]


def evident_baselines(fit: Fit, settings: Settings) -> dict[str, Cell]:
    """For a fit saved without baselines: in a sum of factors, the estimated level with no row."""
    found: dict[str, Cell] = {}
    for name, formula in settings.free.items():
        if any(len(product) > 1 for product in formula.terms.products):
            continue
        lines = [e for e in fit.estimates.values() if e.parameter == name]
        cells = [e.cell for e in lines if e.status not in ("fixed", "not_estimable")]
        for variable in formula.terms.variables:
            column, stem = variable.column, variable.coding + variable.column
            levels = {f"b_{name}_{as_in_brms(f'{stem}{c[column]}')}": c[column] for c in cells}
            rest = [level for effect, level in levels.items() if effect not in fit.effects]
            if len(rest) == 1:
                found |= {effect: {column: rest[0]} for effect in levels if effect in fit.effects}
    return found


def _owner(fit: Fit, effect: str) -> str:
    return fit.effects[effect].parameter


def _with_own_names(fit: Fit, first: Mapping[tuple[str, str], Level]) -> Fit:
    names: dict[str, str] = {}
    for name, baseline in fit.baselines.items():
        owner = _owner(fit, name)
        if any(level != first[owner, column] for column, level in baseline.items()):
            suffix = _OTHER_BASELINE + as_in_brms(":".join(f"{c}{x}" for c, x in baseline.items()))
            if not name.endswith(suffix):
                names[name] = name + suffix
                names.setdefault(f"b_{owner}_Intercept", f"b_{owner}_Intercept{suffix}")
    if not names:
        return fit

    def renamed(table: Mapping[str, T]) -> dict[str, T]:
        return {names.get(name, name): each for name, each in table.items()}

    posterior = fit.posterior and replace(
        fit.posterior, coefficients=renamed(fit.posterior.coefficients)
    )
    return replace(
        fit, effects=renamed(fit.effects), baselines=renamed(fit.baselines), posterior=posterior
    )
