"""The predictions for one explorer state, cached so that a frame computes only what changed."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from imm.app.explore.state import Setting, State, start_setting
from imm.app.handoffs import Observed
from imm.arrays import Floats, Ints
from imm.circular import NEAR
from imm.display import MAX_SET_SIZE, Display, equidistant
from imm.models.diffusion.time_curves import Timing
from imm.models.error_curves import Prediction, stacked
from imm.models.mechanism import Mechanism
from imm.models.observations import Displays, Responses
from imm.models.registry import model_named
from imm.models.resources.swaps import SWAP

_EVERY_SET_SIZE = stacked([equidistant(size) for size in range(1, MAX_SET_SIZE + 1)])
_MOST_DISPLAYS = 400  # of someone's trials, when averaging the model over them


@lru_cache(maxsize=2)
def _alone(display: Display) -> Displays:
    return stacked([display])


class Outlook:
    """What a setting predicts, on its own display or on those of someone's trials."""

    def __init__(self, setting: Setting, displays: Displays | None = None) -> None:
        self.setting, self.values, self.mixes = setting, setting.values, setting.model.mixes
        shown = _alone(setting.display) if displays is None else displays
        self.prediction = Prediction(setting.model, setting.values, shown)
        self.weights = self.prediction.weights()

    @cached_property
    def curve(self) -> tuple[Floats, Floats]:
        return self.prediction.curve()

    @cached_property
    def within(self) -> float:
        return float(self.prediction.shares_within(NEAR).mean())

    @cached_property
    def timing(self) -> Timing:
        return Timing(self.prediction, self.setting.values)

    def peak_within(self) -> float:
        return self.prediction.peak_within(NEAR)

    def nearest(self) -> float | None:
        return min(self.setting.display.distances()[1:], default=None)

    def mean_time(self, source: str | None = None) -> float:
        return self.timing.mean(source) if source else self.timing.overall_mean()


outlook = lru_cache(maxsize=8)(Outlook)


@lru_cache(maxsize=8)
def across_set_size(
    model_name: str, numbers: tuple[float, ...], collapse_form: str | None = None
) -> tuple[Floats, Floats]:
    model = model_named(model_name, collapse_form)
    prediction = Prediction(model, dict(zip(model.names, numbers, strict=True)), _EVERY_SET_SIZE)
    return prediction.target_weights(), prediction.shares_within(NEAR)


@lru_cache(maxsize=2)
def _uniforms(seed: int, trials: int) -> Floats:
    """Drawn trial by trial, so more trials add to the sample and leave the first ones alone."""
    return np.random.default_rng(seed).random((trials, 3)).T.copy()


@dataclass(frozen=True)
class Comparison:
    """Some trials, and what the model expects of them."""

    title: str
    expected: Outlook
    responses: Responses
    period: int = 360


class Scene:
    def __init__(self, state: State) -> None:
        self.state, setting = state, state.setting
        self.now = outlook(setting)
        self.baseline = setting.model.start_label
        self.outlooks = {
            "now": self.now,
            self.baseline: outlook(start_setting(setting.model_name, setting.display)),
        }
        if state.pinned:
            self.outlooks["pinned"] = outlook(state.pinned)
        self.trials: dict[str, Comparison] = {}
        if state.simulate:
            self.trials["sample"] = Comparison("Sample", self.now, self._sample())
        if state.observed and len(rows := self._observed_rows(state.observed)):
            self.trials["data"] = self._observed(state.observed, rows)

    @cached_property
    def mechanism(self) -> Mechanism | None:
        setting = self.state.setting
        return setting.model.mechanism(setting.values, setting.display.set_size, self.state.seed)

    def _sample(self) -> Responses:
        uniforms = _uniforms(self.state.seed, self.state.trials)
        picked, errors = self.now.prediction.sample(uniforms)
        timed = self.state.setting.model.uses_times
        return Responses(
            errors, self.now.timing.sample(picked, errors, uniforms[2]) if timed else None
        )

    def _observed_rows(self, observed: Observed) -> Ints:
        return np.flatnonzero(observed.displays.set_size == self.state.setting.display.set_size)

    def _observed(self, observed: Observed, rows: Ints) -> Comparison:
        setting = self.state.setting
        model, others = setting.model, setting.display.set_size - 1
        shown = observed.displays.take(rows[:: -(-len(rows) // _MOST_DISPLAYS)])
        swaps = model.uses_colours or bool(setting.values.get(SWAP.name))
        lacks_colours = swaps and shown.colours.shape[1] < others
        lacks_distances = model.uses_distances and shown.distances is None and others > 0
        expected = self.now if lacks_colours or lacks_distances else Outlook(setting, shown)
        return Comparison("Data", expected, observed.responses.take(rows), observed.period)
