"""The form of a collapse reaches fits, saved fits, scripts, plans, the command line and links."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import imm
from imm.app.explore import link
from imm.app.explore.code import python_code
from imm.app.explore.figures import figures_of
from imm.app.explore.scene import Scene
from imm.app.explore.state import State, edited, from_fit
from imm.app.handoffs import ModelSetting
from imm.app.plan import state as plan_page
from imm.cli import app
from imm.errors import InputError
from imm.planning.plan import design_of
from imm.plots.theme import LIGHT

TRUTH = {"threshold": 2.5, "ndt": 0.3, "drift": 2.0, "collapse": 0.9}
every_form = pytest.mark.parametrize("form", ["linear", "exponential", "hyperbolic"])


def table_of(form, n=1200):
    rt, error = imm.rcdm(n, **TRUTH, collapse_form=form, rng=4)
    return pd.DataFrame({"error": error, "rt": rt})


def assert_recovered(result):
    for name, value in TRUTH.items():
        found = result.fits[0].estimates[name]
        assert abs(found.estimate - value) < found.upper - found.lower < 3 * value, name


@pytest.mark.parametrize("form", ["linear", "exponential"])
def test_recovery_with_a_deadline_fast_guesses_and_a_coarse_wheel(form):
    table, rng = table_of(form), np.random.default_rng(1)
    table.loc[:39, "rt"], table.loc[:39, "error"] = rng.uniform([0.05, -3], [0.3, 3], (40, 2)).T
    table["error"] = np.round(table.error / np.pi * 45) * np.pi / 45
    table.loc[table.rt > 1.3, ["rt", "error"]] = np.nan
    trials = imm.read(table, deadline=1.3)
    assert np.nanmax(trials.responses.step) == pytest.approx(np.pi / 45)
    assert_recovered(imm.fit(trials, "cdm", collapse_form=form))


def test_a_posterior_recovers_the_collapse():
    result = imm.fit(table_of("linear", 400), "cdm", method="bayes", collapse_form="linear")
    assert_recovered(result)


def test_the_form_travels(tmp_path):
    path = tmp_path / "trials.csv"
    table_of("hyperbolic", 500).to_csv(path, index=False)
    trials = imm.read(path)
    result = imm.fit(trials, "cdm", collapse_form="hyperbolic")
    straight = imm.fit(trials, "cdm", "collapse ~ 1")
    assert straight.loglik == imm.fit(trials, "cdm", collapse_form="linear").loglik != result.loglik
    assert "linear collapse" in straight.heading
    assert "cdm (hyperbolic collapse)" in imm.compare([result, straight])["model"].tolist()

    result.save(tmp_path / "fit.json")
    opened, script = imm.load(tmp_path / "fit.json"), {}
    exec(imm.python_code(opened), script)
    assert script["result"].loglik == result.loglik
    assert design_of(opened, TRUTH).true_model.collapse_form == "hyperbolic"

    arguments = ["fit", str(path), "--model", "cdm", "--collapse-form", "hyperbolic", "--json"]
    printed = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert printed["fits"][0]["loglik"] == result.loglik


def test_a_steep_fixed_collapse_starts_from_a_threshold_that_stays_open():
    fit = imm.fit(table_of("linear", 200), "cdm", fix="collapse=4", outlier_density=0).fits[0]
    assert fit.converged


def test_a_form_needs_a_threshold_and_a_collapse():
    with pytest.raises(InputError, match="no threshold"):
        imm.fit(table_of("linear", 50), "mixture2p", collapse_form="linear")
    with pytest.raises(InputError, match="true collapse above 0"):
        imm.plan("cdm", collapse_form="exponential")


def test_a_plan_simulates_and_fits_its_form():
    gift = ModelSetting("cdm", TRUTH, collapse_form="hyperbolic")
    asked = plan_page.read_form(plan_page.adopt(plan_page.PlanState(), gift))[0]
    plan = imm.plan(**asked | {"trials": 3000, "participants": 3, "experiments": 1, "spread": 0})
    found = plan.estimates.query("parameter == 'collapse'")["estimate"]
    assert found.mean() == pytest.approx(0.9, abs=0.2)
    assert "hyperbolic collapse" in plan.heading


@every_form
def test_the_explorer_draws_links_and_codes_each_form(form):
    state = edited(from_fit(ModelSetting("cdm", TRUTH, collapse_form=form)), "model", "imm_cdm")
    state = edited(state, "simulate", "on")
    assert state.setting.model.collapse_form == form
    assert link.decode(link.encode(state)).setting == state.setting
    for drawn in figures_of(Scene(state)).values():
        drawn.kind(LIGHT, 300, 1, drawn.series).show(drawn.data())
    script = {}
    exec(python_code(state.setting, 4000).partition("# Your own")[0], script)
    assert script["rt"].mean() == pytest.approx(Scene(state).now.mean_time(), abs=0.02)
    assert "collapse" not in link.encode(edited(State(), "model", "cdm"))
