"""Comparing every model, over people, and saying whether a model fits at all."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import imm
from benchmarks.synthetic import experiment, truth
from imm.fitting.all_models import fair_settings
from imm.results.exceedance import exceedance, protected_exceedance

TESTS = Path(__file__).parents[1]
(RIVALS,) = TESTS.glob("**/densities_rivals.jsonl")
FOCUS = [c for c in map(json.loads, RIVALS.read_text().splitlines()) if c["model"] == "imm_focus"]


def test_the_focus_model_has_the_reference_densities():
    assert len(FOCUS) > 2
    for case in FOCUS:
        logs = imm.dimm_focus(case["x"], **case["params"], log=True)
        assert logs == pytest.approx(case["logpdf"], abs=case["tolerance"])


def test_the_focus_model_reaches_the_reference_fits(published_data):
    known = pd.read_csv(published_data.parent / "reference" / "ml_rivals_oberauer_lin.csv")
    trials = imm.read(published_data / "oberauer_lin_2017.csv", keep="ID <= 6")
    found = imm.fit(trials, "imm_focus", by="ID").statistics["loglik"].to_numpy()
    assert (found > known.query("model == 'imm_focus'")["loglik"].to_numpy() - 0.02).all()


def test_exceedance_agrees_with_the_beta_distribution_and_with_draws():
    for a, b in ((1, 1), (3.5, 1), (12, 9), (400, 380)):
        assert exceedance(np.array([a, b], float))[0] == pytest.approx(
            special.betainc(b, a, 0.5), abs=1e-4
        )
    alpha = np.array([5.0, 4.2, 1.0, 1.3])
    winners = np.random.default_rng(1).dirichlet(alpha, 200_000).argmax(axis=1)
    assert exceedance(alpha) == pytest.approx(np.bincount(winners) / 200_000, abs=0.004)


def test_protection_is_exact_where_each_persons_model_is_certain():
    # 8 people against 2: the evidence is B(9, 3) if frequencies differ, and 2^-10 if they do not.
    chance = 2.0**-10 / (2.0**-10 + special.beta(9, 3))
    frequency, pxp = protected_exceedance(np.array([[0, -50.0]] * 8 + [[-5000.0, 0]] * 2))
    assert frequency == pytest.approx([0.75, 0.25])
    assert pxp[0] == pytest.approx((1 - chance) * special.betainc(3, 9, 0.5) + chance / 2, abs=1e-4)
    assert protected_exceedance(np.zeros((10, 4)))[1] == pytest.approx(0.25)


def study(seed=1, people=4, count=400, swaps=0.15):
    """Memory and precision fall with set size, in a column whose name needs quoting."""
    rng = np.random.default_rng(seed)
    size = rng.choice([1, 3, 6], people * count)
    colours = np.where(
        np.arange(6) < size[:, None], rng.uniform(-3.14, 3.14, (len(size), 6)), np.nan
    )
    colours[:, 0] = 0
    p_mem = (1 - swaps) / (1 + 0.03 * size**2)
    error = imm.rmixture3p(len(size), colours, 25 / size, p_mem, swaps, rng=rng)
    table = pd.DataFrame(colours[:, 1:], columns=[f"col_nt{n}" for n in range(1, 6)])
    return imm.read(
        table.assign(error=error, ID=np.arange(len(size)) // count, **{"set size": size})
    )


def test_the_true_model_leads_with_its_formulas_and_its_people():
    trials, finished = study(), []
    models = ["mixture2p", "mixture3p", "ep", "imm", "cdm"]
    found = imm.compare_all(trials, models=models, watch=finished.append)
    best = found.ranking.iloc[0]
    assert (best["model"], best["wins"], len(finished)) == ("mixture3p", 4, 3)
    assert best["formulas"] == "p_mem, kappa ~ log(`set size`)"
    assert list(found.skipped) == ["imm", "cdm"]
    aic = {name: result.statistics["aic"] for name, result in found.results.items()}
    row, differences = found.ranking.set_index("model").loc["ep"], aic["ep"] - aic["mixture3p"]
    assert found.ranking.by_person["ep"].tolist() == pytest.approx(differences.tolist())
    assert (row.mean_delta, row.sd_delta) == pytest.approx((differences.mean(), differences.std()))
    assert row.formulas == "swap ~ 1"
    assert str(found).startswith("Comparison")
    assert "Weight" not in str(found)
    assert 0.5 < best["pxp"] < 0.95 < best["weight"]  # four people cannot make it certain
    assert len(imm.comparison_figure(trials, found.results).axes) == 6


def test_every_model_has_default_formulas_that_it_accepts():
    values = truth(imm.MODELS["imm_cdm"])
    trials = experiment("imm_cdm", values, trials=60, set_sizes=(1, 2, 4))
    chosen, skipped = fair_settings(trials, formulas=["kappa ~ 0 + set_size"])
    assert ([each.model for each in chosen], skipped) == (list(imm.MODELS), {})
    assert chosen[0].formulas == ("c ~ log(set_size)", "kappa ~ 0 + set_size")
    for each in chosen:
        assert each.definition.uses_set_size or "set_size" in each.columns, each.model
        has_swaps = each.definition.uses_colours or each.definition.fair_swaps in each.free
        assert has_swaps or each.model in ("mixture2p", "cdm")


def test_a_comparison_never_goes_ahead_without_the_frame():
    with pytest.raises(imm.Question, match="frame"):
        imm.compare_all(imm.read(TESTS / "data" / "inputs" / "response_relative.csv"))


def test_the_check_says_where_a_model_misses_and_what_would_help():
    trials = study()
    flat = imm.fit(trials, "mixture3p", by="ID")
    near = np.abs(trials.responses.error[trials.displays.set_size == 1]) < np.radians(10)
    text = flat.predictive_check.text
    assert "at set size 1, where" in text
    assert float(text.split("where ")[1].split("%")[0]) == pytest.approx(100 * near.mean(), abs=1.5)
    assert text.endswith("Try p_mem ~ log(`set size`) and kappa ~ log(`set size`).")
    for copy in (imm.Result.from_json(flat.to_json()), pickle.loads(pickle.dumps(flat))):
        assert f"! {text}" in str(copy)
    assert "swap ~ 1" in imm.fit(study(swaps=0.3), "vp", by="ID").predictive_check.text
    turned = pd.DataFrame({"error": imm.rmixture2p(1000, kappa=8, p_mem=0.8, bias=0.15, rng=1)})
    assert imm.fit(turned, "mixture2p").predictive_check.text.endswith("Try bias ~ 1.")


def test_the_check_is_quiet_for_the_true_model():
    alarms = 0
    for seed in range(20):
        values = {"kappa": 8, "p_mem": 0.65, "p_nt": 0.15}
        trials = experiment("mixture3p", values, trials=900, set_sizes=(1, 2, 4, 6), seed=seed)
        check = imm.fit(trials, "mixture3p").predictive_check
        assert check.misses or "resemble" in check.text
        alarms += check.misses
    assert alarms <= 2
