import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import PATIENCE_MS

LONG = {"timeout": PATIENCE_MS}


def fill(page, fields):
    for label, text in fields.items():
        page.get_by_role("textbox", name=label, exact=True).fill(text)


def wait_for_figures(page, count):
    expect(page.locator("#page-plan canvas[data-drawn]")).to_have_count(count, **LONG)


def test_a_plan_by_keyboard_gives_pythons_numbers_and_passes_axe(visit, axe_violations):
    page = visit("#plan")
    assert axe_violations(page) == []
    page.get_by_label("True model").select_option("mixture3p")
    page.get_by_label("Power for a difference in").select_option("kappa")
    fill(
        page,
        {"kappa in condition B": "12", "Trials to compare": "100, 200", "Participants": "3, 6"},
    )
    page.get_by_role("checkbox", name="mixture2p").press("Space")
    fill(page, {"Experiments": "3"})
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.get_by_text("180 fits; none failed")).to_be_visible(**LONG)
    wait_for_figures(page, 5)
    page.get_by_role("radio", name="200").press("ArrowLeft")
    page.get_by_role("radio", name="BIC").check()
    expect(page.get_by_role("table", name="Winner by BIC with 100 trials")).to_be_visible()
    expect(page.get_by_text("Participants for 80% power")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as CSV: Power").click()
    assert pd.read_csv(download.value.path()).participants.tolist() == [3, 6, 3, 6]

    with page.expect_download() as download:
        page.get_by_role("button", name="Download all estimates").click()
    exec(page.locator("#plan-code code").text_content(), scope := {})
    found, native = pd.read_csv(download.value.path()), scope["plan"].estimates
    assert found.estimate.tolist() == pytest.approx(native.estimate.tolist(), rel=1e-3, abs=1e-4)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Power as SVG").click()
    assert b"<svg" in download.value.path().read_bytes()

    assert axe_violations(page) == []
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#plan-recovered[data-drawn*=dark]")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert axe_violations(page) == []


def test_results_build_up_and_outlive_a_cancel_and_a_refusal(visit):
    page = visit()
    page.get_by_role("spinbutton", name="kappa", exact=True).fill("12.5")
    page.get_by_role("button", name="Plan with these").click()
    expect(page.get_by_role("textbox", name="true kappa")).to_have_value("12.5")
    fill(page, {"Experiments": "2000"})
    page.keyboard.press("Enter")
    wait_for_figures(page, 3)
    expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    kept = page.get_by_role("status").filter(has_text="Incomplete")
    expect(kept).to_contain_text("of 120,000 fits")
    run = page.get_by_role("button", name="Simulate and refit")
    expect(run).to_be_focused()

    fill(page, {"Set sizes": "12"})
    run.click()
    expect(page.get_by_role("alert").filter(has_text="from 1 to 8")).to_be_visible()
    expect(page.get_by_text("The form has changed")).to_be_visible()
    expect(kept).to_be_visible()
