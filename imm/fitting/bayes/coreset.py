"""A few weighted trials of each cell, whose log-likelihood follows that of all its trials.

The trials' log-likelihoods are similar functions of a cell's few predictors, so a dozen or so of
them span the sum. They are picked greedily, with weights that are not negative (a Bayesian coreset;
Campbell & Broderick 2019). Unlike a polynomial, they level off wherever the likelihood does.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import nnls

from imm.arrays import Floats, Ints
from imm.fitting.bayes.hmc import CHAINS
from imm.progress import Ticks

_PROBES = 120
_WIDER = 1.25  # than the draws, since later ones reach further
_MOST_A_PREDICTOR = 7
_CANDIDATES = 160  # of a cell's trials


def coreset_weights(
    pointwise: Callable[[Floats], Floats], cell: Ints, draws: Floats, errors: Floats
) -> Ticks[Floats | None]:
    """Each trial's weight, mostly 0, such that each cell's error has about the SD in `errors`.

    `draws` are predictors (draw, parameter, cell). None where one of them is impossible.
    """
    size = min(_MOST_A_PREDICTOR * draws.shape[1], _PROBES // 3)
    probes = draws[np.linspace(0, len(draws) - 1, _PROBES).astype(np.intp)]
    probes = probes.mean(0) + (probes - probes.mean(0)) * _WIDER
    cells = np.split(np.argsort(cell, kind="stable"), np.bincount(cell).cumsum()[:-1])
    cells = [rows[:: len(rows) // (_CANDIDATES + 1) + 1] for rows in cells]
    candidates, columns, sums = np.concatenate(cells), [], []
    for some in np.split(probes, _PROBES // CHAINS):
        logs = pointwise(some)
        columns.append(logs[:, candidates].astype(np.float32))
        sums += [np.bincount(cell, row) for row in logs]
        yield
    if not np.isfinite(sums).all():
        return None
    weights, table, first = np.zeros(len(cell)), np.concatenate(columns), 0
    for rows, wanted, error in zip(cells, np.transpose(sums), errors, strict=True):
        own = table[:, first : first + len(rows)].astype(np.float64)
        weights[rows] = _greedy(own - own.mean(0), wanted - wanted.mean(), size, error)
        first += len(rows)
        yield
    return weights


def _greedy(columns: Floats, wanted: Floats, size: int, error: float) -> Floats:
    """Orthogonal matching pursuit. A column whose weight falls to 0 gives up its place."""
    directions = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-9)
    weights, left = np.zeros(columns.shape[1]), wanted
    for _ in range(2 * size):
        used = np.union1d(weights.nonzero()[0], [(left @ directions).argmax()])
        weights[used] = nnls(columns[:, used], wanted, maxiter=50 * size)[0]
        left = wanted - columns[:, used] @ weights[used]
        if np.count_nonzero(weights) == size or left.std() < error:
            break
    return weights
