"""The likelihood of responses on a wheel with a limited number of options.

A response stands for its option's whole arc. On a coarse wheel its likelihood is therefore the
density's mean over that arc: the option's probability divided by the step. With nodes x_j and
weights w_j, that is L = Σ w_j f(x_j), and the gradient of log L is the sum of the gradients of
log f(x_j), each counted w_j f(x_j) / L times. So any model's own likelihood gives both.

No wheel can show a peak much narrower than its step. Past that sharpness the likelihood is held
level, and so an interval that reaches it has no upper limit.
"""

from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from imm.arrays import Floats, Ints
from imm.circular import TAU, wrap
from imm.models.contaminants import Spans
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.model import Model
from imm.models.observations import Displays, Responses

COARSE = TAU / 179.5  # with a smaller step the density at the option is as good as its mean
# How many nodes each trial has, then each node's distance from its option, and its weight.
_Rule: TypeAlias = tuple[Ints, Floats, Floats]


def likelihood_on_wheel(
    model: Model, displays: Displays, responses: Responses, cells: CellIndex
) -> Likelihood:
    """The model's likelihood, allowing for the steps that the responses came in."""
    if responses.step is None:
        return model.likelihood(displays, responses, cells)
    nodes = _node_counts(responses.step)
    if nodes.max() > 1:
        step, apart = responses.step, model.corners_apart
        rule = _even_rule(step, apart) if apart else _gauss_rule(step, nodes)
        inner: Likelihood = _OverArcs(model, displays, responses, cells, rule)
    else:
        inner = model.likelihood(displays, responses, cells)
    narrowest = np.full(cells.count, np.inf)
    np.minimum.at(narrowest, cells.of_trial, responses.step / np.maximum(nodes, 2))
    sharpening = np.array([parameter.sharpens for parameter in model.parameters])
    with np.errstate(divide="ignore", invalid="ignore"):
        ceilings = 1 / np.outer(sharpening, narrowest**2)
    return _Blunted(inner, np.where(np.isnan(ceilings), np.inf, ceilings))


def on_wheel_of(observed: Responses, simulated: Responses) -> Responses:
    """Simulated responses, each moved to the nearest option of its own trial's wheel."""
    if observed.step is None:
        return simulated
    coarse = (observed.step > COARSE) & ~np.isnan(observed.error)
    step, option = observed.step[coarse], observed.error[coarse]
    error = simulated.error.copy()
    error[coarse] = wrap(option + step * np.round((error[coarse] - option) / step))
    return replace(simulated, error=error, step=observed.step)


def _node_counts(step: Floats) -> Ints:
    """Enough to integrate a peak whose SD is the step over the count."""
    counts = np.clip(2 * np.ceil(step / 0.1), np.where(step > TAU / 50, 8, 4), 16)
    return np.where(step > COARSE, counts, 1).astype(np.intp)


def _gauss_rule(step: Floats, nodes: Ints) -> _Rule:
    places, weights = np.empty((2, nodes.sum()))
    for count in np.unique(nodes).tolist():
        own = nodes.repeat(nodes) == count
        rule = np.polynomial.legendre.leggauss(count)
        places[own], weights[own] = np.tile(rule, own.sum() // count) / 2
    return nodes, places * step.repeat(nodes), weights


def _even_rule(step: Floats, apart: float) -> _Rule:
    """For a density that is a broken line. Nodes as far apart as its corners miss no mass."""
    nodes = np.where(step > COARSE, np.ceil(step / apart - 1e-6), 1).astype(np.intp)
    middles = nodes.cumsum() - (nodes + 1) / 2
    places = (np.arange(nodes.sum()) - middles.repeat(nodes)) * apart
    widths = np.minimum(apart, (step.repeat(nodes) + apart) / 2 - abs(places))
    return nodes, places, widths / np.add.reduceat(widths, nodes.cumsum() - nodes).repeat(nodes)


class _OverArcs(Likelihood):
    """Each trial becomes one trial for each node on its arc."""

    def __init__(
        self, model: Model, displays: Displays, responses: Responses, cells: CellIndex, rule: _Rule
    ) -> None:
        nodes, places, self._weights = rule
        if model.uses_times and cells.spans is None:
            group = None if cells.group is None else cells.group[cells.of_trial]
            cells = replace(cells, spans=Spans.of(responses.durations, group))
        self._prepared, self._cells, self._nodes = (model, displays, responses), cells, nodes
        self._first = nodes.cumsum() - nodes
        trial = np.arange(len(nodes)).repeat(nodes)
        many = responses.take(trial)
        self._at_nodes = model.likelihood(
            displays.take(trial),
            replace(many, error=wrap(many.error + places)),
            replace(
                cells, of_trial=cells.of_trial[trial], spans=cells.spans and cells.spans.take(trial)
            ),
        )
        self._counts = np.ones(len(nodes))

    @cached_property
    def _at_options(self) -> Likelihood:
        model, displays, responses = self._prepared
        return model.likelihood(displays, responses, self._cells)

    @np.errstate(all="ignore")
    def _integrated(self, values: Floats) -> tuple[Floats, Floats]:
        """Each trial's log-likelihood, and each node's share of its trial's."""
        logs = np.maximum(self._at_nodes.pointwise(values), -1e300)
        top = np.maximum.reduceat(logs, self._first)
        masses = self._weights * np.exp(logs - top.repeat(self._nodes))
        totals = np.add.reduceat(masses, self._first)
        return top + np.log(totals), masses / totals.repeat(self._nodes)

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        logs, shares = self._integrated(values)
        self._at_nodes.weigh(shares * self._counts.repeat(self._nodes))
        loglik = np.bincount(self._cells.of_trial, logs * self._counts, self._cells.count)
        return np.asarray(loglik, np.float64), self._at_nodes(values)[1]

    def pointwise(self, values: Floats) -> Floats:
        return self._integrated(values)[0]

    def weigh(self, counts: Floats) -> None:
        self._counts = counts

    def starts(self) -> list[dict[str, Floats | float]]:
        return self._at_options.starts()

    def restarts(self, best: Floats) -> list[Floats]:
        return self._at_options.restarts(best)

    def outliers(self, values: Floats) -> Floats | None:
        if (chances := self._at_nodes.outliers(values)) is None:
            return None
        return np.add.reduceat(chances * self._integrated(values)[1], self._first)


class _Blunted(Likelihood):
    """Values above their ceilings count as the ceilings."""

    def __init__(self, inner: Likelihood, ceilings: Floats) -> None:
        self._inner, self._ceilings = inner, ceilings

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        loglik, gradient = self._inner(np.minimum(values, self._ceilings))
        return loglik, np.where(values > self._ceilings, 0, gradient)

    def pointwise(self, values: Floats) -> Floats:
        return self._inner.pointwise(np.minimum(values, self._ceilings))

    def weigh(self, counts: Floats) -> None:
        self._inner.weigh(counts)

    def starts(self) -> list[dict[str, Floats | float]]:
        return self._inner.starts()

    def restarts(self, best: Floats) -> list[Floats]:
        return self._inner.restarts(np.minimum(best, self._ceilings))

    def outliers(self, values: Floats) -> Floats | None:
        return self._inner.outliers(np.minimum(values, self._ceilings))
