import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from imm.design.bayesian.priors import JointPrior, parse_prior
from imm.design.bayesian.spread import CorrelatedEffects, Spread
from imm.errors import InputError

KNOWN = {
    "normal(2, 0.5)": stats.norm(2, 0.5),
    "student_t(5, 1.75, 0.75)": stats.t(5, 1.75, 0.75),
    "logistic(-1, 2)": stats.logistic(-1, 2),
    "cauchy(0, 3)": stats.cauchy(0, 3),
    "exponential(4)": stats.expon(scale=0.25),
}


def test_a_mix_of_priors_has_scipys_density_and_slope():
    prior = JointPrior([parse_prior(text, "sd") for text in KNOWN])
    x = np.random.default_rng(0).uniform(0.1, 5, (6, len(KNOWN)))

    def each(values):
        return np.array([d.logpdf(v) for d, v in zip(KNOWN.values(), values.T, strict=True)]).T

    density, slope = prior(x)
    assert np.diff(density) == pytest.approx(np.diff(each(x).sum(1)))
    assert slope == pytest.approx((each(x + 1e-6) - each(x - 1e-6)) / 2e-6, abs=1e-6)


@pytest.mark.parametrize("text", KNOWN)
def test_draws_of_an_sd_follow_the_prior_cut_at_zero(text):
    draws = JointPrior([parse_prior(text, "sd")]).draw(2000, np.random.default_rng(1), above=0)
    known = KNOWN[text]
    assert stats.kstest(draws[:, 0], lambda x: 1 - known.sf(x) / known.sf(0)).pvalue > 0.01


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('true')",
        "normal(0, 1 + 1)",
        "normal(0)",
        "normal(0, -1)",
        "normal(nan, 1)",
        "normal(0, inf)",
        "exponential(1)",
        "lkj(2)",
        "",
    ],
)
def test_what_is_not_a_prior_for_a_coefficient_is_refused(text):
    with pytest.raises(InputError):
        parse_prior(text, "coefficient")


@given(st.one_of(st.text(), st.from_regex(r"(normal|student_t)\([0-9.,e -]*\)", fullmatch=True)))
def test_any_text_is_refused_or_reads_back_the_same(text):
    try:
        prior = parse_prior(text, "coefficient")
    except InputError as error:
        assert "prior" in str(error)
    else:
        assert parse_prior(prior.text, "coefficient").text == prior.text


@pytest.mark.parametrize(("size", "eta"), [(2, 1.0), (4, 1.0), (3, 2.5)])
def test_prior_correlations_have_the_lkj_marginal(size, eta):
    spread = Spread(
        JointPrior([parse_prior("normal(0, 1)", "sd")] * size),
        [CorrelatedEffects(range(size), eta)],
    )
    correlations = spread.summary(spread.draw(3000, np.random.default_rng(2)))[:, size:]
    marginal = stats.beta(eta - 1 + size / 2, eta - 1 + size / 2, -1, 2)
    assert min(stats.kstest(column, marginal.cdf).pvalue for column in correlations.T) > 0.002
