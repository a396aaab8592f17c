"""The first load, offline use and new releases, when things go well and when they do not."""

import re
import shutil
import threading

import pytest
from playwright.sync_api import expect

from imm.site.build import write_service_worker
from tests.browser.harness import PATIENCE_MS, SUB_PATH, wait_until_ready


def explorer_answers(page):
    wait_until_ready(page)
    page.get_by_role("spinbutton", name="c", exact=True).fill("2.718")
    expect(page.get_by_text("The target has weight 0.4147")).to_be_visible()


def cut_short(name):
    """The server goes away in the middle of this file."""

    def intercept(handler):
        if handler.path.endswith(name):
            handler.send_response(200)
            handler.send_header("Content-Length", "1000000")
            handler.end_headers()
            handler.wfile.write(b"\0" * 1000)
            return True
        return False

    return intercept


@pytest.fixture
def next_release(site, tmp_path):
    """The site under other file names and another title, with none of the old files."""
    folder = shutil.copytree(site, tmp_path / "next")
    (old,) = folder.glob("app-*")
    new = old.rename(folder / "app-000000000000")
    page = (folder / "index.html").read_text(encoding="utf-8").replace(old.name, new.name)
    page = re.sub(r'data-release="\w+"', 'data-release="next"', page)
    (folder / "index.html").write_bytes(page.encode())
    (folder / "THIRD-PARTY-NOTICES.txt").write_text("The next notices")
    write_service_worker(folder, "next")
    return folder


def release(page):
    return page.get_attribute("html", "data-release")


def test_text_controls_and_picture_show_before_python(visit, host, axe_violations):
    held = threading.Event()
    host.intercept = lambda handler: handler.path.endswith(".wasm") and not held.wait(60)
    page = visit(wait=False)
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("spinbutton", name="kappa")).to_have_value("7.389")
    expect(page.get_by_role("spinbutton", name="kappa")).to_be_disabled()
    expect(page.get_by_role("heading", name="Only ratios matter")).to_be_attached()
    picture = page.get_by_role("img", name="Density of the response error")
    assert picture.evaluate("img => img.decode().then(() => img.naturalWidth)") > 1000
    assert axe_violations(page) == []
    held.set()
    explorer_answers(page)
    expect(page.get_by_role("progressbar")).to_be_hidden()
    assert not any("worker.zip" in path for path in host.requested)


@pytest.mark.parametrize("name", [".wasm", "page.zip", "pyodide.asm.mjs", "core.js"])
def test_an_interrupted_download_gives_a_message_and_a_retry(browser, host, name):
    host.intercept = cut_short(name)
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script("delete Navigator.prototype.serviceWorker")
        page.goto(host.url)
        expect(
            page.get_by_role("alert").filter(has_text="could not finish loading")
        ).to_be_visible()
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        host.intercept = lambda handler: False
        page.get_by_role("button", name="Retry").click()
        explorer_answers(page)


def test_a_failed_store_is_retried_and_then_the_site_runs_with_no_server(visit, host):
    host.intercept = cut_short("worker.zip")
    page = visit(offline=True)
    expect(page.get_by_text("Not saved for offline use")).to_be_visible()
    host.intercept = lambda handler: False
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("Ready offline")).to_be_visible()
    host.stop()
    page.reload()
    explorer_answers(page)
    expect(page.get_by_text("Ready offline")).to_be_visible()
    page.goto(host.url + "index.html?embed")
    explorer_answers(page)


def test_full_storage_leaves_the_page_working(visit, host):
    page = visit("THIRD-PARTY-NOTICES.txt", offline=True, wait=False)
    quota = {"origin": f"http://127.0.0.1:{host.port}", "quotaSize": 2_000_000}
    page.context.new_cdp_session(page).send("Storage.overrideQuotaForOrigin", quota)
    page.goto(host.url)
    expect(page.get_by_text("storage is full")).to_be_visible()
    explorer_answers(page)


def test_a_new_release_waits_for_the_user_and_spares_the_other_tab(visit, host, next_release):
    page = visit(offline=True)
    expect(page.get_by_text("Ready offline")).to_be_visible()
    old = release(page)
    page.evaluate("caches.open('another project')")

    host.folder = next_release
    other = page.context.new_page()
    other.goto(host.url)
    expect(other.get_by_text("A new release is ready")).to_be_visible()
    assert release(other) == old

    host.stop()
    with other.expect_navigation():
        other.get_by_role("button", name="Update").click()
    explorer_answers(other)
    assert release(other) == "next"
    notices = other.evaluate("fetch('THIRD-PARTY-NOTICES.txt').then(answer => answer.text())")
    assert notices == "The next notices"

    # The first tab still runs the old release, whose files only the store now has.
    assert release(page) == old
    worker = page.evaluate(
        "JSON.parse(document.querySelector('script[config]').getAttribute('config'))"
    )
    assert page.evaluate("async path => (await fetch(path)).ok", worker["worker"]["script"])
    other.close()
    with page.expect_navigation():
        page.get_by_role("button", name="Update").click()
    explorer_answers(page)
    kept = ["another project", f"imm {host.url} next", f"imm-work {SUB_PATH}"]
    page.wait_for_function(
        "kept => (caches.keys().then(k => window.k = k.sort()), `${window.k}` == kept)",
        arg=",".join(kept),
    )


def test_a_release_with_a_wrong_file_is_never_offered(visit, host, next_release):
    page = visit(offline=True)
    expect(page.get_by_text("Ready offline")).to_be_visible()
    old = release(page)
    (next_release / "app-000000000000" / "main.py").write_text("# from some other release")
    host.folder = next_release
    outcome = """async () => {
        const worker = (await (await navigator.serviceWorker.ready).update()).installing;
        return new Promise(resolve => worker.onstatechange = () => resolve(worker.state));
    }"""
    assert page.evaluate(outcome) == "redundant"
    page.reload()
    explorer_answers(page)
    assert release(page) == old


def test_a_release_that_arrives_during_a_fit_neither_ends_nor_loses_it(visit, host, next_release):
    page = visit("#fit", offline=True)
    expect(page.get_by_text("Ready offline")).to_be_visible()
    old = release(page)
    page.get_by_role("button", name="Simulated trials").click()
    page.get_by_role("radio", name="Bayesian").check()
    page.get_by_label("Cap on draws per chain").fill("500")
    page.locator("#fit-start").click()
    host.folder = next_release
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    page.get_by_role("button", name="Update").click()
    expect(page.get_by_text("Finish and save your work first")).to_be_visible()
    expect(page.get_by_role("button", name="Save fit")).to_be_visible(timeout=2 * PATIENCE_MS)
    assert release(page) == old

    estimates = page.locator("#table-estimates").inner_text()
    with page.expect_navigation():
        page.get_by_role("button", name="Update").click()
    page.wait_for_selector("#table-estimates")
    assert (release(page), page.locator("#table-estimates").inner_text()) == ("next", estimates)
