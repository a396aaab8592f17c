"""Variable and equal precision.

With m items stored, an item's precision J has the mean J1 m^-alpha. It is gamma-distributed with
scale tau (`vp`), or always that mean (`ep`). The error is von Mises with Fisher information J.
With a capacity K, m = min(K, n), and an item is stored with probability m / n.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats, Ints
from imm.models.derived import probabilities
from imm.models.distributions import MU, Seed, documented, error_density, random_errors
from imm.models.likelihood import CellIndex
from imm.models.live import Live, near_errors, number
from imm.models.mechanism import Mechanism
from imm.models.mixtures.weights import Arrays
from imm.models.numerics.precision import SHARPEST, equal_precision, kappa_of, variable_precision
from imm.models.parameter import BIAS, Parameter
from imm.models.resources.mechanisms import mean_precision, spread_of_precision
from imm.models.resources.peak_likelihood import Differentiated, Starts, distinct_columns
from imm.models.resources.peak_model import PeakModel
from imm.models.resources.swaps import SWAP

__all__ = ["Ep", "Vp", "dep", "dvp", "rep", "rvp"]


def _mean_here(now: Live) -> float:
    return mean_precision(now.values, len(now.weights) - 1)


def _precision_here(now: Live) -> str:
    if math.isfinite(now.values["K_mean"]):
        return near_errors(now)
    return f"Mean precision at this set size: {number(_mean_here(now))}."


def _cost_of_doubling(now: Live) -> str:
    return f"Twice the items leave each {2 ** -now.values['alpha']:.0%} of its precision."


def _spread_here(now: Live) -> str:
    if math.isfinite(now.values["K_mean"]):
        return near_errors(now)
    spread = math.sqrt(_mean_here(now) * now.values["tau"])
    return f"Precision varies with an SD of {number(spread)}."


J1 = Parameter(
    name="J1",
    help="Precision with one item, as Fisher information: about 1 / SD², in radians.",
    link="log",
    start=30.0,
    slider=(1.0, 200.0),
    bounds=(1e-4, 1e5),
    prior="normal(3.2, 1.25)",
    sharpens=1.0,
    usually_varies=True,
    live=_precision_here,
    plausible=(8, 80),
)
ALPHA = Parameter(
    name="alpha",
    help="How fast precision falls with the number of items. At 1 they share a fixed total.",
    link="log",
    start=1.0,
    slider=(0.0, 3.0),
    bounds=(1e-6, 10.0),
    prior="normal(0, 0.5)",
    effect_prior="normal(0, 0.5)",
    set_size_power_of="J1",
    absorbed="These trials and formulas cannot tell alpha from J1. So alpha is held at 0, and J1 "
    "is the precision at its own set size.",
    live=_cost_of_doubling,
    plausible=(0.5, 1.6),
)
TAU = Parameter(
    name="tau",
    help="How much precision varies: its variance over its mean. Low precision looks like a guess.",
    link="log",
    start=12.0,
    slider=(0.1, 200.0),
    bounds=(1e-3, 1e4),
    prior="normal(2.5, 1.25)",
    live=_spread_here,
    example=8.0,
    plausible=(3, 40),
)
_OFF = Parameter("off", link="log", start=math.inf, fixed=math.inf, bounds=(1e-6, 24.0))
_OPTIONS = (
    replace(
        _OFF,
        name="kappa_r",
        help="Motor noise: the concentration of a von Mises error that is added to each response.",
        bounds=(0.1, 1e6),
        prior="normal(5, 1.25)",
        knee=1.0,
        reciprocal=True,
        concentration=True,
        example=60.0,
    ),
    replace(
        _OFF,
        name="K",
        help="Capacity: at most this many items are stored, and the others are guessed.",
        prior="normal(1.3, 0.5)",
        effect_prior="normal(0, 0.5)",
        example=3.3,
    ),
    replace(
        _OFF,
        name="K_mean",
        help="The mean of a capacity that is Poisson from trial to trial.",
        bounds=(1e-3, 100.0),
        prior="normal(1.5, 0.6)",
        effect_prior="normal(0, 0.5)",
    ),
    SWAP,
    BIAS,
)


class _Precision(PeakModel):
    source = "van den Berg, Awh & Ma (2014)"
    derived = probabilities("p_guess", reads=("K", "K_mean"), by_set_size=True)
    uses_set_size = True

    def peak_starts(self, cells: CellIndex) -> Starts:
        """At a second optimum memory is very precise or nil, and motor noise shapes the peak."""
        usual = {"kappa_r": 100.0, "K": 3.5, "K_mean": 5.0}
        noisy = usual | {"J1": 500.0, "alpha": 1.8, "tau": 200.0, "kappa_r": 20.0}
        return (usual, noisy) if cells.needs("kappa_r") else (usual,)

    def mechanism(self, values: Mapping[str, float], set_size: int, seed: int) -> Mechanism:
        return spread_of_precision(values, set_size)

    def kinks(self, set_sizes: Ints) -> dict[str, Floats]:
        return {"K": np.unique(set_sizes).astype(np.float64)}

    def stored(self, v: Arrays, n: Floats) -> Differentiated:
        if np.isinf(v["K_mean"]).all():
            return np.minimum(v["K"] / n, 1), {"K": (v["K"] < n) / n}
        shares, changes = _capacities(v, n)[1:]
        by = {name: change.sum(axis=1) for name, change in changes.items()}
        return np.minimum(shares.sum(axis=1), 1), by

    def peak(self, v: Arrays, n: Floats, offsets: Floats) -> Differentiated:
        if np.isinf(v["K_mean"]).all():
            return self._holding(v, n, offsets)
        counts, shares, changes = _capacities(v, n)
        row, column = np.nonzero(counts <= n[:, None])
        first = np.flatnonzero(column == 0)
        # Set sizes have their lower capacities in common, and each is computed once.
        table = np.array([counts[column], *(each[row] for each in v.values())])
        shaping = [0, *(i for i, name in enumerate(v, 1) if name not in ("swap", "bias"))]
        once, kind = distinct_columns(table[shaping]) if len(offsets) == 1 else [np.s_[:]] * 2
        at = offsets if len(offsets) == 1 else offsets[row]
        logs, by = self._holding(dict(zip(v, table[1:, once], strict=True)), table[0, once], at)
        shares = np.maximum(shares, 1e-250 * (counts <= n[:, None]))
        total = shares.sum(axis=1, keepdims=True)
        logs = logs[kind] + np.log(shares / total)[row, column, None]
        top = np.maximum.reduceat(logs, first)
        parts = np.exp(logs - top[row])
        mass = np.add.reduceat(parts, first)
        by = {name: change[kind] for name, change in by.items()}
        for name, change in changes.items():
            relative = (change / shares - change.sum(axis=1, keepdims=True) / total)[row, column]
            by[name] = by.get(name, 0) + relative[:, None]
        mixed = {name: np.add.reduceat(parts * each, first) / mass for name, each in by.items()}
        return top + np.log(mass), mixed

    def _holding(self, v: Arrays, room: Floats, offsets: Floats) -> Differentiated:
        """The peak when `room` items are stored, or K if that is less."""
        m = np.clip(v["K"], 1e-9, room)
        mean = np.minimum(v["J1"] * m ** -v["alpha"], SHARPEST)
        motor = None if np.isinf(v["kappa_r"]).all() else np.minimum(v["kappa_r"], SHARPEST)
        if "tau" in v:
            logs, by_mean, by_motor, by_tau = variable_precision(mean, v["tau"], motor, offsets)
            by = {"tau": by_tau / v["tau"][:, None]}
        else:
            (logs, by_mean, by_motor), by = equal_precision(mean, motor, offsets), {}
        return logs, by | {
            "J1": by_mean / v["J1"][:, None],
            "alpha": by_mean * -np.log(m)[:, None],
            "K": by_mean * (-v["alpha"] * (v["K"] < room) / m)[:, None],
            "kappa_r": by_motor / v["kappa_r"][:, None],
        }

    def draw(self, v: Arrays, n: Floats, rng: np.random.Generator) -> Floats:
        m = np.minimum(np.minimum(v["K"], n), rng.poisson(np.minimum(v["K_mean"], 1e9)))
        precision = np.minimum(v["J1"] * np.maximum(m, 1e-9) ** -v["alpha"], SHARPEST)
        if "tau" in v:
            tau = np.maximum(v["tau"], 1e-12 * precision + 1e-300)
            precision = rng.gamma(precision / tau, tau)
        kappa = kappa_of(precision)[0] * (rng.random(len(n)) * n < m)
        return rng.vonmises(0.0, kappa) + rng.vonmises(0.0, np.minimum(v["kappa_r"], SHARPEST))


def _capacities(v: Arrays, n: Floats) -> tuple[Floats, Floats, dict[str, Floats]]:
    """Poisson capacities 1, 2, …, and (row, capacity) the chance that it holds the item.

    The set size stands for all capacities from there up. Last come the chances' derivatives.
    """
    counts = np.arange(0.0, n.max() + 1)
    mean, size = np.clip(v["K_mean"], 1e-300, 1e9)[:, None], n[:, None]
    poisson = np.exp(counts * np.log(mean) - mean - np.log(np.maximum(counts, 1)).cumsum())
    counts, exactly, one_less = counts[1:], poisson[:, 1:], poisson[:, :-1]
    at_least = np.maximum(1 - poisson.cumsum(axis=1)[:, :-1], exactly)
    chance = exactly * (counts < size) + at_least * (counts == size)
    by_mean = one_less * (counts <= size) - exactly * (counts < size)
    held = np.minimum(counts, v["K"][:, None]) / size
    changes = {"K_mean": by_mean * held, "K": chance * (v["K"][:, None] < counts) / size}
    return counts, chance * held, changes


class Vp(_Precision):
    name = "vp"
    title = "Variable precision"
    summary = "Every item is stored, with a precision that varies and is lower among more items."
    fair_swaps = "swap"
    parameters = (J1, ALPHA, TAU, *_OPTIONS)


class Ep(_Precision):
    name = "ep"
    title = "Equal precision"
    summary = "All items are stored with one precision, which is lower among more items."
    fair_swaps = "swap"
    parameters = (J1, ALPHA, *_OPTIONS)


@documented(Vp)
def dvp(
    x: ArrayLike,
    mu: ArrayLike = MU,
    J1: ArrayLike = 30,
    alpha: ArrayLike = 1,
    tau: ArrayLike = 12,
    log: bool = False,
    *,
    kappa_r: ArrayLike = math.inf,
    K: ArrayLike = math.inf,
    K_mean: ArrayLike = math.inf,
    swap: ArrayLike = 0,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the variable-precision model."""
    return error_density(Vp(), **locals())


