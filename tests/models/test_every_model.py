"""What every model in the registry must pass, in angle and, if it has them, in time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import imm
from benchmarks.synthetic import experiment, random_displays, truth
from imm.models.likelihood import CellIndex
from imm.models.observations import Displays, Responses

DISPLAYS = Displays(
    np.array([1, 2, 4]),
    np.array([[np.nan] * 3, [2.0, np.nan, np.nan], [1.0, -2.2, 3.0]]),
    np.array([[np.nan] * 3, [0.4, np.nan, np.nan], [0.3, 1.0, 2.5]]),
)
TIME_EDGES = np.geomspace(0.005, 30, 241)

pytestmark = pytest.mark.parametrize("model", imm.MODELS.values(), ids=imm.MODELS)


def masses(model, display):
    """The probability of each (time, angle) bin, by the midpoint rule in angle and log time."""
    middles = np.sqrt(TIME_EDGES[1:] * TIME_EDGES[:-1]) if model.uses_times else np.ones(1)
    widths = middles * np.diff(np.log(TIME_EDGES)) if model.uses_times else middles
    count = 192 if model.uses_times else 720  # whole steps between tcc's corners, so exact for it
    angles = (np.arange(count) + 0.5) / count * 2 * np.pi - np.pi
    time, angle = (grid.ravel() for grid in np.meshgrid(middles, angles, indexing="ij"))
    responses = Responses(angle, time + truth(model)["ndt"] if model.uses_times else None)
    logs = model.log_density(truth(model), DISPLAYS.take(np.full(len(angle), display)), responses)
    return np.exp(logs).reshape(len(middles), -1) * widths[:, None] * 2 * np.pi / count


@pytest.mark.parametrize("display", range(3))
def test_the_density_integrates_to_one(model, display):
    accuracy = 1e-5 if model.name == "neural_resource" else 1e-8  # it is read from a table
    assert masses(model, display).sum() == pytest.approx(1, abs=accuracy)


@pytest.mark.parametrize("display", range(3))
def test_the_simulator_matches_the_density(model, display):
    count = 40_000
    displays = DISPLAYS.take(np.full(count, display))
    sample = model.simulate(truth(model), displays, np.random.default_rng(display))
    expected = masses(model, display)
    expected = count * expected.reshape(len(expected), 24, -1).sum(axis=2)
    expected = expected.reshape(-1, min(len(expected), 12), 24).sum(axis=1).ravel()
    times, edges = np.ones(count), [0, 2]
    if model.uses_times:
        times, edges = sample.rt - truth(model)["ndt"], TIME_EDGES[::12]
    seen = np.histogram2d(times, sample.error, [edges, np.linspace(-np.pi, np.pi, 25)])[0].ravel()
    big = expected > 10
    misfit = ((seen - expected)[big] ** 2 / expected[big]).sum()
    assert stats.chi2.sf(misfit, big.sum()) > 1e-4
    assert seen[big].sum() == pytest.approx(expected[big].sum(), rel=0.003)


def prepared(model, cells=3, trials=90):
    rng = np.random.default_rng(5)
    displays = random_displays(rng.choice([1, 2, 3, 7], trials), rng)
    responses = model.simulate(truth(model), displays, rng)
    of_trial = rng.integers(cells, size=trials)
    return model.likelihood(displays, responses, CellIndex(of_trial, cells)), of_trial


def test_the_gradient_matches_differences(model):
    likelihood, of_trial = prepared(model)
    values = np.outer([value or 0.01 for value in truth(model).values()], [0.71, 0.83, 0.97])
    loglik, gradient = likelihood(values)
    assert loglik == pytest.approx(np.bincount(of_trial, likelihood.pointwise(values)))
    for row, nudge in enumerate(np.eye(len(values))[:, :, None] * 1e-6):
        slope = (likelihood(values + nudge)[0] - likelihood(values - nudge)[0]) / 2e-6
        assert gradient[row] == pytest.approx(slope, rel=1e-5, abs=1e-5), model.names[row]


def test_the_parameters_are_recovered(model):
    free = {n: v for n, v in truth(model).items() if model.parameter(n).fixed is None and v}
    trials = experiment(model.name, free, trials=6000, set_sizes=(1, 2, 4, 6))
    estimates = imm.fit(trials, model.name).fits[0].estimates
    for name, value in free.items():
        found = estimates[name]
        assert found.status == "ok"
        assert abs(found.estimate - value) < found.upper - found.lower < value, name


@given(st.data())
def test_components_are_probabilities_at_any_slider_setting(model, data):
    values = {p.name: data.draw(st.floats(*p.slider)) for p in model.parameters if p.slider}
    left = 1
    for name in (name for name in values if model.parameter(name).link == "share"):
        values[name] *= left
        left -= values[name]
    parts = model.components(values, DISPLAYS)
    assert (parts.weights >= 0).all()
    assert parts.weights.sum(axis=1) == pytest.approx(1)
    assert (parts.weights[parts.items >= DISPLAYS.set_size[:, None]] == 0).all()
    assert np.isfinite([parts.centres, parts.kappas]).all()
