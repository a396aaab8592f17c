"""What a design can estimate, and what its effects are differences from."""

import json
from dataclasses import replace

import numpy as np
import pytest

import imm
from benchmarks.synthetic import experiment
from imm.data.trials import Trials
from imm.models.likelihood import CellIndex
from imm.models.observations import Displays
from imm.results.replicates import simulate
from imm.results.result import Result

SIZES = (1, 2, 4)
PROCESS = {"threshold": 2.0, "ndt": 0.3, "drift": 3.0}
TRUTH = {
    "imm": {"c": 4.4, "a": 1.5, "s": 1.5, "kappa": 8},
    "imm_abc": {"c": 4.4, "a": 1.5, "kappa": 8},
    "mixture3p": {"kappa": 8, "p_mem": 0.5, "p_nt": 0.3},
    "cdm_mixture": {**PROCESS, "p_guess": 0.25, "p_nt": 0.3},
    "imm_cdm": {**PROCESS, "c": 4.4, "a": 1.5, "s": 1.5},
}
# Each contains those before it.
CHAINS = [
    ["1", "as.numeric(set_size)", "0 + set_size", "set_size + cue", "0 + set_size:cue"],
    ["1", "cue", "set_size + cue", "set_size * cue"],
]


def trials_of(model, count=600, seed=0, set_sizes=SIZES, people=1):
    found = experiment(
        model, TRUTH[model], trials=count, set_sizes=set_sizes, seed=seed, people=people
    )
    cue = np.random.default_rng(seed).choice(["early", "late"], len(found))
    return replace(found, table=found.table.assign(cue=cue))


def log_odds(fit, size):
    p_mem, p_nt = (fit.estimates[f"{p}[set_size={size}]"].estimate for p in ("p_mem", "p_nt"))
    return np.log(p_nt / (1 - p_mem - p_nt))


@pytest.mark.parametrize("seed", range(9))
def test_a_model_never_fits_worse_than_one_that_it_contains(seed):
    rng = np.random.default_rng(seed)
    model = ("imm", "imm_abc", "mixture3p")[seed % 3]
    trials = trials_of(model, 300, seed)
    chains = {name: CHAINS[rng.integers(2)] for name in TRUTH[model] if name not in ("kappa", "s")}
    order = rng.permutation([name for name, chain in chains.items() for _ in chain[1:]])
    reached, before = dict.fromkeys(chains, 0), imm.fit(trials, model).fits[0]
    for name in order:
        reached[name] += 1
        formulas = [f"{each} ~ {chains[each][step]}" for each, step in reached.items()]
        fit = imm.fit(trials, model, formulas).fits[0]
        assert fit.loglik > before.loglik - 0.01, formulas
        assert fit.k >= before.k, formulas
        before = fit


@pytest.mark.parametrize(
    ("model", "name", "fix"),
    [
        ("imm", "s", []),
        ("imm_cdm", "a", []),
        ("cdm_mixture", "p_nt", []),
        ("mixture3p", "p_nt", ["p_mem=0.5"]),
    ],
)
def test_a_value_per_set_size_fits_at_least_as_well_as_one(model, name, fix):
    trials = trials_of(model)
    one, each = (imm.fit(trials, model, f"{name} ~ {x}", fix=fix) for x in ("1", "0 + set_size"))
    assert each.loglik > one.loglik - 1e-3


def test_a_is_estimated_at_set_size_one_when_c_is_known():
    fit = imm.fit(trials_of("imm_abc", 9000), "imm_abc", "a ~ 0 + set_size").fits[0]
    assert fit.k == 5
    for name, truth in (("c", 4.4), ("a[set_size=1]", 1.5)):
        assert fit.estimates[name].lower < truth < fit.estimates[name].upper


def test_a_is_held_when_c_can_stand_for_the_sum():
    result = imm.fit(trials_of("imm_abc"), "imm_abc", ["a ~ 0 + set_size", "c ~ 0 + set_size"])
    assert result.fits[0].k == 6
    assert result.fits[0].estimates["a[set_size=1]"].status == "not_estimable"
    assert "c is the sum" in result.warnings[0]


