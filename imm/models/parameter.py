"""What a model says about each of its parameters."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

# A model's "share" parameters and the remainder add up to 1. Each is a log-odds against that
# remainder, so one share alone has the logit link.
Link: TypeAlias = Literal["log", "identity", "logit", "share"]


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """All numbers are on the natural scale; priors are on the link scale."""

    name: str
    help: str
    link: Link
    start: float  # of the explorer, and of a search unless the model knows better
    slider: tuple[float, float] | None  # None keeps it out of the explorer
    bounds: tuple[float, float]  # of a maximum-likelihood search; finite on the link scale
    prior: str = "normal(0, 1)"  # of an intercept, or of each cell under `0 +`
    effect_prior: str = "normal(0, 1)"
    fixed: float | None = None  # held at this value unless it is given a formula
    without_non_targets: float | None = None  # set size 1 cannot inform it, and takes this value
    nuisance: bool = False  # a bound is an ordinary result that needs no warning
    sharpens: float = 0.0  # a peak's 1 / SD² per unit of this parameter, which a wheel limits
    knee: float = 0.1  # below this share of its start, a search treats a log link as linear

    @property
    def valid(self) -> tuple[float, float]:
        """The closed range of values that have a meaning."""
        if self.link == "identity":
            return -math.inf, math.inf
        return 0.0, math.inf if self.link == "log" else 1.0

    @property
    def is_angle(self) -> bool:
        return self.bounds == (-math.pi, math.pi)

    @property
    def searched(self) -> tuple[float, float]:
        """The bounds, but an angle may pass ±π, which is no end of the circle."""
        return (-math.tau, math.tau) if self.is_angle else self.bounds

    @property
    def log_slider(self) -> bool:
        """Whether the slider is even in log units."""
        return self.link == "log" and self.slider is not None and self.slider[0] > 0


KAPPA = Parameter(
    name="kappa",
    help="Precision: the higher it is, the narrower each peak. It moves no weight between peaks.",
    link="log",
    start=math.exp(2),
    slider=(math.exp(-1), math.exp(5)),
    bounds=(1e-3, 1e5),
    prior="normal(2, 1)",
    sharpens=1.0,
)

BIAS = Parameter(
    name="bias",
    help="Response bias, in radians: it turns every peak by the same angle.",
    link="identity",
    start=0.0,
    slider=None,
    bounds=(-math.pi, math.pi),
    prior="normal(0, 0.5)",
    effect_prior="normal(0, 0.5)",
    fixed=0.0,
)


def share(name: str, help: str, start: float) -> Parameter:
    """The probability of one kind of response."""
    return Parameter(
        name=name,
        help=help,
        link="share",
        start=start,
        slider=(0.0, 1.0),
        bounds=(1e-8, 1 - 1e-8),
        prior="logistic(0, 1)",
        effect_prior="normal(0, 2.5)",
    )
