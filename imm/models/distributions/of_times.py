"""Joint densities (d*) and random trials (r*) of the diffusion models.

Times are in seconds and angles in radians. `mu`, `dist`, the parameters and `rng` are as in
`imm.models.distributions.of_errors`. Random trials come as a pair of arrays, `(rt, angle)`.
"""

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.circular import wrap
from imm.errors import InputError
from imm.models.distributions.arguments import DIST, MU, Seed, check_count, scene
from imm.models.model import Values
from imm.models.observations import Displays, Responses
from imm.models.registry import MODELS


def _trials(
    name: str, count: int, values: Values, mu: ArrayLike, dist: ArrayLike | None
) -> tuple[Displays, Floats]:
    set_size = np.isfinite(np.atleast_1d(np.asarray(mu, dtype=np.float64))).sum(axis=-1)
    return scene(name, count, values, mu, dist, set_size)


def _density(
    name: str,
    rt: ArrayLike,
    angle: ArrayLike,
    log: bool,
    values: Values,
    mu: ArrayLike = 0,
    dist: ArrayLike | None = None,
) -> Floats:
    try:
        rt, angle, *spread = np.broadcast_arrays(rt, angle, *values.values())
    except ValueError:
        raise InputError(
            "rt, angle and the parameters must each be one number, or one for each trial."
        ) from None
    flat = {
        key: each.ravel() if np.ndim(value) else value
        for (key, value), each in zip(values.items(), spread, strict=True)
    }
    displays, target = _trials(name, rt.size, flat, mu, dist)
    if not rt.size:
        return np.empty(rt.shape)
    known = np.isfinite(angle) & ~np.isnan(rt)
    # No trial takes forever, nor no time: both have density 0.
    times = np.where(np.isfinite(rt), rt, 0.0).ravel()
    responses = Responses(np.where(known, angle, 0.0).ravel() - target, times)
    logs = MODELS[name].log_density(flat, displays, responses).reshape(rt.shape)
    return np.where(known, logs if log else np.exp(logs), np.nan)[()]


def _sample(
    name: str,
    count: int,
    rng: Seed,
    values: Values,
    mu: ArrayLike = 0,
    dist: ArrayLike | None = None,
) -> tuple[Floats, Floats]:
    check_count(count)
    displays, target = _trials(name, count, values, mu, dist)
    responses = MODELS[name].simulate(values, displays, np.random.default_rng(rng))
    return np.asarray(responses.rt), wrap(responses.error + target)


def _process(*values: ArrayLike, **others: ArrayLike) -> Values:
    names = ("threshold", "ndt", "drift", "drift_angle", "drift_sd", "ndt_range")
    return dict(zip(names, values, strict=True)) | others


def dcdm(
    rt: ArrayLike,
    angle: ArrayLike,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    log: bool = False,
    *,
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
) -> Floats:
    """The joint density of the circular diffusion model."""
    values = _process(threshold, ndt, drift, drift_angle, drift_sd, ndt_range)
    return _density("cdm", rt, angle, log, values)


def rcdm(
    n: int,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    *,
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
    rng: Seed = None,
) -> tuple[Floats, Floats]:
    """Random times and angles from the circular diffusion model."""
    values = _process(threshold, ndt, drift, drift_angle, drift_sd, ndt_range)
    return _sample("cdm", n, rng, values)


def dcdm_mixture(
    rt: ArrayLike,
    angle: ArrayLike,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    log: bool = False,
    *,
    p_guess: ArrayLike = 0.25,
    p_nt: ArrayLike = 0,
    mu: ArrayLike = 0,
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
) -> Floats:
    """The joint density of the circular diffusion model with guesses and swaps."""
    values = _process(
        threshold, ndt, drift, drift_angle, drift_sd, ndt_range, p_guess=p_guess, p_nt=p_nt
    )
    return _density("cdm_mixture", rt, angle, log, values, mu)


def rcdm_mixture(
    n: int,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    *,
    p_guess: ArrayLike = 0.25,
    p_nt: ArrayLike = 0,
    mu: ArrayLike = 0,
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
    rng: Seed = None,
) -> tuple[Floats, Floats]:
    """Random times and angles from the circular diffusion model with guesses and swaps."""
    values = _process(
        threshold, ndt, drift, drift_angle, drift_sd, ndt_range, p_guess=p_guess, p_nt=p_nt
    )
    return _sample("cdm_mixture", n, rng, values, mu)


def dimm_cdm(
    rt: ArrayLike,
    angle: ArrayLike,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    log: bool = False,
    *,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
) -> Floats:
    """The joint density of the IMM with circular diffusion."""
    values = _process(threshold, ndt, drift, drift_angle, drift_sd, ndt_range, c=c, a=a, b=b, s=s)
    return _density("imm_cdm", rt, angle, log, values, mu, dist)


def rimm_cdm(
    n: int,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    *,
    mu: ArrayLike = MU,
    dist: ArrayLike = DIST,
    c: ArrayLike = 5,
    a: ArrayLike = 2,
    b: ArrayLike = 1,
    s: ArrayLike = 2,
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
    rng: Seed = None,
) -> tuple[Floats, Floats]:
    """Random times and angles from the IMM with circular diffusion."""
    values = _process(threshold, ndt, drift, drift_angle, drift_sd, ndt_range, c=c, a=a, b=b, s=s)
    return _sample("imm_cdm", n, rng, values, mu, dist)
