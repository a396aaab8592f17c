import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from imm.display import equidistant, spaced
from imm.models.diffusion.time_curves import Timing
from imm.models.error_curves import Prediction, stacked
from imm.models.observations import Responses
from imm.models.registry import MODELS

BAND = math.radians(20)
START = {"c": 1, "a": 1, "s": 1, "kappa": math.exp(2), "b": 1}


def imm_on(display, **changes):
    return Prediction(MODELS["imm"], START | changes, stacked([display]))


def statistics(prediction):
    return (
        prediction.shares_within(BAND)[0],
        prediction.mean_absolute_error(),
        prediction.circular_sd(),
    )


@pytest.mark.parametrize(
    ("size", "target", "guessing", "within", "mean_error", "sd"),
    [
        (1, 0.6667, 0.3333, 0.4676, 41.57, 56.05),
        (2, 0.4947, 0.2473, 0.3470, 72.81, 99.71),
        (4, 0.3096, 0.1548, 0.2176, 79.24, 114.09),
        (5, 0.2587, 0.1293, 0.1847, 80.06, 116.70),
        (8, 0.1730, 0.0865, 0.1523, 81.20, 118.45),
    ],
)
def test_check_values(size, target, guessing, within, mean_error, sd):
    prediction = imm_on(equidistant(size))
    share, *angles = statistics(prediction)
    assert [*prediction.weights()[[0, -1]], share] == pytest.approx(
        [target, guessing, within], abs=5e-5
    )
    assert np.degrees(angles) == pytest.approx([mean_error, sd], abs=5e-3)


@given(st.floats(-3, 7), st.floats(-math.pi, math.pi), st.floats(0, 3))
def test_statistics_agree_with_quadrature(log_kappa, colour, distance):
    kappa, near = math.exp(log_kappa), math.exp(-distance) + 1
    prediction = imm_on(spaced(2, distance).with_colour(1, colour), kappa=kappa)

    def expect(function, limit=math.pi):
        def integrand(x):
            peaks = 2 * math.exp(kappa * (math.cos(x) - 1))
            peaks += near * math.exp(kappa * (math.cos(x - colour) - 1))
            return function(x) * (peaks / special.i0e(kappa) + 1) / (3 + near) / math.tau

        points = [point for point in (0, colour) if abs(point) < limit]
        return integrate.quad(integrand, -limit, limit, points=points, limit=200)[0]

    resultant = math.hypot(expect(math.cos), expect(math.sin))
    expected = expect(lambda x: 1, BAND), expect(abs), math.sqrt(-2 * math.log(resultant))
    assert statistics(prediction) == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"kappa": 0}, (1 / 9, math.pi / 2, math.inf)),
        # So narrow a peak is normal, with SD 1 / sqrt(kappa).
        ({"kappa": 1e6, "a": 0, "b": 0, "s": 1e6}, (1, math.sqrt(2e-6 / math.pi), 1e-3)),
        ({"kappa": 1e6, "c": 1e300, "s": 1e6}, (1, math.sqrt(2e-6 / math.pi), 1e-3)),
        ({"kappa": 1e300, "c": 0, "a": 0}, (1 / 9, math.pi / 2, math.inf)),
    ],
)
def test_extreme_values(changes, expected):
    assert statistics(imm_on(equidistant(4), **changes)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("kappa", [0, 5, 300, 1e6])
def test_the_drawn_curve_reaches_the_top_of_each_peak_and_has_area_one(kappa):
    twins = spaced(3, 0).with_colour(1, 1.2345).with_colour(2, 1.2345)
    errors, density = imm_on(twins, kappa=kappa, b=0).curve()
    assert np.trapezoid(density, errors) == pytest.approx(1, abs=0.01)
    assert density.max() == pytest.approx(
        (2 + (kappa == 0)) / 3 / math.tau / special.i0e(kappa), rel=0.02
    )


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_curve_and_sample_agree_with_the_models_own_simulator(model):
    values = {p.name: p.start if p.slider else p.fixed or 0.0 for p in model.parameters}
    displays = stacked([spaced(5, 0.4).with_colour(1, 2.0)])
    prediction, rng = Prediction(model, values, displays), np.random.default_rng(3)
    simulated = model.simulate(values, displays.take(np.zeros(20_000, dtype=np.intp)), rng)
    errors, density = prediction.curve()
    below = integrate.cumulative_trapezoid(density, errors, initial=0)
    assert stats.kstest(simulated.error, lambda x: np.interp(x, errors, below)).pvalue > 1e-3
    sample = prediction.sample(rng.random((2, 20_000)))[1]
    assert stats.ks_2samp(sample, simulated.error).pvalue > 1e-3


def test_over_many_displays_the_density_is_the_mean_of_theirs():
    rng = np.random.default_rng(0)
    displays = stacked([equidistant(2).with_colour(1, c) for c in rng.uniform(0, 2, 300)])
    model = MODELS["imm"]
    for error in (0.0, 1.0, -2.0):
        exact = np.exp(model.log_density(START, displays, Responses(np.full(300, error)))).mean()
        pooled = Prediction(model, START, displays).density(np.array([error]))
        assert pooled == pytest.approx(exact, rel=2e-3)


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if model.uses_times])
def test_time_curves_samples_and_means_agree_with_the_models_own_simulator(name):
    model = MODELS[name]
    values = {p.name: p.start if p.slider else 0.0 for p in model.parameters}
    displays, rng = stacked([equidistant(3)]), np.random.default_rng(5)
    prediction = Prediction(model, values, displays)
    timing = Timing(prediction, values)
    simulated = model.simulate(values, displays.take(np.zeros(20_000, dtype=np.intp)), rng).rt
    below = integrate.cumulative_trapezoid(timing.total, timing.times, initial=0)
    assert stats.kstest(simulated, lambda t: np.interp(t, timing.times, below)).pvalue > 1e-3
    picked, errors = prediction.sample(rng.random((2, 20_000)))
    assert (
        stats.ks_2samp(timing.sample(picked, errors, rng.random(20_000)), simulated).pvalue > 1e-3
    )
    assert timing.overall_mean() == pytest.approx(simulated.mean(), abs=4 * stats.sem(simulated))
