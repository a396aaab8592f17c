"""The Fit page asks about a deadline only when a diffusion model is ticked."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import imm
from tests.browser.test_fit_page import button, choose, exported_estimates, fit, in_memory, rest


def test_a_typed_deadline_and_a_collapse_reach_the_fit(visit):
    rt, error = imm.rcdm_mixture(400, 2.5, 0.3, 2, p_guess=0.2, collapse=0.3, rng=1)
    table = pd.DataFrame({"error": error, "rt": rt})
    table.loc[table.rt > 2.2, "rt"] = np.nan
    page = visit("#fit")
    choose(page, in_memory("timed.csv", table.to_csv(index=False).encode()))
    question = page.get_by_text("Was there a deadline?")
    diffusion = page.get_by_role("checkbox", name="Circular diffusion with guessing")
    expect(question).to_have_count(0)
    page.get_by_role("checkbox", name="Interference measurement model").uncheck()
    diffusion.check()
    expect(question).to_be_visible()
    page.get_by_label("Another deadline (s)").fill("2.2")
    button(page, "Confirm").click()
    rest(page)
    expect(question).to_have_count(0)
    page.get_by_role("combobox", name="Threshold").select_option("Exponential collapse")
    fit(page)
    expect(page.get_by_text("exponential collapse", exact=True)).to_be_visible()
    trials = imm.read(table, deadline=2.2)
    expected = imm.fit(trials, "cdm_mixture", collapse_form="exponential").estimates
    found = exported_estimates(page)
    assert list(found.estimate) == pytest.approx(list(expected.estimate), abs=1e-3)
