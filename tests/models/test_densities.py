"""The densities of errors, against bmm, scipy, mpmath and the definitions written out."""

import json
from pathlib import Path

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import imm
from imm.models.likelihood import CellIndex
from imm.models.numerics.bessel import scaled_i0_and_ratio
from imm.models.observations import Displays, Responses

BMM = (Path(__file__).parents[1] / "reference" / "densities_bmm.jsonl").read_text().splitlines()
X = np.array([-3.1, -1.0, 0.0, 0.02, 2.0])
UNIFORM = 1 / (2 * np.pi)


def peak(kappa, centre=0):
    return stats.vonmises.pdf(X, kappa, centre)


@pytest.mark.parametrize("case", [json.loads(line) for line in BMM])
def test_densities_match_bmm(case):
    found = getattr(imm, "d" + case["model"])(case["x"], **case["params"], log=True)
    assert found == pytest.approx(case["logpdf"], abs=1e-9, rel=0)


@given(st.floats(0, 70) | st.floats(0, 1e300))
def test_bessel_functions_match_scipy(kappa):
    scaled, ratio = scaled_i0_and_ratio(kappa)
    assert scaled == pytest.approx(special.i0e(kappa), rel=1e-14, abs=0)
    assert ratio == pytest.approx(special.i1e(kappa) / special.i0e(kappa), rel=1e-14, abs=1e-300)


def test_reduced_imms_are_limits_of_the_full_one():
    assert imm.dimm_bsc(X) == pytest.approx(imm.dimm(X, a=0), rel=1e-14)
    assert imm.dimm_abc(X) == pytest.approx(imm.dimm(X, s=1e6), rel=1e-14)
    assert (imm.dimm(X, version="abc") == imm.dimm_abc(X)).all()


def test_slot_models_follow_their_definitions():
    assert imm.dslots(X, 2, K=3, kappa=5) == pytest.approx(peak(5))
    past_capacity = 0.75 * peak(5) + 0.25 * UNIFORM
    assert imm.dslots(X, 4, K=3, kappa=5) == pytest.approx(past_capacity)
    assert imm.dslots_averaging(X, 4, K=3, kappa=5) == pytest.approx(past_capacity)
    assert imm.dslots_averaging(X, 2, K=4.6, kappa=5) == pytest.approx(
        0.7 * peak(10) + 0.3 * peak(15)
    )


def test_set_size_one_has_no_swaps():
    assert imm.dmixture3p(X, [0], 5, 0.6, 0.2) == pytest.approx(0.75 * peak(5) + 0.25 * UNIFORM)
    assert imm.dmixture3p(X, [0], 5, 0, 1) == pytest.approx(UNIFORM)
    assert imm.dimm(X, [0], [0], c=2, a=1, kappa=5) == pytest.approx(
        0.75 * peak(5) + 0.25 * UNIFORM
    )


def test_bias_and_the_targets_colour_turn_the_density():
    assert imm.dimm(X + 0.4, bias=0.4) == pytest.approx(imm.dimm(X))
    assert imm.dsdm(X + 0.4, bias=0.4) == pytest.approx(imm.dsdm(X))
    assert imm.dimm(X + 1, mu=[1, 3, -0.5]) == pytest.approx(imm.dimm(X))
    assert stats.circmean(imm.rmixture2p(4000, mu=1, p_mem=1, rng=1)) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("kappa", [0, 1e3, 1e6, 1e300])
def test_logs_stay_exact_without_guessing(kappa):
    exact = -2 * kappa * np.sin(X / 2) ** 2 - np.log(2 * np.pi * special.i0e(kappa))
    assert imm.dmixture2p(X, kappa=kappa, p_mem=1, log=True) == pytest.approx(exact, rel=1e-12)
    # The non-target at 2 has no weight, and must not hide the target's far tail.
    found = imm.dimm(X, a=0, b=0, s=1e6, c=1e100, kappa=kappa, log=True)
    assert found == pytest.approx(exact, rel=1e-12)


