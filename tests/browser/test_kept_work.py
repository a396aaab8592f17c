"""Work outlives a reload, Back and a dead worker, but neither its tab nor Clear."""

import re
import threading

import pandas as pd
from playwright.sync_api import expect

import imm
from tests.browser.harness import PATIENCE_MS, wait_until_ready
from tests.browser.test_explorer import number
from tests.browser.test_fit_page import (
    INPUTS,
    button,
    choose,
    downloaded,
    exported_estimates,
    fit,
    guards_leaving,
    in_memory,
    rest,
    results,
)
from tests.browser.test_plan_page import fill
from tests.browser.test_true_page import LINK

LONG = {"timeout": PATIENCE_MS}
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
    return !document.body.dispatchEvent(drop);
}"""
STORED = """async () => {
    const names = (await caches.keys()).filter(name => name.startsWith("imm-work"));
    const all = await Promise.all(names.map(async name => (await caches.open(name)).matchAll()));
    return Promise.all(all.flat().map(response => response.text()));
}"""


def stored(page):
    """Wait until leaving would lose nothing."""
    page.wait_for_function("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_the_fit_pages_work_lasts_as_long_as_its_tab(visit, host, tmp_path):
    held = threading.Event()
    host.intercept = lambda handler: handler.path.endswith(".wasm") and not held.wait(60)
    page = visit(wait=False)
    assert page.evaluate(DROP, ["early.csv", (INPUTS / "response_relative.csv").read_text()])
    expect(page.get_by_text("Your files will then be opened")).to_be_visible()
    held.set()
    fit(page, "Confirm")
    fit(page)
    page.get_by_label("Name of this fit").fill("first try")
    page.get_by_label("Name of the project").fill("Exp 1")
    page.get_by_role("checkbox", name="Two-parameter mixture").check()
    estimates, saved = exported_estimates(page), downloaded(page, "Save fit")

    other = in_memory("other.csv", (INPUTS / "clean.csv").read_bytes())
    choose(page, other, in_memory("cut.json", saved[:-50]))
    expect(page.locator("#page-fit").get_by_role("alert")).to_contain_text("is unchanged")
    expect(page.locator("#fit-report")).to_contain_text("early.csv")

    stored(page)
    assert (kept := page.evaluate(STORED)) and not any("dev_rad" in each for each in kept)
    page.goto(host.url + "THIRD-PARTY-NOTICES.txt")
    page.go_back()
    expect(page.get_by_label("Name of this fit")).to_have_value("first try", **LONG)
    expect(page.get_by_role("checkbox", name="Two-parameter mixture")).to_be_checked()
    expect(results(page)).not_to_contain_text("not of the trials")
    pd.testing.assert_frame_equal(exported_estimates(page), estimates)

    with page.expect_download() as started:
        button(page, "Save project").click()
    path = tmp_path / started.value.suggested_filename
    started.value.save_as(path)
    trials, fits = imm.load_project(tmp_path / "Exp-1.imm")
    assert (trials.report.options["frame"], list(fits)) == ("response", ["first try"])

    visitor = page.context.new_page()
    visitor.goto(host.url + "#fit")
    wait_until_ready(visitor)
    rest(visitor)
    expect(visitor.locator("#page-fit")).not_to_contain_text("early.csv")
    visitor.close()

    page.once("dialog", lambda dialog: dialog.accept())
    with page.expect_navigation(wait_until="load"), page.expect_event("load"):
        page.get_by_role("button", name="Clear", exact=True).click()
    wait_until_ready(page)
    rest(page)
    expect(page.locator("#page-fit")).not_to_contain_text("early.csv")
    assert page.evaluate(STORED) == []

    quota = {"origin": f"http://127.0.0.1:{host.port}", "quotaSize": 1}
    page.context.new_cdp_session(page).send("Storage.overrideQuotaForOrigin", quota)
    choose(page, path)
    expect(page.get_by_text("cannot be kept through a reload")).to_be_visible()
    pd.testing.assert_frame_equal(exported_estimates(page), estimates)
    assert not guards_leaving(page)


def test_answers_and_plans_outlive_reset_back_and_a_reload(visit):
    page = visit()
    first = page.url
    page.get_by_role("button", name="Try a trial").click()
    expect(page.get_by_text("Which colour was in the frame?")).to_be_visible()
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    one_answer = page.get_by_text("Trials at set size 4: 1.")
    page.get_by_role("button", name="Reset").click()
    expect(one_answer).to_be_visible()
    expect(page).to_have_url(re.compile("&c=1&"))
    page.goto(f"{first}#{LINK}")
    expect(number(page, "c")).to_have_value("5")
    page.go_back()
    expect(number(page, "c")).to_have_value("1")
    expect(one_answer).to_be_visible()

    number(page, "kappa").fill("12.5")
    page.get_by_role("button", name="Plan with these").click()
    fill(page, {"Trials to compare": "1,050", "Participants": "2", "Experiments": "1"})
    run = page.get_by_role("button", name="Simulate and refit")
    run.click()  # the worker is still starting
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled before the first results")).to_be_visible(**LONG)
    run.click()
    expect(page.get_by_text("The same seed gives the same results")).to_be_visible(**LONG)
    page.get_by_label("Name for the downloads").fill("pilot")
    table = page.locator("#plan-card-recovered table").inner_text()
    assert "1,050" in table

    stored(page)
    page.reload()
    expect(page.locator("#plan-card-recovered table")).to_be_visible(**LONG)
    assert page.locator("#plan-card-recovered table").inner_text() == table
    expect(page.get_by_text("The form has changed")).to_be_hidden()
    with page.expect_download() as started:
        page.get_by_role("button", name="Download all estimates").click()
    assert started.value.suggested_filename == "pilot-estimates.csv"
    page.get_by_role("link", name="Explore", exact=True).click()
    expect(number(page, "kappa")).to_have_value("12.5")
    page.get_by_role("button", name="Try a trial").click()
    expect(page.get_by_role("heading", name="Trial 2")).to_be_visible()


def test_the_tutorial_waits_for_a_running_fit(visit):
    page = visit("#fit")
    fit(page, "Simulated trials")
    page.get_by_role("radio", name="Bayesian").check()
    button(page, "Fit").click()
    button(page, "Diffusion tutorial").click()
    expect(page.get_by_text("The tutorial starts when")).to_be_visible(**LONG)
    button(page, "Cancel").click()
    expect(page.locator("#fit-run")).to_contain_text("cdm_mixture", **LONG)
