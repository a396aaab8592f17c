"""Chooses the cheapest stand-in for the likelihood that is good enough where the chains are."""

from collections.abc import Callable
from functools import partial

import numpy as np

from imm.arrays import Floats
from imm.fitting.bayes.chain_likelihood import ChainLikelihood
from imm.fitting.bayes.coreset import coreset_weights
from imm.fitting.bayes.joint import CellLikelihood
from imm.fitting.bayes.parts import Parts
from imm.fitting.bayes.polynomial import fit_polynomial, term_count
from imm.progress import Ticks

_FEWEST_TRIALS = 30  # a cell, on average
_MOST_TERMS = 130
_LARGEST_SHARE = 0.4  # of the trials, in a coreset that saves time
_TESTS = 8  # iterations at which a stand-in's error is measured
_FURTHER = 2.5  # from the mean than those draws, for the other half of its test
# SDs of that error in the worst part. At these, 89% and 62% of the moves are kept.
_GOOD, _USABLE = 0.2, 0.7


class Surrogates:
    """Polynomials of a low and a high degree, then a coreset."""

    def __init__(self, exact: ChainLikelihood, parts: Parts, rng: np.random.Generator) -> None:
        self._exact, self._parts, self._rng = exact, parts, rng
        design = exact.one.design
        variables, trials = len(design.matrices), len(design.of_trial) / design.count
        degrees = [d for d in range(3, 7) if term_count(variables, d) <= _MOST_TERMS] or [2]
        self._makers: list[Callable[[Floats], Ticks[CellLikelihood | None]]] = [
            *(partial(self._polynomial, d) for d in sorted({*degrees[:1], *degrees[-1:]})),
            self._coreset,
        ] * (trials >= _FEWEST_TRIALS)
        self._rung = 0
        self.current: CellLikelihood | None = None

    @property
    def trials(self) -> int:
        """How many the current stand-in evaluates."""
        return self.current.trials if isinstance(self.current, ChainLikelihood) else 0

    def fit(self, draws: Floats, rough: bool = False) -> Ticks[None]:
        """To predictors (iteration, chain, parameter, cell). If they are only a `rough` guess at
        the posterior, any usable stand-in will do."""
        if self._rung >= len(self._makers):
            return
        pooled = np.concatenate(list(draws))
        error_of = yield from self._test(draws[:: -len(draws) // _TESTS], pooled.mean(0))
        found = [(error_of(self.current), self._rung, self.current)]
        for rung in range(self._rung, len(self._makers)):
            if found[-1][0] < (_USABLE if rough else _GOOD):
                break
            made = yield from self._makers[rung](pooled)
            found.append((error_of(made), rung, made))
        error, rung, best = min(found, key=lambda each: each[0])
        self._rung, self.current = (rung, best) if error < _USABLE else (self._rung, None)

    def _test(self, draws: Floats, mean: Floats) -> Ticks[Callable[[CellLikelihood | None], float]]:
        """Measures the SD of a stand-in's error, in its worst part.

        Chains avoid a plateau that their stand-in lacks. So points further out count too, wherever
        the exact likelihood is as high as at the draws.
        """
        rounds, logliks = [*draws, *(mean + (draws - mean) * _FURTHER)], []
        for some in rounds:
            with np.errstate(all="ignore"):
                logliks.append(self._parts.of_cells(self._exact(some)[0]))
            yield
        points, exact = np.concatenate(rounds), np.concatenate(logliks)
        counted = exact >= exact[: len(exact) // 2].min(axis=0)

        @np.errstate(all="ignore")
        def error_of(made: CellLikelihood | None) -> float:
            if made is None:
                return np.inf
            errors = exact - self._parts.of_cells(made(points)[0])
            return float(np.nan_to_num(errors.std(axis=0, where=counted).max(), nan=np.inf))

        return error_of

    def give_up(self) -> None:
        """The chains got stuck, so no stand-in of the current kind is tried again."""
        self._rung, self.current = max(self._rung + 1, len(self._makers) - 1), None

    def _polynomial(self, degree: int, draws: Floats) -> Ticks[CellLikelihood | None]:
        return fit_polynomial(self._exact, draws, degree, self._rng)

    def _coreset(self, draws: Floats) -> Ticks[CellLikelihood | None]:
        cell, part = self._exact.one.design.of_trial, self._parts.of_cell
        errors = _GOOD / np.sqrt(np.bincount(part))[part]
        weights = yield from coreset_weights(self._exact.pointwise, cell, draws, errors)
        if weights is None or not 0 < np.mean(weights > 0) < _LARGEST_SHARE:
            return None
        return self._exact.weighted(weights)
