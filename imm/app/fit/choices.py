"""The values of the Model step's controls, and the analyses that they specify."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TypeAlias

from imm.app.fit.records import Dataset, Factor
from imm.design.analysis import Analysis
from imm.design.formula import quote
from imm.errors import InputError
from imm.models.diffusion.process import COLLAPSE
from imm.models.model import Model
from imm.models.parameter import Parameter
from imm.models.registry import MODELS
from imm.models.similarity import points_of, text_of

# A control: its kind, then the model, parameter or column that it is about.
Control: TypeAlias = tuple[str, ...]

BIAS_TERMS = {
    "harmonics(target, 4)": "the target",
    "serial(target)": "the previous target",
    "serial(response)": "the previous response",
}
_FEW_LEVELS = 6
_START: dict[Control, str] = {
    ("method",): "ml",
    ("seed",): str(Analysis.seed),
    ("max-draws",): str(Analysis.max_draws),
    ("outliers",): "estimate",
    ("collapse-form",): "",
    ("outlier-density",): "1e-14",
}


def control_name(*control: str) -> str:
    """The name of a form control. Any column name survives the trip."""
    return json.dumps(control, separators=(",", ":"))


@dataclass(frozen=True)
class Choices:
    """What each control holds. A tick is "on", and anything else is empty."""

    values: Mapping[Control, str] = field(default_factory=_START.copy)

    def get(self, *control: str) -> str:
        return self.values.get(control, "")

    def edit(self, name: str, value: str) -> "Choices":
        return Choices({**self.values, tuple(json.loads(name)): value})

    @property
    def bayesian(self) -> bool:
        return self.get("method") == "bayes"

    def hierarchical(self, data: Dataset) -> bool:
        return self.bayesian and data.participant in data.factors and bool(self.get("effects"))

    def models(self, data: Dataset) -> list[Model]:
        return [m for n, m in MODELS.items() if self.get("model", n) and n not in data.unsupported]

    def by(self, data: Dataset) -> tuple[str, ...]:
        pooled = data.participant if self.hierarchical(data) else None
        return tuple(c for c in data.factors if self.get("by", c) and c != pooled)

    def possible_conditions(self, data: Dataset) -> list[Factor]:
        taken = (*self.by(data), data.participant)
        return [factor for column, factor in data.factors.items() if column not in taken]

    def conditions(self, data: Dataset) -> list[Factor]:
        return [f for f in self.possible_conditions(data) if self.get("condition", f.column)]

    def estimated(self, model: Model) -> list[Parameter]:
        """The parameters that have ticks: the usual ones, and optional ones that were asked for."""
        if self.get("similarity", model.name).strip():  # any function has the same parameters
            model = model.with_similarity(((0.0, 1.0), (180.0, 0.0)))
        return [
            p
            for p in model.parameters
            if (p.fixed is None and not p.nuisance)
            or self.get("estimate", model.name, p.name)
            or (p is COLLAPSE and self.get("collapse-form"))
        ]

    def fixes(self, model: Model) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.get("fix", model.name).split(";"))))

    def is_fixed(self, model: Model, parameter: str) -> bool:
        return any(fix.partition("=")[0].strip() == parameter for fix in self.fixes(model))

    def typed_terms(self, model: Model, parameter: str) -> str:
        """The right side of a typed formula, whether or not the left side was typed too."""
        text = self.get("formula", model.name, parameter).strip()
        left, tilde, right = text.partition("~")
        return right.strip() if tilde and left.strip() in ("", parameter) else text

    def ticked_terms(self, data: Dataset, model: Model, parameter: str) -> str:
        """The right side of the formula that the ticks stand for."""
        ticked = [
            f for f in self.conditions(data) if self.get("varies", model.name, parameter, f.column)
        ]
        power = [f for f in ticked if f.column == data.set_size and self.get("power", model.name)]
        ticked = [factor for factor in ticked if factor not in power]
        terms = _cell_means(ticked, power)
        if not self.hierarchical(data):
            return terms
        person = data.factors[data.participant or ""].term
        within = [factor for factor in ticked if factor.within]
        power = [factor for factor in power if factor.within]
        if self.get("correlated"):
            terms += f" + (1 | p | {person})"
            if not (within or power):
                return terms
        bar = "||" if within or power else "|"
        own = _cell_means(within, power)
        if self.get("correlated") and not within:  # the intercept is the correlated one
            own = "0" + own.removeprefix("1")
        return f"{terms} + ({own} {bar} {person})"

    def formulas(self, data: Dataset, model: Model) -> tuple[str, ...]:
        formulas = []
        for p in model.parameters:
            terms = self.typed_terms(model, p.name)
            if not terms and p in self.estimated(model) and not self.is_fixed(model, p.name):
                terms = self.ticked_terms(data, model, p.name)
                terms = "" if terms == "1" and (p.fixed is None or p is COLLAPSE) else terms
            if p.is_angle and (more := [t for t in BIAS_TERMS if self.get("bias", model.name, t)]):
                terms = " + ".join([terms or "1", *(term for term in more if term not in terms)])
            if terms:
                formulas.append(f"{p.name} ~ {terms}")
        return tuple(formulas)


def _cell_means(factors: Sequence[Factor], logs: Sequence[Factor] = ()) -> str:
    """A value in each cell of the factors, and in each cell a slope on each of the logs."""
    cells = [factor.term for factor in factors]
    slopes = (":".join([*cells, f"log({quote(factor.column)})"]) for factor in logs)
    return " + ".join(["0 + " + ":".join(cells) if cells else "1", *slopes])


def optional_parameters(model: Model) -> list[Parameter]:
    """Those that are fixed unless asked for, but for the scale, and one with its own control."""
    apart = (*model.relative, COLLAPSE.name)
    return [p for p in model.parameters if p.fixed is not None and p.name not in apart]


def analyses(choices: Choices, data: Dataset) -> list[Analysis]:
    """One for each ticked model. Raises `InputError` if a typed number is none."""
    return [_analysis(choices, data, model) for model in choices.models(data)]


def _analysis(choices: Choices, data: Dataset, model: Model) -> Analysis:
    analysis = Analysis(
        model.name, choices.formulas(data, model), choices.by(data), choices.fixes(model)
    )
    if model.uses_times and choices.get("outliers") == "constant":
        analysis = replace(analysis, outlier_density=_density(choices.get("outlier-density")))
    if model.uses_times and choices.get("outliers") == "none":
        analysis = replace(analysis, outlier_density=0.0)
    if model.uses_times:
        analysis = replace(analysis, collapse_form=choices.get("collapse-form") or None)
    if measured := choices.get("similarity", model.name).strip():
        analysis = replace(analysis, similarity=points_of(measured))
    if not choices.bayesian:
        return analysis
    priors = {
        control[2]: text.strip()
        for control, text in sorted(choices.values.items())
        if control[:2] == ("prior", model.name) and text.strip()
    }
    seed = _whole_number(choices.get("seed"), "The seed")
    draws = _whole_number(choices.get("max-draws"), "The number of draws")
    return replace(analysis, method="bayes", priors=priors, seed=seed, max_draws=draws)


def _whole_number(text: str, what: str) -> int:
    if not text.strip().isdecimal() or len(text.strip()) > 18:
        raise InputError(f"{what} must be a whole number, from 0 up.")
    return int(text)


def _density(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise InputError("The outlier density must be a number from 0 up, such as 1e-14.")


def preselect(data: Dataset) -> Choices:
    """The usual analysis of such data: per participant, with the richest model that they allow."""
    first = max(
        (n for n in MODELS if n not in data.unsupported), key=lambda n: MODELS[n].preference
    )
    ticks: list[Control] = [("model", first)]
    if data.participant in data.factors:
        ticks += [("by", data.participant or ""), ("effects",)]
    if column := _main_condition(data):
        ticks.append(("condition", column))
        for model in MODELS.values():
            if column != data.set_size or not _predicts_set_size(model):
                varying = (p.name for p in model.parameters if p.usually_varies)
                ticks += [("varies", model.name, name, column) for name in varying]
    return Choices(_START | dict.fromkeys(ticks, "on"))


def _main_condition(data: Dataset) -> str | None:
    if data.set_size in data.factors:
        return data.set_size
    # A column with another value for each of a few people is a score.
    people = data.factors.get(data.participant or "")
    few = [
        column
        for column, f in data.factors.items()
        if f.levels <= _FEW_LEVELS and (not people or f.within or f.levels < people.levels)
    ]
    return few[0] if len(few) == 1 else None


def _predicts_set_size(model: Model) -> bool:
    """Whether the model's point is to explain the set-size effect with one set of values."""
    usual = (p for p in model.parameters if p.fixed is None)
    return model.uses_set_size and all(p.link not in ("share", "logit") for p in usual)