def test_three_coefficients_for_two_sums_have_no_values():
    formulas = ["c ~ 0 + set_size", "a ~ 0 + set_size:cue"]
    fit = imm.fit(trials_of("imm_abc"), "imm_abc", formulas).fits[0]
    assert fit.k == 1 + 2 + 2 * 3
    for each in fit.estimates.values():
        assert (each.status == "not_estimable") == (each.cell.get("set_size") == 1)


def test_one_distance_cannot_separate_c_a_and_s():
    trials = trials_of("imm", people=2, set_sizes=(3,))
    shown = trials.displays
    distances = np.where(trials.table[["ID"]] == 1, 2.0, shown.distances)
    displays = Displays(shown.set_size, shown.colours, distances)
    trials = Trials.of(displays, trials.responses, trials.table[["ID"]])
    varied, equal = imm.fit(trials, "imm", by="ID").fits
    simpler = imm.fit(trials, "imm_abc", by="ID").fits[1]
    assert (equal.k, equal.loglik) == (simpler.k, pytest.approx(simpler.loglik, abs=1e-3))
    assert {equal.estimates[name].status for name in "cas"} == {"not_estimable"}
    assert varied.k == equal.k + 1
    with pytest.raises(imm.InputError, match="cannot tell c, a, s apart"):
        imm.fit(trials, "imm", by="ID", fix="kappa=8")


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_p_mem_at_set_size_one_is_the_share_of_target_reports(method):
    trials = trials_of("mixture3p", 1500)
    fit = imm.fit(trials, "mixture3p", "p_mem ~ 0 + set_size", method=method).fits[0]
    assert fit.estimates["p_nt[set_size=1]"].status == "not_estimable"
    assert fit.estimates["p_mem[set_size=1]"].estimate == pytest.approx(0.5 / 0.7, abs=0.06)
    assert fit.estimates["p_mem[set_size=4]"].estimate == pytest.approx(0.5, abs=0.06)


def test_the_likelihood_is_bmms_softmax_without_the_swap_term():
    trials = trials_of("mixture3p")
    result = imm.fit(trials, "mixture3p", "kappa ~ 0 + set_size")
    v, size = result.values(trials), trials.displays.set_size
    guess = 1 - v["p_mem"] - v["p_nt"]
    centres = np.column_stack([np.zeros(len(size)), trials.displays.colours])
    kappa = v["kappa"][:, None]
    peaks = np.exp(kappa * np.cos(trials.responses.error[:, None] - centres)) / np.i0(kappa)
    target, swap = v["p_mem"] / guess, v["p_nt"] / guess * (size > 1)
    others = np.nansum(peaks[:, 1:], axis=1) / np.maximum(size - 1, 1)
    density = (target * peaks[:, 0] + swap * others + 1) / (target + swap + 1) / (2 * np.pi)
    assert result.loglik == pytest.approx(np.log(density).sum())
    assert result.fits[0].estimates["p_nt"].estimate == pytest.approx(0.3, abs=0.07)
    assert "p_mem / (1 - p_nt)" in result.warnings[0]


def test_the_baseline_is_the_first_level_that_can_be_estimated():
    result = imm.fit(trials_of("mixture3p", set_sizes=(1, 2, 4, 6)), "mixture3p", "p_nt ~ set_size")
    rows, fit = result.effects, result.fits[0]
    assert list(rows.name) == ["b_p_nt_set_size4", "b_p_nt_set_size6"]
    assert set(rows.baseline) == {"set_size=2"}
    assert set(rows.scale) == {"log-odds against guessing"}
    assert list(rows.estimate) == pytest.approx(
        [log_odds(fit, n) - log_odds(fit, 2) for n in (4, 6)]
    )
    assert Result.from_json(result.to_json()).effects.equals(rows)


