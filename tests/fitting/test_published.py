"""Fits of published data reach the optima that other programs found."""

from pathlib import Path

import pandas as pd
import pytest

import imm

REFERENCE = Path(__file__).parents[1] / "reference"


@pytest.mark.parametrize("model", ["mixture2p", "mixture3p", "slots", "slots_averaging"])
def test_no_fit_is_worse_than_mixturs(published_data, model):
    theirs = pd.read_csv(REFERENCE / f"mixtur_bays_2009_{model}.csv")
    by = [column for column in ("id", "set_size") if column in theirs]
    result = imm.fit(imm.read(published_data / "bays_2009.csv"), model, by=by)
    # mixtur's criteria count each cell's own trials, as those of a single fit do.
    own = {name: [getattr(fit, name) for fit in result.fits] for name in ("aicc", "bic")}
    both = result.statistics.assign(**own).merge(theirs, on=by, suffixes=("", "_mixtur"))
    assert len(both) == len(theirs)
    assert list(both.loglik) == pytest.approx(list(both.LL), abs=0.002)
    # mixtur counts p_nt at set size 1, where it is not estimated.
    both = both[both.set_size > 1] if model == "mixture3p" else both
    for ours, name in [("aic", "aic_mixtur"), ("aicc", "aic_c"), ("bic", "bic_mixtur")]:
        assert list(both[ours]) == pytest.approx(list(both[name]), abs=0.004)


def test_the_imm_reaches_the_listed_optima(published_data):
    fits = imm.fit(imm.read(published_data / "oberauer_lin_2017.csv"), "imm", by="ID").fits
    for listed in pd.read_csv(REFERENCE / "ml_imm_oberauer_lin.csv").itertuples():
        fit = fits[listed.ID - 1]
        assert fit.loglik == pytest.approx(listed.loglik, abs=0.01)
        for name in ("kappa", "a", "c"):
            assert fit.estimates[name].estimate == pytest.approx(getattr(listed, name), rel=0.005)
    assert fits[1].estimates["s"].status == "unlimited"
