from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import imm
from imm.models.distributions import displays_of
from imm.models.likelihood import CellIndex
from imm.models.observations import Responses

REFERENCE = pd.read_csv(Path(__file__).parents[1] / "reference" / "densities_cdm.csv")
PROCESS = {"threshold": 1.2, "ndt": 0.25, "drift": 2.5, "drift_angle": 0.4}
MU, DIST = [0.0, 2.0, -1.5], [0.0, 0.5, 2.0]


def test_log_densities_equal_the_reference():
    logs = imm.dcdm(**REFERENCE.drop(columns="logpdf"), log=True)
    np.testing.assert_allclose(logs, REFERENCE.logpdf, atol=1e-8, rtol=0)


@pytest.mark.parametrize("more", [{}, {"drift_sd": 1}, {"ndt_range": 0.1}])
@pytest.mark.parametrize("density", [imm.dcdm, imm.dcdm_mixture, imm.dimm_cdm])
def test_nothing_happens_until_ndt_is_over(density, more):
    logs = density([-1, 0, 0.25, np.inf, 0.25 + 1e-9, np.nan], 0.1, **PROCESS, **more, log=True)
    assert list(logs[:4]) == [-np.inf] * 4
    assert logs[4] == pytest.approx(-(1.2**2) / 2e-9, rel=1e-6)
    assert np.isnan(logs[5])


@given(st.floats(0.05, 30), st.floats(0, 100), st.floats(0.001, 50), st.floats(0, 1))
def test_the_mixture_is_the_sum_of_its_parts_however_far_in_the_tails(threshold, drift, rt, p):
    shared = {"rt": rt, "angle": 2.5, "threshold": threshold, "ndt": 0, "log": True}
    with np.errstate(divide="ignore"):
        expected = np.logaddexp.reduce(
            [
                np.log(p / 2) + imm.dcdm(**shared, drift=0),
                np.log(1 - p) + imm.dcdm(**shared, drift=drift),
                np.log(p / 4) + imm.dcdm(**shared, drift=drift, drift_angle=MU[1]),
                np.log(p / 4) + imm.dcdm(**shared, drift=drift, drift_angle=MU[2]),
            ]
        )
    mixed = imm.dcdm_mixture(**shared, drift=drift, p_guess=p / 2, p_nt=p / 2, mu=MU)
    assert mixed == pytest.approx(expected, rel=1e-9, abs=1e-9)


def test_the_errors_of_imm_cdm_are_the_imms():
    weights = {"mu": MU, "dist": DIST, "c": 3, "a": 0.4, "s": 1.5}
    rt, angle = 0.25 + np.geomspace(1e-3, 20, 4001), np.linspace(-3, 3, 7)
    joint = imm.dimm_cdm(rt, angle[:, None], **PROCESS, **weights)
    expected = imm.dimm(angle, kappa=1.2 * 2.5, bias=0.4, **weights)
    np.testing.assert_allclose(integrate.simpson(joint, rt), expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("threshold", "drift", "width"), [(1.5, 2.5, 0.2), (1, 8, 0.3), (0.4, 0, 0.3), (3, 1, 1e-6)]
)
def test_a_variable_ndt_averages_the_density(threshold, drift, width):
    for rt in 0.25 + np.array([0.03, 0.1, 0.29, 0.33, 1]):
        ndts = np.linspace(0.25, 0.25 + width, 20_001)
        mean = integrate.simpson(imm.dcdm(rt, 0.3, threshold, ndts, drift), ndts) / width
        found = imm.dcdm(rt, 0.3, threshold, 0.25, drift, ndt_range=width)
        assert found == pytest.approx(mean, rel=1e-5, abs=0)


def walk(n, threshold, ndt, drift, drift_angle, drift_sd, ndt_range, step=2e-4):
    """Brownian motion in small steps. The rim is moved in by the mean overshoot of a step."""
    rng = np.random.default_rng(3)
    velocity = drift * np.exp(1j * drift_angle) + drift_sd * (rng.standard_normal((n, 2)) @ [1, 1j])
    place, rt, inside = np.zeros(n, complex), ndt + ndt_range * rng.random(n), np.arange(n)
    while len(inside):
        noise = rng.standard_normal(2 * len(inside)).view(complex)
        place[inside] += velocity[inside] * step + noise * step**0.5
        rt[inside] += step
        inside = inside[np.abs(place[inside]) < threshold - 0.5826 * step**0.5]
    return rt, np.angle(place)


