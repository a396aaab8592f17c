"""A fit belongs to its own trials, in any order, and to no others."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imm
from imm.design.settings import Settings
from imm.errors import InputError
from imm.fitting.bayes import runs
from imm.fitting.fit import fit_steps
from imm.results.marks import Marks
from imm.results.matching import difference
from imm.results.result import Result

RELEASED = Path(__file__).parents[1] / "released"
TABLE = pd.read_csv(RELEASED / "trials.csv")
EDITS = {
    "values of ID": {"ID": np.roll(TABLE["ID"], 7)},
    "values of cue": {"cue": TABLE["cue"].map({"early": "late", "late": "early"})},
    "non-targets": {"col_nt1": -TABLE["col_nt1"]},
    "distances": {"dist_nt1": TABLE["dist_nt1"] / 2},
}


def read(*tables, order=1, **options):
    files = [(f"{i}.csv", table.to_csv(index=False).encode()) for i, table in enumerate(tables)]
    return imm.read(files[::order], **{"frame": "target"} | options)


@pytest.fixture(scope="module")
def result():
    return Result.from_json(imm.fit(read(TABLE), "imm", "kappa ~ cue", by="ID").to_json())


@pytest.mark.parametrize("what", EDITS)
def test_an_edit_of_anything_used_is_refused(result, what):
    edited = read(TABLE.assign(**EDITS[what]))
    with pytest.raises(InputError, match=f"the {what} differ"):
        imm.Figures(edited, result).draw("means")
    assert difference(imm.load(RELEASED / "imm_by_person.json"), edited)


@given(st.integers(0, 2**31))
def test_order_and_unused_columns_do_not_matter(result, seed):
    table = TABLE.sample(frac=1, random_state=seed).assign(rt=TABLE["rt"] + 1, note="x")
    assert not difference(result, imm.read(table, frame="target"))


def test_the_hashes_of_saved_fits_never_change():
    marks = Marks.of(read(TABLE), Settings("imm_cdm", ("c ~ cue",), by=("ID",)))
    assert marks.digest == "247efd84a5b77f2a"


def test_a_pooled_fit_knows_who_gave_which_trial_but_not_their_names():
    pooled = imm.fit(read(TABLE), "mixture2p")
    assert not difference(pooled, read(TABLE.assign(ID=TABLE["ID"] + 10)))
    assert difference(pooled, read(TABLE.assign(**EDITS["values of ID"]))) == "participants"


@pytest.mark.parametrize(
    ("name", "what"),
    [
        ("hierarchical", "values of ID"),
        ("cdm_mixture", "values of ID"),
        ("mixture3p_fixed", "non-targets"),
    ],
)
def test_a_released_fit_is_checked_by_its_likelihood(name, what):
    released = imm.load(RELEASED / f"{name}.json")
    assert not difference(released, read(TABLE))
    assert difference(released, read(TABLE.assign(**EDITS[what])))


def test_a_released_fit_finds_its_files_in_another_order():
    released, halves = imm.load(RELEASED / "imm_by_person.json"), (TABLE[:240], TABLE[240:])
    released.source["files"] = ["0.csv", "1.csv"]
    assert not difference(released, read(*halves, order=-1))


def test_compare_minds_edits_but_not_order(result):
    assert len(imm.compare([result, imm.fit(read(TABLE[::-1]), "mixture2p", by="ID")])) == 2
    with pytest.raises(InputError, match="non-targets differ"):
        imm.compare([result, imm.fit(read(TABLE.assign(**EDITS["non-targets"])), "mixture3p")])


def test_loo_and_predictions_pair_the_trials_of_reordered_files():
    table = TABLE.assign(dev_rad=TABLE["dev_rad"].round(2))  # with tied responses
    both = [read(table[:200], table[200:], order=order) for order in (1, -1)]
    fits = [imm.fit(each, "mixture2p", method="bayes", max_draws=100) for each in both]
    one, other = (fit.fits[0].posterior.loo.elpd.astype(float) for fit in fits)
    expected = np.sqrt(480 * np.var(one - np.roll(other, 200)))
    reopened = [Result.from_json(fit.to_json()) for fit in fits]
    assert imm.compare(reopened)["se_diff"].max() == pytest.approx(expected)
    assert imm.Figures(both[1], fits[0]).describe("means")


def test_a_run_stopped_between_two_people_is_incomplete(monkeypatch):
    monkeypatch.setattr(runs, "PAUSE", 0)
    steps = fit_steps(read(TABLE), Settings("mixture2p", by=("ID",), method="bayes", max_draws=50))
    progress = next(each for each in steps if each.message.startswith("Fit 2 of 4: warming"))
    kept = Result.from_json(progress.partial().to_json())
    assert [fit.posterior.incomplete for fit in kept.fits] == [False]
    assert kept.incomplete
    with pytest.raises(InputError, match="stopped early"):
        imm.compare([kept])
