"""Models written as a user would, against their built-in twins."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import imm
from imm.models.observations import Displays


class Twin(imm.Model):
    name = "twin"
    parameters = (
        imm.Parameter("kappa", link="log", start=8, sharpens=1, prior="normal(2, 1)"),
        imm.Parameter("p_mem", link="logit", start=0.7),
    )

    def log_density(self, values, displays, responses):
        kappa, p = values["kappa"], values["p_mem"]
        peak = np.exp(kappa * (np.cos(responses.error) - 1)) / special.i0e(kappa)
        return np.log((p * peak + 1 - p) / (2 * np.pi))


def changed(**attributes):
    return type("Changed", (Twin,), attributes)


def trials_on(options=None):
    rng = np.random.default_rng(3)
    size, person = np.tile([1, 4], 300), np.arange(600) // 150
    error = rng.vonmises(0, np.where(rng.random(600) < 0.75, 24 / size, 0))
    if options:
        error = np.round(error * options / (2 * np.pi)) * 2 * np.pi / options
    table = pd.DataFrame({"error": error, "set_size": size, "ID": person})
    return imm.read(table, unit="radians", period=360)


@pytest.fixture(scope="module")
def trials():
    return trials_on()


def of_parameters(result):
    return result.estimates[result.estimates.parameter.isin(result.model.names)]


@pytest.mark.parametrize(("options", "by"), [(None, "ID"), (None, None), (12, None)])
def test_maximum_likelihood_matches_the_built_in_twin(options, by):
    trials = trials_on(options)
    own, twin = (imm.fit(trials, m, "kappa ~ 0 + set_size", by) for m in (Twin, "mixture2p"))
    columns = ["estimate", "lower", "upper"]
    np.testing.assert_allclose(own.estimates[columns], of_parameters(twin)[columns], rtol=5e-3)
    assert imm.compare([own, twin])["delta"].max() < 1e-3


def test_a_hierarchical_posterior_matches_the_built_in_twin(trials):
    own, twin = (
        imm.fit(trials, m, "kappa ~ 1 + (1|ID)", fix="p_mem=0.75", method="bayes")
        for m in (Twin(), "mixture2p")
    )
    np.testing.assert_allclose(own.estimates.estimate, of_parameters(twin).estimate, rtol=0.05)
    assert len(imm.simulate(own, trials, 2)) == 2


def test_three_shares_reach_their_known_estimates():
    class Quarters(imm.Model):
        name = "quarters"
        parameters = tuple(
            imm.Parameter(name, link="share", start=start)
            for name, start in {"p1": 0.6, "p2": 0.1, "p3": 0.1}.items()
        )

        def log_density(self, values, displays, responses):
            shares = [*values.values(), 1 - sum(values.values())]
            quarter = (np.abs(responses.error) // (np.pi / 4)).clip(0, 3).astype(int)
            return np.log(np.choose(quarter, shares) * 2 / np.pi)

    quarter = np.repeat(range(4), [100, 50, 30, 20])
    error = (quarter + np.random.default_rng(0).random(200)) * np.pi / 4 * np.tile([1, -1], 100)
    trials = imm.read(pd.DataFrame({"error": error, "set_size": 1}), unit="radians", period=360)
    estimates = imm.fit(trials, Quarters).estimates["estimate"]
    np.testing.assert_allclose(estimates, [0.5, 0.25, 0.15], rtol=1e-3)


@pytest.mark.parametrize("kappa", [0.5, 20, 3000])
def test_the_stand_in_simulator_follows_a_peak_that_differs_between_trials(kappa):
    def log_density(self, values, displays, responses):
        own = values["kappa"] * displays.distances[:, 0]
        return stats.vonmises.logpdf(responses.error - displays.colours[:, 0], own)

    model = changed(log_density=log_density, uses_colours=True, uses_distances=True)()
    rng = np.random.default_rng(1)
    colours, distances = rng.uniform(-3, 3, (4000, 1)), np.linspace(0.1, 1, 4000)[:, None]
    displays = Displays(np.full(4000, 2), colours, distances)
    error = model.simulate({"kappa": kappa, "p_mem": 1}, displays, rng).error
    levels = stats.vonmises.cdf(error - colours[:, 0], kappa * distances[:, 0]) % 1
    assert stats.kstest(levels, "uniform").pvalue > 0.01


def test_a_given_gradient_and_simulator_are_used(trials):
    def gradient(self, values, displays, responses):
        density = 2 * np.pi * np.exp(self.log_density(values, displays, responses))
        return {"p_mem": (1 - 1 / density) / values["p_mem"]}

    model = changed(gradient=gradient, draw_errors=lambda _, v, d, rng: np.full(len(d), 0.5))
    result = imm.fit(trials, model)
    assert result.loglik == pytest.approx(imm.fit(trials, "mixture2p").loglik)
    np.testing.assert_allclose(imm.simulate(result, trials)[0].error, 0.5)


def spoiled(spoil):
    return {"log_density": lambda *given: spoil(Twin.log_density(*given), *given[1:3])}


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        (spoiled(lambda logs, v, d: logs + np.log(2)), "integrates to 2,"),
        (spoiled(lambda logs, v, d: logs + np.log(v["kappa"] / 8)), "integrates to"),
        (spoiled(lambda logs, v, d: logs - 0.01 * (d.set_size == 1)), "size 1 integrates to 0.99"),
        (spoiled(lambda logs, v, d: np.exp(logs)), "natural logarithm"),
        (spoiled(lambda logs, v, d: logs * np.nan), "is nan"),
        (spoiled(lambda logs, v, d: logs.sum()), "one number for each trial"),
        (spoiled(lambda logs, v, d: logs[:, None]), "one number for each trial"),
        (spoiled(lambda logs, v, d: d.colours), "uses_colours = True"),
        ({"gradient": lambda _, v, d, r: {"kappa": r.error}}, "not that of its log_density"),
        ({"uses_colours": True}, "non-targets' colours"),
        ({"name": "sdm"}, "built-in"),
        ({"name": "my model"}, "only letters"),
        ({"parameters": Twin.parameters * 2}, "same name"),
        ({"parameters": Twin.parameters[0]}, "tuple of imm.Parameter"),
        ({"log_density": imm.Model.log_density}, "needs log_density"),
        ({"uses_times": True}, "errors only"),
    ],
)
@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_a_faulty_model_is_refused(trials, attributes, message, method):
    with pytest.raises(imm.InputError, match=message):
        imm.fit(trials, changed(**attributes), method=method)


@pytest.mark.parametrize(
    "given", [{"link": "probit"}, {"start": 0}, {"link": "logit"}, {"bounds": (0, 9)}]
)
def test_a_faulty_parameter_is_refused(given):
    with pytest.raises(imm.InputError, match="link"):
        imm.Parameter("x", **{"link": "log", "start": 2} | given)


def test_a_saved_fit_has_its_tables_alone_and_predicts_with_its_model(trials, tmp_path):
    result, path = imm.fit(trials, Twin, by="ID"), tmp_path / "fit.json"
    result.save(path)
    alone = imm.load(path)
    assert alone == result
    assert str(alone) == str(result)
    assert Twin.__module__ not in path.read_text()
    assert "imm.fit(trials, YourModel" in imm.python_code(alone)
    assert "import Twin\n" in imm.python_code(result)
    with pytest.raises(imm.InputError, match=r"imm\.load\(path, model="):
        imm.simulate(alone, trials)
    first, again = (imm.simulate(r, trials)[0].error for r in (result, imm.load(path, model=Twin)))
    np.testing.assert_array_equal(first, again)
    other = changed(parameters=(Twin.parameters[0], replace(Twin.parameters[1], link="share")))
    with pytest.raises(imm.InputError, match="as it was"):
        imm.load(path, model=other)
    document = json.loads(path.read_text())
    document["settings"]["model"] = "x\nimport os"
    with pytest.raises(imm.InputError, match="only letters"):
        imm.Result.from_json(json.dumps(document))


def test_a_plan_varies_a_probability_on_its_link_scale_and_takes_a_rival():
    small = {"trials": 100, "participants": 10, "experiments": 4}
    plan = imm.plan(Twin, {"p_mem": 0.9}, spread=1.0, **small)
    truths = plan.estimates.query("parameter == 'p_mem'")["true"]
    assert special.logit(truths).std() == pytest.approx(1, abs=0.3)
    assert imm.plan("sdm", rivals=Twin, trials=50, participants=2, experiments=1).failures == 0


POOLS = """
import multiprocessing, numpy as np, pandas as pd, imm, loky
from concurrent.futures import ProcessPoolExecutor

