import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import imm
from benchmarks.hazards.summaries import estimates_at_a_bound
from benchmarks.synthetic import experiment
from imm.circular import wrap
from imm.cli.terminal import show
from imm.data.trials import Trials
from imm.design.bayesian.priors import parse_prior
from imm.design.settings import METHODS, Settings
from imm.export.spreadsheets import result_tables, safe_csv
from imm.fitting.bayes.tails import tail_is_prior
from imm.results.estimate import Estimate
from imm.results.finishing import finished
from imm.results.result import Result
from imm.results.summary import centre

IMM = imm.MODELS["imm"]
MIXTURE = {"kappa": 8, "p_mem": 0.8}
BY_CUE = ["kappa ~ 0 + cue", "p_mem ~ 0 + cue"]
RELEASED = Path(__file__).parents[1] / "released"
OBERAUER_LIN = Path(__file__).parents[3] / "shared/data/oberauer_lin_2017.csv"


def with_cue(trials, keep=("ID",)):
    table = trials.table[list(keep)].assign(cue=np.resize(["left", "right"], len(trials)))
    return Trials.of(trials.displays, trials.responses, table)


def kappas(values):
    return [Estimate("kappa", {}, x, x / 1.3, x * 1.3) for x in values]


def test_a_condition_is_never_the_participant(capsys):
    result = imm.fit(with_cue(experiment("mixture2p", MIXTURE), keep=()), "mixture2p", by="cue")
    assert result.participant is None
    assert "left" in repr(result)
    assert "right" in repr(result)
    assert list(result.summary["cue"]) == ["left", "right"] * 4
    assert "summary" not in result_tables(result)
    show(result.tables.values())
    assert "Summary over" not in capsys.readouterr().out
    first_release = json.loads(result.to_json()) | {"participant": "cue"}
    for fit in first_release["fits"]:
        del fit["people"]
    assert Result.from_json(json.dumps(first_release)).participant is None


@pytest.mark.parametrize("count", [4, 6, 8, 9, 19])
def test_one_wild_estimate_sets_neither_the_median_nor_its_interval(count):
    others = kappas(np.linspace(7, 9, count - 1))
    found = centre(
        [*others, Estimate("kappa", {}, 551, 1.7, 4046, "imprecise")], IMM, Settings("imm")
    )
    assert 3 < found.lower < 8 < found.estimate < 9 < 1.2 * found.upper < 30


def test_an_open_interval_keeps_its_rank():
    pool = [Estimate("s", {}, x, x / 2, x * 2) for x in (1, 2)]
    found = centre([*pool, Estimate("s", {}, 0.45, 0.1, np.inf, "unlimited")], IMM, Settings("imm"))
    assert found.estimate == 1
    assert found.lower < 1 < found.upper


@pytest.mark.parametrize("count", [2, 3, 5, 8, 9, 14, 40])
def test_the_interval_covers_the_populations_median(count):
    samples = 8 * np.exp(np.random.default_rng(count).normal(0, 0.5, (400, count)))
    found = [centre(kappas(each), IMM, Settings("imm")) for each in samples]
    assert 0.92 < np.mean([each.lower < 8 < each.upper for each in found]) < 0.995


def test_estimates_that_share_a_bound_do_not_give_a_point():
    pool = [Estimate("a", {}, 0, 0, 0.4, "at_bound")] * 12
    found = centre(pool, IMM, Settings("imm"))
    assert (found.estimate, found.lower, found.status) == (0, 0, "at_bound")
    assert 0 < found.upper < 0.4
    assert min(row["coverage"] for row in estimates_at_a_bound(20, 1, people=(10,))) >= 0.85


def test_an_interval_over_orders_of_magnitude_is_flagged():
    trials = experiment("mixture2p", MIXTURE, people=3)
    result = imm.fit(trials, "mixture2p", by="ID")
    wild = {**result.fits[0].estimates, "kappa": Estimate("kappa", {}, 551.0, 1.7, 4046.0)}
    fits = [finished(replace(result.fits[0], estimates=wild), result.model, 360), *result.fits[1:]]
    result = Result.from_json(replace(result, fits=tuple(fits)).to_json())
    assert list(result.estimates.query("parameter == 'kappa'").status) == ["imprecise", "ok", "ok"]
    assert "kappa spans a factor of 100" in repr(result)
    assert "1 very imprecise" in [cell.text for cell in next(iter(result.tables.values())).rows[0]]


def test_a_tail_is_the_priors_only_where_the_likelihood_is_flat():
    rng, prior = np.random.default_rng(1), parse_prior("normal(0, 1)", "coefficient")
    draws = rng.normal(size=40_000)
    chance = rng.random(len(draws))
    assert tail_is_prior(draws[chance < special.expit(6 * (draws - 1))], prior)
    assert tail_is_prior(draws[chance < special.expit(-6 * (draws + 1))], prior)
    for peak in (0, 1, 2):
        assert not tail_is_prior(draws[chance < np.exp(-((draws - peak) ** 2) / 0.18)], prior)


@pytest.mark.skipif(not OBERAUER_LIN.exists(), reason="needs the published data")
def test_only_the_prior_limits_s_for_oberauer_and_lins_second_participant():
    trials = imm.read(OBERAUER_LIN)
    result = imm.fit(trials.take(trials.table["ID"] == 2), "imm", method="bayes")
    estimates = result.fits[0].estimates
    assert (estimates["s"].status, estimates["kappa"].status) == ("prior_tail", "ok")


