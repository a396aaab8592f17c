"""Priors, written as in brms. The text is matched against a table and never evaluated."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from imm.arrays import Floats, Ints
from imm.errors import InputError

Role: TypeAlias = Literal["coefficient", "sd", "cor"]

DEFAULT_SD = "student_t(3, 0, 2.5)"
DEFAULT_COR = "lkj(1)"

_ARGUMENTS = {
    "normal": ("mean", "sd"),
    "student_t": ("df", "mean", "scale"),
    "logistic": ("mean", "scale"),
    "cauchy": ("mean", "scale"),
    "exponential": ("rate",),
    "lkj": ("eta",),
}
_REAL = ("normal", "student_t", "logistic", "cauchy")
_FAMILIES = {"coefficient": _REAL, "sd": (*_REAL, "exponential"), "cor": ("lkj",)}
_SMALLEST, _LARGEST = 1e-4, 1e4


@dataclass(frozen=True)
class Prior:
    """A location-scale distribution. As an SD's prior it is cut at zero. `shape` is df or eta."""

    text: str
    family: str
    location: float = 0.0
    scale: float = 1.0
    shape: float = 1.0

    def distribution(self) -> Any:
        """The frozen scipy distribution, before any cut at zero."""
        from scipy import stats

        if self.family == "student_t":
            return stats.t(self.shape, self.location, self.scale)
        family = {"normal": stats.norm, "logistic": stats.logistic, "exponential": stats.expon}
        return family[self.family](self.location, self.scale)

    @property
    def has_spherical_form(self) -> bool:
        """Whether several contrasts can share it so that every direction among them has it too."""
        return self.location == 0 and self.family in ("normal", "student_t")


def parse_prior(text: str, role: Role) -> Prior:
    """Read text such as `normal(0, 1)`."""
    match = re.fullmatch(r"(\w+) *\(([^()]*)\)", text.strip())
    if not match or match[1] not in _FAMILIES[role]:
        forms = ", ".join(f"{name}({', '.join(_ARGUMENTS[name])})" for name in _FAMILIES[role])
        raise InputError(f"{text!r} is not a prior that can be used here. Write one of: {forms}.")
    family = match[1]
    given = _numbers(text, family, match[2].split(","))
    scale = 1 / given["rate"] if "rate" in given else given.get("sd", given.get("scale", 1.0))
    return Prior(
        text=f"{family}({', '.join(f'{value:.12g}' for value in given.values())})",
        family="student_t" if family == "cauchy" else family,
        location=given.get("mean", 0.0),
        scale=scale,
        shape=given.get("df", given.get("eta", 1.0)),
    )


def _numbers(text: str, family: str, parts: list[str]) -> dict[str, float]:
    names = _ARGUMENTS[family]
    try:
        given = dict(zip(names, map(float, parts), strict=True))
    except ValueError:
        raise InputError(
            f"The prior {text!r} needs plain numbers, as in {family}({', '.join(names)})."
        ) from None
    for name, value in given.items():
        least = -_LARGEST if name == "mean" else _SMALLEST
        if not least <= value <= _LARGEST:
            raise InputError(
                f"In the prior {text!r}, {name} must be from {least:g} to {_LARGEST:g}."
            )
    return given


# Each gives the log-density, up to a constant, and its slope at standardised values.
_KERNELS: dict[str, Callable[[Floats, Floats], tuple[Floats, Floats]]] = {
    "normal": lambda z, _: (-0.5 * z * z, -z),
    "student_t": lambda z, df: (
        -0.5 * (df + 1) * np.log1p(z * z / df),
        -(df + 1) * z / (df + z * z),
    ),
    "logistic": lambda z, _: (-2 * np.logaddexp(z / 2, -z / 2), -np.tanh(z / 2)),
    "exponential": lambda z, _: (-z, -np.ones_like(z)),
}


class JointPrior:
    """Priors over the last axis of an array. They are independent, except that the t priors of
    each of the `terms` form a multivariate t, which unlike their product favours no direction."""

    def __init__(self, priors: Sequence[Prior], terms: Sequence[Ints] = ()) -> None:
        self.priors = priors
        self.shared = [t for t in terms if len(t) > 1 and priors[t[0]].family == "student_t"]
        self.location = np.array([prior.location for prior in priors])
        self.scale = np.array([prior.scale for prior in priors])
        families = np.array([prior.family for prior in priors])
        shapes = np.array([prior.shape for prior in priors])
        for columns in self.shared:
            families[columns] = ""
        self._parts = [
            (family, np.flatnonzero(families == family), shapes[families == family])
            for family in _KERNELS
            if family in families.tolist()
        ]

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        """The log-density of each row, up to a constant, and its gradient."""
        density, gradient = self.terms(values)
        return density.sum(1), gradient

    def terms(self, values: Floats) -> tuple[Floats, Floats]:
        """The same, with the log-density shared out among the columns."""
        z = (values - self.location) / self.scale
        if len(self._parts) == 1 and not self.shared:
            family, _, shapes = self._parts[0]
            density, slope = _KERNELS[family](z, shapes)
        else:
            density, slope = np.empty_like(z), np.empty_like(z)
            for family, columns, shapes in self._parts:
                density[:, columns], slope[:, columns] = _KERNELS[family](z[:, columns], shapes)
            for columns in self.shared:
                df, own = self.priors[columns[0]].shape, z[:, columns]
                squares, power = np.square(own).sum(1, keepdims=True), df + len(columns)
                density[:, columns] = -power / 2 * np.log1p(squares / df) / len(columns)
                slope[:, columns] = -power * own / (df + squares)
        return density, slope / self.scale

    def log_constant(self, above: float = -np.inf) -> float:
        """What the log-density leaves out, if each prior is cut at `above`."""
        at_location = {
            prior: (each := prior.distribution()).logpdf(prior.location) - each.logsf(above)
            for prior in set(self.priors)
        }
        heights = np.array([at_location[prior] for prior in self.priors])
        for columns in self.shared:
            df, size = self.priors[columns[0]].shape, len(columns)
            heights[columns] = (math.lgamma((df + size) / 2) - math.lgamma(df / 2)) / size
            heights[columns] -= np.log(self.scale[columns] * np.sqrt(df * np.pi))
        return float(heights.sum() - self(self.location[None])[0][0])

    def variances(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws of the variances given which the coefficients are independent normals."""
        from scipy.special import kolmogi

        variances = np.ones((count, len(self.priors)))
        for column, prior in enumerate(self.priors):
            if prior.family == "student_t":
                variances[:, column] = prior.shape / rng.chisquare(prior.shape, count).clip(1e-12)
            elif prior.family == "logistic":  # Andrews & Mallows 1974
                variances[:, column] = np.square(2 * kolmogi(1 - rng.random(count)))
        for columns in self.shared:
            variances[:, columns] = variances[:, columns[:1]]
        return np.asarray(variances * self.scale**2)

    def draw(self, count: int, rng: np.random.Generator, above: float = -np.inf) -> Floats:
        draws = np.empty((count, len(self.priors)))
        for column, prior in enumerate(self.priors):
            distribution = prior.distribution()
            draws[:, column] = distribution.isf(distribution.sf(above) * (1 - rng.random(count)))
        for columns in self.shared:
            sd = np.sqrt(self.variances(count, rng)[:, columns])
            draws[:, columns] = rng.normal(0, sd)
        return draws