if __name__ == "__main__":  # as in a notebook, no worker can import the class
    class Cardioid(imm.Model):
        name = "cardioid"
        parameters = (imm.Parameter("depth", link="logit", start=0.5),)
        def log_density(self, values, displays, responses):
            return np.log((1 + values["depth"] * np.cos(responses.error)) / (2 * np.pi))

    error = np.random.default_rng(0).vonmises(0, 0.5, 400)
    table = pd.DataFrame({"error": error, "set_size": 1, "ID": np.arange(400) // 200})
    trials = imm.read(table, unit="radians", period=360)
    def run(pool):
        fit = imm.fit(trials, Cardioid, by="ID", executor=pool)
        plan = imm.plan(fit, trials=50, participants=3, experiments=1, executor=pool)
        return fit, plan.estimates.to_csv()

    here = run(None)
    spawn = multiprocessing.get_context("spawn")
    for pool in loky.ProcessPoolExecutor(1), ProcessPoolExecutor(1, spawn):
        with pool:
            assert run(pool) == here
"""


def test_a_class_from_a_notebook_runs_on_both_kinds_of_pool():
    done = subprocess.run([sys.executable, "-c", POOLS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_only_a_declared_concentration_gets_a_circular_sd(trials):
    assert "circular_sd" not in imm.fit(trials, Twin).estimates
    declared = (replace(Twin.parameters[0], concentration=True), Twin.parameters[1])
    saved = imm.fit(trials, changed(parameters=declared)).to_json()
    own, twin = imm.Result.from_json(saved).estimates, of_parameters(imm.fit(trials, "mixture2p"))
    assert own["circular_sd"][0] == pytest.approx(twin["circular_sd"][0], rel=1e-3)
