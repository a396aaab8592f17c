"""What stands behind each model's density (d*) and random draws (r*), and their docstrings.

A model's file gives the two signatures, with bmm's argument names, and passes on its `locals()`.
"""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.circular import wrap
from imm.errors import InputError
from imm.models.model import Model, Values
from imm.models.observations import Displays, Responses

Seed: TypeAlias = "int | np.random.Generator | None"  # quoted, so that numpy.random loads on use
Function = TypeVar("Function", bound=Callable[..., Any])

MU, DIST = (0.0, 2.0, -1.5), (0.0, 0.5, 2.0)

_ARGUMENTS = {
    "x": "Responses, in radians.",
    "rt": "Response times, in seconds.",
    "angle": "Responses, in radians.",
    "n": "The number of trials.",
    "mu": "The items' colours in radians, target first: of one trial, or a row per trial with NaN "
    "past its set size.",
    "dist": "Each item's distance from the cue, laid out as `mu`. The target's is 0.",
    "set_size": "The number of items: one number, or one per trial.",
    "non_targets": "For `swap`: the other items' colours in radians, of one trial, or a row per "
    "trial with NaN past its set size. They settle the set size.",
    "similarity": "A measured function in place of `kappa`: pairs of a distance, in degrees from "
    "0 to 180, and a similarity.",
    "collapse_form": 'The radius at decision time t: "linear" (threshold - collapse t), '
    '"exponential" (threshold exp(-collapse t)) or "hyperbolic" (threshold / (1 + collapse t)).',
    "log": "Whether to return the log of the density.",
    "version": '"full", "abc" (which ignores `s` and `dist`) or "bsc" (which ignores `a`).',
    "rng": "A seed or a numpy Generator. By default each call gives new draws.",
}
# By the function's first argument: its result, and an example.
_ENDINGS = {
    "x": """ndarray
    The density per radian, in the shape of `x`.

Examples
--------
>>> import imm, numpy as np
>>> density = imm.{}(np.linspace(-np.pi, np.pi, 360, endpoint=False))
>>> print(round(density.mean() * 2 * np.pi, 4))  # the area under the curve
1.0""",
    "rt": """ndarray
    The density per second and radian, in the shape to which the arguments broadcast.

Examples
--------
>>> import imm
>>> imm.{}([0.2, 0.8], 0.0, ndt=0.3) > 0  # no response comes before ndt
array([False,  True])""",
    "n": """ndarray
    `n` responses, in radians from -π to π.

Examples
--------
>>> import imm
>>> imm.{}(200, rng=1).shape
(200,)""",
    "n, timed": """rt, angle : ndarray
    `n` response times in seconds, and `n` responses in radians from -π to π.

Examples
--------
>>> import imm
>>> rt, angle = imm.{}(200, ndt=0.3, rng=1)
>>> print(rt.min() > 0.3, angle.shape)
True (200,)""",
}


def documented(model: type[Model]) -> Callable[[Function], Function]:
    """Add the arguments, the result and an example to a d* or r* function's summary line."""
    texts = _ARGUMENTS | {p.name: f"{p.help} A number, or one per trial." for p in model.parameters}
    if not (model.uses_colours or model.uses_times or model.lists_items):
        texts["mu"] = "The target's colour, in radians. A number, or one per trial."

    def document(function: Function) -> Function:
        arguments = inspect.signature(function).parameters
        lines = [function.__doc__ or "", "", "Parameters", "----------"]
        for name, each in arguments.items():
            kind = {"n": "int", "log": "bool", "rng": "int or Generator"}
            kind |= dict.fromkeys(("version", "collapse_form"), "str")
            default = "" if each.default is each.empty else f", default {each.default!r}"
            lines.append(f"{name} : {kind.get(name, 'array_like')}{default}")
            lines += [f"    {line}" for line in textwrap.wrap(texts[name], 84)]
        first = next(iter(arguments))
        ending = _ENDINGS["n, timed" if first == "n" and model.uses_times else first]
        lines += ["", "Returns", "-------", ending.format(function.__name__)]
        function.__doc__ = "\n".join(lines)
        return function

    return document


def error_density(
    model: Model,
    x: ArrayLike,
    log: bool,
    mu: ArrayLike = 0,
    dist: ArrayLike | None = None,
    set_size: ArrayLike = 1,
    non_targets: ArrayLike | None = None,
    **values: ArrayLike,
) -> Floats:
    x = np.asarray(x, dtype=np.float64)
    if x.size == 1:
        x = x + np.zeros(max(map(np.shape, (set_size, *values.values())), key=np.prod))
    displays, target = _scene(model, x.size, values, mu, dist, set_size, non_targets)
    if not x.size:
        return x
    known = np.isfinite(x.ravel())
    responses = Responses(np.where(known, x.ravel(), 0) - target)
    logs = np.where(known, model.log_density(values, displays, responses), np.nan)
    return (logs if log else np.exp(logs)).reshape(x.shape)[()]