def test_variability_agrees_with_a_walk_in_fine_steps():
    values = PROCESS | {"threshold": 0.8, "drift_sd": 1.5, "ndt_range": 0.15}
    n = 20_000
    edges = [0.25, 0.4, 0.46, 0.52, 0.6, 0.8, 4], [-np.pi, -1, 0, 0.4, 0.8, 1.8, np.pi]
    rt, angle = (np.interp((np.arange(240) + 0.5) / 40, range(7), e) for e in edges)
    boxes = imm.dcdm(rt[:, None], angle, **values).reshape(6, 40, 6, 40).mean(axis=(1, 3))
    expected = boxes * np.outer(*map(np.diff, edges))
    assert expected.sum() == pytest.approx(1, abs=0.002)
    for sample in walk(n, **values), imm.rcdm(n, **values, rng=1):
        counts = np.histogram2d(*sample, edges)[0].ravel()
        assert stats.chisquare(counts, n * expected.ravel() / expected.sum()).pvalue > 0.001


@pytest.mark.parametrize("far", [False, True], ids=["ordinary", "underflowing"])
@pytest.mark.parametrize("name", ["cdm", "cdm_mixture", "imm_cdm"])
def test_the_gradient_is_right_with_every_option_on(name, far):
    model, rng = imm.MODELS[name], np.random.default_rng(1)
    weights = {"p_guess": 0.2, "p_nt": 0.1, "c": 3, "a": 0.4, "s": 1.5, "b": 1}
    noise = {"collapse": 0, "drift_sd": 0.8, "ndt_range": 0.1, "p_outlier": 0 if far else 0.02}
    noise["p_contaminant"] = 0 if far else 0.05
    values = np.outer([(PROCESS | weights | noise)[key] for key in model.names], [1, 0.9])
    responses = Responses(
        rng.uniform(-3, 3, 40), 0.2505 + rng.exponential(0.3, 40) * (np.arange(40) > 0)
    )
    displays, _ = displays_of(40, MU, DIST)
    likelihood = model.likelihood(displays, responses, CellIndex(np.arange(40) % 2, 2))
    assert (likelihood.pointwise(values)[0] < -1000) == far
    for row, gradient in zip(np.eye(len(values)), likelihood(values)[1], strict=True):
        if (row @ values).all():
            step = 1e-7 * row[:, None]
            rise = likelihood(values + step)[0] - likelihood(values - step)[0]
            np.testing.assert_allclose(gradient, rise / 2e-7, rtol=1e-4, atol=1e-4)


def test_outliers_are_uniform_over_each_groups_own_times():
    displays, _ = displays_of(4, 0)
    responses = Responses(np.zeros(4), np.array([0.1, 2.1, 0.2, 0.7]))
    cells = CellIndex(np.array([0, 0, 1, 1]), 2, group=np.array([0, 1]))
    likelihood = imm.MODELS["cdm"].likelihood(displays, responses, cells)
    values = np.outer([*PROCESS.values(), 0, 0, 0, 0, 0.01], [1, 1])
    uniform = 0.01 / (2 * np.pi * np.array([2, 2, 0.5, 0.5]))
    total = uniform + 0.99 * imm.dcdm(responses.rt, 0, **PROCESS)
    np.testing.assert_allclose(likelihood.pointwise(values), np.log(total))
    np.testing.assert_allclose(likelihood.outliers(values), uniform / total)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: imm.dcdm(1, 0, threshold=0), "threshold must be above 0"),
        (lambda: imm.dcdm([1, 2], [0, 0, 0]), "one for each trial"),
        (lambda: imm.rcdm(5, drift=-1), "drift must be"),
        (lambda: imm.rcdm(2.5), "whole number"),
        (lambda: imm.rcdm_mixture(5, p_guess=0.7, p_nt=0.7, mu=MU), "at most 1"),
    ],
)
def test_meaningless_arguments_are_refused(call, words):
    with pytest.raises(imm.InputError, match=words):
        call()
