"""Models in which evidence diffuses from the centre of a disc until it reaches the rim.

The place where it arrives is the response, and the time that it took, plus ndt, is the response
time. A subclass says how often evidence drifts towards each item, or not at all.
"""

from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Flags, Floats
from imm.circular import wrap
from imm.errors import InputError
from imm.models.contaminants import Spans
from imm.models.diffusion.blocks import DiffusionLikelihood
from imm.models.diffusion.course import course
from imm.models.diffusion.decision_times import Collapse, draw_collapsing
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.live import Live, near_errors, number
from imm.models.mixtures.weights import WeightedModel
from imm.models.model import GUESS, Components, Values
from imm.models.numerics.collapse import FORMS, form_named
from imm.models.numerics.decision_time import draw_decision_times
from imm.models.observations import Displays, Responses
from imm.models.parameter import BIAS, Parameter


def _mean_time(now: Live) -> str:
    return f"Mean response time is {now.mean_time():.2f} s."


def _mean_times(now: Live) -> str:
    memory, guess = now.mean_time("memory"), now.mean_time("guess")
    both = f"Mean time: memory {memory:.2f} s, guess {guess:.2f} s."
    return both if now.mixes else _mean_time(now)


def _concentration(now: Live) -> str:
    kappa = number(now.values["threshold"] * now.values["drift"])
    return f"kappa = threshold × drift = {kappa}{' at first' * bool(now.values['collapse'])}."


def _late_errors(now: Live) -> str:
    return near_errors(now) if now.values["collapse"] else "At 0 it stays where it is."


PROCESS = (
    Parameter(
        name="threshold",
        help="Caution: how far evidence must travel. More makes responses slower and more precise.",
        link="log",
        start=1.5,
        slider=(0.3, 5.0),
        bounds=(0.01, 50.0),
        prior="normal(0.4, 0.75)",
        live=_mean_times,
        example=1.6,
        effect_prior="normal(0, 0.5)",
    ),
    Parameter(
        name="ndt",
        help="Non-decision time, in seconds: seeing the cue and moving. It delays every response.",
        link="log",
        start=0.3,
        slider=(0.0, 1.0),
        bounds=(1e-3, 100.0),
        prior="normal(-1.2, 0.75)",
        live=_mean_time,
        effect_prior="normal(0, 0.5)",
    ),
    Parameter(
        name="drift",
        help="The strength of the memory. More makes responses faster and more precise.",
        link="log",
        start=2.5,
        slider=(0.0, 8.0),
        bounds=(1e-3, 200.0),
        prior="normal(1, 0.75)",
        usually_varies=True,
        live=_concentration,
        example=3.0,
        effect_prior="normal(0, 0.5)",
    ),
    replace(
        BIAS,
        name="drift_angle",
        help="Bias, in radians: how far to one side of its item the evidence drifts.",
        fixed=None,
    ),
)

COLLAPSE = Parameter(
    name="collapse",
    help="Urgency: how fast the threshold shrinks, per second. Late responses get less precise.",
    link="log",
    start=0.0,
    slider=(0.0, 2.0),
    bounds=(1e-4, 100.0),
    prior="normal(-1.2, 1.25)",
    fixed=0.0,
    live=_late_errors,
    effect_prior="normal(0, 0.5)",
)

NOISE = (
    Parameter(
        name="drift_sd",
        help="How much a memory's drift varies between trials: its SD along and across its path.",
        link="log",
        start=0.0,
        slider=None,
        bounds=(1e-3, 50.0),
        prior="normal(-0.7, 1)",
        fixed=0.0,
    ),
    Parameter(
        name="ndt_range",
        help="Non-decision time is uniform from ndt to ndt plus this many seconds.",
        link="log",
        start=0.0,
        slider=None,
        bounds=(1e-4, 10.0),
        prior="normal(-2.3, 1)",
        fixed=0.0,
    ),
    Parameter(
        name="p_contaminant",
        help="The share of trials that are fast guesses or, rarely, lapses, at any angle.",
        link="logit",
        start=0.0,
        slider=None,
        bounds=(1e-6, 1 - 1e-6),
        prior="normal(-5, 1.5)",
        replaced_by="p_outlier",
        nuisance=True,
    ),
    Parameter(
        name="p_outlier",
        help="The share of trials that are uniform in angle and over the observed range of times.",
        link="logit",
        start=0.0,
        slider=None,
        bounds=(1e-6, 1 - 1e-6),
        prior="normal(-4, 1.5)",
        fixed=0.0,
        nuisance=True,
    ),
)

_MOST_ABSORBED = 0.15  # more contaminants than this shift the quantile that limits their times


