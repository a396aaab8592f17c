"""What a model says about each of its parameters."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias, get_args

from imm.errors import InputError
from imm.models.live import Live, near_errors, peak_width

# A model's "share" parameters and the remainder add up to 1. Each is a log-odds against that
# remainder, so one share alone has the logit link.
Link: TypeAlias = Literal["log", "identity", "logit", "share"]
_USUAL = (-math.inf, math.inf)  # stands for the bounds that suit the link and the start


@dataclass(frozen=True)
class Parameter:
    """One parameter of a `Model`. Numbers are on the natural scale, and priors on the link scale.

    Parameters
    ----------
    name : str
        Its name in formulas and tables, of letters, digits and underscores.
    link : {"log", "logit", "share", "identity"}
        For a value above 0, a probability, one of several probabilities that add up to at most 1,
        or any number.
    start : float
        A typical value. Searches start there, and a plan takes it as the truth by default.
    help : str, optional
        What it means, in a sentence.
    slider : (float, float), optional
        Its range in the explorer, which shows built-in models only.
    bounds : (float, float), optional
        Of a maximum-likelihood search. By default `start` divided and multiplied by 10,000 (log),
        1e-8 from 0 and 1 (logit, share), or `start` ± 100 times its size, taken as at least 1
        (identity). ``(-np.pi, np.pi)`` makes it an angle.
    prior : str, optional
        Of an intercept, or of each cell under ``0 +``. By default ``logistic(0, 1)`` for a
        probability, and else normal around `start`, with an SD of 1 (identity: its size, if more).
    effect_prior : str, default "normal(0, 1)"
        Of slopes and contrasts.
    fixed : float, optional
        It is held at this value unless a fit gives it a formula.
    without_non_targets : float, optional
        Its value where set size 1 cannot inform it. It needs a model with `components`.
    nuisance : bool, default False
        Whether ending at a bound is an ordinary result that needs no warning.
    sharpens : float, default 0
        A peak's 1 / SD² per unit of it: 1 for a von Mises concentration. Intervals then have no
        upper limit where a wheel is too coarse to show one.
    knee : float, default 0.1
        Below this share of `start`, a search treats a log link as linear.
    reciprocal : bool, default False
        Whether `knee` is of its reciprocal, in which the likelihood has a gradient even at 0.
    concentration : bool, default False
        Whether it is the concentration of a von Mises peak. Tables then show its circular SD.
    usually_varies : bool, default False
        Whether the usual analysis, on the Fit page and in plans, estimates it in each condition.
    per_distance : bool, default False
        Whether it is a rate per unit of distance, so that its starts follow the data's unit.
    live : callable, optional
        The explorer's sentence on its present value. By default the share of errors within ±20°.
    absorbed : str, optional
        The note for a fit that holds it at set size 1, where other parameters take its part.
    set_size_power_of : str, optional
        For a power of the set size: the parameter that it scales. Where the trials cannot tell the
        two apart, a fit holds the power at 0.
    replaced_by : str, optional
        For the default share of stray trials: the parameter of the user's own rule for them.
    example : float, optional
        The truth in tests of the model. By default `start`.
    plausible : (float, float), optional
        From poor to very good performance, for benchmarks. A share's is of what earlier ones leave.

    Examples
    --------
    >>> import imm
    >>> imm.Parameter("kappa", link="log", start=10).bounds
    (0.001, 100000.0)
    """

    name: str
    _: KW_ONLY
    help: str = ""
    link: Link
    start: float
    slider: tuple[float, float] | None = None
    bounds: tuple[float, float] = _USUAL
    prior: str = ""
    effect_prior: str = "normal(0, 1)"
    fixed: float | None = None
    without_non_targets: float | None = None
    nuisance: bool = False
    sharpens: float = 0.0
    knee: float = 0.1
    reciprocal: bool = False
    concentration: bool = False
    usually_varies: bool = False
    per_distance: bool = False
    live: Callable[[Live], str] = near_errors
    absorbed: str = ""
    set_size_power_of: str = ""
    replaced_by: str = ""
    example: float | None = None
    plausible: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.link not in get_args(Link):
            raise InputError(f"The link of {self.name} must be one of {', '.join(get_args(Link))}.")
        start, (least, most) = self.start, self.valid
        if self.link == "log":
            centre = math.log(start) if start > 0 else 0
            usual, prior = (start / 1e4, start * 1e4), f"normal({centre:.3g}, 1)"
        elif self.link == "identity":
            size = max(abs(start), 1)
            usual, prior = (start - 100 * size, start + 100 * size), f"normal({start:g}, {size:g})"
        else:
            usual, prior = (1e-8, 1 - 1e-8), "logistic(0, 1)"
        low, high = usual if self.bounds is _USUAL else map(float, self.bounds)
        is_off = start in (0, math.inf) and (self.fixed == start or self.nuisance)
        if not (least < low < high < most and (low <= start <= high or is_off)):
            raise InputError(
                f"With the {self.link} link, {self.name} needs a start within its bounds, and "
                f"both must lie above {least:g} and below {most:g}."
            )
        object.__setattr__(self, "bounds", (low, high))
        object.__setattr__(self, "prior", self.prior or prior)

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
    def is_swap_share(self) -> bool:
        """Whether it is a probability of reporting a non-target, which set size 1 drops."""
        return self.link == "share" and self.without_non_targets == 0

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
    concentration=True,
    usually_varies=True,
    live=peak_width,
    example=8.0,
    plausible=(1.5, 40),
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
    example=0.15,
)


def share(name: str, help: str, start: float, **more: Any) -> Parameter:
    """The probability of one kind of response."""
    return Parameter(
        name=name,
        help=help,
        link="share",
        start=start,
        slider=(0.0, 1.0),
        effect_prior="normal(0, 2.5)",
        usually_varies=True,
        **more,
    )
