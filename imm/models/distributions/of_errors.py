"""Densities (d*) and random errors (r*), with bmm's argument names. Angles are in radians.

`mu` and `dist` list one trial's items, target first, or have a row per trial with NaN past its
set size. A parameter is a number or has a value per trial. `rng` is a seed or a Generator.
"""

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.circular import wrap
from imm.errors import InputError
from imm.models.distributions.arguments import DIST, MU, Seed, check_count, scene
from imm.models.model import Values
from imm.models.observations import Responses
from imm.models.registry import MODELS

_VERSIONS = {"full": "imm", "abc": "imm_abc", "bsc": "imm_bsc"}


def _density(
    name: str,
    x: ArrayLike,
    log: bool,
    values: Values,
    mu: ArrayLike,
    dist: ArrayLike | None = None,
    n: ArrayLike = 1,
) -> Floats:
    x = np.asarray(x, dtype=np.float64)
    if x.size == 1:
        x = x + np.zeros(max((np.shape(value) for value in (n, *values.values())), key=np.prod))
    displays, target = scene(name, x.size, values, mu, dist, n)
    if not x.size:
        return x
    known = np.isfinite(x.ravel())
    responses = Responses(np.where(known, x.ravel(), 0) - target)
    logs = np.where(known, MODELS[name].log_density(values, displays, responses), np.nan)
    return (logs if log else np.exp(logs)).reshape(x.shape)[()]


def _sample(
    name: str,
    count: int,
    rng: Seed,
    values: Values,
    mu: ArrayLike,
    dist: ArrayLike | None = None,
    n: ArrayLike = 1,
) -> Floats:
    check_count(count)
    displays, target = scene(name, count, values, mu, dist, n)
    return wrap(MODELS[name].simulate(values, displays, np.random.default_rng(rng)).error + target)


def _version(version: str, **values: ArrayLike) -> tuple[str, Values]:
    if version not in _VERSIONS:
        raise InputError(f"version must be one of {', '.join(_VERSIONS)}.")
    name = _VERSIONS[version]
    return name, {key: values[key] for key in MODELS[name].names}


def _alone(mu: ArrayLike) -> Floats:
    """The target's colour, as a list of one item for each trial."""
    return np.asarray(mu, dtype=np.float64).reshape(-1, 1)


def dimm(
    x: ArrayLike,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
    version: str = "full",
) -> Floats:
    """The density of the interference measurement model: full, abc or bsc."""
    name, values = _version(version, c=c, a=a, b=b, s=s, kappa=kappa, bias=bias)
    return _density(name, x, log, values, mu, dist)


def rimm(
    n: int,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    *,
    bias: ArrayLike = 0,
    version: str = "full",
    rng: Seed = None,
) -> Floats:
    """Random responses from the interference measurement model: full, abc or bsc."""
    name, values = _version(version, c=c, a=a, b=b, s=s, kappa=kappa, bias=bias)
    return _sample(name, n, rng, values, mu, dist)


def dimm_abc(
    x: ArrayLike,
    mu: ArrayLike = MU,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the IMM without distances."""
    values = {"c": c, "a": a, "b": b, "kappa": kappa, "bias": bias}
    return _density("imm_abc", x, log, values, mu)


def rimm_abc(
    n: int,
    mu: ArrayLike = MU,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    kappa: ArrayLike = 5,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the IMM without distances."""
    values = {"c": c, "a": a, "b": b, "kappa": kappa, "bias": bias}
    return _sample("imm_abc", n, rng, values, mu)


def dimm_bsc(
    x: ArrayLike,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the IMM without general activation."""
    values = {"c": c, "b": b, "s": s, "kappa": kappa, "bias": bias}
    return _density("imm_bsc", x, log, values, mu, dist)


def rimm_bsc(
    n: int,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    kappa: ArrayLike = 5,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the IMM without general activation."""
    values = {"c": c, "b": b, "s": s, "kappa": kappa, "bias": bias}
    return _sample("imm_bsc", n, rng, values, mu, dist)


def dmixture2p(
    x: ArrayLike,
    mu: ArrayLike = 0,
    kappa: ArrayLike = 5,
    p_mem: ArrayLike = 0.6,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the two-parameter mixture."""
    values = {"kappa": kappa, "p_mem": p_mem, "bias": bias}
    return _density("mixture2p", x, log, values, _alone(mu))


def rmixture2p(
    n: int,
    mu: ArrayLike = 0,
    kappa: ArrayLike = 5,
    p_mem: ArrayLike = 0.6,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the two-parameter mixture."""
    values = {"kappa": kappa, "p_mem": p_mem, "bias": bias}
    return _sample("mixture2p", n, rng, values, _alone(mu))


def dmixture3p(
    x: ArrayLike,
    mu: ArrayLike = MU,
    kappa: ArrayLike = 5,
    p_mem: ArrayLike = 0.6,
    p_nt: ArrayLike = 0.2,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the three-parameter mixture."""
    values = {"kappa": kappa, "p_mem": p_mem, "p_nt": p_nt, "bias": bias}
    return _density("mixture3p", x, log, values, mu)


def rmixture3p(
    n: int,
    mu: ArrayLike = MU,
    kappa: ArrayLike = 5,
    p_mem: ArrayLike = 0.6,
    p_nt: ArrayLike = 0.2,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the three-parameter mixture."""
    values = {"kappa": kappa, "p_mem": p_mem, "p_nt": p_nt, "bias": bias}
    return _sample("mixture3p", n, rng, values, mu)


def dsdm(
    x: ArrayLike,
    mu: ArrayLike = 0,
    c: ArrayLike = 3,
    kappa: ArrayLike = 3.5,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the signal discrimination model."""
    values = {"c": c, "kappa": kappa, "bias": bias}
    return _density("sdm", x, log, values, _alone(mu))


def rsdm(
    n: int,
    mu: ArrayLike = 0,
    c: ArrayLike = 3,
    kappa: ArrayLike = 3.5,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the signal discrimination model."""
    values = {"c": c, "kappa": kappa, "bias": bias}
    return _sample("sdm", n, rng, values, _alone(mu))


def dslots(
    x: ArrayLike,
    set_size: ArrayLike = 4,
    K: ArrayLike = 3,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the slots model."""
    values = {"K": K, "kappa": kappa, "bias": bias}
    return _density("slots", x, log, values, 0, n=set_size)


def rslots(
    n: int,
    set_size: ArrayLike = 4,
    K: ArrayLike = 3,
    kappa: ArrayLike = 5,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the slots model."""
    values = {"K": K, "kappa": kappa, "bias": bias}
    return _sample("slots", n, rng, values, 0, n=set_size)


def dslots_averaging(
    x: ArrayLike,
    set_size: ArrayLike = 4,
    K: ArrayLike = 3,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the slots-plus-averaging model."""
    values = {"K": K, "kappa": kappa, "bias": bias}
    return _density("slots_averaging", x, log, values, 0, n=set_size)


def rslots_averaging(
    n: int,
    set_size: ArrayLike = 4,
    K: ArrayLike = 3,
    kappa: ArrayLike = 5,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the slots-plus-averaging model."""
    values = {"K": K, "kappa": kappa, "bias": bias}
    return _sample("slots_averaging", n, rng, values, 0, n=set_size)
