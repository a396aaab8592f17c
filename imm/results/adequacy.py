"""Whether a fit reproduces its data: a predictive check, in a sentence or two.

Each feature is a share of the responses, such as those near the target. In each condition, and in
all together, the observed share is set against that of data simulated from the fit. A miss is a
difference of at least two percentage points that is significant at 5% after Bonferroni's correction
for all these comparisons. The fit has seen the data, which only makes the check quieter.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imm.arrays import Floats
from imm.data.trials import Trials
from imm.design.fair import FairTerms
from imm.design.settings import lacks_colours
from imm.errors import InputError
from imm.models.observations import Responses
from imm.results.checks import Checks
from imm.results.replicates import checks_of, simulate
from imm.results.result import Result
from imm.results.verdict import Verdict

_LEVEL, _LEAST_MISS = 0.05, 0.02
_SIMULATED_TRIALS, _MOST_TRIALS = 30_000, 100_000
_LEAST_VARIANCE = 4  # of a count, for the normal approximation
_PEAK, _NEAR, _FAR = np.radians([10, 20, 90])
_EDGE = np.radians(4)  # windows fade over this width, so that steps of 1° or 2° bias no share


@dataclass(frozen=True)
class _Miss:
    kind: str
    words: str
    condition: str  # empty for all trials
    observed: float
    predicted: float
    z: float


def fair_terms(trials: Trials) -> FairTerms:
    sizes = tuple(np.unique(trials.displays.set_size).tolist())
    return FairTerms(trials.set_size_column, sizes, not lacks_colours(trials))


def predictive_check(result: Result, trials: Trials) -> Verdict:
    """`trials` are those that the model saw."""
    fitted = [index for index, fit in enumerate(result.fits) if fit.has_values]
    rows = np.flatnonzero(np.isin(result.fit_of(trials), fitted))
    if result.incomplete or not len(rows):
        return Verdict()
    rng = np.random.default_rng(result.settings.seed)
    trials = trials.subset(
        rows if len(rows) <= _MOST_TRIALS else rng.choice(rows, _MOST_TRIALS, False)
    )
    count = int(np.clip(_SIMULATED_TRIALS // len(trials), 3, 20))
    try:
        checks = checks_of(result, trials, simulate(result, trials, count, result.settings.seed))
    except InputError as error:  # a user's own model may not lend itself to simulation
        return Verdict(f"Predictive check: not made. {error}")
    compared = list(_compare(checks))
    if not compared:
        return Verdict("Predictive check: too few trials to show a miss.")
    critical = NormalDist().inv_cdf(1 - _LEVEL / 2 / len(compared))
    misses = [
        m for m in compared if m.z > critical and abs(m.observed - m.predicted) >= _LEAST_MISS
    ]
    if not misses:
        return Verdict("Predictive check: data simulated from this fit resemble the real ones.")
    worst = max(misses, key=lambda miss: miss.z)
    where = (
        f"at {worst.condition[0].lower()}{worst.condition[1:]}" if worst.condition else "overall"
    )
    more = f" (the clearest of {len(misses)} misses)" if len(misses) > 1 else ""
    return Verdict(
        f"Predictive check: the model misses {where}, where {worst.observed:.0%} of responses "
        f"{worst.words} and it predicts {worst.predicted:.0%}{more}. "
        f"{_advice(result, trials, misses)}",
        misses=True,
    )


def _within(size: NDArray[Any], edge: float) -> Floats:
    return np.asarray(np.nan_to_num(np.clip((edge - size) / _EDGE + 0.5, 0, 1)))


def _features(checks: Checks, each: list[Responses]) -> Iterator[tuple[str, str, Floats]]:
    """A kind, its words, and how far each trial (column) of each data set (row) has it."""
    error = np.array([responses.error for responses in each], np.float32)
    size = np.abs(error)
    peak, near, far = (f"{np.degrees(edge) * checks.scale:.3g}°" for edge in (_PEAK, _NEAR, _FAR))
    inside, beyond = _within(size, _FAR), _within(-size, -_FAR)
    yield "shape", f"lie within {peak} of the target", _within(size, _PEAK)
    yield "shape", f"lie more than {far} from the target", beyond
    yield "bias", f"have a positive error of up to {far}", inside * _within(-error, 0)
    colours = checks.trials.displays.colours
    if colours.shape[1]:
        nearest = np.full(error.shape, np.inf, np.float32)
        for column in colours.T.astype(np.float32):
            apart = np.abs(error - column)
            nearest = np.fmin(nearest, np.minimum(apart, 2 * np.pi - apart))
        swapped = _within(nearest, _NEAR) * _within(-size, -2 * _NEAR)
        yield "swaps", f"miss the target but lie within {near} of a non-target", swapped
    if checks.has_times:
        times = np.nan_to_num([np.asarray(responses.rt) for responses in each], nan=np.inf)
        quick, usual, slow = np.quantile(times[1:], [0.1, 0.5, 0.9], method="lower")
        for limit in filter(np.isfinite, (quick, usual, slow)):
            yield (
                "times",
                f"come within {limit:.2g} s",
                np.where(times <= float(f"{limit:.2g}"), 1.0, 0.0),
            )
        yield "slow errors", f"are slow and more than {far} off", beyond * (times > usual)


def _compare(checks: Checks) -> Iterator[_Miss]:
    count, condition = len(checks.simulated), checks.condition_of_trial
    labels = ["", *checks.labels] if len(checks.labels) > 1 else [""]
    for kind, words, values in _features(checks, [checks.trials.responses, *checks.simulated]):
        terms = np.ones(len(condition)), values[0], values[1:].mean(0), values[1:].var(0, ddof=1)
        sums = np.array([np.bincount(condition, term) for term in terms]).T
        for label, (n, seen, expected, variance) in zip(labels, [sums.sum(0), *sums], strict=False):
            if max(variance, seen * (1 - seen / n)) >= _LEAST_VARIANCE:
                spread = np.sqrt(max(variance, _LEAST_VARIANCE) * (1 + 1 / count))
                z = (abs(seen - expected) - 0.5) / spread
                yield _Miss(kind, words, label, seen / n, expected / n, z)


def _advice(result: Result, trials: Trials, misses: list[_Miss]) -> str:
    model, settings, terms = result.model, result.settings, fair_terms(trials)
    kinds, size = {miss.kind for miss in misses}, trials.set_size_column
    too_many_swaps = any(m.kind == "swaps" and m.observed > m.predicted for m in misses)
    formulas = []
    if any(miss.condition for miss in misses) and size not in settings.by:
        laws = terms.power_laws(model).items()
        formulas += [law for name, law in laws if size not in settings.columns_of(name)]
    if too_many_swaps:
        formulas += [text for name, text in terms.swaps(model).items() if name not in settings.free]
    # A peak that is too low lowers the share on either side of the target, too.
    if kinds == {"bias"} or max(misses, key=lambda miss: miss.z).kind == "bias":
        formulas += [
            f"{p.name} ~ 1" for p in model.parameters if p.is_angle and p.name in settings.constants
        ]
    if formulas:
        return f"Try {' and '.join(formulas)}."
    if too_many_swaps and not (model.uses_colours or model.fair_swaps):
        return "Try a model with swaps."
    if model.uses_times and kinds & {"times", "slow errors"} and not settings.variants:
        return "Try a collapsing threshold, or let threshold or ndt vary between conditions."
    if trials.participant not in (None, *settings.by, result.varies_by):
        return f"People may differ: try a fit for each {trials.participant}."
    return "No usual formula is left to try, so compare other models."
