import json

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special
from typer.testing import CliRunner

import imm
from imm.cli import app
from imm.data.options import Question
from imm.export.python_script import python_code
from imm.models.likelihood import CellIndex
from imm.models.observations import Displays, Responses
from imm.results import replicates

TRUTH = {"threshold": 1.5, "ndt": 0.3, "drift": 2.5, "p_guess": 0.2}
WEIGHTS = {"p_nt": 0.1, "c": 3, "a": 0.4, "s": 1.5, "b": 1, "drift_angle": 0.1}


def blanked(n, deadline, columns=("rt", "error"), seed=1):
    rt, error = imm.rcdm_mixture(n, **TRUTH, rng=seed)
    table = pd.DataFrame({"error": error, "rt": rt, "set_size": 1})
    table.loc[table.rt > deadline, list(columns)] = np.nan
    return table


def displays(n):
    return Displays(np.full(n, 3), np.tile([2, -1.5], (n, 1)), np.tile([0.5, 2], (n, 1)))


def missed(name, values, deadline):
    responses = Responses(np.array([np.nan]), np.array([np.nan]), deadline)
    return imm.MODELS[name].log_density(values, displays(1), responses)[0]


@pytest.mark.parametrize("drift", [0, 1, 2.5, 6])
@pytest.mark.parametrize("deadline", [0.8, 1.5, 3, 10])
def test_a_timeout_has_the_probability_of_the_bessel_series(drift, deadline):
    zeros, kappa, u = special.jn_zeros(0, 200), 1.5 * drift, (deadline - 0.3) / 1.5**2
    rates = (zeros**2 + kappa**2) / 2
    tail = special.i0(kappa) * (zeros / special.j1(zeros) * np.exp(-rates * u) / rates).sum()
    values = {"threshold": 1.5, "ndt": 0.3, "drift": drift}
    assert missed("cdm", values, deadline) == pytest.approx(np.log(tail), abs=1e-6)


@pytest.mark.parametrize("deadline", [0.2, 0.7, 2])
@pytest.mark.parametrize("name", ["cdm", "cdm_mixture", "imm_cdm"])
def test_responses_and_timeouts_add_up_to_one(name, deadline):
    model = imm.MODELS[name]
    values = TRUTH | WEIGHTS | {"drift_sd": 0.8, "ndt_range": 0.15}
    times, angles = np.linspace(0.01, deadline, 201), np.arange(32) * np.pi / 16
    responses = Responses(np.tile(angles, 201), times.repeat(32))
    density = np.exp(model.log_density(values, displays(len(responses)), responses))
    answered = integrate.simpson(density.reshape(201, 32).mean(axis=1) * 2 * np.pi, x=times)
    assert answered + np.exp(missed(name, values, deadline)) == pytest.approx(1, abs=2e-4)


@pytest.mark.parametrize("name", ["cdm", "cdm_mixture", "imm_cdm"])
def test_the_gradient_holds_with_timeouts(name):
    model, rng = imm.MODELS[name], np.random.default_rng(1)
    noise = {
        "collapse": 0.1,
        "drift_sd": 0.8,
        "ndt_range": 0.1,
        "p_outlier": 0.02,
        "p_contaminant": 0.05,
    }
    values = np.outer([(TRUTH | WEIGHTS | noise)[key] for key in model.names], [1, 0.9, 0.8])
    cell = np.arange(30) % 3
    rt = np.where((cell == 1) | (np.arange(30) < 4), np.nan, rng.uniform(0.4, 1.4, 30))
    responses = Responses(rng.uniform(-3, 3, 30), rt, 1.5)
    likelihood = model.likelihood(displays(30), responses, CellIndex(cell, 3))
    total, gradients = likelihood(values)
    np.testing.assert_allclose(total, np.bincount(cell, likelihood.pointwise(values)))
    for step, gradient in zip(1e-6 * np.eye(len(values))[..., None], gradients, strict=True):
        rise = likelihood(values + step)[0] - likelihood(values - step)[0]
        np.testing.assert_allclose(gradient, rise / 2e-6, rtol=1e-4, atol=1e-4)


