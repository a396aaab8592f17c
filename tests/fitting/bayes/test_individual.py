"""Correlated effects, groups' own SDs, reliabilities and correlations with scores."""

import numpy as np
import pandas as pd
import pytest

import imm
from benchmarks import evidence
from imm.design.formula import parse_formula
from imm.results.estimate import Estimate
from imm.results.measurement import _rows


@pytest.fixture(scope="module")
def people():
    return evidence.people_who_differ(np.random.default_rng(4), 30, 120, correlation=0.8)


def test_the_grammar_of_labels_and_groups():
    (term,) = parse_formula("c ~ 1 + (1 + x |p| gr(`my ID`, by = group))").effects
    assert (term.group, term.label, term.by, term.correlated) == ("my ID", "p", "group", True)
    assert parse_formula("c ~ (1|gr)").effects[0].group == "gr"
    for wrong in ("(1||p|ID)", "(1|p||ID)", "(1|gr(ID, cov = A))", "(1|gr(ID, by = g)", "(1|p|"):
        with pytest.raises(imm.InputError, match="Cannot read"):
            parse_formula(f"c ~ {wrong}")


@pytest.mark.parametrize(
    ("formulas", "message"),
    [
        (["kappa ~ (1|gr(ID, by = cond))"], "cond changes within ID"),
        (["kappa ~ (1|gr(ID, by = ID))"], "Only one participant"),
        (["kappa ~ (1|gr(ID, by = age))"], "no column 'age'"),
    ],
)
def test_groups_that_are_none_are_refused(study, formulas, message):
    with pytest.raises(imm.InputError, match=message):
        imm.fit(study, "mixture2p", formulas, method="bayes")


def test_each_group_gets_its_own_sd():
    rng, person = np.random.default_rng(0), np.arange(16).repeat(80)
    own = np.tile(np.linspace(-1.4, 1.4, 8), 2) * np.repeat([0.1, 0.8], 8)
    table = pd.DataFrame({"ID": person, "age": np.where(person < 8, "young", "old")})
    trials = evidence.trials_of(table, np.exp(2 + own[person]), 1.0, rng)
    formula = "kappa ~ 1 + (1|gr(ID, by = age))"
    result = imm.fit(trials, "mixture2p", formula, fix="p_mem=1", method="bayes", max_draws=150)
    means = result.coefficients.set_index("name")["mean"]
    assert means["sd_ID__kappa_Intercept:ageyoung"] < 0.25
    assert 0.6 < means["sd_ID__kappa_Intercept:ageold"] < 1.2
    found = [means[f"r_ID__kappa[{who},Intercept]"] for who in range(16)]
    assert found == pytest.approx(own, abs=0.4)


def test_a_hierarchy_recovers_the_correlation_with_a_score(people):
    trials, truth = people
    formulas = [f"{name} ~ scale(score) + (1|p|ID)" for name in truth]
    result = imm.fit(trials, "mixture2p", formulas, method="bayes", max_draws=150)
    true = truth["kappa"].corr(trials.table.groupby("ID")["score"].first())
    found = result.correlations.set_index("name").loc["kappa"]
    assert found["correlation"] == pytest.approx(true, abs=0.15)
    assert found["lower"] < 0.8 < found["upper"]
    assert "cor_ID__kappa_Intercept__p_mem_Intercept" in result.draws
    assert {"tests", "reliability", "correlations"} <= result.tables.keys()
    assert imm.Result.from_json(result.to_json()).correlations.equals(result.correlations)


def test_a_score_that_the_hierarchy_ignored_gets_no_correlation(people):
    trials, truth = people
    formulas = [f"{name} ~ 1 + (1|p|ID)" for name in truth]
    result = imm.fit(trials, "mixture2p", formulas, method="bayes", max_draws=150)
    assert result.correlations.empty
    lower, upper = result.draws["cor_ID__kappa_Intercept__p_mem_Intercept"].quantile([0.025, 0.975])
    assert 0 < lower < 0.8 < upper
    persons = result.persons.query("name == 'kappa'")
    real = np.corrcoef(np.log(persons["estimate"]), truth["kappa"])[0, 1] ** 2
    found = result.reliability.set_index("name").loc["kappa"]
    assert found["lower"] < real < found["upper"]


def test_fits_by_person_undo_the_attenuation():
    trials, truth = evidence.people_who_differ(np.random.default_rng(1), 300, 80, correlation=0.7)
    result = imm.fit(trials, "mixture2p", by="ID")
    true = truth["kappa"].corr(trials.table.groupby("ID")["score"].first())
    found = result.correlations.set_index("name").loc["kappa"]
    assert found["observed"] < true - 0.08
    assert found["correlation"] == pytest.approx(true, abs=0.08)
    real = np.corrcoef(result.persons.query("name == 'p_mem'")["estimate"], truth["p_mem"])[0, 1]
    assert result.reliability.set_index("name").loc["p_mem", "reliability"] == pytest.approx(
        real**2, abs=0.08
    )


def test_too_many_estimates_without_a_limit_give_no_number():
    limited = [Estimate("kappa", {}, x, x / 1.2, x * 1.2) for x in range(3, 10)]
    unlimited = [Estimate("kappa", {}, 1e4, 9, np.inf, "unlimited")]
    kappa = imm.MODELS["mixture2p"].parameter("kappa")
    for count, has_number in ((1, True), (3, False)):
        (row,) = _rows(kappa, {}, limited + unlimited * count, [{}] * (7 + count))
        assert (row.left_out, np.isfinite(row.estimate)) == (count, has_number)
