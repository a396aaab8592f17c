"""A term that a formula must have, because another would be misread without it."""

from dataclasses import replace

import numpy as np

from imm.data.trials import Trials
from imm.design.formula import parse_formula
from imm.design.settings import Settings
from imm.models.stimulus_bias import TARGET, Harmonics, Serial

_HARMONICS = 4  # finer ones are blurred by the error, and mimic no pull


def with_harmonics(trials: Trials, settings: Settings) -> Settings:
    """Responses that favour some angles seem to be pulled towards the previous response, since
    that one favoured the same angles. Harmonics of the target take this up."""
    terms = settings.bias_terms
    if Serial("response") not in terms or any(isinstance(term, Harmonics) for term in terms):
        return settings
    targets = np.unique(np.asarray(trials.displays.context)[:, TARGET].round(2))
    if not (count := min(_HARMONICS, (len(targets) - 1) // 2)):
        return settings
    more = f" + harmonics(target, {count})"
    formulas = (text + more * bool(parse_formula(text).bias_terms) for text in settings.formulas)
    return replace(settings, formulas=tuple(formulas))
