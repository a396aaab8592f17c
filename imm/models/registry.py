"""Every model. The explorer, the fitters, the command line and the tests all read this list."""

from imm.errors import InputError
from imm.models.diffusion.cdm import Cdm
from imm.models.diffusion.cdm_mixture import CdmMixture
from imm.models.diffusion.imm_cdm import ImmCdm
from imm.models.mixtures.interference import Imm, ImmAbc, ImmBsc
from imm.models.mixtures.mixture2p import Mixture2p
from imm.models.mixtures.mixture3p import Mixture3p
from imm.models.model import Model
from imm.models.resources.sdm import Sdm
from imm.models.resources.slots import Slots, SlotsAveraging

MODELS: dict[str, Model] = {
    model.name: model
    for model in (
        Imm(),
        ImmAbc(),
        ImmBsc(),
        Mixture2p(),
        Mixture3p(),
        Sdm(),
        Slots(),
        SlotsAveraging(),
        Cdm(),
        CdmMixture(),
        ImmCdm(),
    )
}


def model_named(name: str) -> Model:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. Use one of {', '.join(MODELS)}.")
    return MODELS[name]
