"""Maximum likelihood: optima, intervals, statuses, formulas and fixed values."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from scipy import optimize, special, stats

import imm
from benchmarks.intervals import coverage
from benchmarks.optima import shortfalls
from benchmarks.synthetic import experiment, random_displays
from imm.data.trials import Trials
from imm.design.settings import Settings
from imm.fitting.fit import fit_steps
from imm.fitting.ml import newton
from imm.models.observations import Responses

MIXTURE = {"kappa": 8, "p_mem": 0.6, "p_nt": 0.2}
IMM = {"c": 5, "a": 0.5, "s": 1.5, "kappa": 8}
ERRORS_ALONE = [name for name, model in imm.MODELS.items() if not model.uses_times]


def with_columns(trials, **columns):
    return replace(trials, table=trials.table.assign(**columns))


def test_a_von_mises_fit_has_the_textbook_estimate_and_interval():
    trials = experiment("mixture2p", {"kappa": 6, "p_mem": 1}, trials=80)
    error = trials.responses.error
    result = imm.fit(trials, "mixture2p", fix="p_mem=1")
    kappa = optimize.brentq(lambda k: special.i1e(k) / special.i0e(k) - np.cos(error).mean(), 1, 50)
    best = stats.vonmises.logpdf(error, kappa).sum()

    def above_contour(k):
        return stats.vonmises.logpdf(error, k).sum() - best + stats.chi2.ppf(0.95, 1) / 2

    row = result.estimates.iloc[0]
    assert (row.estimate, result.loglik) == pytest.approx((kappa, best), rel=1e-4)
    ends = [optimize.brentq(above_contour, *span) for span in ((1, kappa), (kappa, 50))]
    assert [row.lower, row.upper] == pytest.approx(ends, rel=0.003)
    assert row.circular_sd == pytest.approx(
        np.degrees(np.sqrt(-2 * np.log(np.cos(error).mean()))), rel=1e-4
    )
    assert result.fits[0].k == 1


@pytest.mark.parametrize("name", ERRORS_ALONE)
def test_the_default_search_equals_brute_force(name):
    assert shortfalls(name, people=3, trials=100).max() < 0.002


@pytest.mark.parametrize("name", ["imm", "mixture3p", "sdm", "slots_averaging"])
def test_fixing_a_parameter_at_an_intervals_end_costs_1_92(name):
    values = {**IMM, **MIXTURE, "K": 2.5}
    trials = experiment(
        name, {n: values[n] for n in imm.MODELS[name].names if n in values}, trials=600
    )
    result = imm.fit(trials, name)
    for row in result.fits[0].estimates.values():
        for end in (row.lower, row.upper):
            held = imm.fit(trials, name, fix={row.name: end})
            assert result.loglik - held.loglik == pytest.approx(1.92, abs=0.05), row.name


@pytest.mark.parametrize("name", ["imm", "mixture3p", "slots"])
def test_intervals_cover_the_truth(name):
    shares, failed = coverage(name, people=200, trials=200)
    assert shares.between(0.9, 0.99).all()
    assert failed == 0


def test_no_guessing_is_shown_as_a_bound():
    displays = random_displays(np.full(100, 2), np.random.default_rng(0))
    trials = Trials.of(displays, Responses(np.linspace(-0.3, 0.3, 100)))
    result = imm.fit(trials, "mixture2p")
    p_mem = result.fits[0].estimates["p_mem"]
    assert (p_mem.status, p_mem.estimate, p_mem.upper) == ("at_bound", 1, 1)
    assert 0.95 < p_mem.lower < np.exp(-1.92 / 100)
    assert "p_mem ended at a bound" in result.warnings[0]


def test_s_has_no_upper_limit_when_distance_does_not_matter():
    trials = experiment("imm", IMM | {"s": [1e4, 1]}, people=2, trials=2000, seed=2)
    result, limit = imm.fit(trials, "imm", by="ID"), imm.fit(trials, "imm_abc", by="ID")
    assert result.fits[0].loglik - limit.fits[0].loglik < 1.92
    s = result.fits[0].estimates["s"]
    assert (s.status, s.upper, s.lower > 1) == ("unlimited", np.inf, True)
    assert str(s).startswith("not limited by the data")
    summary = result.summary.set_index("name")
    assert np.isnan(summary.loc["s", "mean"])
    assert summary.loc["s", "left_out"] == 1


def test_set_size_one_cannot_inform_swaps():
    trials = experiment("imm", IMM, set_sizes=(1,))
    fit, simple = imm.fit(trials, "imm").fits[0], imm.fit(trials, "mixture2p").fits[0]
    for name in ("a", "s"):
        assert fit.estimates[name].status == "not_estimable"
        assert np.isnan(fit.estimates[name].estimate)
    assert (fit.k, fit.loglik) == (2, pytest.approx(simple.loglik))
    p_mem = simple.estimates["p_mem"].estimate
    assert fit.estimates["c"].estimate == pytest.approx(p_mem / (1 - p_mem), rel=1e-3)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(newton, "_MOST_STEPS", 1)
    monkeypatch.setattr(newton, "_MOST_FINAL_GAIN", -1)
    result = imm.fit(experiment("imm", IMM), "imm")
    assert set(result.estimates.status) == {"not_converged"}
    assert "did not converge" in result.warnings[0]


@pytest.mark.parametrize("right", ["0 + set_size", "set_size"])
def test_a_parameter_per_set_size_equals_separate_fits(right):
    trials = experiment("mixture3p", MIXTURE, trials=600, set_sizes=(1, 2, 4))
    joint = imm.fit(trials, "mixture3p", [f"{name} ~ {right}" for name in MIXTURE])
    apart = imm.fit(trials, "mixture3p", by="set_size")
    assert joint.loglik == pytest.approx(apart.loglik, abs=1e-5)
    assert joint.fits[0].k == apart.statistics.k.sum() == 8
    one, other = (r.estimates.sort_values(["parameter", "set_size"]) for r in (joint, apart))
    assert list(one.status) == list(other.status)
    for column in ("estimate", "lower", "upper"):
        assert list(one[column]) == pytest.approx(list(other[column]), rel=0.02, nan_ok=True)


def test_a_numeric_predictor_gives_a_slope_in_its_own_unit():
    rng = np.random.default_rng(3)
    displays, delay = random_displays(np.full(3000, 2), rng), rng.uniform(500, 3000, 3000)
    values = {"kappa": np.exp(3 - 0.0005 * delay), "p_mem": 0.8}
    trials = Trials.of(displays, imm.MODELS["mixture2p"].simulate(values, displays, rng))
    trials = with_columns(trials, delay=delay)
    result = imm.fit(trials, "mixture2p", "kappa ~ delay")
    slope = result.fits[0].effects["b_kappa_delay"]
    assert abs(slope.estimate + 0.0005) < slope.upper - slope.lower < 0.0003
    assert len(result.fits[0].estimates) == 4
    assert np.polyfit(delay, np.log(result.values(trials)["kappa"]), 1)[0] == pytest.approx(
        slope.estimate
    )


@pytest.mark.parametrize(
    "fix",
    [
        "p_nt[set_size=2]=0",
        "p_nt=0.3",
        "p_mem[set_size=4.0]=0.5",
        ["kappa=3", "p_mem=.5", "p_nt=0"],
    ],
)
def test_fixed_values_hold_and_explain_the_log_likelihood(fix):
    trials = experiment("mixture3p", MIXTURE, people=2)
    result = imm.fit(trials, "mixture3p", by="ID", fix=fix)
    v = result.values(trials)
    for held in result.settings.fixes:
        rows = (
            trials.displays.set_size == float(held.cell["set_size"]) if held.cell else slice(None)
        )
        assert (v[held.parameter][rows] == held.value).all()
    mu = np.column_stack([np.zeros(len(trials)), trials.displays.colours])
    density = imm.dmixture3p(
        trials.responses.error, mu, v["kappa"], v["p_mem"], v["p_nt"], log=True
    )
    assert result.loglik == pytest.approx(density.sum())


def test_the_imms_scale_and_unit_of_distance_change_nothing():
    trials = experiment("imm", IMM, trials=1000)
    usual = imm.fit(trials, "imm").fits[0]
    paper = imm.fit(trials, "imm", "b ~ 1", fix="c=1").fits[0]
    assert paper.estimates["b"].estimate == pytest.approx(
        1 / usual.estimates["c"].estimate, rel=1e-3
    )
    displays = replace(trials.displays, distances=trials.displays.distances * 300)
    pixels = imm.fit(replace(trials, displays=displays), "imm").fits[0]
    assert pixels.estimates["s"].upper * 300 == pytest.approx(usual.estimates["s"].upper, rel=1e-3)


@pytest.mark.parametrize("bias", [-0.3, 2.5])
def test_a_bias_is_found_when_asked_for(bias):
    trials = experiment("imm", IMM | {"bias": bias}, trials=1000)
    assert imm.fit(trials, "imm", "bias ~ 1").fits[0].estimates["bias"].estimate == pytest.approx(
        bias, abs=0.06
    )


@pytest.mark.parametrize("name", ERRORS_ALONE)
@pytest.mark.parametrize("errors", [[0.3], [0.0] * 6, np.linspace(-3, 3, 20)])
def test_hopeless_data_are_flagged(name, errors):
    displays = random_displays(np.full(len(errors), 3), np.random.default_rng(0))
    result = imm.fit(Trials.of(displays, Responses(np.array(errors))), name)
    assert set(result.estimates.status) != {"ok"}
    assert result.warnings


def test_the_numbers_are_the_same_however_the_work_is_split():
    trials = experiment("mixture3p", MIXTURE, people=30, trials=1000)
    alone = imm.fit(trials, "mixture3p", by="ID")
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        assert imm.fit(trials, "mixture3p", by="ID", executor=pool) == alone
    one = imm.fit(trials.take(trials.table.ID == 7), "mixture3p", by="ID").fits[0]
    for name, each in one.estimates.items():
        among = alone.fits[7].estimates[name]
        assert (each.estimate, each.upper) == pytest.approx((among.estimate, among.upper), rel=1e-7)


def test_groups_may_lack_some_cells():
    trials = experiment("mixture2p", {"kappa": 8, "p_mem": 0.7}, people=2)
    trials = trials.take((trials.table.ID == 0) | (trials.table.set_size > 2))
    result = imm.fit(trials, "mixture2p", "kappa ~ set_size", by="ID")
    assert list(result.statistics.k) == [4, 3]
    assert list(result.fits[1].effects) == ["b_kappa_set_size6_vs_set_size4"]


def test_numbered_levels_are_not_silently_taken_for_a_line():
    trials = experiment("sdm", {"c": 4, "kappa": 3}, people=3)
    unnamed = replace(trials, report=replace(trials.report, participant=None))
    assert "follows a line in ID" in imm.fit(unnamed, "sdm", "c ~ ID").warnings[0]
    with pytest.raises(imm.InputError, match=r"factor\(ID\)"):
        imm.fit(trials, "sdm", "c ~ ID")
    assert not imm.fit(trials, "sdm", "c ~ as.numeric(ID)").warnings


def test_a_confounded_term_is_named():
    trials = experiment("sdm", {"c": 4, "kappa": 3}, trials=600, set_sizes=(2, 4))
    trials = with_columns(trials, day=np.where(trials.table.set_size == 2, "Mon", "Tue"))
    result = imm.fit(trials, "sdm", "c ~ set_size + day")
    assert "dayTue cannot be told apart" in result.warnings[0]
    assert result.fits[0].k == 3


def test_progress_rises():
    steps = fit_steps(experiment("imm", IMM, people=3), Settings("imm", by=("ID",)))
    fractions = [progress.fraction for progress in steps]
    assert len(fractions) > 10
    assert fractions == sorted(fractions)
    assert fractions[-1] <= 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"model": "imn"}, "no model 'imn'"),
        ({"model": "cdm"}, "needs response times"),
        ({"method": "map"}, "no method"),
        ({"by": "id"}, "no column 'id'"),
        ({"by": "gaps"}, "empty"),
        ({"formulas": "p_mem ~ 1"}, "no parameter 'p_mem'"),
        ({"formulas": "c ~ 1 + (1|ID)"}, "need the method 'bayes'"),
        ({"formulas": ["c ~ 1", "c ~ set_size"]}, "two formulas"),
        ({"formulas": "c ~ factor(row)"}, "limit is 200"),
        ({"formulas": "c ~ 0 + row"}, r"line through 0.*factor\(row\)"),
        ({"formulas": "c ~ 0 + set_size:row"}, "line through 0"),
        ({"formulas": "b ~ 1"}, "Fix one of them"),
        ({"formulas": "s ~ 1", "fix": "s=2"}, "fixed and has a formula"),
        ({"fix": "s"}, "Cannot read"),
        ({"fix": "s=-1"}, "s must be"),
        ({"fix": ["s=1", "s=2"]}, "fixed twice"),
        ({"fix": "s[set_size=3]=1"}, "No trial has set_size = 3"),
        ({"model": "mixture3p", "fix": {"p_mem": 0.8, "p_nt": 0.4}}, "at most 1"),
        ({"outlier_density": 1e-14}, "no outliers"),
    ],
)
def test_bad_settings_are_refused(arguments, cause):
    trials = with_columns(experiment("imm", IMM, trials=300), gaps=np.nan, row=np.arange(300))
    with pytest.raises(imm.InputError, match=cause):
        imm.fit(trials, **{"model": "imm"} | arguments)
