import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import imm
from imm import tutorial
from imm.cli import app
from imm.fitting.tutorial import per_person
from imm.plots.diffusion import mixture_picture
from imm.plots.theme import figure_bytes

FITS = pd.read_csv(Path(__file__).parents[1] / "reference" / "fennell_2023_fits.csv")
BEST = FITS[FITS.source == "best_known"]


@pytest.fixture(scope="module")
def fennell():
    return pd.read_csv(imm.fennell_2023())


def test_the_tutorials_command_reaches_the_best_known_optima():
    options = (
        "--model|cdm_mixture|--by|subjectNumber|--formula|drift ~ 0 + setSize|--formula|"
        "p_guess ~ 0 + setSize|--fix|p_guess[setSize=2]=0|--outlier-density|1e-14|--json"
    )
    run = CliRunner().invoke(app, ["fit", str(imm.fennell_2023()), *options.split("|")])
    fits = json.loads(run.stdout)["fits"]
    assert [fit["n"] for fit in fits] == list(BEST.n)
    np.testing.assert_allclose([-fit["loglik"] for fit in fits], BEST.nll_exact, atol=0.01, rtol=0)


def test_the_tutorials_table_holds_the_best_known_values(fennell):
    table = per_person(imm.fit(fennell, **tutorial.SETTINGS))
    ours = ["threshold", "ndt", "drift_angle", "drift[setSize=2]", "drift[setSize=4]"]
    theirs = BEST.loc[:, "threshold":"p_guess_4"]
    np.testing.assert_allclose(table[[*ours, "p_guess[setSize=4]"]], theirs, atol=0.001)
    np.testing.assert_allclose(table.AIC, 2 * BEST.nll_exact + 12, atol=0.02, rtol=0)
    np.testing.assert_allclose(
        table.BIC, 2 * BEST.nll_exact + 6 * np.log(BEST.n), atol=0.02, rtol=0
    )
    assert figure_bytes(mixture_picture(width=330)).startswith(b"\x89PNG")


@pytest.mark.parametrize("row", [*FITS[FITS.source == "jeam_tutorial"].itertuples()])
def test_the_likelihood_at_the_published_values(fennell, row):
    fix = {name: getattr(row, name) for name in ("threshold", "ndt", "drift_angle")}
    fix |= {"drift": row.drift_2, "drift[setSize=4]": row.drift_4}
    fix |= {"p_guess": 0, "p_guess[setSize=4]": row.p_guess_4}
    trials = fennell[fennell.subjectNumber == row.subject]
    found = imm.fit(trials, "cdm_mixture", fix=fix, outlier_density=1e-14)
    assert -found.loglik == pytest.approx(row.nll_exact, abs=0.005)


@pytest.mark.parametrize("guess_times", [(0.02, 0.15), (0.1, 0.3), (0.15, 0.4)])
def test_fast_guesses_hardly_move_the_default_fit_of_real_data(fennell, guess_times):
    rng, spoilt = np.random.default_rng(1), fennell.copy()
    rows = fennell.groupby("subjectNumber").sample(frac=0.01, random_state=1).index
    spoilt.loc[rows, "rt"] = rng.uniform(*guess_times, len(rows))
    spoilt.loc[rows, "responseError"] = rng.uniform(-np.pi, np.pi, len(rows))
    settings = tutorial.SETTINGS | {"outlier_density": None}
    before, after = (per_person(imm.fit(trials, **settings)) for trials in (fennell, spoilt))
    np.testing.assert_allclose(after.ndt, before.ndt, atol=0.02, rtol=0)
    np.testing.assert_allclose(after.filter(like="drift["), before.filter(like="drift["), rtol=0.05)
    # Outliers must not take the guesses' place.
    np.testing.assert_allclose(before["p_guess[setSize=4]"], BEST.p_guess_4, atol=0.03)


def with_fast_guesses(n, guesses, seed):
    rt, error = imm.rcdm(n, 1.5, 0.45, 2.5, rng=seed)
    rt[: len(guesses)] = guesses
    error[: len(guesses)] = np.linspace(-3, 3, len(guesses))
    return pd.DataFrame({"error": error, "rt": rt, "set_size": 1})


def test_outliers_are_counted():
    (fit,) = imm.fit(with_fast_guesses(2000, np.linspace(0.1, 0.3, 20), 1), "cdm").fits
    assert 20 <= fit.outliers <= 28  # a few true trials lie as far out
    assert fit.estimates["ndt"].estimate == pytest.approx(0.45, abs=0.02)


@pytest.mark.parametrize("density", [None, 1e-14])
@pytest.mark.parametrize(
    ("count", "first", "last"), [(3, 0.3, 0.42), (18, 0.2, 0.3), (24, 0.25, 0.27)]
)
def test_the_search_finds_the_best_ndt_of_a_grid(count, first, last, density):
    trials = with_fast_guesses(300, np.linspace(first, last, count), count)
    grid = np.arange(0.01, 0.6, 0.01).round(2)
    copies = pd.concat(trials.assign(rt=trials.rt - ndt + 1, copy=ndt) for ndt in grid)
    trials, copies = (imm.read(each, period=360) for each in (trials, copies))
    profile = imm.fit(copies, "cdm", by="copy", fix="ndt=1", outlier_density=density)
    found = imm.fit(trials, "cdm", outlier_density=density)
    assert found.loglik >= profile.statistics.loglik.max() - 1e-3


def test_milliseconds_give_the_same_fit():
    trials = with_fast_guesses(300, [0.1, 0.2], 1)
    assert imm.fit(trials.assign(rt=trials.rt * 1000), "cdm").loglik == pytest.approx(
        imm.fit(trials, "cdm").loglik
    )


def test_threshold_ndt_swaps_and_variability_are_recovered():
    rng, late = np.random.default_rng(1), np.arange(3000) % 2
    mu = np.column_stack([np.zeros(3000), rng.uniform(-np.pi, np.pi, (3000, 2))])
    truth = {"drift": 3, "p_guess": 0.15, "p_nt": 0.2, "drift_sd": 1, "ndt_range": 0.15}
    rt, error = imm.rcdm_mixture(3000, 1.2 + 0.6 * late, 0.2 + 0.2 * late, mu=mu, **truth, rng=rng)
    trials = pd.DataFrame({"error": error, "rt": rt, "block": np.take(["x", "y"], late)})
    trials[["non_target_1", "non_target_2"]] = mu[:, 1:]
    formulas = ["threshold ~ block", "ndt ~ block", "p_nt ~ 1", "drift_sd ~ 1", "ndt_range ~ 1"]
    (fit,) = imm.fit(trials, "cdm_mixture", formulas).fits
    truth |= {"threshold[block=x]": 1.2, "threshold[block=y]": 1.8}
    truth |= {"ndt[block=x]": 0.2, "ndt[block=y]": 0.4}
    for name, value in truth.items():
        found = fit.estimates[name]
        assert found.status == "ok"
        assert abs(found.estimate - value) < 0.8 * (found.upper - found.lower) < value


def test_swaps_need_the_non_targets_colours(fennell):
    with pytest.raises(imm.InputError, match="colours of the non-targets"):
        imm.fit(fennell, "cdm_mixture", "p_nt ~ 1")
