"""The R scripts are run, with stand-ins that enforce bmm's rules and print the model in force."""

import dataclasses
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import imm
from imm.app.explore import code
from imm.design.formula import quote
from imm.design.settings import Settings
from imm.export.bmm_names import BMM
from tests.app.test_explore_state import typing
from tests.export.test_code import HOSTILE, saved_and_read

STAND_INS = (Path(__file__).parent / "bmm_stand_ins.R").read_text()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_r(script):
    Path("run.R").write_text(f"{STAND_INS}\n{script}", encoding="ascii")
    return subprocess.run(["Rscript", "run.R"], capture_output=True, text=True)


def run_r(results):
    run = in_r(imm.bmm_code(results))
    assert run.returncode == 0, run.stderr
    return [line.strip() for line in run.stdout.splitlines()]


def with_settings(trials, *settings):
    """Results that carry these settings, without the time that their fits would take."""
    result = imm.fit(trials, "mixture2p")
    return [dataclasses.replace(result, settings=each) for each in settings]


def items(lines):
    return [int(line.split()[-1]) for line in lines if line.startswith("fitted")]


@pytest.mark.parametrize(
    ("right", "wrong", "refusal"),
    [
        ("c ~ 0 + set_size", "c ~ 1 + set_size", "an intercept beside"),
        ('"nt2", "nt3"', '"nt2"', "max(set_size) - 1"),
        ("a ~ 1", "a ~ 1, b ~ 1", "other parameters"),
        ("a ~ 1", "a ~ 1 + (1 | error)", "no prior for sd a"),
        ("prior <- c(", 'prior <- c(brms::set_prior("lkj(1)", "cor"),', "names no parameter"),
    ],
)
def test_the_stand_ins_refuse_what_bmm_does(experiment, right, wrong, refusal):
    results = with_settings(
        saved_and_read(experiment()), Settings("imm_abc", ("c ~ 0 + set_size",))
    )
    assert refusal in in_r(imm.bmm_code(results).replace(right, wrong)).stderr


@pytest.mark.parametrize("set_size", [1, 2, 8])
def test_every_model_that_bmm_has(experiment, set_size):
    table = experiment([set_size]).rename(columns={"error": HOSTILE, "set_size": "set size"})
    lines = run_r(with_settings(saved_and_read(table, error=HOSTILE), *map(Settings, BMM)))
    assert items(lines) == [(set_size - 1) * (m not in ("mixture2p", "sdm")) for m in BMM]
    assert {
        "b kappa Intercept normal(2, 1)",
        "b thetat Intercept logistic(0, 1)",
        "b c Intercept student_t(5, 2, 0.75)",
    } <= set(lines)


@pytest.mark.parametrize("model", ["mixture3p", "imm"])
def test_each_group_gets_its_own_non_targets(experiment, model):
    table = experiment([1, 2, 4])
    lines = run_r(imm.fit(saved_and_read(table), model, by=["ID", "set_size"]))
    assert items(lines) == [0] * 3 + [1] * 3 + [3] * 3
    between = saved_and_read(table.assign(ID=table.set_size))
    assert items(run_r(imm.fit(between, model, by="ID"))) == [0, 1, 3]


def test_an_intercept_beside_the_set_size_becomes_cells(experiment):
    trials = saved_and_read(experiment([1, 2, 4]))
    results = [
        imm.fit(trials, "mixture3p", ["kappa ~ set_size + cue", "p_nt ~ set_size"], by="ID"),
        imm.fit(trials, "mixture2p", "p_mem ~ set_size"),
    ]
    assert {
        "kappa ~ 0 + set_size + cue",
        "b kappa set_size4 normal(2, 1)",
        "b kappa cuelate normal(0, 1)",
        "thetant ~ 0 + set_size",
        "b thetant set_size2 logistic(0, 1)",
        "thetat ~ 1 + set_size",
        "b thetat set_size2 normal(0, 2.5)",
    } <= set(run_r(results))


@pytest.mark.parametrize(
    ("c", "prior"), [("1", "normal(0, 1)"), ("0 + set_size", "constant(-100)")]
)
def test_a_is_held_at_set_size_1_only_if_the_fit_held_it(experiment, c, prior):
    result = imm.fit(
        saved_and_read(experiment([1, 4])), "imm_abc", ["a ~ 0 + set_size", f"c ~ {c}"]
    )
    assert f"b a set_size1 {prior}" in run_r(result)


def test_a_factor_of_one_level_is_left_out(experiment):
    result = imm.fit(saved_and_read(experiment([4])), "mixture3p", "kappa ~ 0 + set_size:cue")
    assert "kappa ~ 0 + cue" in run_r(result)


def test_the_formulas_fixes_priors_and_seed(experiment):
    trials = saved_and_read(experiment().rename(columns={"cue": HOSTILE}).assign(c=range(360)))
    settings = Settings(
        "imm",
        formulas=(
            f"c ~ {quote(HOSTILE)} + (1 + {quote(HOSTILE)} | ID)",
            "kappa ~ 0 + set_size + (0 + set_size || ID)",
            "a ~ c + as.numeric(set_size)",
        ),
        fix=("s=2", "kappa[set_size=4]=1"),
        method="bayes",
        priors={
            "c": "normal(1, 2)",
            "b_a_c": "normal(0, 0.1)",
            "sd_kappa": "exponential(2)",
            "effects_c": "normal(0, 3)",
        },
        seed=9,
    )
    assert {
        "a ~ 1 + column3 + set_size_number",
        "s 0.6931471806",
        "b c Intercept normal(1, 2)",
        "b c column2late normal(0, 3)",
        "sd c Intercept student_t(3, 0, 2.5)",
        "cor c all lkj(1)",
        "b a column3 normal(0, 0.1)",
        "b a set_size_number normal(0, 1)",
        "b kappa set_size2 normal(2, 1)",
        "b kappa set_size4 constant(0)",
        "sd kappa set_size2 exponential(2)",
        "sd kappa set_size4 constant(1e-08)",
        "fitted 360 seed 9 items 3",
    } <= set(run_r(with_settings(trials, settings)))


