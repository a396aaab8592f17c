"""A Bayesian fit of every group, with progress and partial results."""

import time
from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from imm.data.trials import Trials
from imm.design.participants import person_of
from imm.design.settings import Settings
from imm.fitting.batch import Groups
from imm.fitting.bayes.bayes_factors import bayes_factors
from imm.fitting.bayes.bridge import marginal_likelihood
from imm.fitting.bayes.chain_likelihood import ChainLikelihood
from imm.fitting.bayes.chains import chains_for
from imm.fitting.bayes.groups import Group, groups_of
from imm.fitting.bayes.hmc import CHAINS
from imm.fitting.bayes.loo import leave_one_out
from imm.fitting.bayes.loo_sums import LOO_DRAWS
from imm.fitting.bayes.sampler import LEAST_DRAWS, Sampler
from imm.fitting.bayes.summarise import fit_of, posterior_of
from imm.fitting.bayes.visited import Recorder
from imm.progress import PAUSE, Progress, Steps, Ticks, finish, share_out
from imm.results.estimate import Fit
from imm.results.posterior import Posterior
from imm.results.result import STOPPED, Result

_MANY_TRIALS = 50_000
_MOST_VALUES = 20_000_000  # draws times coefficients, in one fit
_FEWEST_KEPT = 10  # draws a chain


class GroupRun:
    """One group's fit."""

    def __init__(self, group: Group) -> None:
        self._group, regression = group, group.regression
        settings = regression.design.settings
        self._likelihood = ChainLikelihood(Groups.one(regression.design, group.trials))
        self._rng = rng = np.random.default_rng([settings.seed, group.index])
        self._chains = chains = chains_for(regression, group.trials, self._likelihood, rng)
        cap = min(settings.max_draws, _MOST_VALUES // (CHAINS * len(regression.names)))
        # With so many trials each draw is dear, so the targets are first checked sooner.
        least = LEAST_DRAWS // 2 if len(group.trials) > _MANY_TRIALS else LEAST_DRAWS
        self._recorder = Recorder(regression)
        self._sampler = Sampler(chains, self._recorder, cap, least, len(regression.unknowns))
        self._sampled = False

    def whole(self) -> Ticks[Fit]:
        sample = yield from self._sampler.run()
        self._sampled = True
        posterior = yield from posterior_of(self._group.regression, sample, incomplete=False)
        loo = yield from leave_one_out(self._group, posterior.spaced(LOO_DRAWS), self._chains.sums)
        likelihood, error = self._chains.nearly_exact() or (self._likelihood, 0.0)
        visited, rng = (yield from self._recorder.last(self._sampler.count, likelihood)), self._rng
        tests = yield from bayes_factors(self._group.regression, sample.draws, visited, rng)
        marginal = (yield from marginal_likelihood(visited, rng)) if visited else None
        # An error of mean 0 moves the log marginal likelihood by about its variance.
        marginal = marginal and replace(marginal, error=float(np.hypot(marginal.error, error**2)))
        return self._fit(replace(posterior, loo=loo, bayes_factors=tests, marginal=marginal))

    def so_far(self) -> Ticks[list[Fit]]:
        if self._sampler.count < _FEWEST_KEPT:
            return []
        sample = yield from self._sampler.so_far()
        posterior = yield from posterior_of(self._group.regression, sample, incomplete=True)
        return [self._fit(posterior)]

    def state(self) -> tuple[float, str]:
        """How much is done, and what is going on."""
        done, planned = self._sampler.iterations
        doing = (
            f"Sampling, {self._sampler.count:,} draws a chain"
            if self._sampler.count
            else "Warming up"
        )
        return 0.9 * done / planned, "Weighing the evidence" if self._sampled else doing

    def _fit(self, posterior: Posterior) -> Fit:
        fit = fit_of(self._group.regression, self._likelihood.one, posterior, self._group.cell)
        people = len(self._group.regression.people) or int(person_of(self._group.trials).max()) + 1
        return replace(fit, people=people)


class _Job:
    """The fits so far, and reports on the rest."""

    def __init__(self, trials: Trials, settings: Settings) -> None:
        self._trials, self._settings = trials, settings
        self.groups = groups_of(trials, settings)
        self.fits: list[Fit] = []
        self._fraction = 0.0

    def progress(self, run: GroupRun | None) -> Progress:
        share, doing = run.state() if run else (0.0, "Fitting")
        fraction = (len(self.fits) + share) / len(self.groups)
        if (count := len(self.groups)) > 1:
            doing = f"Fit {min(len(self.fits) + 1, count)} of {count}: {doing.lower()}"
        # The plan grows when the chains need longer, but a bar should not go back.
        self._fraction = max(self._fraction, fraction)
        return Progress(self._fraction, doing, partial(self.stopped, run))

    def stopped(self, run: GroupRun | None) -> Result | None:
        """What to keep if the job ends here."""
        fits = self.fits + (finish(run.so_far()) if run else [])
        if len(fits) < len(self.groups):
            missing = f"{len(self.groups) - len(fits)} of {len(self.groups)} groups have no fit"
            note = f"{STOPPED}, and {missing}."
            fits = [replace(fit, warnings=(note, *fit.warnings)) for fit in fits]
        return self.result(fits) if fits else None

    def result(self, fits: Sequence[Fit]) -> Result:
        return Result.of(self._trials, self._settings, fits)


def bayes_steps(trials: Trials, settings: Settings, executor: Executor | None) -> Steps[Result]:
    job = _Job(trials, settings)
    yield job.progress(None)
    executor = executor if len(job.groups) > 1 else None
    yield from share_out(_fit_group, job.groups, job.fits, job.progress, executor)
    return job.result(job.fits)


def _fit_group(group: Group) -> Generator[GroupRun, None, Fit]:
    """Yields the run every `PAUSE` seconds, for its state and its draws so far."""
    run, reported = GroupRun(group), time.perf_counter()
    ticks = run.whole()
    while True:
        try:
            next(ticks)
        except StopIteration as end:
            fit: Fit = end.value
            return fit
        if time.perf_counter() > reported + PAUSE:
            reported = time.perf_counter()
            yield run
