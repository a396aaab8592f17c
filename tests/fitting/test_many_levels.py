"""Conditions with many levels are searched with Hessians in blocks, and give the same numbers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imm
from imm.fitting.ml import bordered


def numbers(estimates):
    return np.array([(each.estimate, each.lower, each.upper) for each in estimates])


def trials_of(levels):
    errors = imm.rmixture2p(60 * levels, kappa=8, p_mem=0.75, rng=3)
    table = {"error": errors, "level": [f"L{i % levels:02}" for i in range(len(errors))]}
    cue = np.repeat(["early", "late"], 30 * levels)
    return imm.read(pd.DataFrame(table).assign(cue=cue), unit="radians", period=360)


@given(st.integers(0, 3), st.integers(1, 3), st.integers(0, 1000))
def test_blocks_do_the_algebra_of_the_whole_matrix(shared, widest, seed):
    rng = np.random.default_rng(seed)
    own = np.arange(32).repeat(rng.integers(1, widest + 1, 32))
    block = rng.permutation(np.append(own, np.full(shared, -1)))
    touches = (block[:, None] == np.arange(32).repeat(6)) | (block[:, None] < 0)
    root = touches * rng.standard_normal(touches.shape)
    matrix, count = root @ root.T, len(block)
    pattern = bordered.bordered_pattern(matrix != 0)
    changes = (pattern.nudges @ matrix)[:, None]
    hessian = pattern.measured(changes, np.ones((1, count)), np.ones((1, count), bool))
    assert hessian.matrices()[0] == pytest.approx(matrix, abs=1e-8)
    free, sides = rng.random(count) < 0.8, rng.standard_normal((count, 2))
    expected = np.zeros_like(sides)
    expected[free] = np.linalg.solve(matrix[np.ix_(free, free)], sides[free])
    assert hessian.solve(free[None], sides[None])[0] == pytest.approx(expected, rel=1e-6, abs=1e-9)
    assert np.linalg.eigvalsh(hessian.updated(*sides.T[:, None]).matrices()).min() > -1e-9


def test_levels_that_share_nothing_equal_separate_fits():
    trials = trials_of(16)
    whole = imm.fit(trials, "mixture2p", ["kappa ~ 0 + level", "p_mem ~ 0 + level"])
    apart = imm.fit(trials, "mixture2p", by="level")
    assert whole.loglik == pytest.approx(apart.loglik, abs=1e-5)
    for name in ("kappa", "p_mem"):
        found = (each for each in whole.fits[0].estimates.values() if each.parameter == name)
        expected = numbers(fit.estimates[name] for fit in apart.fits)
        assert numbers(found) == pytest.approx(expected, rel=2e-3)


def test_shared_coefficients_and_contrasts_equal_those_of_a_dense_search(monkeypatch):
    def fitted():
        fit = imm.fit(trials_of(30), "mixture2p", ["kappa ~ level", "p_mem ~ 0 + cue"]).fits[0]
        return numbers([*fit.estimates.values(), *fit.effects.values()])

    in_blocks = fitted()
    monkeypatch.setattr(bordered, "_FEWEST", 1000)
    assert in_blocks == pytest.approx(fitted(), rel=5e-3, abs=5e-3)
