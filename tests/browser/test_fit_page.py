"""The Fit page on real Pyodide. Starting it is slow, so each test is a whole visit."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import imm
from imm.data.limits import MAX_BYTES
from tests.browser.harness import PATIENCE_MS, settle, wait_until_ready
from tests.test_own_models import Twin

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
REFERENCE = Path(__file__).parents[1] / "reference"
AT_WORK = "#page-fit :is(.busy, progress, canvas:not([data-drawn]))"


def rest(page):
    """Wait until nothing is being read, fitted or drawn."""
    for _ in range(2):
        settle(page)
        page.wait_for_function("selector => !document.querySelector(selector)", arg=AT_WORK)


def button(page, name):
    return page.locator("#page-fit").get_by_role("button", name=name, exact=True)


def choose(page, *files):
    page.get_by_label("Choose files").set_input_files(files)
    rest(page)


def in_memory(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def fit(page, label="Fit"):
    button(page, label).click()
    rest(page)


def downloaded(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return Path(started.value.path()).read_bytes()


def exported_estimates(page):
    return pd.read_csv(io.BytesIO(downloaded(page, "Estimates as CSV")))


def results(page):
    return page.get_by_role("region", name="Results")


def guards_leaving(page):
    return not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def kill_worker(page):
    page.evaluate("document.querySelector('script[worker]').xworker.terminate()")


def test_from_a_file_to_a_comparison_and_every_export(visit, axe_violations, tmp_path, monkeypatch):
    page = visit("#fit")
    assert not axe_violations(page)
    choose(page, INPUTS / "response_relative.csv")
    expect(page.get_by_role("radio", name="Response minus non-target")).to_be_checked()
    assert not axe_violations(page)
    fit(page, "Confirm")
    expect(page.get_by_role("checkbox", name="Circular diffusion model")).to_be_disabled()
    page.get_by_role("checkbox", name="Two-parameter mixture").check()
    fit(page, "Fit 2 models")
    expect(page.locator("#table-comparison tbody th")).to_have_count(2)
    for summary in page.locator("#page-fit summary").all():
        summary.click()
    rest(page)
    assert not axe_violations(page)

    monkeypatch.chdir(INPUTS)
    script = {}
    exec(
        page.locator("#page-fit").get_by_role("group", name="Python", exact=True).inner_text(),
        script,
    )
    native, exported = script["result2"].estimates, exported_estimates(page)
    for column in ("estimate", "lower", "upper"):
        assert list(exported[column]) == pytest.approx(list(native[column]), 1e-4, nan_ok=True)
    saved = imm.load(_written(tmp_path / "fit.json", downloaded(page, "Save fit")))
    clean = imm.fit(imm.read("clean.csv"), "mixture3p", saved.settings.formulas, saved.settings.by)
    assert saved.loglik == pytest.approx(clean.loglik, abs=0.01)

    figure = results(page).locator("figure").last  # the first is that of the comparison
    for kind, start in (("PNG", b"\x89PNG"), ("SVG", b"<?xml")):
        with page.expect_download() as started:
            figure.get_by_role("button", name=re.compile(f"as {kind}$")).click()
        assert Path(started.value.path()).read_bytes().startswith(start)
    before = figure.locator("canvas").screenshot()
    results(page).get_by_role("radio", name="Errors around the non-targets").check()
    rest(page)
    assert figure.locator("canvas").screenshot() != before
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(
        "canvas => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[0] < 50",
        arg=figure.locator("canvas").element_handle(),
    )

    page.get_by_label("Non-target columns hold").select_option("target")
    fit(page, "Read again")
    expect(results(page)).to_contain_text("not of the trials loaded above")
    fit(page, "Read them as this fit did")
    expect(results(page)).not_to_contain_text("not of the trials loaded above")


def _written(path, content):
    path.write_bytes(content)
    return path


def test_bad_input_and_a_dead_worker_lose_nothing(visit, tmp_path):
    page = visit("#fit")
    page.on("dialog", lambda _: pytest.fail("a name ran as code"))
    table = pd.read_csv(INPUTS / "clean.csv")
    column = '<img src=x onerror="alert(1)">'
    table[column] = np.resize(["=1+1", "<b>'"], len(table))
    page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "<i>mine.csv"));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        table.to_csv(index=False),
    )
    page.get_by_role("group", name="Fit separately").get_by_label(column).check()
    fit(page)
    expect(page.locator("#page-fit :is(img, b, i)")).to_have_count(0)
    estimates, saved = exported_estimates(page), downloaded(page, "Save fit")
    assert set(estimates[column]) == {"'=1+1", "<b>'"}

    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(MAX_BYTES + 5_000_000)
    later = json.dumps(json.loads(saved) | {"format": 2}).encode()
    for file, cause in [
        (tmp_path / "huge.csv", "205 MB"),
        (in_memory("cut.json", saved[:-50]), "cut short"),
        (in_memory("later.json", later), "format 2"),
        (INPUTS / "hole_within_set_size.csv", "could not be read"),
    ]:
        choose(page, file)
        expect(page.locator("#page-fit").get_by_role("alert")).to_contain_text(cause)
        expect(page.locator("#fit-report")).to_contain_text("<i>mine.csv")
    button(page, "Dismiss").click()

    page.get_by_role("radio", name="Bayesian").check()
    button(page, "Fit").click()
    page.wait_for_function("/warming up/i.test(document.getElementById('fit-run').innerText)")
    assert guards_leaving(page)
    kill_worker(page)
    expect(page.locator("#fit-run")).to_contain_text("Your data and finished fits are kept")
    assert not guards_leaving(page)
    pd.testing.assert_frame_equal(exported_estimates(page), estimates)
    page.get_by_role("radio", name="Maximum likelihood").check()
    fit(page)
    expect(page.locator("#fit-run").get_by_role("alert")).to_have_count(0)
    assert downloaded(page, "Save fit") == saved


def test_a_saved_fit_of_an_own_model_opens_without_its_code(visit, tmp_path):
    path = tmp_path / "trials.csv"
    errors = np.random.default_rng(0).vonmises(0, np.tile([8, 8, 8, 0], 50))
    pd.DataFrame({"error": errors, "set_size": 4}).to_csv(path, index=False)
    result = imm.fit(imm.read(path), Twin)
    page = visit("#fit")
    choose(page, in_memory("twin.json", result.to_json().encode()))
    expect(results(page).get_by_role("heading", name="twin")).to_be_visible()
    assert exported_estimates(page).estimate.tolist() == pytest.approx(result.estimates.estimate)
    choose(page, path)
    expect(results(page)).to_contain_text("Refit it there")
    expect(results(page)).to_contain_text("imm.load(path, model=")


def test_a_hierarchical_fit_can_be_cancelled_saved_and_reopened(visit, axe_violations):
    page = visit("#fit", color_scheme="dark", viewport={"width": 360, "height": 740})
    fit(page, "Simulated trials")
    expect(page.locator("#fit-report")).to_contain_text("These trials are simulated")
    page.get_by_role("radio", name="Bayesian").check()
    expect(page.get_by_label("Participant effects")).to_be_checked()
    page.get_by_text("Priors, and what they predict").click()
    page.get_by_label("log kappa", exact=True).fill("gauss(2)")
    expect(page.locator("#model-imm").get_by_role("alert")).to_contain_text("not a prior")
    page.get_by_label("log kappa", exact=True).fill("normal(2, 0.5)")
    expect(page.locator("#model-imm canvas[data-drawn]")).to_be_visible()

    button(page, "Fit").click()
    sampling = re.compile(r"[Ss]ampling, ([2-9]\d|\d{3}).* left")
    expect(page.locator("#fit-run")).to_contain_text(sampling, timeout=PATIENCE_MS)
    fit(page, "Cancel")
    expect(results(page).get_by_role("status").first).to_contain_text("Incomplete")
    draws = pd.read_csv(io.BytesIO(downloaded(page, "Draws as CSV")))
    assert set(draws.chain) == {0, 1, 2, 3}
    assert draws.kappa.median() == pytest.approx(10, rel=0.3)
    assert not axe_violations(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    shown, saved = page.locator("#table-estimates").inner_text(), downloaded(page, "Save fit")
    button(page, "Remove this fit").click()
    choose(page, in_memory("fit.json", saved))
    assert page.locator("#table-estimates").inner_text() == shown
    expect(results(page)).to_contain_text("prior of kappa: normal(2, 0.5)")


def test_the_keyboard_alone_fits_and_opens_the_explorer(visit):
    page = visit("#fit")

    def press(name, key="Enter"):
        for _ in range(80):
            page.keyboard.press("Tab")
            focused = "(document.activeElement.labels?.[0] ?? document.activeElement).innerText"
            if page.evaluate(focused).strip() == name:
                page.keyboard.press(key)
                return
        pytest.fail(f"Tab never reaches {name}")

    press("Simulated trials")
    rest(page)
    press("kappa", "Space")
    press("Fit")
    rest(page)
    expect(results(page)).to_contain_text("kappa ~ 0 + set_size")
    press("Open in the explorer")
    expect(page.locator("#page-explore")).to_contain_text("participant 1, set_size 2")

    page.get_by_role("link", name="Fit", exact=True).click()
    first = exported_estimates(page).query("participant == 1 and parameter == 'c'").estimate.item()
    page.get_by_role("link", name="Explore", exact=True).click()
    field = page.locator("#page-explore").get_by_role("spinbutton", name="c", exact=True)
    assert float(field.input_value()) == pytest.approx(first, rel=0.01)
    page.get_by_role("link", name="Fit", exact=True).click()
    press("Plan an experiment")
    field = page.locator("#page-plan").get_by_label("true c", exact=True)
    expect(field).to_be_visible()
    assert float(field.input_value()) == pytest.approx(first, rel=0.01)


def test_the_tutorial_runs_in_one_click_with_the_server_stopped(visit, host):
    page = visit(offline=True)
    expect(page.locator("#offline .ready")).to_be_visible(timeout=PATIENCE_MS)
    host.stop()
    page.reload()
    wait_until_ready(page)
    page.get_by_role("link", name="Fit", exact=True).click()
    button(page, "Diffusion tutorial").click()
    page.wait_for_selector("#table-tutorial")
    rest(page)
    expect(page.locator("#fit-report")).to_contain_text("Fennell & Ratcliff")
    expect(page.locator("#table-rows")).to_contain_text("responseError")
    table = pd.read_csv(io.BytesIO(downloaded(page, "Download as CSV: The tutorial's table")))
    best = pd.read_csv(REFERENCE / "fennell_2023_fits.csv").query("source == 'best_known'")
    assert list(table.NLL) == pytest.approx(list(best.nll_exact), abs=0.01)
    expect(results(page).get_by_role("radio", name="Means by condition")).to_be_checked()


def test_a_workbook_and_other_encodings_are_read_together_and_compared_by_loo(visit):
    table, workbook = pd.read_csv(INPUTS / "clean.csv").assign(cue="früh"), io.BytesIO()
    table[:80].to_excel(workbook, index=False)
    page = visit("#fit")
    choose(
        page,
        in_memory("a.xlsx", workbook.getvalue()),
        in_memory("b.txt", table[80:160].to_csv(index=False, sep="\t").encode("utf-16")),
        in_memory("c.csv", table[160:].to_csv(index=False, sep=";", decimal=",").encode("cp1252")),
    )
    expect(page.locator("#fit-report")).to_contain_text("240 trials")
    page.get_by_role("checkbox", name="Two-parameter mixture").check()
    page.get_by_role("radio", name="Bayesian").check()
    page.get_by_label("Participant effects").uncheck()
    page.get_by_label("Cap on draws per chain").fill("150")
    fit(page, "Fit 2 models")
    # A fifth of these trials are swaps, which only the three-parameter mixture has.
    expect(page.locator("#table-comparison tbody th").first).to_contain_text("mixture3p")
    expect(page.locator("#table-comparison thead")).to_contain_text("elpd", ignore_case=True)
