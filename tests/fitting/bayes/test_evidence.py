"""Bayes factors and marginal likelihoods against quadrature, and under another order of levels."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import imm
from benchmarks import evidence
from imm.design.bayesian.priors import JointPrior, parse_prior
from imm.design.bayesian.regression import Regression
from imm.design.settings import Settings
from imm.fitting.bayes.bayes_factors import log_prior_at_zero
from imm.fitting.bayes.density import density_at_zero

LOG_KAPPA = np.linspace(-2, 6, 401)
STEP = LOG_KAPPA[1] - LOG_KAPPA[0]


def trials_with(log_kappa, each, **columns):
    table = pd.DataFrame({name: np.repeat(levels, each) for name, levels in columns.items()})
    kappa = np.exp(np.repeat(log_kappa, each))
    return evidence.trials_of(table, kappa, 1.0, np.random.default_rng(3))


def fitted(trials, formula, **more):
    return imm.fit(trials, "mixture2p", formula, fix="p_mem=1", method="bayes", **more)


def logliks(trials, cells):
    """A row for each run of trials, over the grid of log kappa."""
    each = stats.vonmises.logpdf(trials.responses.error[:, None], np.exp(LOG_KAPPA))
    return each.reshape(cells, -1, len(LOG_KAPPA)).sum(1)


def two_levels(trials, difference):
    """The log marginal likelihoods with and without a difference that has this prior."""
    first, second = logliks(trials, 2)
    a, b = np.meshgrid(LOG_KAPPA, LOG_KAPPA, indexing="ij")
    prior = stats.norm.logpdf((a + b) / 2, 2) + difference.logpdf(b - a)
    full = special.logsumexp(first[:, None] + second + prior) + 2 * np.log(STEP)
    return full, special.logsumexp(first + second + stats.norm.logpdf(LOG_KAPPA, 2)) + np.log(STEP)


@pytest.mark.parametrize("effect", [0.0, 1.1])
def test_a_term_its_widths_and_whole_models_match_quadrature(effect):
    trials = trials_with([1.6, 1.6 + effect], 60, cue=["a", "b"])
    result, null = fitted(trials, "kappa ~ cue"), fitted(trials, "kappa ~ 1")
    (test,) = result.tests.to_dict("records")
    assert (test["parameter"], test["term"], test["is_bound"]) == ("kappa", "cue", False)
    for column, width in {"bf10": 1, "bf10_half_width": 0.5, "bf10_double_width": 2}.items():
        exact = np.subtract(*two_levels(trials, stats.norm(0, width)))
        assert np.log(test[column]) == pytest.approx(exact, abs=0.15)
    ranked = imm.compare({"cue": result, "null": null}, "bridge")
    assert ranked["model"][0] == ("cue" if effect else "null")
    found = ranked.set_index("model").loc[["cue", "null"], "log_marginal"]
    assert found.tolist() == pytest.approx(two_levels(trials, stats.norm()), abs=0.04)
    assert 0 < ranked["log_bf_error"][1] < 0.04
    again = imm.Result.from_json(result.to_json())
    assert again.tests.equals(result.tests)
    assert again.fits[0].posterior.marginal == result.fits[0].posterior.marginal


def test_a_huge_effect_gets_a_bound_that_holds():
    trials = trials_with([0.5, 3.5], 150, cue=["a", "b"])
    result = fitted(trials, "kappa ~ cue")
    test = result.tests.iloc[0]
    assert test["is_bound"]
    assert np.log(1000) < np.log(test["bf10"]) < np.subtract(*two_levels(trials, stats.norm()))
    assert "> 10,000" in repr(result)


def test_a_hierarchy_matches_quadrature():
    own, effect = np.array([1.4, 2.0, 2.5, 1.8]).repeat(2), np.tile([0, 0.7], 4)
    trials = trials_with(own + effect, 20, ID=np.arange(4).repeat(2), cue=[*"ab"] * 4)
    cells, sds = logliks(trials, 8).reshape(4, 2, -1), (np.arange(40) + 0.5) * 0.05
    means, shifts = LOG_KAPPA[::3], np.arange(-20, 45, 2)  # half the effect, in steps of the grid
    spread = stats.norm.pdf(LOG_KAPPA[:, None, None], means[:, None], sds)
    spread /= spread.sum(0)
    prior = stats.norm.pdf(means[:, None], 2) * 3 * STEP * stats.halfnorm.pdf(sds, 0, 0.5) * 0.05
    given = []
    for shift in shifts:
        people = np.exp(np.roll(cells[:, 0], shift, 1) + np.roll(cells[:, 1], -shift, 1))
        given.append((np.tensordot(people, spread, 1).prod(0) * prior).sum())
    full = (given * stats.norm.pdf(2 * STEP * shifts)).sum() * 4 * STEP
    result = fitted(trials, "kappa ~ cue + (1|ID)", priors={"sd": "normal(0, 0.5)"}, max_draws=300)
    assert result.fits[0].posterior.marginal.log == pytest.approx(np.log(full), abs=0.15)
    exact = np.log(full / given[10])
    assert np.log(result.tests["bf10"][0]) == pytest.approx(exact, abs=0.2)


@pytest.mark.parametrize(
    "formula",
    ["a * b", "a + b", "0 + a:b", "0 + a + b", "1 + a:b", "a * x", "0 + a + a:x", "a + a:b"],
)
@pytest.mark.parametrize("cells", [6, 5])
def test_priors_and_hypotheses_do_not_depend_on_the_first_level(formula, cells):
    """Unequal cells, or a missing one. The same cells get names that sort another way."""
    found = []
    for a, b in (("pqr", "uv"), ("rpq", "vu")):
        table = pd.DataFrame({"a": [*a] * 2, "b": np.repeat([*b], 3), "x": [1, 2, 4, 3, 7, 5.0]})
        table = table.loc[np.arange(cells).repeat(np.arange(cells) + 2)].reset_index(drop=True)
        trials = evidence.trials_of(table, 5.0, 1.0, np.random.default_rng(0))
        settings = Settings("mixture2p", (f"kappa ~ {formula}",), fix=("p_mem=1",), method="bayes")
        model = Regression(trials, settings)
        columns, prior = model.centred.population.matrix[:, model.design.of_trial], model.prior
        own = [prior.location @ columns, columns.T * prior.scale**2 @ columns]
        for each in model.hypotheses():
            null = np.eye(len(columns)) - np.linalg.pinv(each.contrasts) @ each.contrasts
            own += [columns.T @ null @ columns, log_prior_at_zero(prior, each.contrasts)]
        found.append(own)
    assert len(found[0]) > 2
    for first, second in zip(*found, strict=True):
        assert first == pytest.approx(second, abs=1e-8)


def test_cell_means_get_main_effects_and_an_interaction_whatever_comes_first():
    found = []
    for a in ("pqr", "rpq"):
        trials = trials_with([1.5, 1.5, 2.3] * 2, 40, a=[*a] * 2, b=[*"uuuvvv"])
        tests = fitted(trials, "kappa ~ 0 + a:b").tests.set_index("term")
        found.append(np.log(tests["bf10"]))
    assert tests["contrasts"].to_dict() == {"a": 2, "b": 1, "a:b": 2}
    assert found[0].tolist() == pytest.approx(found[1].tolist(), abs=0.25)
    assert found[0]["a"] > 0 > found[0]["a:b"]


def test_every_difference_has_the_stated_prior_and_coefficients_keep_their_names():
    trials = trials_with([2] * 3, 5, a=[*"pqr"])
    priors = {"effects_kappa": "cauchy(0, 0.5)"}
    model = Regression(trials, Settings("mixture2p", ("kappa ~ a",), method="bayes", priors=priors))
    assert model.names[:3] == ["b_kappa_Intercept", "b_kappa_aq", "b_kappa_ar"]
    _, q, r, _ = model.draw_from_prior(4000, np.random.default_rng(0)).T
    for difference in (q, r, r - q):
        assert stats.kstest(difference, stats.cauchy(0, 0.5).cdf).pvalue > 0.001
    at = np.array([[2.5, 0.3, -0.8, 0.2]])
    exact = stats.multivariate_t([0, 0], 0.25, df=1).logpdf(at[0, 1:3])
    exact += stats.norm.logpdf(2.5, 2) + stats.logistic.logpdf(0.2)
    density, slope = model.prior(at)
    assert density[0] + model.prior.log_constant() == pytest.approx(exact)
    assert (model.prior(at + 1e-6 * np.eye(4))[0] - density) / 1e-6 == pytest.approx(slope[0], 1e-4)


def test_a_prior_for_one_difference_keeps_its_meaning_and_is_flagged():
    trials = trials_with([2] * 3, 20, a=[*"pqr"])
    result = fitted(trials, "kappa ~ a", priors={"b_kappa_ar": "normal(1, 0.01)"}, max_draws=100)
    assert result.draws["b_kappa_ar"].mean() == pytest.approx(1, abs=0.01)
    assert "first level" in result.tests["note"][0]


@pytest.mark.parametrize("text", ["logistic(0, 1)", "student_t(5, 2, 0.75)"])
def test_the_prior_density_of_two_equal_cells(text):
    prior = parse_prior(text, "coefficient")
    exact = integrate.quad(lambda x: prior.distribution().pdf(x) ** 2, -30, 30)[0]
    found = log_prior_at_zero(JointPrior([prior] * 2), np.array([[1.0, -1.0]]))
    assert found == pytest.approx(np.log(exact), abs=0.03)


@pytest.mark.parametrize("at", [2.0, 5.0, 11.0, 40.0])
def test_the_density_of_skewed_draws_or_a_bound_on_it(at):
    draws = np.random.default_rng(0).gamma(5, size=(4000, 1))
    found, exact = density_at_zero(draws - at, 15), stats.gamma.logpdf(at, 5)
    assert found.is_bound == (at == 40)
    assert found.log > exact if found.is_bound else abs(found.log - exact) < 3 * found.error < 0.5


def test_bayes_factors_of_data_from_the_prior_are_calibrated():
    rng = np.random.default_rng(2)
    table = pd.DataFrame(evidence.from_prior(rng, 1, bridge=False) for _ in range(8))
    found = evidence.calibration(table, "term")
    assert abs(found["z"]) < 3
    assert found["misled_by_10"] <= 1 / 8


def test_bridge_sampling_needs_posteriors_with_enough_draws():
    trials = trials_with([2], 30, a=["p"])
    with pytest.raises(imm.InputError, match="needs fits with the method"):
        imm.compare([imm.fit(trials, "mixture2p")], "bridge")
    with pytest.raises(imm.InputError, match="too few draws"):
        imm.compare([fitted(trials, "kappa ~ 1", max_draws=20)], "bridge")
