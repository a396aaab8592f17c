import pytest
from playwright.sync_api import expect, sync_playwright

from imm.site.build import built_site
from imm.site.downloads import npm_package
from imm.site.pins import Pin
from tests.browser.harness import PATIENCE_MS, hosted, launch_chromium, wait_until_ready

AXE = Pin("axe-core", "4.14.1", "e6b0ce02b84d892e2e33e403485e7f3d6c29e2be6df65daf44d89ba564139745")

expect.set_options(timeout=PATIENCE_MS / 3)


@pytest.fixture(scope="session")
def site():
    return built_site()


@pytest.fixture(scope="module")
def browser():
    """Closed after each module: Playwright's event loop would get in the way of Dask's."""
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def host(site):
    with hosted(site) as running:
        yield running


@pytest.fixture
def visit(browser, host):
    """Opens the site in a fresh profile. The test fails on a Python error or a foreign request.

    The service worker is off unless `offline=True`, since storing a release takes a while.
    """
    contexts, faults = [], []

    def note_request(request):
        if not request.url.startswith((host.url, "blob:", "data:")):
            faults.append(f"asked for {request.url}")

    def note_output(text):
        if "Traceback" in text:
            faults.append(text)

    def open_page(address="", offline=False, wait=True, **options):
        context = browser.new_context(
            **{"viewport": {"width": 1366, "height": 768}} | options,
            permissions=["clipboard-read", "clipboard-write"],
        )
        contexts.append(context)
        if not offline:
            context.add_init_script("delete Navigator.prototype.serviceWorker")
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", note_request)
        context.on("console", lambda message: note_output(message.text))
        context.on("weberror", lambda error: note_output(str(error.error)))
        page = context.new_page()
        page.goto(host.url + address)
        if wait:
            wait_until_ready(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="session")
def axe_violations():
    source = (npm_package(AXE) / "axe.min.js").read_text(encoding="utf-8")

    def check(page):
        page.evaluate(source)
        found = page.evaluate("axe.run()")["violations"]
        return [(rule["id"], [node["html"][:160] for node in rule["nodes"]]) for rule in found]

    return check
