"""The Guide, and what the service worker keeps and gives up."""

from playwright.sync_api import expect

from tests.browser.harness import wait_until_ready

STORED = """async () => {
    const kept = await Promise.all((await caches.keys()).map(name => caches.open(name)));
    return (await Promise.all(kept.map(cache => cache.keys()))).flat().map(request => request.url);
}"""


def another_site(handler):
    handler.send_response(200)
    handler.send_header("Content-Type", "text/html")
    handler.end_headers()
    handler.wfile.write(b"<h1>Another site</h1>")
    return True


def test_an_embed_then_the_whole_site_offline_then_another_site(visit, host, axe_violations):
    page = visit("?embed", offline=True)
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    assert any("page.zip" in address for address in page.evaluate(STORED))
    assert [p for p in host.requested if "guide" in p or "worker" in p or "example" in p] == []
    host.stop()
    page.reload()
    wait_until_ready(page)

    host.start()
    page.add_init_script("navigator.storage.persist = async () => window.askedToKeep = true")
    page.goto(host.url + "#fit")
    expect(page.get_by_text("Ready offline")).to_be_visible()
    page.wait_for_function("window.askedToKeep")
    expect(page.get_by_text("browser is too old")).to_be_hidden()
    host.stop()
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Guide: Data", exact=True).click()
    guide = opened.value
    expect(guide.locator(":target")).to_contain_text("Data")
    guide.get_by_role("link", name="How to cite").click()
    expect(guide.get_by_role("link", name="bmm-explorer")).to_be_visible()
    guide.get_by_role("link", name="Guide", exact=True).click()
    guide.get_by_role("article").get_by_role("link", name="Fitting", exact=True).click()
    guide.set_viewport_size({"width": 360, "height": 700})
    expect(guide.get_by_role("table").first).to_be_visible()
    assert guide.evaluate("document.documentElement.scrollWidth") <= 360
    assert axe_violations(guide) == []

    host.intercept = another_site
    host.start()
    for address in ("?embed", ""):
        guide.goto(host.url + address)
        expect(guide.get_by_role("heading")).to_have_text("Another site")
    assert guide.evaluate(STORED) == []
    assert guide.evaluate("navigator.serviceWorker.getRegistrations()") == []


def test_an_old_browser_is_told_which_ones_work(browser, host):
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script("delete String.prototype.isWellFormed")
        page.goto(host.url)
        expect(page.get_by_role("alert").filter(has_text="too old")).to_contain_text("Safari 16.4")