def test_a_deadline_recovers_what_leaving_out_loses():
    table = blanked(8000, 2)
    trials = imm.read(table, deadline=2)
    result = imm.fit(trials, "cdm_mixture")
    for name, value in TRUTH.items():
        assert result.fits[0].estimates[name].estimate == pytest.approx(value, rel=0.06)
    dropped = imm.fit(imm.read(table, drop_bad_times=True), "cdm_mixture").fits[0]
    assert dropped.estimates["p_guess"].upper < 0.18
    predicted = replicates.simulate(result, trials)[0].rt
    assert np.nanmax(predicted) < 2
    assert np.isnan(predicted).mean() == pytest.approx(table.rt.isna().mean(), abs=0.008)


@pytest.mark.parametrize("columns", [("rt",), ("rt", "error")])
def test_only_a_diffusion_fit_asks_about_a_deadline(columns):
    table = blanked(400, 2, columns)
    with pytest.raises(Question, match=r"(?s)Was there a deadline.*deadline=2.0 \(--deadline 2"):
        imm.fit(table, "cdm")
    trials = imm.read(table, deadline=2)
    plain, timed = imm.fit(table, "mixture2p"), imm.fit(trials, "mixture2p")
    assert plain.fits[0].n == timed.fits[0].n == table.error.count()
    assert plain.loglik == pytest.approx(timed.loglik)
    for result in (None, timed, imm.fit(trials, "cdm_mixture")):
        figures = imm.Figures(trials, result)
        if result is not timed:
            assert np.isfinite(figures.checks.mean_rt.observed).all()
        assert all("nan" not in figures.describe(name) for name in figures.names)


def test_every_way_of_recording_a_timeout_gives_the_same_fit():
    table = blanked(300, 2)
    tables = [
        table,
        blanked(300, 2, ("rt",)),
        blanked(300, 2, ("error",)),
        blanked(300, np.inf),
        table.fillna({"rt": -1}),
        table.fillna({"rt": 2}),
        table.assign(rt=table.rt * 1000),
    ]
    found = [imm.fit(imm.read(each, deadline=2), "cdm_mixture").loglik for each in tables]
    assert found == pytest.approx([found[0]] * len(found))


@pytest.mark.parametrize("deadline", [0, -1, np.nan, "3", True, 2000, 0.01])
def test_a_deadline_that_cannot_be_is_refused(deadline):
    with pytest.raises(imm.InputError, match="seconds"):
        imm.read(blanked(100, 2), deadline=deadline)


def test_the_command_saves_the_deadline_and_the_script_repeats_it(tmp_path, capsys):
    blanked(300, 2).to_csv(path := tmp_path / "trials.csv", index=False)
    command = ["fit", str(path), "--model", "cdm_mixture", "--json"]
    assert CliRunner().invoke(app, command).exit_code != 0
    saved = CliRunner().invoke(app, [*command, "--deadline", "2"]).stdout
    result, names = imm.Result.from_json(saved), {}
    assert json.loads(saved)["fits"][0]["n"] == 300
    exec(python_code(result), names)
    assert names["result"].loglik == pytest.approx(result.loglik)
    assert "not the trials" not in capsys.readouterr().out
    with pytest.raises(imm.InputError):
        replicates.covered(result, imm.read(path, deadline=2.5))


def test_a_posterior_and_its_loo_count_the_timeouts():
    trials = imm.read(blanked(300, 1.5), deadline=1.5)
    (best,) = imm.fit(trials, "cdm_mixture").fits
    (fit,) = imm.fit(trials, "cdm_mixture", method="bayes", max_draws=100).fits
    assert fit.estimates["p_guess"].lower < 0.2 < fit.estimates["p_guess"].upper
    assert len(fit.posterior.loo.elpd) == 300
    assert fit.posterior.loo.elpd.sum() == pytest.approx(best.loglik - 5, abs=3)