class Diffusion(WeightedModel):
    family = "Diffusion"
    uses_times = True
    von_mises = False
    collapse_form = "linear"

    def with_collapse_form(self, name: str) -> "Diffusion":
        return self if form_named(name).name == self.collapse_form else _collapsing(self, name)

    def complete(self, values: Values) -> dict[str, Floats]:
        return super().complete({"drift_angle": 0.0, "p_contaminant": 0.0, **values})

    def check(self, values: Values) -> None:
        super().check(values)
        if not np.all(np.greater(values.get("threshold", 1), 0)):
            raise InputError("threshold must be above 0.")

    def absorbers(self, free: Collection[str]) -> list[str]:
        if "p_contaminant" not in free or "p_outlier" in free:
            return []
        movable = ("threshold", "ndt", "drift", "p_guess", "collapse", "p_contaminant")
        return [name for name in movable if name in free]

    def swamped(self, typical: Mapping[str, Floats]) -> Flags:
        # Fast guesses that are not absorbed pull ndt to 0.
        limit = np.where(typical["ndt"] < 0.05, _MOST_ABSORBED / 3, _MOST_ABSORBED)
        return typical["p_contaminant"] > limit

    def components(self, values: Values, displays: Displays) -> Components:
        v = self.complete(values)
        mix = self.mix(v, displays.set_size.astype(np.float64))
        mix.kappa = v["threshold"] * v["drift"]
        parts = mix.components(displays, v["drift_angle"], self.swaps(v), second=False)
        return replace(parts, drifts=parts.kappas / v["threshold"][..., None])

    def log_peak(self, offset: Floats, kappa: ArrayLike, values: Values) -> Floats:
        """Under a collapse, a peak is a blend of those at each moment's radius."""
        height = super().log_peak(offset, kappa, values)
        if not values.get("collapse"):
            return height
        numbers = np.array([values[name] for name in ("threshold", "collapse", "drift")])
        return course(FORMS[self.collapse_form], *numbers.tolist()).log_peak(height)

    def simulate(
        self,
        values: Values,
        displays: Displays,
        rng: np.random.Generator,
        spans: Spans | None = None,
    ) -> Responses:
        """Contaminants and outliers fall within `spans`, or else within the simulated times."""
        v, count = self.complete(values), len(displays)
        parts = self.components(values, displays)
        chosen = parts.choose(rng)
        remembered = parts.items[chosen[1]] != GUESS
        error, decision = self._decide(v, remembered, parts.centres[chosen], rng)
        rt = v["ndt"] + decision
        if v["ndt_range"].any():
            rt += v["ndt_range"] * rng.random(count)
        strays = {"p_contaminant": Spans.draw_contaminants, "p_outlier": Spans.draw_outliers}
        for name, draw in strays.items():
            if count and v[name].any():
                spans = spans or Spans.of(rt)
                stray = rng.random(count) < v[name]
                error[stray] = rng.uniform(-np.pi, np.pi, stray.sum())
                rt[stray] = draw(spans.take(stray), rng)
        return Responses(wrap(error), rt)

    def _decide(
        self, v: Mapping[str, Floats], remembered: Flags, angle: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Where and when the evidence arrives."""
        threshold, drift, sd = v["threshold"], v["drift"] * remembered, v["drift_sd"] * remembered
        if v["collapse"].any() and len(drift):
            each = np.broadcast_arrays(threshold, v["collapse"], drift, sd)
            time, kappa = draw_collapsing(Collapse.of(FORMS[self.collapse_form], *each), rng)
            return angle + rng.vonmises(0.0, kappa), time * threshold**2
        if v["drift_sd"].any():
            along, across = rng.standard_normal((2, len(drift))) * sd
            along += drift
            drift, angle = np.hypot(along, across), angle + np.arctan2(across, along)
        # Given the drift, the two are independent.
        error = angle + rng.vonmises(0.0, threshold * drift)
        return error, draw_decision_times(threshold, drift, rng)

    def likelihood(self, displays: Displays, responses: Responses, cells: CellIndex) -> Likelihood:
        if responses.rt is None:
            raise InputError(f"{self.name} needs response times. Name their column as rt.")
        if self.uses_distances and displays.distances is None and displays.set_size.max() > 1:
            raise InputError(f"{self.name} needs the distance of each non-target from the cue.")
        return DiffusionLikelihood(self, displays, responses, cells, FORMS[self.collapse_form])


@cache
def _collapsing(model: Diffusion, form: str) -> Diffusion:
    changed = copy(model)
    changed.collapse_form = form
    return changed
