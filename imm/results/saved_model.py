"""A user's model in a saved fit: its description as data, which is enough for every table."""

from collections.abc import Mapping
from typing import Any

from imm.errors import InputError
from imm.models.model import Model
from imm.models.parameter import Parameter
from imm.models.registry import own_name

_FLAGS = ("uses_colours", "uses_distances", "uses_set_size", "uses_times")
_OF_MODEL = ("title", "summary", "source", "rest", "relative", *_FLAGS)
_TEXTS = ("name", "help", "link", "prior", "effect_prior")
_NUMBERS = (
    "start",
    "fixed",
    "without_non_targets",
    "nuisance",
    "sharpens",
    "knee",
    "concentration",
)


class Described(Model):
    """It stands in for a model whose code is not at hand."""

    def log_density(self, *_: Any) -> Any:
        raise InputError(
            f"This needs the code of the model {self.name}, which a saved fit does not hold. "
            "In Python, open the fit with imm.load(path, model=YourModel)."
        )


def description(model: Model) -> dict[str, Any]:
    parameters = [
        {key: getattr(p, key) for key in (*_TEXTS, "bounds")}
        | {key: _number(getattr(p, key)) for key in _NUMBERS}
        for p in model.parameters
    ]
    return {key: getattr(model, key) for key in _OF_MODEL} | {"parameters": parameters}


def described(name: str, saved: Mapping[str, Any]) -> str:
    """The model's name, carrying a stand-in. Only known keys are read, each as its own type."""
    model = Described()
    for key in _OF_MODEL:
        setattr(model, key, type(getattr(Model, key))(saved[key]))
    model.name = name
    model.parameters = tuple(map(_parameter, saved["parameters"]))
    return own_name(model)


def _parameter(saved: Mapping[str, Any]) -> Parameter:
    fields: dict[str, Any] = {key: str(saved[key]) for key in _TEXTS}
    fields |= {key: _number(saved[key]) for key in _NUMBERS}
    return Parameter(**fields, bounds=saved["bounds"])


def _number(value: Any) -> float | None:
    return value if value is None or type(value) is bool else float(value)


def require_same(fitted: Model, given: Model) -> None:
    def outline(model: Model) -> str:
        parts = (
            f"{p.name}: {p.link}" + ("" if p.fixed is None else f", fixed at {float(p.fixed)}")
            for p in model.parameters
        )
        return f"{model.name} ({'; '.join(parts)})"

    if outline(fitted) != outline(given):
        raise InputError(
            f"This fit is of {outline(fitted)}, not {outline(given)}. Pass the model as it was."
        )
