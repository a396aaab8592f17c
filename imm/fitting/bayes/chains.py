"""Chooses the sampler for a model: HMC, on a surrogate if that pays, or one for kinks."""

import numpy as np

from imm.arrays import Floats
from imm.circular import unwrapped
from imm.data.trials import Trials
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.regression import Regression
from imm.errors import InputError
from imm.fitting.bayes.chain_likelihood import ChainLikelihood
from imm.fitting.bayes.joint import Joint
from imm.fitting.bayes.kinks import KinkedChains
from imm.fitting.bayes.sampler import Chains
from imm.fitting.bayes.steered import SteeredChains


def chains_for(
    regression: Regression, trials: Trials, likelihood: ChainLikelihood, rng: np.random.Generator
) -> Chains:
    joint = Joint(likelihood, regression.centred, regression.prior)
    starts = [_start(regression, predictors) for predictors in likelihood.one.starts()[:, 0]]
    if kinked := kinked_coefficient(regression, trials):
        return KinkedChains(joint, starts[0], *kinked, rng)
    return SteeredChains(likelihood, joint, regression.spread, starts, rng)


def kinked_coefficient(regression: Regression, trials: Trials) -> tuple[int, Floats] | None:
    """The coefficient along which the likelihood has kinks, and those on its log link."""
    design = regression.design
    for name, kinks in design.model.kinks(trials.displays.set_size).items():
        if name not in design.matrices:
            continue
        matrix = design.matrices[name]
        if regression.people or matrix.names != ("Intercept",):
            raise InputError(
                f"{design.model.name} has kinks and separate peaks in {name}, so its posterior can "
                f"be sampled reliably only with one {name} a fit and no participant effects. Fit "
                f"each participant or condition separately with by, or fix {name}."
            )
        return design.coefficients.index(f"b_{name}_Intercept"), np.log(kinks)
    return None


def _start(regression: Regression, predictors: Floats) -> Point:
    """The coefficients that come nearest to these predictors, with everyone alike."""
    design, spread = regression.design, regression.spread
    parts = []
    for row, (name, matrix) in enumerate(design.matrices.items()):
        free = np.isnan(design.held[design.model.names.index(name)])
        values = predictors[row, free]
        if design.model.parameter(name).is_angle:
            # Cells on both sides of ±π are neighbours, and must not average to 0.
            values = unwrapped(values)
        parts.append(np.linalg.lstsq(matrix.matrix[free], values)[0])
    coefficients = regression.as_centred(np.concatenate(parts)[None])
    free = np.where(np.arange(spread.size) < spread.effects, 0.5, 0.0)[None]
    standard = np.zeros((1, regression.predictors.people, spread.effects))
    return Point(coefficients, standard, spread.factor(free)[0], free)
