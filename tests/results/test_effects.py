"""Tests of effects, against R's aov, scipy's tests and published figures."""

import subprocess
from dataclasses import replace
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import imm
from imm.results.effects.layout import Layout, Predictor
from imm.results.effects.linear import Linear

DATA = Path(__file__).parents[3] / "shared" / "data"
published = pytest.mark.skipif(not DATA.exists(), reason="the published data are absent")


def experiment(people=12, trials=60, seed=1):
    """cue (3 levels) × delay (2) within people, a group and an age between them."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product(
        [range(people), list("abc"), [1, 3], range(trials)], names=["ID", "cue", "delay", "trial"]
    )
    table = index.to_frame(index=False).drop(columns="trial")
    table["group"] = np.where(table["ID"] % 2, "old", "young")
    table["age"] = rng.normal(40, 9, people).round(2)[table["ID"]]
    own = rng.normal(0, 0.3, people)[table["ID"]]
    kappa = np.exp(2.3 + own + 0.3 * (table["cue"] == "c") - 0.1 * table["delay"])
    return table.assign(error=imm.rmixture2p(len(table), kappa=kappa, p_mem=0.85, rng=rng))


@pytest.fixture(scope="module")
def mixed():
    return imm.fit(experiment(), "mixture2p", by=["ID", "cue", "delay"])


def row(result, parameter, term):
    return result.tests.set_index(["parameter", "term"]).loc[parameter, term]


def own(result, parameter):
    return result.estimates.query("parameter == @parameter")


def in_r(table, code):
    script = f"d <- read.csv(file('stdin'), stringsAsFactors = TRUE); {code}"
    done = subprocess.run(
        ["Rscript", "-e", script], input=table.to_csv(), capture_output=True, text=True, check=True
    )
    return pd.read_csv(StringIO(done.stdout))


def test_a_mixed_design_has_the_f_of_aov(mixed):
    table = own(mixed, "kappa").assign(y=lambda t: np.log(t["estimate"]))
    expected = in_r(
        table,
        "d$ID <- factor(d$ID); d$delay <- factor(d$delay);"
        "s <- summary(aov(y ~ group * cue * delay + Error(ID / (cue * delay)), d));"
        "s <- do.call(rbind, lapply(unname(s), function(x) {"
        "x <- x[[1]]; n <- nrow(x); data.frame(term = trimws(rownames(x)), F = x$F,"
        "eta = x$Sum / (x$Sum + x$Sum[n]))[-n, ] })); write.csv(s)",
    )
    assert len(expected) == 7
    for each in expected.itertuples():
        found = row(mixed, "kappa", each.term)
        assert (found["F"], found["eta_squared"]) == pytest.approx((each.F, each.eta))
        assert found["eta_lower"] <= each.eta <= found["eta_upper"] + 1e-12


def test_p_has_the_huynh_feldt_correction_of_r():
    rng = np.random.default_rng(2)
    y = rng.normal(0, [0.2, 1, 1, 3], (14, 4)) + np.array([0, 0.3, 0.9, 1])
    expected = in_r(
        pd.DataFrame(y),
        "write.csv(anova(lm(as.matrix(d[-1]) ~ 1), X = ~1, test = 'Spherical')[1, ])",
    )
    cells = [{"x": level} for level in range(4)]
    factor = Predictor.factor("x", cells)
    within = Layout(((), (factor,)))
    coefficients = np.linalg.solve(within.matrix(cells), y.T).T
    test = Linear.over_people(Layout(), [{}] * 14, within, coefficients).test((factor,))
    assert test.df1 < 2.5
    assert test.p == pytest.approx(expected["H-F Pr"][0])


@given(st.integers(0, 10**6), st.integers(2, 9), st.integers(2, 9))
@settings(max_examples=25, deadline=None, derandomize=True)
def test_two_groups_have_welchs_test(seed, first, second):
    y = np.random.default_rng(seed).normal(0, np.repeat([1, 3], [first, second]))
    people = [{"g": "a"}] * first + [{"g": "b"}] * second
    factor = Predictor.factor("g", people)
    test = Linear.over_people(Layout(((), (factor,))), people, Layout(), y[:, None]).test((factor,))
    welch = stats.ttest_ind(y[:first], y[first:], equal_var=False)
    assert (test.F, test.df2, test.p) == pytest.approx((welch.statistic**2, welch.df, welch.pvalue))


def test_contrasts_are_paired_tests_of_marginal_means_with_holms_correction(mixed):
    plain = mixed.test([])
    wide = own(mixed, "p_mem").pivot_table("estimate", "ID", "cue")
    means = plain.means.query("parameter == 'p_mem' and term == 'cue'")
    assert means["estimate"].tolist() == pytest.approx(wide.mean().tolist())
    paired = [stats.ttest_rel(wide[b], wide[a]) for a, b in ("ab", "ac", "bc")]
    found = plain.contrasts.query("parameter == 'p_mem' and term == 'cue'")
    assert found["t"].tolist() == pytest.approx([each.statistic for each in paired])
    assert found["d"].tolist() == pytest.approx([each.statistic / 12**0.5 for each in paired])
    assert found["lower"].iloc[0] == pytest.approx(paired[0].confidence_interval(1 - 0.05 / 3).low)
    p = ", ".join(repr(float(each.pvalue)) for each in paired)
    holm = in_r(wide, f"write.csv(p.adjust(c({p}), 'holm'))")["x"]
    assert found["p"].tolist() == pytest.approx(holm.tolist())
    first = found.iloc[0]
    assert stats.nct.cdf(first["t"], 11, first["d_lower"] * 12**0.5) == pytest.approx(0.975)


def test_a_score_is_explored_alone_or_as_a_covariate():
    result = imm.fit(experiment().drop(columns="group"), "mixture2p", by="ID")
    people = own(result, "p_mem")
    line, found = stats.linregress(people["age"], people["estimate"]), row(result, "p_mem", "age")
    assert (found["estimate"], found["p"]) == pytest.approx((line.slope, line.pvalue))
    assert found["exploratory"]
    assert not result.test("age").tests["exploratory"].any()
    with pytest.raises(imm.InputError, match="This fit has: age"):
        result.test("cue")


def test_formulas_give_their_own_terms_and_slopes():
    table = experiment().drop(columns=["group", "age"])
    result = imm.fit(table, "mixture2p", "kappa ~ cue + delay", by="ID")
    assert result.tests.query("parameter == 'kappa'")["term"].tolist() == ["cue", "delay"]
    assert "p_mem" not in set(result.tests["parameter"])
    slopes = result.effects.query("name == 'b_kappa_delay'")["estimate"]
    assert row(result, "kappa", "delay")["t"] == pytest.approx(stats.ttest_1samp(slopes, 0)[0])


def test_an_estimate_that_runs_off_is_kept_and_decides_nothing(mixed):
    def with_kappa(value):
        first = mixed.fits[0]
        wild = replace(first.estimates["kappa"], estimate=value, status="unlimited")
        first = replace(first, estimates={**first.estimates, "kappa": wild})
        return row(replace(mixed, fits=(first, *mixed.fits[1:])), "kappa", "cue")

    found = with_kappa(1e5)
    assert (found["people"], found["flagged"]) == (12, 1)
    assert found["p"] == with_kappa(1e3)["p"] < 0.05


def test_a_missing_condition_is_counted(mixed):
    found = row(replace(mixed, fits=mixed.fits[1:]), "kappa", "cue")
    assert (found["people"], found["left_out"]) == (11, 1)


def test_pooled_fits_are_tested_over_people_however_the_conditions_are_given():
    table = experiment(people=8, trials=25).query("cue != 'b'")
    apart = imm.fit(table, "mixture2p", by="cue")
    together = imm.fit(table, "mixture2p", ["kappa ~ cue", "p_mem ~ cue"])
    without = [
        np.diff(np.log(own(fit, "kappa")["estimate"]))[0]
        for person in (-1, *range(8))
        for fit in [
            imm.fit(table[table["ID"] != person], "mixture2p", by="cue", ignore_participants=True)
        ]
    ]
    t = without[0] / np.sqrt(7 / 8 * np.square(np.subtract(without[1:], without[0])).sum())
    for result in (apart, together, imm.Result.from_json(apart.to_json())):
        found = row(result, "kappa", "cue")
        assert (found["t"], found["df2"]) == pytest.approx((t, 7), rel=0.01)


def test_one_person_has_no_tests():
    result = imm.fit(experiment(people=1), "mixture2p", "kappa ~ cue")
    assert result.tests.empty
    assert {"parameter", "term", "p"} <= set(result.tests)


@published
def test_berry_2019_has_the_paired_test_of_mixturs_estimates():
    trials = imm.read(DATA / "berry_2019.csv", unit="degrees", period=180)
    result = imm.fit(trials, "mixture3p", by=["id", "condition"])
    found = row(result, "p_mem", "condition")
    assert (found["t"], found["df2"]) == pytest.approx((3.05, 29), abs=0.015)
    assert round(found["p"], 3) == 0.005
    means = result.means.query("parameter == 'p_mem'")["estimate"]
    assert means.tolist() == pytest.approx([0.687, 0.796], abs=0.001)
    assert "t(29) = 3.0" in repr(result)


@published
def test_bays_2009_has_a_test_of_duration():
    result = imm.fit(
        imm.read(DATA / "bays_2009.csv"), "mixture3p", by=["id", "set_size", "duration"]
    )
    wide = own(result, "p_mem").pivot_table("estimate", "id", "duration")
    residuals = wide.sub(wide.mean(axis=1), axis=0) - wide.mean() + wide.mean().mean()
    f = 12 * wide.mean().var() / (np.square(residuals).sum().sum() / 22)
    assert row(result, "p_mem", "duration")["F"] == pytest.approx(f)
    assert set(result.tests["term"]) == {"set_size", "duration", "set_size:duration"}
