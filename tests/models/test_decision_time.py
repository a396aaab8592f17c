import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from imm.models.numerics.decision_time import ENVELOPE, decision_time_quantiles, draw_decision_times
from imm.models.numerics.exit_time import log_g, log_g_and_derivative

SETTINGS = [(1.0, 0.0), (0.3, 1.0), (1.5, 2.5), (5.0, 8.0), (100.0, 1e4)]


def test_log_g_and_its_derivative_equal_the_series_in_high_precision():
    times = np.geomspace(0.01, 50, 60)
    with mpmath.workdps(50):
        zeros = [mpmath.besseljzero(0, k) for k in range(1, 55)]
        heights = [j / mpmath.besselj(1, j) for j in zeros]
        exact = []
        for u in times:
            terms = [h * mpmath.exp(-j * j * u / 2) for h, j in zip(heights, zeros, strict=True)]
            derivative = -mpmath.fdot(terms, [j * j / 2 for j in zeros]) / sum(terms)
            exact.append([float(mpmath.log(sum(terms))), float(derivative)])
    value, derivative = log_g_and_derivative(times)
    np.testing.assert_allclose(value, np.array(exact)[:, 0], atol=1e-10, rtol=0)
    np.testing.assert_allclose(derivative, np.array(exact)[:, 1], atol=1e-7, rtol=0)


@given(st.floats(-3, 4))
def test_g_has_the_known_laplace_transform(log10_kappa):
    """A large kappa weighs the shortest times, where the series cannot be summed."""
    kappa = 10**log10_kappa
    x = np.linspace(-14, 4, 20001)
    log_terms = x + log_g(np.exp(x)) - kappa**2 * np.exp(x) / 2 + kappa
    transform = integrate.trapezoid(np.exp(log_terms), x)
    assert transform * special.i0e(kappa) == pytest.approx(1, abs=1e-9)


def test_the_samplers_envelope_covers_g():
    u = np.geomspace(1e-5, 1e3, 100_000)
    scaled = u**2 * np.exp(log_g(u) + 0.5 / u + special.jn_zeros(0, 1) ** 2 / 2 * u)
    assert np.all(scaled <= 1 + ENVELOPE[0] * u + ENVELOPE[1] * u**2)


def distribution_function(threshold, drift):
    kappa = threshold * drift
    x = np.linspace(-30, 30, 100_001) / np.sqrt(kappa + 4) - np.log(kappa + 2)
    log_terms = x + log_g(np.exp(x)) - kappa**2 * np.exp(x) / 2 + kappa
    below = integrate.cumulative_trapezoid(np.exp(log_terms), x, initial=0) * special.i0e(kappa)
    return lambda t: np.interp(np.log(t / threshold**2), x, below)


@pytest.mark.parametrize(("threshold", "drift"), SETTINGS)
def test_draws_follow_the_density_and_have_the_known_mean(threshold, drift):
    n, kappa = 200_000, threshold * drift
    times = draw_decision_times(np.full(n, threshold), np.full(n, drift), np.random.default_rng(1))
    mean = threshold / drift * special.i1e(kappa) / special.i0e(kappa) if drift else 0.5
    assert abs(times.mean() - mean) < 4 * stats.sem(times)
    assert stats.kstest(times, distribution_function(threshold, drift)).pvalue > 0.001


@pytest.mark.parametrize(("threshold", "drift"), SETTINGS)
def test_quantiles_invert_the_distribution_function(threshold, drift):
    p = np.linspace(0, 1, 201)
    times = decision_time_quantiles(p, threshold, drift)
    np.testing.assert_allclose(distribution_function(threshold, drift)(times), p, atol=1e-4)


@pytest.mark.parametrize("drift", [1e20, 1e150, 1e300])
def test_an_overwhelming_drift_travels_straight(drift):
    times = draw_decision_times(np.full(9, 2.0), np.full(9, drift), np.random.default_rng(1))
    np.testing.assert_allclose(times, 2 / drift, rtol=1e-8)
