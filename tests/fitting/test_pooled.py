"""Fits of several people at once."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import imm
from benchmarks.hazards import people
from imm.cli import main
from imm.design.participants import in_force
from imm.design.settings import Settings
from imm.errors import InputError
from imm.fitting.bayes.groups import priors_in_force
from imm.fitting.ml.jackknife import Leverage
from tests.app import fit_driver as page


def study(count=8, trials=60, model="mixture2p", spread=0.5, **values):
    rng, row = np.random.default_rng(2), np.arange(count * trials)
    person = row // trials
    table = pd.DataFrame(
        {
            "ID": person,
            "set_size": 2 + row // 2 % 2 * 2,
            "group": np.where(person % 2, "b", "a"),
            "cue": np.where(row % 2, "b", "a"),
            "age": 20 + 3 * person,
            "delay": row % 3,
        }
    )
    usual = {p.name: p.start for p in imm.MODELS[model].parameters if p.fixed is None}
    first = next(name for name in usual if imm.MODELS[model].parameter(name).link == "log")
    usual[first] = usual[first] * rng.lognormal(0, spread, count)[person]
    return people.study(model, usual | values, table, rng)


def test_a_pooled_interval_is_the_t_interval_of_fits_without_each_person():
    trials = study(trials=150, spread=0.8, p_mem=1)
    found = imm.fit(trials, "mixture2p", fix="p_mem=1").fits[0].estimates["kappa"]

    def log_kappa(error):
        length = np.cos(error).mean()
        return np.log(stats.vonmises.fit(np.array([1, -1]) * np.arccos(length), fscale=1)[0])

    error, person = trials.responses.error, trials.table["ID"].to_numpy()
    changes = [log_kappa(error[person != each]) - log_kappa(error) for each in range(8)]
    half = stats.t.ppf(0.975, 7) * np.sqrt(7 / 8 * np.square(changes).sum())
    expected = np.exp(log_kappa(error) + np.array([0, -half, half]))
    assert [found.estimate, found.lower, found.upper] == pytest.approx(expected, rel=2e-3)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(2, 15))
def test_equal_groups_have_the_degrees_of_freedom_of_a_t_test(size):
    counts = np.eye(2).repeat(size, axis=0) * 50
    reach = Leverage(np.array([[1.0, 0], [1, 1]]), counts).reach(np.array([0.0, 1]))
    assert reach == pytest.approx(stats.t.ppf(0.975, 2 * size - 2) * np.sqrt(1 - 1 / size))


def test_groups_from_one_population_rarely_differ():
    # Intervals that ignore people would raise about 17 alarms in these 40 runs.
    assert people.two_groups(40, seed=1)[0]["false_alarms"] <= 0.1


@pytest.mark.parametrize("model", list(imm.MODELS))
def test_every_model_keeps_its_estimates_and_no_interval_narrows(model):
    trials = study(count=4, trials=40, model=model, spread=0.2)
    allowed, ignored = (imm.fit(trials, model, ignore_participants=x) for x in (False, True))
    assert allowed.loglik == ignored.loglik
    for name, narrow in ignored.fits[0].estimates.items():
        wide = allowed.fits[0].estimates[name]
        if narrow.status not in ("fixed", "not_converged"):
            assert wide.lower <= narrow.lower
            assert wide.upper >= narrow.upper


def test_an_estimate_at_a_bound_keeps_a_one_sided_interval():
    table = study(p_mem=1).table
    no_guesses = table.assign(dev_rad=table["dev_rad"].clip(-0.7, 0.7))
    found = imm.fit(no_guesses, "mixture2p").fits[0].estimates["p_mem"]
    assert (found.status, found.estimate, found.upper) == ("at_bound", 1, 1)
    assert 0.95 < found.lower < 0.999


def test_a_group_of_one_shows_no_difference():
    result = imm.fit(study(count=3), "mixture2p", "kappa ~ group")
    assert list(result.effects["status"]) == ["unlimited"]
    assert any("rest on one participant" in text for text in result.warnings)


def test_a_persons_own_value_keeps_its_interval():
    result = imm.fit(study(count=3), "mixture2p", "kappa ~ 0 + factor(ID)")
    assert set(result.estimates.query("parameter == 'kappa'")["status"]) == {"ok"}


def test_many_people_are_left_out_in_blocks():
    trials = study(count=70, trials=40, spread=0.8)
    wide, narrow = (
        imm.fit(trials, "mixture2p", "kappa ~ group", ignore_participants=x).effects.iloc[0]
        for x in (False, True)
    )
    assert 1.5 < (wide.upper - wide.lower) / (narrow.upper - narrow.lower) < 4


@pytest.mark.parametrize(
    ("terms", "added"),
    [
        ("1", ""),
        ("group", " + (1|ID)"),
        ("age", " + (1|ID)"),
        ("0 + set_size", " + (1|ID) + (0 + set_size || ID)"),
        ("group * cue", " + (1|ID) + (0 + cue || ID)"),
        ("set_size * cue", " + (1|ID) + (0 + set_size:cue || ID)"),
        ("cue * delay", " + (1|ID) + (0 + cue || ID) + (0 + cue:delay || ID)"),
        ("group + cue + (1|ID)", ""),
        ("group + (0 + cue | ID)", ""),
        ("group + (0 + delay | ID)", " + (1|ID)"),
        ("0 + factor(ID)", ""),
    ],
)
def test_the_formulas_in_force(terms, added):
    trials = study()
    found = in_force(trials, Settings("mixture2p", (f"kappa ~ {terms}",), method="bayes"))
    assert found.formulas == (f"kappa ~ {terms}{added}",)
    assert in_force(trials, found) == found
    assert len(priors_in_force(trials, found))


def test_formulas_stay_as_written_for_single_people_or_on_request():
    trials, asked = study(), Settings("mixture2p", ("kappa ~ cue",), method="bayes")
    for each in (replace(asked, by=("ID",)), replace(asked, ignore_participants=True)):
        assert in_force(trials, each) == each
    with pytest.raises(InputError, match="only one value of ID"):
        in_force(study(count=3), replace(asked, by=("group",)))


@pytest.fixture(scope="module")
def bayesian():
    return imm.fit(study(), "mixture2p", "kappa ~ group", method="bayes", max_draws=50)


def test_a_bayesian_fit_shows_and_saves_the_intercept_that_it_gained(bayesian):
    assert "sd_ID__kappa_Intercept" in set(bayesian.coefficients["name"])
    heading, formula = str(imm.Result.from_json(bayesian.to_json())).splitlines()[:2]
    assert "hierarchical over 8 participants, with p_mem pooled" in heading
    assert formula == "kappa ~ group + (1|ID)"


def test_headings_say_who_is_pooled():
    trials = study()
    assert "pooled over 8 participants" in str(imm.fit(trials, "mixture2p")).splitlines()[0]
    assert "pooled over 4 participants a fit" in imm.fit(trials, "mixture2p", by="group").pooling
    assert "as if they were one" in imm.fit(trials, "mixture2p", ignore_participants=True).pooling
    assert imm.fit(trials, "mixture2p", by="ID").pooling == ""


def test_an_earlier_saved_fit_gains_no_formula():
    trials = study()
    result = imm.fit(
        trials, "mixture2p", "kappa ~ group", method="bayes", max_draws=20, ignore_participants=True
    )
    saved = json.loads(result.to_json())
    del saved["settings"]["ignore_participants"], saved["fits"][0]["people"]
    earlier = imm.Result.from_json(json.dumps(saved))
    assert in_force(trials, earlier.settings).formulas == ("kappa ~ group",)
    assert earlier.pooling == "pooled over any participants, as if they were one person"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "with intervals that allow for them"),
        (["--ignore-participants"], "as if they were one"),
    ],
)
def test_the_command_says_that_it_pooled(monkeypatch, capsys, tmp_path, options, words):
    study().table.to_csv(tmp_path / "trials.csv", index=False)
    command = ["imm", "fit", str(tmp_path / "trials.csv"), "--model=mixture2p", *options]
    monkeypatch.setattr("sys.argv", command)
    with pytest.raises(SystemExit):
        main()
    assert f"pooled over 8 participants, {words}" in " ".join(capsys.readouterr().out.split())


def test_the_page_shows_the_formulas_in_force_and_who_is_pooled():
    state = page.only(page.load(page.as_file(study().table)), "mixture2p")
    state = page.setting(state, "", "by", "ID")
    assert "Two-parameter mixture, pooled" in page.page_text(page.fitted(state))
    for value, *control in [
        ("bayes", "method"),
        ("", "effects"),
        ("20", "max-draws"),
        ("", "condition", "set_size"),
        ("group", "formula", "mixture2p", "kappa"),
    ]:
        state = page.setting(state, value, *control)
    assert "kappa ~ group + (1|ID)" in page.page_text(state)
    text = page.page_text(page.fitted(state))
    assert text.count("kappa ~ group + (1|ID)") == 2
    assert "hierarchical over 8 participants, with p_mem pooled" in text
    assert "settings differ" not in text


def test_a_comparison_of_pooled_fits_says_so_and_shows_no_weights():
    trials = study()
    text = str(imm.compare([imm.fit(trials, "mixture2p", f) for f in ((), "kappa ~ group")]))
    assert "Comparison of pooled fits" in text and "Weight" not in text