@documented(Vp)
def rvp(
    n: int,
    mu: ArrayLike = MU,
    J1: ArrayLike = 30,
    alpha: ArrayLike = 1,
    tau: ArrayLike = 12,
    *,
    kappa_r: ArrayLike = math.inf,
    K: ArrayLike = math.inf,
    K_mean: ArrayLike = math.inf,
    swap: ArrayLike = 0,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the variable-precision model."""
    return random_errors(Vp(), **locals())


@documented(Ep)
def dep(
    x: ArrayLike,
    mu: ArrayLike = MU,
    J1: ArrayLike = 30,
    alpha: ArrayLike = 1,
    log: bool = False,
    *,
    kappa_r: ArrayLike = math.inf,
    K: ArrayLike = math.inf,
    K_mean: ArrayLike = math.inf,
    swap: ArrayLike = 0,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the equal-precision model."""
    return error_density(Ep(), **locals())


@documented(Ep)
def rep(
    n: int,
    mu: ArrayLike = MU,
    J1: ArrayLike = 30,
    alpha: ArrayLike = 1,
    *,
    kappa_r: ArrayLike = math.inf,
    K: ArrayLike = math.inf,
    K_mean: ArrayLike = math.inf,
    swap: ArrayLike = 0,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the equal-precision model."""
    return random_errors(Ep(), **locals())
