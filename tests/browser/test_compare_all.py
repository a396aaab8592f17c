"""Compare all on real Pyodide, from a file whose frame must be asked for."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser.test_fit_page import INPUTS, choose, fit, in_memory, results


def test_one_button_asks_once_and_then_ranks_every_model(visit, axe_violations):
    table = pd.read_csv(INPUTS / "response_relative.csv").assign(ID=[1, 2, 3] * 80)
    page = visit("#fit")
    choose(page, in_memory("three.csv", table.to_csv(index=False).encode()))
    page.get_by_role("checkbox", name="Three-parameter mixture").uncheck()
    expect(page.get_by_role("radio", name="Response minus non-target")).to_have_count(0)
    fit(page, "Compare all models")
    expect(page.get_by_role("radio", name="Response minus non-target")).to_be_checked()
    fit(page, "Confirm")
    models = page.locator("#table-comparison tbody th")
    expect(models).to_have_count(10)
    best = results(page).get_by_role("radio", name=models.first.inner_text(), exact=True)
    expect(best).to_be_checked()
    expect(page.locator("#table-comparison")).to_contain_text("Exceedance")
    expect(results(page)).to_contain_text("Predictive check")
    expect(results(page).get_by_role("img", name="residuals below")).to_be_visible()
    assert not axe_violations(page)
