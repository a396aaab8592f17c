"""Collapsing thresholds, against the closed form, JEAM, conservation of mass and plain stepping."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats
from scipy.interpolate import CubicSpline

import imm
from benchmarks.synthetic import random_displays, truth
from imm.display import equidistant
from imm.errors import InputError
from imm.models.diffusion.time_curves import Timing
from imm.models.error_curves import Prediction, stacked
from imm.models.likelihood import CellIndex
from imm.models.numerics.bridge_survival import log_exit_slopes
from imm.models.observations import Responses

REFERENCE = Path(__file__).parents[1] / "reference"
RADII = {
    "linear": lambda a, rate, t: a - rate * t,
    "exponential": lambda a, rate, t: a * np.exp(-rate * t),
    "hyperbolic": lambda a, rate, t: a / (1 + rate * t),
}
ANGLES = np.arange(64) * np.pi / 32
every_form = pytest.mark.parametrize("form", RADII)


def time_density(times, **values):
    return imm.dcdm(times[:, None], ANGLES, **values).mean(axis=1) * 2 * np.pi


def test_a_collapse_is_linear_unless_told():
    rows = pd.read_csv(REFERENCE / "densities_cdm_collapse.csv")
    expected = rows.pop("logpdf").to_numpy()
    assert imm.dcdm(**rows, log=True) == pytest.approx(expected, abs=1e-8)


def test_the_solver_finds_the_closed_form_of_a_linear_collapse():
    rows = pd.read_csv(REFERENCE / "densities_cdm_collapse.csv")
    t = rows.rt - rows.ndt
    radius = rows.threshold - rows.collapse * t
    clock, own = 0.002 * np.exp(np.arange(130) / 14), t / (rows.threshold * radius)
    slopes = CubicSpline(np.log(clock), log_exit_slopes(clock, 1 / clock[:, None])[:, 0])
    decay = special.jn_zeros(0, 1) ** 2 / 2
    driftless = slopes(np.log(own)) - decay * own - radius**2 / (2 * t) - np.log(2 * np.pi * t)
    found = driftless + radius * rows.drift * np.cos(rows.angle) - rows.drift**2 * t / 2
    assert found.to_numpy() == pytest.approx(rows.logpdf.to_numpy(), abs=1e-4)


def test_curved_collapses_agree_with_jeam():
    """JEAM 0.1.0 with steps of 1 ms. Its error is absolute, so far tails are left out."""
    table = pd.read_csv(REFERENCE / "densities_jeam_collapse.csv").query("logpdf > -8")
    for form, rows in table.groupby("form"):
        found = imm.dcdm(**rows.drop(columns=["form", "logpdf"]), collapse_form=form, log=True)
        assert found == pytest.approx(rows.logpdf.to_numpy(), abs=2e-4)


@every_form
@settings(max_examples=10)
@given(st.floats(0.5, 4), st.floats(0, 6), st.floats(0, 4))
def test_the_density_integrates_to_one_at_any_drift(form, threshold, drift, collapse):
    logs = np.linspace(-7, 5.5, 500)
    values = {"threshold": threshold, "drift": drift, "collapse": collapse, "collapse_form": form}
    masses = time_density(np.exp(logs), ndt=0, **values) * np.exp(logs)
    assert np.trapezoid(masses, logs) == pytest.approx(1, abs=2e-5)


@every_form
def test_a_slight_collapse_is_nearly_none(form):
    rt = np.array([0.31, 0.5, 2, 9])
    found = imm.dcdm(rt, 0.4, collapse=[0, 1e-9, 1e-9, 0], collapse_form=form, log=True)
    assert found == pytest.approx(imm.dcdm(rt, 0.4, log=True), abs=1e-6)


def test_no_response_comes_after_a_linear_threshold_has_closed():
    assert imm.dcdm([0.2, 1.81, 50], 0, collapse=1, log=True).tolist() == [-np.inf] * 3
    assert imm.rcdm(5000, drift=0, collapse=1, rng=1)[0].max() < 1.8


def test_bad_forms_and_rates_are_refused():
    with pytest.raises(InputError, match="linear, exponential, hyperbolic"):
        imm.rcdm(5, collapse=1, collapse_form="weibull")
    with pytest.raises(InputError, match="collapse must be"):
        imm.dcdm(1, 0, collapse=-1)


@every_form
def test_draws_match_paths_that_are_stepped(form):
    rng, count, step = np.random.default_rng(2), 5000, 0.001
    drift = 1.5 + 0.8 * (rng.standard_normal((count, 2)) @ [1, 1j])
    place, time, stepped = np.zeros(count, complex), 0, []
    while len(place):
        time += step
        place += drift * step + np.sqrt(step) * (rng.standard_normal((len(place), 2)) @ [1, 1j])
        # The shift allows for crossings between steps (Siegmund's correction).
        out = abs(place) > RADII[form](2, 1.2, time) - 0.5826 * np.sqrt(step)
        stepped += [(time, angle) for angle in np.angle(place[out])]
        place, drift = place[~out], drift[~out]
    times, angles = np.transpose(stepped)
    rt, error = imm.rcdm(30_000, 2, 0, 1.5, collapse=1.2, collapse_form=form, drift_sd=0.8, rng=3)
    assert stats.ks_2samp(rt, times).pvalue > 1e-3
    for half in (np.less, np.greater):
        ours, theirs = error[half(rt, np.median(rt))], angles[half(times, np.median(rt))]
        assert stats.ks_2samp(abs(ours), abs(theirs)).pvalue > 1e-3


@every_form
def test_each_trial_may_have_its_own_collapse(form):
    collapse = np.tile(np.linspace(0, 3, 250), 2)
    rt = imm.rcdm(500, collapse=collapse, collapse_form=form, rng=1)[0]
    times = 0.3 + np.linspace(0, 1, 21)[:, None] * (rt - 0.3)
    both = imm.dcdm(
        times[..., None],
        ANGLES[::2],
        collapse=collapse[:, None] + 0 * times[..., None],
        collapse_form=form,
    )
    below = integrate.simpson(both.mean(axis=2) * 2 * np.pi, x=times, axis=0)
    assert stats.kstest(below, "uniform").pvalue > 1e-3


@every_form
def test_a_variable_ndt_is_the_mean_over_its_range(form):
    rt, ndt = np.array([0.4, 0.6, 1.2, 1.5]), np.linspace(0.3, 0.6, 1201)
    values = {"collapse": 1.4, "collapse_form": form}
    expected = integrate.simpson(imm.dcdm(rt[:, None], 0.3, ndt=ndt, **values), x=ndt) / 0.3
    assert imm.dcdm(rt, 0.3, ndt_range=0.3, **values) == pytest.approx(expected, rel=1e-4)


@every_form
@pytest.mark.parametrize("deadline", [0.2, 0.7, 1.4])
def test_a_timeout_has_the_mass_past_the_deadline(form, deadline):
    values = {"threshold": 1.5, "ndt": 0.3, "drift": 2, "collapse": 0.8, "drift_sd": 0.5}
    times = np.linspace(deadline, 6, 1501)
    tail = integrate.simpson(time_density(times, collapse_form=form, **values), x=times)
    late = Responses(np.array([np.nan]), np.array([np.nan]), deadline)
    model = imm.MODELS["cdm"].with_collapse_form(form)
    found = model.log_density(values, stacked([equidistant(1)]), late)
    assert found == pytest.approx(np.log(tail), abs=5e-5)


@every_form
@pytest.mark.parametrize("name", ["cdm", "cdm_mixture", "imm_cdm"])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_the_gradient_matches_differences(form, name, noise):
    model, rng = imm.MODELS[name].with_collapse_form(form), np.random.default_rng(5)
    true = truth(model) | {"collapse": 0.8, "drift_sd": 5 * noise, "ndt_range": noise}
    true |= {"p_nt": 0.1, "p_contaminant": 0.02, "p_outlier": 0.01}
    displays = random_displays(rng.choice([1, 2, 5], 90), rng)
    drawn = model.simulate(true, displays, rng)
    responses = Responses(drawn.error, np.where(drawn.rt < 1, drawn.rt, np.nan), 1.0)
    likelihood = model.likelihood(displays, responses, CellIndex(np.arange(90) % 2, 2))
    values = np.outer([true[name] for name in model.names], [0.8, 1.05])
    gradient = likelihood(values)[1]
    for row in np.flatnonzero(values[:, 0]):
        nudge = 1e-6 * np.eye(len(values))[row, :, None]
        slope = (likelihood(values + nudge)[0] - likelihood(values - nudge)[0]) / 2e-6
        assert gradient[row] == pytest.approx(slope, rel=2e-4, abs=2e-4), model.names[row]


@every_form
def test_the_explorers_curves_and_samples_are_the_models(form):
    values = {"threshold": 2.0, "ndt": 0.3, "drift": 2.5, "p_guess": 0.2, "collapse": 1.3}
    model = imm.MODELS["cdm_mixture"].with_collapse_form(form)
    prediction = Prediction(model, values, stacked([equidistant(1)]))
    timing, rng = Timing(prediction, values), np.random.default_rng(1)

    def joint(times, **changes):
        return imm.dcdm_mixture(times, ANGLES[:, None], **values | changes, collapse_form=form)

    times = np.linspace(0.3, 5, 900)
    assert prediction.density(ANGLES) == pytest.approx(np.trapezoid(joint(times), times), rel=1e-4)
    assert timing.total == pytest.approx(joint(timing.times).mean(axis=0) * 2 * np.pi, rel=1e-6)
    assert timing.joint(ANGLES)["memory"] == pytest.approx(0.8 * joint(timing.times, p_guess=0))
    mean = np.trapezoid(joint(times).mean(axis=0) * 2 * np.pi * times, times)
    assert timing.overall_mean() == pytest.approx(mean, abs=1e-4)
    picked, errors = prediction.sample(rng.random((2, 40_000)))
    shown = timing.sample(picked, errors, rng.random(40_000))
    rt, angle = imm.rcdm_mixture(40_000, **values, collapse_form=form, rng=2)
    for side in (np.less, np.greater):
        assert (
            stats.ks_2samp(shown[side(abs(errors), 0.6)], rt[side(abs(angle), 0.6)]).pvalue > 1e-3
        )


@every_form
def test_paths_end_on_the_threshold_of_their_moment(form):
    values = {"threshold": 2.0, "ndt": 0.3, "drift": 2.0, "collapse": 1.0}
    model = imm.MODELS["cdm"].with_collapse_form(form)
    timing = Timing(Prediction(model, values, stacked([equidistant(1)])), values)
    walks = timing.walks(np.random.default_rng(1).standard_normal((400, 600, 2)).cumsum(axis=1))
    rt = imm.rcdm(20_000, **values, collapse_form=form, rng=1)[0]
    ends = [np.hypot(*path[-1]) for path, _ in walks]
    assert stats.ks_2samp(ends, RADII[form](2, 1, rt - 0.3) / 2).pvalue > 1e-3