def test_added_participant_effects_and_centring_are_kept(experiment):
    trials = saved_and_read(experiment().eval("age = 20 + 10 * ID"))
    result = imm.fit(trials, "mixture2p", "kappa ~ age", method="bayes", max_draws=100)
    assert {"kappa ~ 1 + age_centred + (1 | ID)", "mean age_centred 0"} <= set(run_r(result))
    # With one intercept for both cues, moving the age's zero would give another model.
    assert "age_centred" not in imm.bmm_code(imm.fit(trials, "mixture2p", "kappa ~ cue:age"))


def test_correlations_across_parameters_and_groups_own_sds_are_kept(experiment):
    trials = saved_and_read(experiment().eval("old = ID // 2"))
    formulas = tuple(f"{name} ~ 1 + (1|p|gr(ID, by = old))" for name in ("kappa", "p_mem"))
    settings = Settings("mixture2p", formulas, method="bayes", priors={"cor_p": "lkj(2)"})
    lines = set(run_r(with_settings(trials, settings)))
    assert {"thetat ~ 1 + (1 | p | gr(ID, by = old))", "cor kappa shared lkj(2)"} <= lines


def test_the_bias_is_kept(experiment):
    table = experiment()
    lines = run_r(
        with_settings(
            saved_and_read(table),
            Settings("mixture2p", ("bias ~ cue",)),
            Settings("sdm", fix=("bias=0.2",)),
            Settings("mixture3p", fix=("bias=-0.5",)),
        )
    )
    assert {"mu1 ~ 1 + cue", "b mu1 cuelate normal(0, 0.25)", f"mu {np.tan(0.1):.10g}"} <= set(
        lines
    )
    turned = stats.circmean(table.error, np.pi, -np.pi) + 0.5
    assert float(lines[-3].removeprefix("mean error")) == pytest.approx(turned, abs=1e-3)


def test_fixed_shares_are_log_odds_against_guessing(experiment):
    settings = Settings("mixture2p", by=("ID",), fix=("p_mem=0.8",))
    lines = run_r(with_settings(saved_and_read(experiment()), settings))
    assert lines.count("fitted 120 seed 1 items 0") == lines.count("thetat 1.386294361") == 3


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (Settings("slots"), "no model like slots"),
        (Settings("imm", ("b ~ 1",), fix=("c=1",)), "holds b at 1"),
        (Settings("imm_abc", fix=("b=2",)), "holds b at 1"),
        (Settings("mixture3p", fix=("p_mem=0.8",)), "cannot hold p_mem"),
        (Settings("sdm", fix=("c[set_size=2]=3",)), "coefficient of its own"),
        (Settings("imm", ("c ~ 1 + (0 + set_size || ID)",), method="bayes"), "intercept"),
        (
            Settings(
                "imm", ("c ~ set_size",), method="bayes", priors={"effects_c": "normal(0, 3)"}
            ),
            "priors of c",
        ),
    ],
)
def test_no_other_model_is_exported_instead(experiment, settings, reason):
    script = imm.bmm_code(with_settings(saved_and_read(experiment()), settings))
    assert all(line.startswith("# ") for line in script.splitlines())
    assert reason in script.replace("\n# ", " ")


@pytest.mark.parametrize("set_size", [1, 3])
def test_the_explorers_code_keeps_the_bias_and_bmms_rules(set_size):
    prelude = f"""
    dimm <- dmixture2p <- dmixture3p <- dsdm <- function(x, mu = 0, ...) cat("peaks", mu, "\\n")
    rimm <- rmixture2p <- rmixture3p <- rsdm <- list
    my_data <- data.frame(dev_rad = 0, set_size = {set_size})
    my_data[c("col_nt1", "col_nt2", "dist_nt1", "dist_nt2")] <- 1
    strict <- bmm
    bmm <- function(formula, data, model) {{
      free <- sapply(formula, all.vars)
      slots <- if (isTRUE(model$sdm)) sub("^mu$", "", free) else free
      prior <- lapply(slots, function(name) {{
        if (isTRUE(model$sdm) || name == "mu1") brms::set_prior("flat", "Intercept", dpar = name)
        else brms::set_prior("flat", "b", nlpar = name)
      }})
      strict(formula, data, model, do.call(c, unname(prior)))
    }}
    """
    scripts, expected = [], []
    for name, there in BMM.items():
        plain = typing(model=name, set_size=set_size).setting
        numbers = tuple(0.3 if key == "bias" else value for key, value in plain.values.items())
        setting = dataclasses.replace(plain, numbers=numbers)
        scripts.append(code.r_code(setting, 10))
        expected.append(np.add(setting.display.colours if there.non_targets else [0], 0.3))
        assert '"bias ~ 1"' in code.python_code(setting, 10)
    run = in_r("\n".join([prelude, *scripts]))
    assert run.returncode == 0, run.stderr
    peaks = [line.split()[1:] for line in run.stdout.splitlines() if line.startswith("peaks")]
    for found, wanted in zip(peaks, expected, strict=True):
        assert np.exp(1j * np.array(found, float)) == pytest.approx(np.exp(1j * wanted), abs=1e-3)
    assert run.stdout.count("mu1 ~ 1") + run.stdout.count("mu ~ 1") == len(BMM)
