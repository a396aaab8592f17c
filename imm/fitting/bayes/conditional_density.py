"""A posterior's density at zero contrasts, from the likelihood there (Chen 1994).

Each draw is moved to zero, and the other coefficients and the participant effects follow it as
they would if the likelihood were Gaussian. With w that Gaussian's density of the contrasts, the
mean of w(draw) × posterior(moved draw) / posterior(draw) is the marginal density at zero, whether
or not the likelihood is Gaussian. This reaches far beyond the last draw.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from imm.arrays import Floats, Ints, matvec
from imm.fitting.bayes.density import Density, effective_count
from imm.fitting.bayes.visited import Visited, stacked
from imm.progress import Ticks

_WORK = 5e7  # draws × people × effects³
_FEWEST_EFFECTIVE = 15  # draws, for a mean of weights to be trusted
_ROUNDS, _TRIALS_IN_ALL = (4, 20), 200_000  # rounds × trials × terms, which bounds the time
_CALLS = 8  # a round; each moves one draw for each chain
_SMALL_ENOUGH = 0.07
_SHORTER = 0.9 ** np.arange(30)  # shares of the way from the posterior mean to zero
_AT_ONCE = 20


class ConditionalDensity:
    def __init__(self, visited: Visited, terms: int, rng: np.random.Generator) -> None:
        trials = len(visited.regression.design.of_trial)
        self._rounds = int(np.clip(_TRIALS_IN_ALL // (trials * terms), *_ROUNDS))
        self._visited, self._rng = visited, rng
        self._chains, people, effects = visited.points[0].standard.shape
        work = len(visited.points) * self._chains * people * effects**3
        self._draws = stacked(visited.points[:: int(min(work / _WORK, 9)) + 1])
        self._gaussians: list[tuple[Floats, Floats]] = []

    def at_zero(self, contrasts: Floats) -> Ticks[Density | None]:
        """If zero is out of reach, the density on the way there is a bound. None if that fails."""
        if not self._gaussians:
            yield from self._prepare()
        means, covariances = map(np.concatenate, zip(*self._gaussians, strict=True))
        values, centres = self._draws.coefficients @ contrasts.T, means @ contrasts.T
        centres += (values - centres).mean(0)
        crossed = covariances @ contrasts.T
        precisions = np.linalg.inv(contrasts @ crossed)
        height = np.linalg.slogdet(precisions / (2 * np.pi))[1] / 2

        def gaussian(at: Floats) -> Floats:
            return np.asarray(
                height - np.vecdot(matvec(precisions, at - centres), at - centres) / 2
            )

        targets = (values.mean(0) * (1 - share) for share in _SHORTER)
        target = next(
            (t for t in targets if effective_count(gaussian(t)) > _FEWEST_EFFECTIVE), None
        )
        if target is None:
            return None
        guess = gaussian(target)
        moves = matvec(crossed, matvec(precisions, target - values))
        found = yield from self._corrected(guess, gaussian(values), moves)
        if found and target.any():
            return Density(found.log + 2 * found.error, np.nan, True)
        return found

    def _prepare(self) -> Ticks[None]:
        """The coefficients' mean and covariance under the stand-in, given each draw's SDs."""
        quadratic = self._visited.quadratic
        for first in range(0, len(self._draws.factor), _AT_ONCE):
            factor = self._draws.factor[first : first + _AT_ONCE]
            follow = (factor[:, None] @ self._followers(factor)).reshape(
                len(factor), -1, len(quadratic.b)
            )
            covariance = np.linalg.inv(
                quadratic.bb + follow.mT @ quadratic.ub.reshape(follow.shape[1:])
            )
            pull = quadratic.b + follow.mT @ quadratic.u.ravel()
            self._gaussians.append((matvec(covariance, pull), covariance.astype(np.float64)))
            yield

    def _followers(self, factor: Floats) -> Floats:
        """(draw, person, effect, coefficient): how standardised effects follow a coefficient."""
        quadratic, factor = self._visited.quadratic, factor[:, None]
        precision = factor.mT @ quadratic.uu @ factor + np.eye(factor.shape[-1])
        return np.asarray(-np.linalg.solve(precision, factor.mT @ quadratic.ub), float)

    def _corrected(self, guess: Floats, at_draws: Floats, moves: Floats) -> Ticks[Density | None]:
        """Draws count by the Gaussian's `guess`, so the likelihood is asked about few of them."""
        weights, errors = softmax(guess), list[Floats]()
        # Stretches of the chains, since the SDs of neighbouring draws are alike.
        shares = [part.sum() for part in np.array_split(weights, 20)]
        variance = np.var(shares, ddof=1) * len(shares)
        for chosen in self._rng.choice(
            len(weights), (self._rounds, _CALLS, self._chains), p=weights
        ):
            for rows in chosen:
                change = self._log_joint(rows, moves[rows]) - self._log_joint(rows, 0 * moves[rows])
                errors.append(np.nan_to_num(change + at_draws[rows] - guess[rows], nan=-np.inf))
                yield
            logs = np.concatenate(errors)
            effective = effective_count(logs)
            if (added := 1 / effective - 1 / len(logs)) < max(_SMALL_ENOUGH**2, variance / 2):
                break
        if not effective > _FEWEST_EFFECTIVE:
            return None
        log = logsumexp(guess) + logsumexp(logs) - np.log(len(guess) * len(logs))
        return Density(float(log), float(np.sqrt(variance + added)), False)

    @np.errstate(all="ignore")
    def _log_joint(self, rows: Ints, moves: Floats) -> Floats:
        draws, factor = self._draws, self._draws.factor[rows]
        standard = draws.standard[rows] + matvec(self._followers(factor), moves[:, None])
        density = self._visited.joint(draws.coefficients[rows] + moves, standard @ factor.mT)
        return np.asarray(density - np.square(standard).sum((1, 2)) / 2)
