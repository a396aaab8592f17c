"""The package's sampler beside mici, on the same density and the same coordinates.

    pip install mici
    python -m benchmarks.bayes_mici oberauer_lin_2017.csv

mici is handed the coordinates and the starts that the package's warm-up found, free of charge.
Both run four chains of 180 warm-up iterations and 500 draws. Times are CPU seconds.
"""

import os
import sys
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import mici
import numpy as np
from arviz_stats.base import array_stats

import imm
from benchmarks.bayes import HIERARCHY
from imm.design.bayesian.regression import Regression
from imm.design.settings import Settings
from imm.fitting.batch import Groups
from imm.fitting.bayes.chain_likelihood import ChainLikelihood
from imm.fitting.bayes.chains import chains_for
from imm.progress import finish

DRAWS = 500


def with_mici(chains, regression, steps):
    coordinates, scale = chains._coordinates, chains._hmc.metric.root

    @np.errstate(all="ignore")
    def gradient_and_value(position):
        density, gradient = chains._density(position[None])
        return -gradient[0], -density.sum()

    system = mici.systems.EuclideanMetricSystem(
        lambda position: gradient_and_value(position)[1],
        grad_neg_log_dens=gradient_and_value,
        metric=np.linalg.inv(scale @ scale.T) if scale.ndim == 2 else scale**-2,
    )
    parts = system, mici.integrators.LeapfrogIntegrator(system), np.random.default_rng(1)
    if steps:
        sampler = mici.samplers.RandomMetropolisHMC(*parts, n_step_range=steps)
    else:
        sampler = mici.samplers.DynamicMultinomialHMC(*parts)
    traces = sampler.sample_chains(
        chains.warmup, DRAWS, list(chains._hmc.position), display_progress=False
    ).traces
    return [regression.row(coordinates.point(np.array(chain))) for chain in traces["pos"]]


def with_ours(chains, regression):
    finish(chains.warm_up())
    return np.stack([regression.row(finish(chains.draw())[0]) for _ in range(DRAWS)], axis=1)


def show(job, name, sample, *arguments):
    start = time.process_time()
    draws = np.array(sample(*arguments))
    seconds = time.process_time() - start
    ess = array_stats.ess(draws, chain_axis=0, draw_axis=1).min()
    print(f"{job:16} {name:18} {seconds:7.2f} s {ess:6.0f} ESS {ess / seconds:7.0f} ESS/s")


def main(path):
    everyone = imm.read(path)
    jobs = {
        "one participant": (everyone.take(everyone.table["ID"].to_numpy() == 1), (), (1, 4)),
        "hierarchical": (everyone, tuple(HIERARCHY), (2, 6)),
    }
    for job, (trials, formulas, steps) in jobs.items():
        regression = Regression(trials, Settings("imm", formulas, method="bayes"))
        likelihood = ChainLikelihood(Groups.one(regression.design, trials))
        chains = chains_for(regression, trials, likelihood, np.random.default_rng(1))
        show(job, "imm", with_ours, chains, regression)
        show(job, "mici, NUTS", with_mici, chains, regression, None)
        show(job, "mici, static HMC", with_mici, chains, regression, steps)


if __name__ == "__main__":
    main(sys.argv[1])