def test_the_gradient_survives_underflow():
    displays, error = Displays(np.array([1]), np.empty((1, 0))), Responses(np.array([3.0]))
    likelihood = imm.MODELS["mixture2p"].likelihood(displays, error, CellIndex(np.array([0]), 1))
    kappa, _, bias = likelihood(np.array([[1e4], [1], [0]]))[1][:, 0]
    assert kappa == pytest.approx(np.cos(3) - special.i1e(1e4) / special.i0e(1e4))
    assert bias == pytest.approx(1e4 * np.sin(3))


def test_huge_weights_and_precision_do_not_overflow():
    found = imm.dimm(0.0, [0], [0], c=1e300, kappa=1e300, log=True)
    assert found == pytest.approx(np.log(1e300 / (2 * np.pi)) / 2)


@pytest.mark.parametrize("kappa", [0.01, 1, 17, 400, 1e6])
@pytest.mark.parametrize("height", [0.01, 3, 20, 35.9, 36.1, 50, 1e4])
def test_the_sdm_is_normalised_at_any_height(height, kappa):
    width = 1 / np.sqrt(kappa * max(height, 1))
    knots = [0, *[x for x in width * 2.0 ** np.arange(12) if x < np.pi], mpmath.pi]
    area = 2 * mpmath.quad(
        lambda x: mpmath.exp(height * mpmath.expm1(-2 * kappa * mpmath.sin(x / 2) ** 2)), knots
    )
    found = imm.dsdm(0.0, c=height / np.sqrt(kappa / (2 * np.pi)), kappa=kappa, log=True)
    assert found == pytest.approx(-float(mpmath.log(area)), abs=1e-9)


def test_arguments_may_vary_by_trial():
    mu, dist = [[0, 2, np.nan], [0, 1, -1]], [[0, 1, np.nan], [0, 2, 3]]
    each = [imm.dimm(0.3, [0, 2], [0, 1], kappa=2), imm.dimm(-1, mu[1], dist[1], kappa=9)]
    assert imm.dimm([0.3, -1], mu, dist, kappa=[2, 9]) == pytest.approx(each)
    assert imm.dimm([]).shape == imm.rimm(0).shape == (0,)
    assert np.isnan(imm.dimm([np.nan, 0])).tolist() == [True, False]


def test_a_seed_repeats_a_sample():
    assert (imm.rimm(5, rng=1) == imm.rimm(5, rng=np.random.default_rng(1))).all()
    assert (imm.rimm(5, rng=1) != imm.rimm(5, rng=2)).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"kappa": -1}, "kappa must be"),
        ({"c": np.nan}, "c must be"),
        ({"c": 0, "a": 0, "b": 0}, "above 0"),
        ({"dist": [0, 1]}, "one distance for each"),
        ({"dist": [1, 1, 1]}, "target's 0"),
        ({"mu": [0, np.nan, 1]}, "only at the end"),
        ({"kappa": [1, 2]}, "one for each"),
        ({"version": "xyz"}, "full, abc, bsc"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(imm.InputError, match=cause):
        imm.dimm(X, **arguments)


@pytest.mark.parametrize("name", ["imm", "imm_focus", "mixture3p"])
def test_whole_degrees_give_the_same_likelihood_once_their_repeats_are_looked_up(name):
    rng, model = np.random.default_rng(4), imm.MODELS[name]
    colours = np.radians(rng.integers(-18, 18, (600, 3)) * 10.0)
    displays = Displays(np.full(600, 4), colours, rng.integers(1, 5, (600, 3)) * 0.7)
    responses = Responses(np.radians(rng.integers(-18, 18, 600) * 10.0))
    cells = CellIndex(np.arange(600) % 2, 2, free=frozenset(model.names) - {"bias"})
    values = np.outer([p.start for p in model.parameters], [0.7, 1.1])
    likelihood = model.likelihood(displays, responses, cells)
    first, *_, last = (likelihood(values) for _ in range(50))
    assert likelihood._others._same_drops is not None
    assert np.vstack(last) == pytest.approx(np.vstack(first), rel=1e-11)
