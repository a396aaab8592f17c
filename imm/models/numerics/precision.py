"""Von Mises errors whose precision is Fisher information, J = k I1(k) / I0(k), fixed or varying.

Motor noise of concentration r turns a peak of concentration k into I0(c) / (2π I0(k) I0(r)), with
c² = k² + r² + 2 k r cos x. Everything here is a log-density with a row per set of values and a
column per offset x, followed by its derivatives in the logs of the arguments. The offsets have
one row for all sets of values, or a row for each.
"""

from functools import cache, lru_cache

import numpy as np

from imm.arrays import Floats, Ints
from imm.circular import TAU
from imm.models.numerics.bessel import log_scaled_i0, scaled_i0_and_ratio
from imm.models.numerics.piecewise import Axis, Piecewise, cubics_through

_LOG_RANGE = 36.0  # beyond it k is sqrt(2 J), or J, to rounding
SHARPEST = 1e100  # products of two concentrations stay finite

# A gamma distribution is summed by the trapezoid rule in log J, which converges geometrically.
_STEPS = {8.0: 1 / 3, 36.0: 1 / 6.5}  # up to each shape, rows share a grid with this step
_FAINT = -1.7  # below this log J a peak is a polynomial in k, known from a few k
_FEW = 0.31 - 0.31 * np.cos(np.arange(6) * np.pi / 5)
_OWN_NODES = 6.6 - 0.95 * np.arange(32)  # of a narrower gamma, in SDs: far errors need low J
_MOTOR = Axis(-2.5, 14, 66)  # log r
_TABULATED = 17.5  # the span of log J over which peaks with motor noise are kept
_AT_ONCE = 16_000  # peaks' heights in one array, which then stays in the processor's cache


@cache
def _log_kappa() -> Piecewise:
    def solve(log_j: Floats) -> Floats:
        j = np.exp(log_j)
        kappa = np.sqrt(j * (j + 2))
        for _ in range(5):
            ratio = scaled_i0_and_ratio(kappa)[1]
            kappa -= (kappa * ratio - j) / np.where(j < 1e6, kappa * (1 - ratio**2), 1)
        return np.asarray(np.log(kappa))

    return Piecewise(solve, Axis(-_LOG_RANGE, _LOG_RANGE, 2400))


def kappa_of(precision: Floats) -> tuple[Floats, Floats]:
    """The concentration k that has this Fisher information, and d log k / d log J."""
    log_j = np.log(np.clip(precision, 1 / SHARPEST, SHARPEST))
    inside = np.clip(log_j, -_LOG_RANGE, _LOG_RANGE)
    log_kappa, power = _log_kappa()(inside)
    return np.exp(log_kappa + (log_j - inside) * np.where(log_j > 0, 1, 0.5)), power


