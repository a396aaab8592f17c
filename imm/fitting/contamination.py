"""Whether a diffusion fit has met contaminants that it cannot absorb.

Contaminants that are spread over all times pass for guesses. They are found by a likelihood-ratio
test: does a share of uniform outliers fit better, once the other parameters have made room for it?
A few hundred trials often cannot say. So where fast guesses are evident the burden is turned round:
do uniform outliers, in their place, fit clearly worse?
"""

from collections.abc import Iterator

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.circular import TAU
from imm.fitting.batch import Batch
from imm.results.contamination import TOO_FAST, UNABSORBED, UNDECIDED

_CRITICAL = 1.5  # in log-likelihood: under 5% false alarms, by simulation
_CLEARLY_WORSE = 3.0
_ENDS = (1.0, 0.98)  # the quantiles of the times at which the outliers may stop
_FIRST_SHARE, _STEPS = 0.06, 3
_EVIDENT = 0.004  # a share of contaminants that, spread over all times, could bias a fit
_LEAST = 1e-260  # of the densities
_STEP, _LONGEST_MOVE = 1e-5, 0.7  # on the log scale


@np.errstate(all="ignore")
def contamination(batch: Batch, values: Floats, sizes: Ints) -> list[tuple[str, ...]]:
    """Each group's warnings. `values` are those of its fit, as the likelihood takes them."""
    design = batch.design
    names, movable = design.model.names, design.model.absorbers(design.matrices)
    if not movable:
        return [()] * len(sizes)
    rows = [names.index(name) for name in movable]
    test = _Test(batch, values, sizes, rows)
    typical = dict(zip(names, batch.stacked(values).mean(axis=2).T, strict=True))
    row = next(row for row in rows if design.model.parameters[row].nuisance)  # their share
    swamped = design.model.swamped(typical)
    # A posterior mean is not quite the best point.
    slack = (
        np.fmax.reduce([0 * sizes, *test.gains(1, 0)]) if design.settings.method == "bayes" else 0.0
    )
    unabsorbed = test.passes(_CRITICAL + slack, ~swamped)
    undecided = (typical[names[row]] > _EVIDENT) & ~unabsorbed & ~swamped
    if undecided.any():
        without = values.copy()
        without[row] /= 100
        rival = _Test(batch, without, sizes, [each for each in rows if each != row])
        undecided &= rival.passes(test.loglik - _CLEARLY_WORSE - rival.loglik, undecided)
    found = np.select([swamped, unabsorbed, undecided], [TOO_FAST, UNABSORBED, UNDECIDED], "")
    return [(text,) if text else () for text in found.tolist()]


class _Test:
    """Moves scale some rows of the values. They come from each trial's gradient at the fit."""

    def __init__(self, batch: Batch, values: Floats, sizes: Ints, rows: list[int]) -> None:
        self._batch, self._values, self._sizes, self._rows = batch, values, sizes, rows
        self._first = sizes.cumsum() - sizes
        pointwise = batch.likelihood.pointwise
        self._fitted = pointwise(values)
        self.loglik = np.add.reduceat(self._fitted, self._first)
        nudges = 1 + _STEP * np.eye(len(values))[rows, :, None]
        rises = [pointwise(values * nudge) - self._fitted for nudge in nudges]
        self._gradients = np.nan_to_num(rises) / _STEP

    def passes(self, needed: Floats | float, asked: Flags) -> Flags:
        """Whether outliers gain each group more than this. It stops once those asked about do."""
        passed = np.zeros(len(asked)) > needed
        gains = (gain for end in _ENDS for gain in self.gains(end, _FIRST_SHARE))
        while not passed[asked].all() and (gain := next(gains, None)) is not None:
            passed |= gain > needed
        return passed

    def gains(self, level: float, share: float) -> Iterator[Floats]:
        """Step by step, what each group gains from outliers up to a quantile of its times."""
        responses, sizes = self._batch.responses, self._sizes
        groups = np.split(responses.durations, self._first[1:])
        end = np.repeat([np.sort(t)[round(level * (len(t) - 1))] for t in groups], sizes)
        # The trial that sets the end would favour outliers in any data, so it is not counted.
        rt = np.asarray(responses.rt)
        counted, uniform = rt != end, (rt < end) / (TAU * end)
        odds = np.full(len(sizes), share / (1 - share))
        moves, usual = np.zeros((len(sizes), len(self._rows))), np.exp(self._fitted) + _LEAST
        mixed = usual + odds.repeat(sizes) * uniform
        for _ in range(_STEPS):
            step = self._step(usual / mixed, counted, odds, moves)
            moves, odds = moves + step[:, :-1], odds * np.exp(step[:, -1])
            moved = self._values.copy()
            moved[self._rows] *= np.exp(moves.T).repeat(self._batch.design.count, axis=1)
            usual = np.exp(self._batch.likelihood.pointwise(moved)) + _LEAST
            mixed = usual + odds.repeat(sizes) * uniform
            rise = np.log(mixed) - np.log1p(odds).repeat(sizes) - self._fitted
            yield np.add.reduceat(np.where(counted, rise, 0), self._first)

    def _step(self, genuine: Floats, counted: Flags, odds: Floats, moves: Floats) -> Floats:
        """Newton's step, with the gradients' outer product as the Hessian (Berndt et al., 1974)."""
        by_odds = 1 / (1 + odds.repeat(self._sizes)) - genuine
        scores = np.vstack([self._gradients * genuine, by_odds]) * counted
        information = np.array([each @ each.T for each in np.split(scores, self._first[1:], 1)])
        gradients = np.add.reduceat(scores, self._first, axis=1).T[..., None]
        # The trials' gradients are those at the fit, and have fallen by this much since.
        gradients[:, :-1] -= information[:, :-1, :-1] @ moves[..., None]
        # The ridge keeps a share near 0, about which the trials say nothing, from leaping.
        step = np.linalg.solve(information + np.eye(len(scores)), gradients)[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        return np.asarray(step / np.maximum(longest / _LONGEST_MOVE, 1))
