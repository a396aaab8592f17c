"""Predictions from fits, and the figures that show them."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import imm
from imm.data.trials import Trials
from imm.models.observations import Displays
from imm.plots.theme import DARK, figure_bytes
from imm.results import replicates

ERRORS = ["around_target", "around_non_targets", "swaps_by_distance", "means"]


def simulated(model, values, count=1200, sizes=(1, 3)):
    rng = np.random.default_rng(1)
    size = np.resize(sizes, count)
    absent = np.where(np.arange(1, max(sizes)) < size[:, None], 0, np.nan)
    displays = Displays(size, *(rng.uniform(low, 3, absent.shape) + absent for low in (-3, 0)))
    table = pd.DataFrame({"id": np.arange(count) * 3 // count})
    table["$\\bad{$"] = rng.choice(["$x^$", "_a long name for a level"], count)
    return Trials.of(displays, imm.MODELS[model].simulate(values, displays, rng), table)


@pytest.fixture(scope="module")
def trials():
    return simulated("mixture3p", {"kappa": 8, "p_mem": 0.6, "p_nt": 0.2})


@pytest.fixture(scope="module")
def result(trials):
    return imm.fit(trials, "mixture3p", by=["id", "set_size"])


def test_predictions_are_those_of_each_groups_own_estimates(trials, result):
    for group in (0, 2):
        kappa, p_mem = (result.fits[group].estimates[name].estimate for name in ("kappa", "p_mem"))
        within = 2 * stats.vonmises.cdf(np.radians(20), kappa) - 1
        figures = imm.Figures(trials, result, group)
        assert len(figures.shown) == 200
        assert figures.checks.near("target").predicted == pytest.approx(
            [p_mem * within + (1 - p_mem) / 9], abs=0.01
        )


def test_the_seed_decides_the_simulation(trials, result):
    first, same, other = (replicates.simulate(result, trials, seed=s)[0].error for s in (1, 1, 2))
    assert (first == same).all()
    assert (first != other).all()


def test_predicted_outliers_lie_within_the_observed_times():
    trials = simulated("cdm", {"threshold": 2, "ndt": 0.3, "drift": 1}, 300)
    fit = imm.fit(trials, "cdm", fix={"p_outlier": 1, "threshold": 3, "ndt": 0.1, "drift": 0.1})
    rt = replicates.simulate(fit, trials)[0].rt
    assert (
        stats.kstest(rt, "uniform", (trials.responses.rt.min(), np.ptp(trials.responses.rt)))[1]
        > 0.01
    )


def test_simulation_is_bounded(trials):
    many = trials.take(np.zeros(400_000, np.intp))
    assert [replicates.data_set_count(each) for each in (trials, many)] == [200, 2]


def test_which_figures_apply(trials, result):
    assert imm.Figures(trials).names == ERRORS[:2]
    assert imm.Figures(trials, result).names == [*ERRORS, "conditions", "parameters"]
    assert imm.Figures(result=result).names == ["conditions", "parameters"]
    assert imm.Figures(trials, result, 0).names == ["around_target", "means", "parameters"]
    with pytest.raises(imm.InputError, match="Use one of around_target"):
        imm.Figures(trials).draw("parameters")
    with pytest.raises(imm.InputError, match="not the trials"):
        imm.Figures(trials.take(slice(9)), result).draw("means")


def test_a_fit_is_not_drawn_over_non_targets_read_another_way(trials):
    table = pd.DataFrame(trials.displays.colours, columns=["col_nt1", "col_nt2"])
    table["error"] = trials.responses.error
    fit = imm.fit(imm.read(table), "mixture3p")
    assert "around_non_targets" in imm.Figures(imm.read(table, frame="target"), fit).names
    with pytest.raises(imm.InputError, match="same options"):
        imm.Figures(imm.read(table, frame="reversed"), fit).draw("means")


def test_fits_that_failed_predict_nothing(trials, result):
    fits = (dataclasses.replace(result.fits[0], converged=False), *result.fits[1:])
    failed = dataclasses.replace(result, fits=fits)
    assert len(imm.Figures(trials, failed).shown) == 1000
    assert imm.Figures(trials, failed, 0).names == ["parameters"]


def test_flagged_estimates_are_not_drawn_as_numbers(trials, result):
    figures = imm.Figures(result=result)
    p_nt = figures.draw("parameters").axes[2]
    ordinary = [line for line in p_nt.lines if line.get_label().startswith("_")]
    assert min(x for line in ordinary for x in line.get_xdata()) > 0.5  # none at set size 1
    assert "Not estimable" in [line.get_label() for line in p_nt.lines]
    assert "p_nt[set_size=1]: no median over 3 fits, 3 flagged" in figures.describe("parameters")


def test_the_text_alternative_has_the_numbers(trials):
    alone = trials.responses.error[trials.displays.set_size == 1]
    share = np.mean(np.abs(alone) < np.radians(20))
    assert f"Set size 1: data {share:.1%}" in imm.Figures(trials).describe("around_target")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_every_figure_draws_on_a_phone_with_any_names(method):
    values = {"threshold": 2, "ndt": 0.3, "drift": 3, "drift_angle": 0, "p_guess": 0.2}
    trials = simulated("cdm_mixture", values, 300)
    fit = imm.fit(trials, "cdm_mixture", "drift ~ `$\\bad{$`", method=method)
    figures = imm.Figures(trials, fit)
    assert {*ERRORS, "rt_quantiles", "rt_by_error", "parameters"} <= set(figures.names)
    for name in figures.names:
        assert figure_bytes(figures.draw(name, DARK, 340), "png", 1).startswith(b"\x89PNG")
        assert any(map(str.isdigit, figures.describe(name)))
    observed, predicted = figures.checks.mean_rt.observed, figures.checks.mean_rt.predicted
    assert (np.abs(observed - predicted)[:, 0] < 4 * observed[:, 1]).all()
