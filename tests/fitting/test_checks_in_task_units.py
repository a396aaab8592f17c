"""Figures and their descriptions use the task's degrees, and its wheel's options."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import imm
from imm.design.settings import Settings
from imm.plots import check_texts
from imm.plots.catalogue import Figures
from imm.plots.prior import PriorPredictive

RELEASED = Path(__file__).parents[1] / "released"


def table_of(period, step=1, count=400):
    rng = np.random.default_rng(1)
    target, other = rng.integers(period // step, size=(2, count)) * step
    error = np.rint(rng.normal(0, period / 20, count) / step) * step
    columns = {"target": target, "response": (target + error) % period, "non_target_1": other}
    return pd.DataFrame(columns), np.abs(error)


@pytest.mark.parametrize(("period", "window"), [(180, 10), (360, 20)])
def test_errors_are_described_and_drawn_in_the_tasks_degrees(period, window):
    table, size = table_of(period)
    trials = imm.read(table, period=period, frame="absolute")
    figures = Figures(trials)
    assert f"data {size.mean():.1f}°" in check_texts.means(figures.checks)
    share = np.mean(size < window) + np.mean(size == window) / 2
    assert f"±{window}° of the target" in figures.describe("around_target")
    assert figures.checks.near("target").observed[0] == pytest.approx(share)
    for name in ("around_target", "around_non_targets"):
        axes = figures.draw(name).axes[0]
        assert axes.get_xticks()[-1] == period / 2
        assert axes.get_xticklabels()[-2].get_text() == f"{period // 4}°"
    prior = PriorPredictive(trials, Settings("mixture2p", method="bayes"))
    assert f"the data have {size.mean():.3g}." in prior.describe()
    assert prior.draw().axes[0].get_xticks()[-1] == period / 2


def test_a_released_fit_of_orientations_predicts_in_their_degrees():
    result = imm.load(RELEASED / "orientations.json")
    trials = imm.read(RELEASED / "orientations.csv", **result.source["options"])
    mean_error = Figures(trials, result).checks.mean_error
    halved = np.degrees(np.abs(trials.responses.error)).mean() / 2
    assert mean_error.observed[:, 0].mean() == pytest.approx(halved, rel=0.1)
    assert mean_error.predicted[:, 0].mean() == pytest.approx(halved, rel=0.15)


def test_a_coarse_wheel_has_a_bin_for_each_option_and_its_own_chance():
    table, size = table_of(360, step=30)
    checks = Figures(imm.read(table, period=360, frame="absolute")).checks
    assert checks.around_target.observed.shape == (1, 13)
    assert checks.around_target.observed[0, 6] == pytest.approx(np.mean(size == 0))
    assert checks.chance_of_near == pytest.approx(1 / 12)
