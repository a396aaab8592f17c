"""Which panels a scene has, and what each is given to draw."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from imm.app.explore.scene import Scene, across_set_size
from imm.arrays import Floats
from imm.plots.live.across import Across, AcrossPanel, WithinPanel
from imm.plots.live.errors import CurvePanel, ErrorPanel, Errors
from imm.plots.live.mechanism import PANELS, series_of
from imm.plots.live.panel import Panel, nice_limit
from imm.plots.live.times import JointPanel, Paths, PathsPanel, Times, TimesPanel
from imm.plots.theme import Theme, figure_bytes

_WALKS, _WALK_STEPS = 10, 140


class Drawn(NamedTuple):
    """`data` is called only if `depends_on` differs from that of the picture on show."""

    kind: type[Panel[Any]]
    series: tuple[str, ...]
    depends_on: object
    data: Callable[[], Any]

    def file(self, kind: str, theme: Theme, width: int, pixel_ratio: float = 3) -> bytes:
        panel = self.kind(theme, width, 1, self.series)
        panel.show(self.data())
        return figure_bytes(panel.figure, kind, pixel_ratio)


def figures_of(scene: Scene) -> dict[str, Drawn]:
    state, compared = scene.state, tuple(scene.outlooks)
    everything = (
        state.setting,
        state.pinned,
        state.simulate,
        state.trials,
        state.seed,
        state.observed,
    )
    settings = [
        (o.setting.model_name, o.setting.numbers, o.setting.collapse_form)
        for o in scene.outlooks.values()
    ]
    size = state.setting.display.set_size
    fitted = ("model for data",) if _has_own_curve(scene) else ()
    mixes = scene.now.mixes
    sources = ("memory", "guess") if mixes else ("memory",)
    figures = {
        "errors": Drawn(
            ErrorPanel if mixes else CurvePanel,
            (*compared, *scene.trials, *fitted),
            everything,
            lambda: _errors(scene),
        ),
        "across": Drawn(
            AcrossPanel if mixes else WithinPanel,
            compared,
            (settings, size),
            lambda: Across(
                size, {n: across_set_size(*s) for n, s in zip(compared, settings, strict=True)}
            ),
        ),
    }
    if picture := scene.mechanism:
        figures["mechanism"] = Drawn(
            PANELS[picture.axis],
            series_of(picture),
            (settings[0], size, state.seed),
            lambda: picture,
        )
    if state.setting.model.uses_times:
        times = lru_cache(lambda: _times(scene))
        figures["paths"] = Drawn(
            PathsPanel, sources, (state.setting, state.seed), lambda: _paths(scene)
        )
        figures["times"] = Drawn(TimesPanel, sources, everything, times)
        figures["joint"] = Drawn(JointPanel, sources, everything, times)
    return figures


def _has_own_curve(scene: Scene) -> bool:
    """Someone's trials each had other colours, so the display's curve is not the one for them."""
    data = scene.trials.get("data")
    if data is None or data.expected is scene.now:
        return False
    return bool(data.expected.prediction.components.items.max() > 0)


def _errors(scene: Scene) -> Errors:
    curves = {name: outlook.curve for name, outlook in scene.outlooks.items()}
    if _has_own_curve(scene):
        curves["model for data"] = scene.trials["data"].expected.curve
    return Errors(
        scene.state.setting.display.colours,
        curves,
        {name: trials.responses.error for name, trials in scene.trials.items()},
        {
            name: ((o.weights * o.mixes).tolist(), o.setting.display.colours)
            for name, o in scene.outlooks.items()
        },
    )


@lru_cache(maxsize=1)
def _noise(seed: int) -> Floats:
    return np.random.default_rng(seed).standard_normal((_WALKS, _WALK_STEPS, 2)).cumsum(axis=1)


def _paths(scene: Scene) -> Paths:
    walks = scene.now.timing.walks(_noise(scene.state.seed))
    return Paths(scene.state.setting.display.colours, walks, scene.now.timing.usual_radius)


def _times(scene: Scene) -> Times:
    timing, pinned = scene.now.timing, scene.outlooks.get("pinned")
    limit = nice_limit(timing.late())
    errors, total = scene.now.curve
    flat = np.full(len(errors), 1 / (2 * np.pi))
    guessing = timing.weights.get("guess", 0.0)
    by_error = {"guess": flat}
    if "memory" in timing.weights:
        by_error["memory"] = np.maximum(total - guessing * flat, 0) / timing.weights["memory"]
    return Times(
        limit,
        {source: (timing.times, density) for source, density in timing.densities.items()},
        {source: (errors[::2], density[::2]) for source, density in by_error.items()},
        (timing.times, timing.total),
        (pinned.timing.times, pinned.timing.total)
        if pinned and pinned.setting.model.uses_times
        else None,
        {
            n: (t.responses.error, t.responses.rt)
            for n, t in scene.trials.items()
            if t.responses.rt is not None
        },
        timing.joint(errors[::2]),
    )