@pytest.mark.parametrize(
    ("right", "fix", "name", "cell", "baseline"),
    [
        ("set_size", "set_size=1", "set_size4", "set_size=4", "set_size=2"),
        ("set_size * cue", "set_size=1", "cuelate", "set_size=2,cue=late", "set_size=2,cue=early"),
        (
            "set_size * cue",
            "set_size=1,cue=early",
            "set_size4",
            "set_size=4,cue=late",
            "set_size=2,cue=late",
        ),
        (
            "set_size:cue",
            "set_size=1",
            "set_size4:cuelate",
            "set_size=4,cue=late",
            "set_size=2,cue=early",
        ),
    ],
)
def test_an_effect_is_the_difference_from_its_named_baseline(right, fix, name, cell, baseline):
    result = imm.fit(trials_of("mixture3p"), "mixture3p", f"kappa ~ {right}", fix=f"kappa[{fix}]=8")
    row = result.effects.set_index("name").loc[f"b_kappa_{name}"]
    kappa, first = (result.fits[0].estimates[f"kappa[{x}]"].estimate for x in (cell, baseline))
    assert (row.baseline, row.estimate) == (baseline, pytest.approx(np.log(kappa / first)))


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_a_person_who_lacks_the_baseline_gets_other_names(method):
    trials = trials_of("mixture3p", 300, people=2)
    trials = trials.take(np.flatnonzero((trials.table.ID == 1) | (trials.table.set_size > 1)))
    result = imm.fit(trials, "mixture3p", "kappa ~ set_size", by="ID", method=method)
    assert dict(zip(result.effects.name, result.effects.baseline, strict=True)) == {
        "b_kappa_set_size4_vs_set_size2": "set_size=2",
        "b_kappa_set_size2": "set_size=1",
        "b_kappa_set_size4": "set_size=1",
    }
    assert len(simulate(result, trials)[0]) == len(trials)
    if method == "bayes":
        assert result.draws.groupby("ID").b_kappa_set_size4.count().astype(bool).tolist() == [0, 1]


def as_first_saved(result):
    """The file as release 0.1.0 wrote it, which gave p_nt to guessing at set size 1."""
    document = json.loads(result.to_json())
    for fit in document["fits"]:
        del fit["baselines"], fit["rescaled"]
    return Result.from_json(json.dumps(document))


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_an_earlier_fit_keeps_the_meaning_of_its_numbers(method):
    trials = trials_of("mixture3p")
    result = imm.fit(trials, "mixture3p", "kappa ~ cue", method=method)
    earlier, lone = as_first_saved(result), trials.displays.set_size == 1
    assert list(earlier.effects.baseline) == ["cue=early"]
    p_mem, p_nt = (result.fits[0].estimates[name].estimate for name in ("p_mem", "p_nt"))
    reopened = Result.from_json(earlier.to_json())
    for fitted, remembered in ((result, p_mem / (1 - p_nt)), (reopened, p_mem)):
        errors = np.array([each.error[lone] for each in simulate(fitted, trials, 100)])
        far = (abs(errors) > np.pi / 2).mean()
        assert 1 - 2 * far == pytest.approx(remembered, abs=0.03)


@pytest.mark.parametrize("model", ["mixture3p", "cdm_mixture"])
def test_the_gradient_follows_the_rescaling(model):
    trials, definition = trials_of(model, 60), imm.MODELS[model]
    cells = CellIndex(np.zeros(len(trials), int), 1)
    likelihood = definition.likelihood(trials.displays, trials.responses, cells)
    values = np.array([*definition.complete(TRUTH[model]).values()])[:, None]
    for row, parameter in enumerate(definition.parameters):
        if parameter.link == "share":
            step = 1e-6 * np.eye(len(values))[:, [row]]
            slope = (likelihood(values + step)[0] - likelihood(values - step)[0]) / 2e-6
            assert likelihood(values)[1][row] == pytest.approx(slope, rel=1e-5)
