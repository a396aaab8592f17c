"""The summaries behind the figures, against numbers worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imm.data.trials import Trials
from imm.models.observations import Displays, Responses
from imm.results.checks import Checks, condition_columns

NAN = np.nan


@pytest.fixture
def checks():
    displays = Displays(
        np.array([1, 1, 1, 3, 3]),
        np.radians([[NAN, NAN]] * 3 + [[-175, 60], [90, 100]]),
        np.array([[NAN, NAN]] * 3 + [[1, 2], [2, 1]]),
    )
    responses = Responses(np.radians([0, 10, -50, 175, 20]), np.array([1.0, 2, 6, 4, 8]))
    trials = Trials.of(displays, responses, pd.DataFrame({"id": list("aabab")}))
    return Checks(trials, ["set_size"], person_column="id")


def test_histograms_wrap_and_share_their_edges(checks):
    alone, crowded = checks.around_target.observed
    centres = list(range(-180, 181, 20))
    expected = {0: 1.5 / 3, 20: 0.5 / 3, -40: 0.5 / 3, -60: 0.5 / 3}
    assert alone == pytest.approx([expected.get(centre, 0) for centre in centres])
    assert crowded[0] == crowded[-1] == 0.5
    without, around = checks.around_non_targets.observed
    assert np.isnan(without).all()
    assert around[centres.index(120)] == 0.25


def test_shares_near_an_item(checks):
    assert checks.near("target").observed == pytest.approx([2 / 3, 0.5 / 2])
    assert checks.near("non-target").observed[1] == 0.25  # 175° is 10° from -175°
    assert checks.distance_bins[1].tolist() == [1, 2]
    assert checks.swaps_by_distance.observed[1].tolist() == [0.5, 0]


def test_people_count_equally_in_means_and_quantiles(checks):
    np.testing.assert_allclose(checks.mean_rt.observed, [[3.75, 2.25], [6, 2]])
    np.testing.assert_allclose(checks.mean_error.observed[0], [27.5, 22.5])
    assert checks.rt_quantiles.observed[0, 0] == pytest.approx((1.1 + 6) / 2)
    one_person = Checks(checks.trials, ["set_size"])
    assert one_person.mean_rt.observed[0] == pytest.approx([3, np.sqrt(7 / 3)])


def test_time_by_error_needs_a_few_trials_in_a_bin():
    error = np.radians([5] * 5 + [-100] * 5 + [170])
    displays = Displays(np.ones(11, np.intp), np.empty((11, 0)))
    trials = Trials.of(displays, Responses(error, np.arange(11.0)))
    expected = [[2, NAN, NAN, NAN, NAN, NAN, 7, NAN]]
    np.testing.assert_allclose(Checks(trials, ["set_size"]).rt_by_error.observed, expected)


def test_bands_cover_data_from_the_same_process():
    rng = np.random.default_rng(1)
    sizes = np.repeat(np.arange(1, 401), 20)
    data, *simulated = (Responses(rng.vonmises(0, 3, len(sizes))) for _ in range(41))
    trials = Trials.of(Displays(sizes, np.empty((len(sizes), 0))), data)
    check = Checks(trials, ["set_size"], simulated).mean_error
    low, high = check.band[..., 0]
    covered = np.mean((low <= check.observed[:, 0]) & (check.observed[:, 0] <= high))
    assert 0.92 < covered < 0.98
    assert Checks(trials, ["set_size"], simulated[:10]).mean_error.band is None


@given(st.lists(st.floats(-np.pi, np.pi), min_size=1, max_size=30))
def test_a_mirrored_sample_has_a_mirrored_histogram(angles):
    def histogram(error):
        displays = Displays(np.ones(len(error), np.intp), np.empty((len(error), 0)))
        return Checks(Trials.of(displays, Responses(error)), ["set_size"]).around_target.observed[0]

    shares = histogram(np.array(angles))
    assert shares[1:].sum() == pytest.approx(1)
    np.testing.assert_allclose(shares, histogram(-np.array(angles))[::-1])


def test_conditions_stay_few_enough_to_draw():
    table = pd.DataFrame({"trial": range(40), "cue": list("ab") * 20, "lab": "x"})
    displays = Displays(np.repeat([1, 2], 20), np.empty((40, 0)))
    trials = Trials.of(displays, Responses(np.zeros(40)), table)
    assert condition_columns(trials, ["trial", "lab", "cue"]) == ["set_size", "cue"]
