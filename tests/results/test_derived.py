"""Derived quantities and descriptions, against their definitions."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from typer.testing import CliRunner

import imm
from imm.app.fit import requests
from imm.app.fit.state import fold
from imm.cli import app
from imm.planning.simulation import draw_displays
from tests.app import fit_driver


def simulated(model, count, set_sizes, **truth):
    rng = np.random.default_rng(1)
    displays = draw_displays(np.resize(np.array(set_sizes), count), rng)
    return imm.Trials.of(displays, imm.MODELS[model].simulate(truth, displays, rng))


def numbers(each):
    return [each.estimate, each.lower, each.upper]


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_guess_rate_and_circular_sd_follow_their_parameters(method):
    errors = np.degrees(imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)) / 2
    trials = imm.read(pd.DataFrame({"error": errors}), unit="degrees", period=180)
    result = imm.fit(trials, "mixture2p", method=method)
    (fit,) = imm.Result.from_json(result.to_json()).fits
    assert list(fit.estimates) == ["kappa", "p_mem"]
    p_mem, kappa = (np.array(numbers(fit.estimates[n]))[[0, 2, 1]] for n in ("p_mem", "kappa"))
    assert numbers(fit.derived["p_guess"]) == pytest.approx(1 - p_mem, abs=1e-5)
    sd = np.degrees(np.sqrt(-2 * np.log(special.i1(kappa) / special.i0(kappa)))) / 2
    assert numbers(fit.derived["circular_sd"]) == pytest.approx(sd)
    assert set(result.estimates["parameter"]) == {"kappa", "p_mem", "p_guess", "circular_sd"}


def test_the_guess_rates_interval_is_close_to_its_profile():
    trials = simulated("mixture3p", 300, [4], kappa=8, p_mem=0.6, p_nt=0.2)
    (fit,) = imm.fit(trials, "mixture3p").fits
    error, colours = trials.responses.error, trials.displays.colours

    def best(guess):
        def cost(x):
            target = stats.vonmises.pdf(error, x[0])
            swap = stats.vonmises.pdf(error[:, None] - colours, x[0]).mean(axis=1)
            remembered = x[1] * target + (1 - x[1]) * swap
            return -np.log((1 - guess) * remembered + guess / (2 * np.pi)).sum()

        return -optimize.minimize(cost, [8, 0.7], bounds=[(1, 50), (0.1, 1)]).fun

    found = fit.derived["p_guess"]
    drops = [fit.loglik - best(value) for value in numbers(found)]
    assert drops == pytest.approx([0, 1.92, 1.92], abs=0.3)


def test_the_imms_probabilities_are_means_over_each_set_sizes_displays():
    trials = simulated("imm", 600, [1, 3, 6], c=5, a=0.4, s=2, kappa=8)
    (fit,) = imm.fit(trials, "imm").fits
    c, a, s = (fit.estimates[name].estimate for name in "cas")
    swaps = np.nansum(c * np.exp(-s * trials.displays.distances) + a, axis=1)
    weights = pd.DataFrame({"p_target": c + a, "p_swap": swaps, "p_guess": 1})
    shares = weights.div(weights.sum(axis=1), axis=0).groupby(trials.displays.set_size).mean()
    for (size, name), expected in shares.stack().drop((1, "p_swap")).items():
        found = fit.derived[f"{name}[set_size={size}]"]
        assert found.estimate == pytest.approx(expected)
        assert found.lower < expected < found.upper


def test_a_description_is_in_the_tasks_degrees_and_people_count_equally(tmp_path):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"ID": np.repeat([1, 2, 3], [20, 40, 80]), "cue": ["a", "b"] * 70})
    table["error"], table["rt"] = rng.normal(5, 25, 140).clip(-89, 89), rng.uniform(0.5, 2, 140)
    expected = table.groupby(["ID", "cue"]).agg(
        trials=("error", "size"),
        mean_absolute_error=("error", lambda x: x.abs().mean()),
        circular_sd=("error", lambda x: stats.circstd(x, 90, -90)),
        bias=("error", lambda x: stats.circmean(x, 90, -90)),
        mean_rt=("rt", "mean"),
    )
    trials = imm.read(table, unit="degrees", period=180)
    pd.testing.assert_frame_equal(imm.describe(trials, ["ID", "cue"]), expected.reset_index())
    table.to_csv(file := tmp_path / "trials.csv", index=False)
    options = ["--unit", "degrees", "--period", "180", "--by", "cue", "--out", f"{tmp_path}/out"]
    assert CliRunner().invoke(app, ["describe", str(file), *options]).exit_code == 0
    interval = stats.ttest_1samp(expected["bias"].xs("a", level="cue"), 0).confidence_interval()
    for over in (imm.describe(trials, "cue"), pd.read_csv(tmp_path / "out/description-means.csv")):
        assert over.loc[0, ["bias_lower", "bias_upper"]].tolist() == pytest.approx(interval)
        assert over["trials"].tolist() == [70, 70]


def test_the_page_describes_the_data_by_a_chosen_condition():
    table = pd.DataFrame(
        {"ID": [1, 2] * 20, "cue": ["a"] * 20 + ["b"] * 20, "error": np.arange(40) * 4.3 - 90}
    )
    state = fit_driver.load(fit_driver.as_file(table), {"unit": "degrees", "period": 360})
    assert state.data, state.pending.reading.question
    state = fit_driver.answered(fold(state, "description", True))
    assert "Mean absolute error" in fit_driver.page_text(state)
    _, content = state.answers[requests.description(state)]["description-means"]
    found = pd.read_csv(BytesIO(content)).set_index("cue")
    assert found.loc["b", ["mean_absolute_error", "bias"]].tolist() == pytest.approx(
        [table.error[20:].abs().mean(), table.error[20:].mean()]
    )
