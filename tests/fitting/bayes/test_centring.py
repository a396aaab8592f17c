"""Where a predictor has its zero changes no slope."""

import numpy as np
import pandas as pd
import pytest

import imm
from imm.design.bayesian.regression import Regression
from imm.design.settings import Settings


def study(shift):
    rng = np.random.default_rng(3)
    row = np.arange(480)
    person, delay = row // 60, row % 3 - 1.0
    age = np.linspace(-20, 20, 8)[person]
    table = pd.DataFrame(
        {
            "ID": person,
            "age": age + shift,
            "delay": delay + shift,
            "group": np.where(person % 2, "b", "a"),
            "cue": np.array(["a", "b", "c"])[row // 3 % 3],
            "set_size": 2 + row % 2 * 2,
            "dev_rad": imm.rmixture2p(480, kappa=np.exp(2 - 0.02 * age), p_mem=0.9, rng=rng),
        }
    )
    return imm.read(table)


@pytest.mark.parametrize(
    "terms",
    [
        "age",
        "0 + set_size + age",
        "group * age",
        "0 + set_size + set_size:age",
        "age * delay",
        "cue * age",
        "delay + (1 + delay | ID)",
        "delay + (1|ID) + (0 + delay || ID)",
    ],
)
def test_the_priors_predict_the_same_after_a_shift(terms):
    predictions = []
    fix = ("kappa[cue=a]=8",) * ("cue" in terms)  # this moves the baseline
    settings = Settings("mixture2p", (f"kappa ~ {terms}",), fix=fix, method="bayes")
    for shift in (0, 2000):
        regression = Regression(study(shift), settings)
        draws = regression.draw_from_prior(20, np.random.default_rng(1))
        predictions.append(
            np.log(next(regression.values(draws, regression.design.of_trial))[:, :2])
        )
    np.testing.assert_allclose(*predictions, atol=1e-5)


def test_the_intercept_has_its_prior_at_the_mean_of_every_column():
    regression = Regression(
        study(50), Settings("mixture2p", ("kappa ~ group + age",), method="bayes")
    )
    # brms: Intercept = b_Intercept + mean(X) · b
    centred = regression.as_centred(np.array([[1.0, 0.4, 0.01, 3.0]]))
    np.testing.assert_allclose(centred, [[1 + 0.5 * 0.4 + 50 * 0.01, 0.4, 0.01, 3]])


def test_a_shift_keeps_the_slope_and_moves_the_intercept():
    plain, shifted = (
        imm.fit(study(shift), "mixture2p", "kappa ~ age", method="bayes", max_draws=100)
        for shift in (0, 500)
    )
    before, after = (each.coefficients.set_index("name") for each in (plain, shifted))
    slope = before.loc["b_kappa_age"]
    assert after["mean"]["b_kappa_age"] == pytest.approx(slope["mean"], abs=0.3 * slope["sd"])
    assert slope["lower"] < -0.02 < slope["upper"]
    at_mean = after["mean"]["b_kappa_Intercept"] + 500 * after["mean"]["b_kappa_age"]
    assert at_mean == pytest.approx(before["mean"]["b_kappa_Intercept"], abs=0.05)
    assert list(after["centred"])[:3] == [True, False, False]
    assert not any("outside the prior" in text for text in shifted.warnings)
    assert imm.Result.from_json(shifted.to_json()) == shifted