def von_mises(kappa: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """The log-density, and its derivative in kappa."""
    drop = -2 * np.sin(offsets / 2) ** 2
    scale, by_kappa = log_scaled_i0(kappa)
    return kappa * drop - (scale + np.log(TAU)), drop - by_kappa


def _blurred(kappa: Floats, other: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """The sum of two von Mises errors: its log-density, and the derivative in log `other`."""
    drop = -2 * np.sin(offsets / 2) ** 2
    total, cross = kappa + other, 2 * kappa * other * drop
    joint = np.sqrt(np.maximum(total**2 + cross, 1e-200))
    exponent = cross / (joint + total)  # joint - total, without cancellation
    (scale, by_joint), (own, by_own) = log_scaled_i0(joint), log_scaled_i0(other)
    log = exponent + scale - (log_scaled_i0(kappa)[0] + own + np.log(TAU))
    excess = (kappa * drop - exponent) / joint  # d joint / d other - 1
    return log, other * (excess + by_joint * (excess + 1) - by_own)


def equal_precision(precision: Floats, motor: Floats | None, offsets: Floats) -> Floats:
    """The log-density, and its derivatives in log J and in log r."""
    kappa, power = kappa_of(precision[:, None])
    if motor is None:
        log, by_kappa = von_mises(kappa, offsets)
        return np.array([log, by_kappa * kappa * power, np.zeros_like(log)])
    log, by_motor = _blurred(kappa, motor[:, None], offsets)
    return np.array([log, _blurred(motor[:, None], kappa, offsets)[1] * power, by_motor])


def variable_precision(mean: Floats, tau: Floats, motor: Floats | None, offsets: Floats) -> Floats:
    """The log-density, and its derivatives in log mean, in log r and in log tau."""
    mean = np.clip(mean, 1e-12, 1e30)[:, None]
    shape = mean / np.clip(tau[:, None], 1e-12 * mean, 1e30)
    found = np.empty((4, len(mean), offsets.shape[1]))
    rules, steps = np.searchsorted(list(_STEPS), shape[:, 0]), list(_STEPS.values())
    for rule in np.flatnonzero(np.bincount(rules)).tolist():
        rows = np.flatnonzero(rules == rule)
        noise, at = None if motor is None else motor[rows], _rows(offsets, rows)
        if rule < len(steps):
            found[:, rows] = _on_shared_nodes(mean[rows], shape[rows], noise, at, steps[rule])
        else:
            found[:, rows] = _on_own_nodes(mean[rows], shape[rows], noise, at)
    return found


def _rows(offsets: Floats, rows: Ints | slice) -> Floats:
    return offsets if len(offsets) == 1 else offsets[rows]


def _weights(log_ratio: Floats, shape: Floats, step: float = 0.0) -> Floats:
    """(row, 3, node): weights of nodes at log(J / mean), with derivatives in log mean and log tau.

    With a `step`, the first node stands for all below it too, which make a geometric series.
    """
    by_mean = shape * log_ratio
    by_tau = shape * np.expm1(log_ratio) - by_mean
    weights = _exp(by_tau.min(axis=1, keepdims=True) - by_tau)
    if step:
        fall = shape[:, 0] * step
        weights[:, 0] /= -np.expm1(-fall)
        by_mean[:, 0] -= fall / np.expm1(fall)
        by_tau[:, 0] += fall / np.expm1(fall)
    weights /= weights.sum(axis=1, keepdims=True)
    scores = [weights * (s - np.vecdot(weights, s)[:, None]) for s in (by_mean, by_tau)]
    return np.stack([weights, *scores], axis=1)


@cache
def _shared_nodes(step: float) -> tuple[Floats, Floats, Floats]:
    """Each node's log J, what passes the faint ones' weights to a few k, and all the k."""
    faint, clear = _FAINT - np.arange(25 // step, 0, -1) * step, np.arange(_FAINT, 76, step)
    to_few = np.vander(kappa_of(np.exp(faint))[0], len(_FEW)) @ np.linalg.inv(np.vander(_FEW))
    return np.append(faint, clear), to_few, np.append(_FEW, kappa_of(np.exp(clear))[0])


def _on_shared_nodes(
    mean: Floats, shape: Floats, motor: Floats | None, offsets: Floats, step: float
) -> Floats:
    log_j, to_few, kappas = _shared_nodes(step)
    top = max(float((mean / shape * (30 + 2.5 * shape)).max()), 1.0)
    weights = _weights(log_j[log_j < np.log(top)] - np.log(mean), shape, step)
    faint = weights[..., : len(to_few)].reshape(-1, len(to_few)) @ to_few
    weights = np.concatenate([faint.reshape(len(mean), 3, -1), weights[..., len(to_few) :]], axis=2)
    kappas = kappas[: weights.shape[2], None]
    if len(offsets) > 1:
        noise = None if motor is None else motor[:, None, None]
        return _mixed(weights, *_peaks(kappas, noise, offsets[:, None]))
    if motor is None:
        return _mixed(weights, *_peaks(kappas, None, offsets))
    # Rows with the same motor noise, such as one person's set sizes, share their peaks.
    order, grid = np.argsort(motor, kind="stable"), offsets.tobytes()
    starts = np.flatnonzero(np.diff(motor[order], prepend=-1))
    pieces, t = _MOTOR.locate(np.log(np.maximum(motor[order[starts]], 1e-300)))
    powers = t[:, None] ** np.arange(4)
    readers = np.stack([powers, np.roll(powers, 1, axis=1) * np.arange(4) * _MOTOR.per_unit], 1)
    weights, sums = weights[order], np.empty((len(mean), 4, offsets.size))
    for i, rows in enumerate(map(slice, starts, [*starts[1:], None])):
        if 0 <= t[i] <= 1 and len(kappas) * step <= _TABULATED:
            table = _motor_table(step, int(pieces[i]), grid)[:, : len(kappas) * offsets.size]
            peaks, by_motor = (readers[i] @ table).reshape(2, len(kappas), -1)
            peaks = _exp(peaks)
        else:
            logs, by_motor = _blurred(kappas, motor[order[rows.start]], offsets)
            peaks = _exp(logs)
        sums[rows, :3] = weights[rows] @ peaks
        sums[rows, 3] = weights[rows, 0] @ (peaks * by_motor)
    density, by_mean, by_tau, by_motor = sums[np.argsort(order)].swapaxes(0, 1)
    return np.array([np.log(density), by_mean / density, by_motor / density, by_tau / density])


@lru_cache(maxsize=256)
def _motor_table(step: float, piece: int, grid: bytes) -> Floats:
    """The shared nodes' log-densities on a grid of offsets, as cubics in log r over one piece."""
    kappas = _shared_nodes(step)[2][: int(_TABULATED / step), None]
    motor = np.exp(_MOTOR.points.reshape(-1, 4)[piece, :, None, None])
    logs = _blurred(kappas, motor, np.frombuffer(grid))[0]
    return cubics_through(logs.reshape(4, -1))


def _on_own_nodes(mean: Floats, shape: Floats, motor: Floats | None, offsets: Floats) -> Floats:
    log_ratio = _OWN_NODES / np.sqrt(shape)
    weights, kappas = _weights(log_ratio, shape), kappa_of(mean * np.exp(log_ratio))[0][..., None]
    count, parts = max(_AT_ONCE // (len(_OWN_NODES) * offsets.shape[1]), 1), []
    for rows in (slice(first, first + count) for first in range(0, len(mean), count)):
        noise, at = None if motor is None else motor[rows, None, None], _rows(offsets, rows)
        widest = _logs(kappas[rows, -1:], noise, at[:, None])[0]  # the highest in the tails
        parts.append(_mixed(weights[rows], *_peaks(kappas[rows], noise, at[:, None], widest)))
        parts[-1][0] += widest[:, 0]
    return np.concatenate(parts, axis=1)


def _exp(logs: Floats) -> Floats:
    """Numbers near underflow are slow to compute with, and count for nothing here."""
    return np.exp(np.maximum(logs, -340))


def _logs(kappas: Floats, motor: Floats | None, offsets: Floats) -> tuple[Floats, Floats | None]:
    if motor is None:
        return von_mises(kappas, offsets)[0], None
    return _blurred(kappas, motor, offsets)


def _peaks(
    kappas: Floats, motor: Floats | None, offsets: Floats, unit: Floats | float = 0.0
) -> tuple[Floats, Floats | None]:
    """Each node's density over exp(unit), and its derivative in log r."""
    logs, by_motor = _logs(kappas, motor, offsets)
    peaks = _exp(logs - unit)
    return peaks, None if by_motor is None else peaks * by_motor


def _mixed(weights: Floats, peaks: Floats, moved: Floats | None) -> Floats:
    density, by_mean, by_tau = (weights @ peaks).swapaxes(0, 1)
    by_motor = 0.0 if moved is None else (weights[:, :1] @ moved)[:, 0]
    return np.array([np.log(density), by_mean / density, by_motor / density, by_tau / density])