@pytest.mark.parametrize("people", [1, 3])
def test_criteria_are_the_same_with_a_condition_in_by_or_in_the_formulas(people):
    by = ["ID"] * (people > 1)
    trials = with_cue(experiment("mixture2p", MIXTURE, people=people), keep=by)
    apart = imm.fit(trials, "mixture2p", by=[*by, "cue"])
    table = imm.compare([apart, imm.fit(trials, "mixture2p", BY_CUE, by=by)], "bic")
    bic = 4 * people * np.log(200) - 2 * apart.loglik
    assert [*table["bic"], apart.statistics["bic"].sum()] == pytest.approx([bic] * 3)
    assert table["aicc"][0] == pytest.approx(table["aicc"][1])
    assert list(table["best_for"]) == [people / 2] * 2


@pytest.mark.parametrize("name", ["mixture2p", "sdm", "cdm"])
def test_turning_every_response_turns_the_bias_and_its_interval(name):
    values = {"sdm": {"c": 4, "kappa": 3}, "cdm": {"threshold": 1.5, "ndt": 0.3, "drift": 3}}
    trials = experiment(name, values.get(name, MIXTURE), people=5, trials=100)
    turned = replace(trials.responses, error=wrap(trials.responses.error + np.pi))
    angle = "drift_angle" if name == "cdm" else "bias"
    near, far = (
        imm.fit(each, name, f"{angle} ~ 1", by="ID")
        for each in (trials, replace(trials, responses=turned))
    )
    for table, value in (("estimates", "estimate"), ("summary", "median")):
        one, other = (getattr(each, table).set_index("name").loc[[angle]] for each in (near, far))
        assert set(other.status) == {"ok"}
        assert (other[value].abs() <= np.pi).all()
        assert (other.upper - other.lower).max() < 1
        for column in (value, "lower", "upper", *["mean"] * (table == "summary")):
            assert wrap(other[column] - one[column] - np.pi) == pytest.approx(0, abs=0.005)


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_a_difference_across_pi_is_small(method):
    trials = with_cue(experiment("mixture2p", MIXTURE, trials=400), keep=())
    error = wrap(trials.responses.error[:200].repeat(2) + np.resize([3.05, -3.05], 400))
    trials = replace(trials, responses=replace(trials.responses, error=error))
    formula = "bias ~ cue" if method == "ml" else "bias ~ 0 + cue"
    result = imm.fit(trials, "mixture2p", formula, method=method)
    difference = (result.effects if method == "ml" else result.contrasts).iloc[0]
    assert 0 < difference.lower < 2 * (np.pi - 3.05) < difference.upper < 0.4


def test_a_posterior_at_pi_is_narrow():
    trials = experiment("mixture2p", MIXTURE | {"bias": np.pi}, trials=400)
    bias = imm.fit(trials, "mixture2p", "bias ~ 1", method="bayes").fits[0].estimates["bias"]
    assert bias.status == "ok"
    assert np.pi - 0.1 < abs(bias.estimate) <= np.pi
    assert bias.upper - bias.lower < 0.15


def test_orientations_are_reported_in_their_own_degrees(capsys):
    result = imm.load(RELEASED / "orientations.json")
    kappa, _, bias = result.estimates.itertuples()
    length = stats.vonmises(kappa.estimate).expect(np.cos)
    sd = np.degrees(np.sqrt(-2 * np.log(length))) / 2
    assert [kappa.circular_sd, result.summary["circular_sd"][0]] == pytest.approx([sd, sd])
    assert bias.degrees_upper == pytest.approx(np.degrees(bias.upper) / 2)
    show(result.tables.values())
    page = next(iter(result.tables.values()))
    csv = safe_csv(result_tables(result)["estimates"]).decode()
    for text in (repr(result), capsys.readouterr().out, f"{page.rows} {page.note}", csv):
        assert f"{sd:.1f}" in text or str(sd)[:4] in text
        assert "doubled circle" in text


def test_few_people_with_small_values_have_a_finite_interval():
    row = imm.load(RELEASED / "imm_by_person.json").summary.set_index("name").loc["a"]
    assert 0 <= row["lower"] < row["median"] < row["upper"] < 20


def test_a_median_is_shown_even_if_most_intervals_are_open():
    found = centre(
        [Estimate("s", {}, x, 1, np.inf, "unlimited") for x in (3, 5, 1e4)], IMM, Settings("imm")
    )
    assert (found.estimate, found.upper) == (5, np.inf)
    assert str(found).startswith("5 [")


def test_people_on_both_sides_of_pi_have_no_typical_bias_of_zero():
    values = MIXTURE | {"bias": [3.0, -3.1, 3.1, -3.0, 3.14]}
    trials = experiment("mixture2p", values, people=5, trials=60)
    result = imm.fit(trials, "mixture2p", "bias ~ 1 + (1|ID)", method="bayes", max_draws=500)
    bias = result.fits[0].estimates["bias"]
    assert bias.lower < np.copysign(np.pi, bias.estimate) < bias.upper < bias.lower + 0.6
    coefficients = result.coefficients.set_index("name")
    assert abs(coefficients.loc["b_bias_Intercept", "mean"]) == pytest.approx(np.pi, abs=0.15)
    assert coefficients.loc["sd_ID__bias_Intercept", "upper"] < 0.6
    assert result.settings.priors == {"bias": "normal(0, 3)"}


def test_a_prior_that_pulls_everybody_does_not_average_out():
    """With 100 trials and swaps of 1%, nearly every posterior median lies above the truth."""
    people = [Estimate("p_nt", {}, 0.03 + i / 1000, 0.002, 0.11) for i in range(20)]
    model = imm.MODELS["mixture3p"]
    by_ml, sampled = (centre(people, model, Settings("mixture3p", method=m)) for m in METHODS)
    assert sampled.lower < 0.01 < 0.02 < by_ml.lower