def adopt(analysis: Analysis, data: Dataset) -> Choices:
    """Choices that stand for this analysis: as ticks where they can say it, else as typed text."""
    model = MODELS[analysis.model]
    values = {
        control: value
        for control, value in preselect(data).values.items()
        if control[0] not in ("model", "by") and control[:2] != ("varies", model.name)
    }
    values |= dict.fromkeys([("model", model.name), *(("by", c) for c in analysis.by)], "on")
    values |= {("prior", model.name, key): text for key, text in analysis.priors.items()}
    values[("fix", model.name)] = "; ".join(analysis.fix)
    values[("method",)] = analysis.method
    if analysis.method == "bayes":
        values[("seed",)] = str(analysis.seed)
        values[("max-draws",)] = str(analysis.max_draws)
        values[("effects",)] = "on" * any("|" in formula for formula in analysis.formulas)
        values[("correlated",)] = "on" * any("| p |" in each for each in analysis.formulas)
    if Choices(values).hierarchical(data):  # for the next fit by maximum likelihood
        values[("by", data.participant or "")] = "on"
    if analysis.outlier_density is not None:
        values[("outliers",)] = "constant"
        values[("outlier-density",)] = repr(analysis.outlier_density)
    values[("similarity", model.name)] = text_of(analysis.similarity)
    values[("collapse-form",)] = analysis.collapse_form or ""
    stated = {
        n.strip(): terms.strip() for n, _, terms in (f.partition("~") for f in analysis.formulas)
    }
    for parameter in model.parameters:
        values |= _controls_for(Choices(values), data, model, parameter, stated.get(parameter.name))
    return Choices(values)


def _controls_for(
    choices: Choices, data: Dataset, model: Model, parameter: Parameter, terms: str | None
) -> dict[Control, str]:
    """The ticks that give a parameter these terms, or else the terms as typed text."""
    name, ticked = parameter.name, parameter in choices.estimated(model)
    if terms is None:
        shared = ticked and choices.hierarchical(data) and not choices.is_fixed(model, name)
        return {("formula", model.name, name): "1"} if shared else {}
    columns = [
        factor.column for factor in choices.possible_conditions(data) if factor.term in terms
    ]
    for some in (c for count in range(4) for c in combinations(columns, count) if ticked):
        ticks: dict[Control, str] = {("condition", column): "on" for column in some}
        ticks |= {("varies", model.name, name, column): "on" for column in some}
        if terms == Choices({**choices.values, **ticks}).ticked_terms(data, model, name) != "1":
            return ticks
    return {("formula", model.name, name): terms}
