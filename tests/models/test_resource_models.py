"""Variable and equal precision, TCC, the neural resource model and swaps, against other sources."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import imm
from benchmarks.rivals import benchmark_trials
from benchmarks.synthetic import experiment, random_displays
from imm.display import equidistant
from imm.models.error_curves import Prediction, stacked
from imm.models.likelihood import CellIndex
from imm.models.observations import Responses
from imm.models.similarity import points_of
from imm.models.wheel import likelihood_on_wheel

REFERENCE = Path(__file__).parents[1] / "reference"
LINES = map(json.loads, (REFERENCE / "densities_rivals.jsonl").read_text().splitlines())
CASES = [case for case in LINES if case["model"] != "imm_focus"]
RATINGS = {0: 7, 10: 5, 30: 3, 90: 1.4, 180: 1}
VP = {"J1": 40.0, "alpha": 1.1, "tau": 12.0}
VARIANTS = [
    ("vp", VP | {"swap": 0.03, "kappa_r": 70.0}),
    ("vp", VP | {"tau": 0.4, "kappa_r": 70.0, "K_mean": 3.2}),
    ("vp", VP | {"tau": 0.9, "K": 2.4, "bias": 0.2}),
    ("ep", {"J1": 20.0, "alpha": 0.8, "K_mean": 2.5, "K": 3.4, "swap": 0.05}),
    ("tcc", {"d": 6.0, "kappa": 0.7, "swap": 0.05}),
    ("neural_resource", {"gain": 60.0, "kappa": 0.8, "swap": 0.02}),
    ("sdm", {"c": 5.0, "kappa": 4.0, "swap": 0.05}),
    ("slots", {"K": 2.6, "kappa": 9.0, "swap": 0.05}),
    ("slots_averaging", {"K": 3.3, "kappa": 6.0, "swap": 0.05}),
]


def logs(low, high):
    return st.floats(np.log(low), np.log(high)).map(np.exp)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["model"])
def test_densities_match_the_reference(case):
    found = getattr(imm, "d" + case["model"])(case["x"], **case["params"], log=True)
    assert found == pytest.approx(case["logpdf"], abs=case["tolerance"])


@given(logs(0.5, 300), logs(0.02, 200), st.none() | logs(3, 1000))
def test_variable_precision_matches_a_fine_quadrature(mean, shape, motor):
    x, kappa = np.array([[0], [0.1], [0.5], [1.2]]), np.exp(np.arange(-12, 14, 0.01))
    ratio, tau = special.i1e(kappa) / special.i0e(kappa), mean / shape
    gamma = stats.gamma(shape, scale=tau)
    weights = gamma.pdf(kappa * ratio) * kappa**2 * (1 - ratio**2) * 0.01
    peaks = stats.vonmises.pdf(x, kappa)
    if motor:
        joint = np.sqrt(kappa**2 + motor**2 + 2 * kappa * motor * np.cos(x))
        scales = special.i0e(joint) / special.i0e(kappa) / special.i0e(motor)
        peaks = scales * np.exp(joint - kappa - motor) / (2 * np.pi)
    expected = peaks @ weights + gamma.cdf(np.exp(-24.01) / 2) / (2 * np.pi)
    found = imm.dvp(x.ravel(), [0], J1=mean, tau=tau, kappa_r=motor or np.inf, log=True)
    assert found == pytest.approx(np.log(expected), abs=1e-4)


@pytest.mark.parametrize("d", [0, 2.5, 7, 15])
def test_a_measured_similarity_matches_the_integral_over_all_options(d):
    degrees, z = np.arange(-180, 180), np.arange(-10, 25, 0.05)
    signals = d * (np.interp(abs(degrees), list(RATINGS), list(RATINGS.values()))[:, None] - 1) / 6
    below = special.log_ndtr(z - signals)
    wins = special.logsumexp(below.sum(axis=0) - below + stats.norm.logpdf(z - signals), axis=1)
    found = imm.dtcc(np.radians(degrees), [0], d=d, similarity=RATINGS, log=True)
    assert found == pytest.approx(wins + np.log(0.05 * 360 / (2 * np.pi)), abs=1e-4)


def test_tcc_draws_are_those_of_the_largest_signal():
    rng, angles = np.random.default_rng(5), np.radians(np.arange(-180, 180))
    d = np.tile(np.linspace(0.2, 6, 600), 10)
    similarity = (np.exp(-2 * abs(angles)) - np.exp(-2 * np.pi)) / (1 - np.exp(-2 * np.pi))
    signals = d[:, None] * similarity + rng.standard_normal((len(d), 360))
    expected = angles[signals.argmax(axis=1)] + np.radians(rng.triangular(-1, 0, 1, len(d)))
    found = imm.rtcc(len(d), [0], d=d, kappa=2, rng=1)
    for own in (d < 2, d > 5):
        assert stats.ks_2samp(abs(found[own]), abs(expected[own])).pvalue > 0.01


@given(logs(0.01, 3000), logs(0.01, 50))
def test_the_neural_density_has_the_area_one(gain, kappa):
    x = (np.arange(3000) + 0.5) * np.pi / 3000
    area = imm.dneural_resource(x, [0], gain, kappa).mean() * 2 * np.pi
    assert area == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", ["sdm", "slots", "slots_averaging"])
def test_swaps_move_copies_of_the_density_to_the_non_targets(name):
    density, x = getattr(imm, "d" + name), np.linspace(-3, 3, 13)
    size = {} if name == "sdm" else {"set_size": 3}
    plain = [density(x - colour, **size) for colour in (0, 1, -2)]
    assert density(x, swap=0.1, non_targets=[1, -2]) == pytest.approx(
        np.dot([0.8, 0.1, 0.1], plain)
    )
    assert density(x, swap=0.9, non_targets=[1, -2]) == pytest.approx(np.dot([0, 0.5, 0.5], plain))
    with pytest.raises(imm.InputError, match="non_targets"):
        density(x, swap=0.1)


@pytest.mark.parametrize("cells", [2, 150], ids=["few cells", "a cell a trial"])
@pytest.mark.parametrize(("name", "truth"), VARIANTS)
def test_the_fitted_likelihood_is_the_density_and_has_its_gradient(name, truth, cells):
    model, rng = imm.MODELS[name], np.random.default_rng(3)
    displays = random_displays(rng.choice([1, 2, 5], 150), rng)
    responses, of_trial = model.simulate(truth, displays, rng), np.arange(150) % cells
    values = np.outer(list(model.complete(truth).values()), 1 + np.arange(cells) % 2 / 50)
    exact = model.log_density(
        dict(zip(model.names, values[:, of_trial], strict=True)), displays, responses
    )
    likelihood = model.likelihood(displays, responses, CellIndex(of_trial, cells))
    assert likelihood.pointwise(values) == pytest.approx(exact, abs=3e-4)
    likelihood.weigh(counts := rng.random(150))
    loglik, gradient = likelihood(values)
    assert loglik == pytest.approx(np.bincount(of_trial, counts * likelihood.pointwise(values)))
    for row in map(model.names.index, truth):
        nudge = np.eye(len(values))[row, :, None] * 1e-6
        slope = (likelihood(values + nudge)[0] - likelihood(values - nudge)[0]) / 2e-6
        assert gradient[row] == pytest.approx(slope, rel=1e-4, abs=1e-4), model.names[row]


@pytest.mark.parametrize(("name", "truth"), VARIANTS[1:6])
def test_simulators_and_the_explorers_curves_follow_the_density(name, truth):
    model, shown = imm.MODELS[name], stacked([equidistant(4)])
    x = (np.arange(1440) + 0.5) * np.pi / 720 - np.pi
    density = np.exp(model.log_density(truth, shown.take(np.zeros(1440, int)), Responses(x)))
    assert Prediction(model, truth, shown).density(x) == pytest.approx(density, rel=2e-3)
    errors = model.simulate(truth, shown.take(np.zeros(8000, int)), np.random.default_rng(1)).error
    below = density.cumsum() * np.pi / 720
    assert stats.kstest(errors, lambda at: np.interp(at, x + np.pi / 1440, below)).pvalue > 1e-3


def test_a_far_response_does_not_underflow():
    model, shown = imm.MODELS["ep"], stacked([equidistant(1)])
    values = np.array([*model.complete({"J1": 2000, "alpha": 1}).values()])[:, None]
    loglik = model.likelihood(shown, Responses(np.array([3.0])), CellIndex(np.zeros(1, int), 1))
    assert loglik(values)[0] == pytest.approx(stats.vonmises.logpdf(3, 2000.5), rel=1e-4)


def test_a_wheel_switches_on_no_option():
    model, shown, step = imm.MODELS["ep"], stacked([equidistant(1)]), np.radians([2.0])
    values = np.array([*model.complete({"J1": 200, "alpha": 1}).values()])[:, None]
    cells = CellIndex(np.zeros(1, int), 1)
    found = likelihood_on_wheel(model, shown, Responses(np.zeros(1), step=step), cells)(values)[0]
    assert found == pytest.approx(stats.vonmises.logpdf(0, 200.5), abs=1e-4)


def test_a_coarse_wheel_leaves_variable_precision_unbiased():
    step, errors = np.pi / 6, imm.rvp(12_000, [0], J1=25, tau=10, rng=2)
    table = pd.DataFrame({"error": np.round(errors / step) * step, "set_size": 1})
    found = imm.fit(table, "vp").fits[0].estimates
    assert found["J1"].lower < 25 < found["J1"].upper < 29
    assert found["tau"].lower < 10 < found["tau"].upper


@pytest.mark.parametrize("how", [{"by": "set_size"}, {"formulas": "J1 ~ 0 + set_size"}])
def test_alpha_is_held_where_precision_is_free_at_each_set_size(how):
    result = imm.fit(experiment("vp", VP, trials=4000, set_sizes=(2, 4)), "vp", **how)
    rows = result.estimates
    assert set(rows["status"][rows["parameter"] == "alpha"]) == {"not_estimable"}
    found = rows["estimate"][rows["parameter"] == "J1"]
    assert found.tolist() == pytest.approx(40 * np.array([2, 4]) ** -1.1, rel=0.15)
    assert sum(fit.k for fit in result.fits) == 2 + len(result.fits)


def test_an_alpha_for_each_set_size_needs_set_size_one():
    with pytest.raises(imm.InputError, match="cannot tell alpha from J1"):
        imm.fit(experiment("vp", VP), "vp", "alpha ~ 0 + set_size")
    found = imm.fit(experiment("vp", VP, set_sizes=(1, 3)), "vp", "alpha ~ 0 + set_size").fits[0]
    assert (found.k, found.estimates["alpha[set_size=1]"].status) == (3, "not_estimable")


def test_swaps_need_colours_and_the_plain_model_does_not():
    table = pd.DataFrame({"error": imm.rvp(200, rng=1), "set_size": [2, 3] * 100})
    assert imm.fit(table, "vp").fits[0].converged
    with pytest.raises(imm.InputError, match="colours"):
        imm.fit(table, "vp", fix="swap=0.02")


def test_options_that_are_off_survive_saving(tmp_path):
    trials = experiment("vp", VP)
    imm.fit(trials, "vp").save(tmp_path / "fit.json")
    assert imm.load(tmp_path / "fit.json").fits[0].cells.values["kappa_r"] == [np.inf]


def test_a_measured_similarity_travels_with_its_fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    errors = imm.rtcc(1500, [0], d=2.2, similarity=RATINGS, rng=1)
    pd.DataFrame({"error": errors}).to_csv("trials.csv", index=False)
    result = imm.fit(imm.read("trials.csv"), "tcc", similarity="0=7, 10=5, 30=3, 90=1.4, 180=1")
    (name, found), *others = result.fits[0].estimates.items()
    assert (name, others) == ("d", [])
    assert found.lower < 2.2 < found.upper
    result.save("fit.json")
    exec(imm.python_code(imm.load("fit.json")), scope := {})
    assert scope["result"].fits[0].loglik == result.fits[0].loglik


@pytest.mark.parametrize(
    ("similarity", "words"),
    [
        ("0=1, 180", "pairs"),
        ("near, far", "pairs"),
        ({0: 1, 90: 0}, "double"),
        ({0: 0, 180: 1}, "highest"),
        ({0: 1, 180: np.nan}, "pairs"),
    ],
)
def test_a_bad_similarity_is_refused(similarity, words):
    with pytest.raises(imm.InputError, match=words):
        imm.dtcc(0, similarity=similarity)


@pytest.mark.parametrize(
    ("name", "formulas"), [("vp", []), ("vp", ["swap ~ 1"]), ("tcc", ["d ~ log(set_size)"])]
)
def test_fits_reach_the_reference_optima(published_data, name, formulas):
    known = pd.read_csv(REFERENCE / "ml_rivals_oberauer_lin.csv")
    known = known[(known["model"] == name) & (known["swaps"] == ("swap ~ 1" in formulas))]
    trials = imm.read(pd.read_csv(published_data / "oberauer_lin_2017.csv").query("ID <= 6"))
    found = [fit.loglik for fit in imm.fit(trials, name, formulas, by="ID").fits]
    assert found == pytest.approx(known["loglik"].tolist(), abs=0.02)


@pytest.mark.parametrize("swaps", [False, True])
def test_fits_reach_the_benchmarks_optima(published_data, swaps):
    known = pd.read_csv(REFERENCE / "ml_vp_benchmark.csv").query("swaps == @swaps")
    fits = imm.fit(benchmark_trials("E[123]_*.mat"), "vp", ["swap ~ 1"] * swaps, by="ID").fits
    found = {fit.group["ID"]: fit.loglik for fit in fits}
    assert (known["file"].map(found) > known["loglik"] - 0.02).all()


def test_a_capacity_gives_a_guess_rate_for_each_set_size():
    trials = experiment("ep", {"J1": 20, "alpha": 0.8, "K_mean": 3}, trials=600, set_sizes=(1, 4))
    assert "p_guess" not in set(imm.fit(trials, "ep").estimates["parameter"])
    found = imm.fit(trials, "ep", "K_mean ~ 1").fits[0].quantities
    stored = stats.poisson(found["K_mean"].estimate).expect(lambda k: np.minimum(k, 4))
    assert found["p_guess[set_size=4]"].estimate == pytest.approx(1 - stored / 4)


@pytest.mark.parametrize(
    "text",
    ["0,1\n20,0.5\n180,0\n", "degrees;rating\r\n0;1\r\n20;0,5\r\n180;0", "180=0; 0=1, 20=.5,"],
)
def test_a_similarity_is_read_as_users_write_it(text):
    assert points_of(text) == ((0, 1), (20, 0.5), (180, 0))