def joint_density(
    model: Model,
    rt: ArrayLike,
    angle: ArrayLike,
    log: bool,
    mu: ArrayLike = 0,
    dist: ArrayLike | None = None,
    collapse_form: str = "linear",
    **values: ArrayLike,
) -> Floats:
    model = model.with_collapse_form(collapse_form)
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
    displays, target = _scene(model, rt.size, flat, mu, dist)
    if not rt.size:
        return np.empty(rt.shape)
    known = np.isfinite(angle) & ~np.isnan(rt)
    # No trial takes forever, nor no time: both have density 0.
    times = np.where(np.isfinite(rt), rt, 0.0).ravel()
    responses = Responses(np.where(known, angle, 0.0).ravel() - target, times)
    logs = model.log_density(flat, displays, responses).reshape(rt.shape)
    return np.where(known, logs if log else np.exp(logs), np.nan)[()]


def random_trials(
    model: Model,
    n: int,
    rng: Seed,
    mu: ArrayLike = 0,
    dist: ArrayLike | None = None,
    set_size: ArrayLike = 1,
    non_targets: ArrayLike | None = None,
    collapse_form: str | None = None,
    **values: ArrayLike,
) -> tuple[Floats, Floats]:
    model = model if collapse_form is None else model.with_collapse_form(collapse_form)
    displays, target = _scene(model, n, values, mu, dist, set_size, non_targets)
    responses = model.simulate(values, displays, np.random.default_rng(rng))
    return np.asarray(responses.rt), wrap(responses.error + target)


def random_errors(model: Model, **arguments: Any) -> Floats:
    return random_trials(model, **arguments)[1]


def displays_of(
    count: int, mu: ArrayLike, dist: ArrayLike | None = None
) -> tuple[Displays, Floats]:
    """`count` displays and their targets' colours, from items listed target first."""
    colours = np.atleast_2d(np.asarray(mu, dtype=np.float64))
    shown = ~np.isnan(colours)
    if colours.ndim > 2 or len(colours) not in (1, count) or not colours.shape[1]:
        raise InputError("mu must list one trial's colours, or have a row for each trial.")
    if np.isinf(colours).any() or not shown[:, 0].all() or (shown[:, 1:] > shown[:, :-1]).any():
        raise InputError("mu must hold finite colours, target first, with NaN only at the end.")
    distances = None
    if dist is not None:
        distances = np.atleast_2d(np.asarray(dist, dtype=np.float64))
        if distances.shape not in (colours.shape, (1, colours.shape[1])):
            raise InputError("dist must have one distance for each colour in mu.")
        distances = np.where(shown, distances, 0)
        if not np.all(np.isfinite(distances) & (distances >= 0)) or distances[:, 0].any():
            raise InputError("dist must start with the target's 0, and hold no negative value.")
        distances = np.where(shown, distances, np.nan)[:, 1:]
    rows = np.arange(count) % max(len(colours), 1)
    displays = Displays(shown.sum(axis=1), colours[:, 1:] - colours[:, :1], distances)
    return displays.take(rows), colours[rows, 0]


def _joined(target: Floats, non_targets: ArrayLike) -> Floats:
    others = np.atleast_2d(np.asarray(non_targets, dtype=np.float64))
    rows = max(len(target), len(others))
    if others.ndim > 2 or {len(target), len(others)} - {1, rows}:
        raise InputError("non_targets must list one trial's colours, or have a row for each trial.")
    return np.hstack([np.broadcast_to(each, (rows, each.shape[1])) for each in (target, others)])


def _scene(
    model: Model,
    count: int,
    values: Values,
    mu: ArrayLike,
    dist: ArrayLike | None,
    n: ArrayLike = 1,
    non_targets: ArrayLike | None = None,
) -> tuple[Displays, Floats]:
    if not isinstance(count, int | np.integer) or count < 0:
        raise InputError("n must be a whole number of trials, from 0 up.")
    lists_items = model.uses_colours or model.lists_items
    if model.uses_times:
        n = np.isfinite(np.atleast_1d(np.asarray(mu, dtype=np.float64))).sum(axis=-1)
    elif not lists_items:  # mu is the target's colour alone
        mu = np.asarray(mu, dtype=np.float64).reshape(-1, 1)
        if non_targets is not None:
            mu, lists_items = _joined(mu, non_targets), True
    model.check(values)
    for label, value in {**values, "set_size": n}.items():
        if np.shape(value) not in ((), (1,), (count,)):
            raise InputError(f"{label} must be one number, or one for each of {count} trials.")
    if np.any(values.get("swap", 0)) and not lists_items:
        raise InputError("swap needs the colours of the other items. Give non_targets.")
    displays, target = displays_of(count, mu, dist if model.uses_distances else None)
    if lists_items:
        return displays, target
    sizes = np.broadcast_to(np.asarray(n, dtype=np.float64), count)
    if not np.all((sizes >= 1) & (sizes <= 1e6) & (sizes == np.floor(sizes))):
        raise InputError("set_size must be a whole number from 1 up.")
    return Displays(sizes.astype(np.intp), displays.colours), target
