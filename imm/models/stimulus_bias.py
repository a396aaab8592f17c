"""Bias that depends on the stimulus, for any model: harmonics of the target, and serial dependence.

Each term adds parameters to the model, and turns every peak of a trial by

    harmonics:  the sum over k of s_k sin(k θ) + c_k cos(k θ),  θ the target
    serial:     a sqrt(2e) w D exp(-(w D)²),  D the previous target or response minus this target

So a trial's likelihood is the plain model's, at the error less that turn.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, SupportsIndex, cast

import numpy as np

from imm.arrays import Floats
from imm.circular import wrap
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.model import Model, Values
from imm.models.observations import Displays, Responses
from imm.models.parameter import Parameter

# The columns of `Displays.context`.
TARGET, PREVIOUS = 0, {"target": 1, "response": 2}
MOST_HARMONICS = 8
_PEAK = math.sqrt(2 * math.e)
_NUDGE = 3e-7  # radians, of the difference that gives each trial's gradient in its turn


def _angle(name: str, help: str) -> Parameter:
    prior = "normal(0, 0.2)"
    bounds = (-math.pi, math.pi)
    return Parameter(
        name, help=help, link="identity", start=0.0, bounds=bounds, prior=prior, effect_prior=prior
    )


@dataclass(frozen=True)
class Harmonics:
    count: int
    column = TARGET

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(
            _angle(f"bias_{wave}{k}", f"The bias that goes with {wave}({k} × target), in radians.")
            for k in range(1, self.count + 1)
            for wave in ("sin", "cos")
        )

    def turn(self, v: Floats, target: Floats) -> tuple[Floats, Floats]:
        """Each trial's turn, and its gradient. `v` has a row per parameter."""
        angles = np.arange(1, self.count + 1)[:, None] * target
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(-1, len(target))
        return (v * waves).sum(axis=0), waves


@dataclass(frozen=True)
class Serial:
    previous: str  # "target" or "response"

    @property
    def column(self) -> int:
        return PREVIOUS[self.previous]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        name = f"serial_{self.previous}"
        return (
            _angle(name, f"The greatest pull towards the previous {self.previous}, in radians."),
            Parameter(
                f"{name}_w",
                help="How narrow that pull is: it peaks at a difference of 0.707 / w radians.",
                link="log",
                start=1.2,
                bounds=(0.15, 5.0),
                prior="normal(0.2, 0.5)",
                effect_prior="normal(0, 0.3)",
            ),
        )

    def turn(self, v: Floats, difference: Floats) -> tuple[Floats, Floats]:
        peak, scaled = v[0], v[1] * difference
        bell = _PEAK * np.exp(-(scaled**2))
        by_width = peak * difference * bell * (1 - 2 * scaled**2)
        return peak * scaled * bell, np.array([scaled * bell, by_width])


BiasTerm = Harmonics | Serial


class WithStimulusBias(Model):
    """Mixed into a model's class. The terms' parameters follow the plain model's."""

    plain: Model
    terms: tuple[BiasTerm, ...]
    log_density = Model.log_density  # by way of the likelihood: a model's own knows no turn

    @property
    def widths(self) -> Mapping[str, str]:
        pairs = (term.parameters for term in self.terms if isinstance(term, Serial))
        return {height.name: width.name for height, width in pairs}

    def turn(self, values: Values, displays: Displays) -> tuple[Floats, Floats]:
        """Each trial's turn, and its gradient in the terms' parameters."""
        # A trial with none before it has no pull, as at a difference of 0.
        context, turns, gradients = np.nan_to_num(np.asarray(displays.context)), [], []
        for term in self.terms:
            own = [np.broadcast_to(values[p.name], len(displays)) for p in term.parameters]
            turn, gradient = term.turn(np.array(own, np.float64), context[:, term.column])
            turns.append(turn)
            gradients.append(gradient)
        return np.sum(turns, axis=0), np.concatenate(gradients)

    def simulate(
        self, values: Values, displays: Displays, rng: np.random.Generator, *more: Any
    ) -> Responses:
        own = {name: values[name] for name in self.plain.names if name in values}
        responses = self.plain.simulate(own, displays, rng, *more)
        if displays.context is None:
            return responses
        return replace(responses, error=wrap(responses.error + self.turn(values, displays)[0]))

    def likelihood(self, displays: Displays, responses: Responses, cells: CellIndex) -> Likelihood:
        return _Turned(self, displays, responses, cells)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return with_bias_terms, (self.plain, self.terms)


@cache
def with_bias_terms(plain: Model, terms: tuple[BiasTerm, ...]) -> Model:
    """The model with these terms' parameters added."""
    if not terms:
        return plain
    model = cast(
        WithStimulusBias, object.__new__(type("Biased", (WithStimulusBias, type(plain)), {}))
    )
    vars(model).update({key: value for key, value in vars(plain).items() if key != "names"})
    model.plain, model.terms = plain, terms
    model.parameters = (*plain.parameters, *(p for term in terms for p in term.parameters))
    return model


class _Turned(Likelihood):
    """Prepares the plain likelihood afresh at each evaluation, since the errors move."""

    def __init__(
        self, model: WithStimulusBias, displays: Displays, responses: Responses, cells: CellIndex
    ) -> None:
        self._model, self._displays = model, displays
        self._responses, self._cells = responses, cells
        self._rows = len(model.plain.names)
        self._counts: Floats | None = None

    def _turn(self, values: Floats) -> tuple[Floats, Floats]:
        named = zip(self._model.names[self._rows :], values[self._rows :], strict=True)
        per_trial: Mapping[str, Floats] = {name: row[self._cells.of_trial] for name, row in named}
        return self._model.turn(per_trial, self._displays)

    def _plain(self, turn: Floats | float) -> Likelihood:
        responses = replace(self._responses, error=wrap(self._responses.error - turn))
        return self._model.plain.likelihood(self._displays, responses, self._cells)

    @np.errstate(all="ignore")
    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        own, (turn, by_term), cells = values[: self._rows], self._turn(values), self._cells
        plain = self._plain(turn)
        by_turn = (self._plain(turn + _NUDGE).pointwise(own) - plain.pointwise(own)) / _NUDGE
        if self._counts is not None:
            plain.weigh(self._counts)
            by_turn *= self._counts
        loglik, gradient = plain(own)
        more = [np.bincount(cells.of_trial, row, cells.count) for row in by_term * by_turn]
        return loglik, np.vstack([gradient, *more])

    def pointwise(self, values: Floats) -> Floats:
        return self._plain(self._turn(values)[0]).pointwise(values[: self._rows])

    def weigh(self, counts: Floats) -> None:
        self._counts = counts

    def starts(self) -> list[dict[str, Floats | float]]:
        return self._plain(0.0).starts()

    def restarts(self, best: Floats) -> list[Floats]:
        own, terms = best[: self._rows], best[self._rows :]
        found = [np.vstack([each, terms]) for each in self._plain(0.0).restarts(own)]
        # A weak pull has optima at several widths.
        widths = [p.link == "log" for p in self._model.parameters[self._rows :]]
        for width in (0.5, 3.0) if any(widths) else ():
            found.append(np.vstack([own, np.where(np.c_[widths], width, terms)]))
        return found

    def outliers(self, values: Floats) -> Floats | None:
        return self._plain(self._turn(values)[0]).outliers(values[: self._rows])
