"""Every model. The explorer, the fitters, the command line and the tests all read this list."""

import re
from typing import Self, TypeAlias

from imm.errors import InputError
from imm.models.model import Model
from imm.models.parameter import Parameter

# A line a file, in the order of every list of models. Each gives its classes, d* and r*.
# isort: off
from imm.models.mixtures.interference import *  # noqa: F403
from imm.models.mixtures.focus import *  # noqa: F403
from imm.models.mixtures.mixture2p import *  # noqa: F403
from imm.models.mixtures.mixture3p import *  # noqa: F403
from imm.models.resources.sdm import *  # noqa: F403
from imm.models.resources.slots import *  # noqa: F403
from imm.models.resources.variable_precision import *  # noqa: F403
from imm.models.resources.neural_resource import *  # noqa: F403
from imm.models.resources.tcc import *  # noqa: F403
from imm.models.diffusion.cdm import *  # noqa: F403
from imm.models.diffusion.cdm_mixture import *  # noqa: F403
from imm.models.diffusion.imm_cdm import *  # noqa: F403

MODELS: dict[str, Model] = {
    kind.name: kind()
    for kind in list(globals().values())
    if isinstance(kind, type) and issubclass(kind, Model) and kind is not Model
}


AnyModel: TypeAlias = str | Model | type[Model]


class OwnName(str):
    """The name of a user's model. It carries the model, so no list of such models is needed."""

    model: Model

    def __deepcopy__(self, memo: object) -> Self:
        return self


def name_of(given: AnyModel) -> str:
    """What settings and plans hold in place of the model. A user's model is checked first."""
    if isinstance(given, str):
        return given
    model = given() if isinstance(given, type) and issubclass(given, Model) else given
    if not isinstance(model, Model):
        raise InputError("A model must be a built-in name, or a subclass of imm.Model.")
    name, kind = getattr(model, "name", ""), type(model)
    if MODELS.get(name) is model:
        return name
    if name in MODELS:
        raise InputError(f"{name} is a built-in model. Give {kind.__name__} a name of its own.")
    if kind.likelihood is Model.likelihood:
        if kind.log_density is Model.log_density:
            raise InputError(
                f"{kind.__name__} needs log_density(self, values, displays, responses)."
            )
        if model.uses_times:
            raise InputError("A log_density can be of errors only. Leave out uses_times.")
    elif kind.log_density is not Model.log_density:
        raise InputError(f"The likelihood of {name} would ignore log_density. Subclass imm.Model.")
    return own_name(model)


def own_name(model: Model) -> OwnName:
    """Names reach formulas, scripts and file names, so they must be plain."""
    parameters = getattr(model, "parameters", None)
    listed = parameters if isinstance(parameters, tuple | list) else ()
    if not listed or not all(isinstance(each, Parameter) for each in listed):
        raise InputError(f"{type(model).__name__} needs parameters: a tuple of imm.Parameter.")
    for name in (getattr(model, "name", ""), *model.names):
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z]\w*", name)):
            raise InputError(
                "A model and each of its parameters need a name that starts with a letter and "
                f"has only letters, digits and underscores, not {name!r}."
            )
    if len(set(model.names)) < len(model.names):
        raise InputError(f"Two parameters of {model.name} have the same name. Rename one.")
    model.check({p.name: p.start for p in listed})
    model.title = model.title or model.name
    carrier = OwnName(model.name)
    carrier.model = model
    return carrier


def model_named(name: str, collapse_form: str | None = None) -> Model:
    if collapse_form is not None:
        return model_named(name).with_collapse_form(collapse_form)
    if isinstance(name, OwnName):
        return name.model
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. Use one of {', '.join(MODELS)}.")
    return MODELS[name]
