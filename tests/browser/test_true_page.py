"""What is on screen is true, in reach and in order: while loading, typing and on small screens."""

import re
import threading

from playwright.sync_api import expect

from tests.browser.harness import settle, wait_until_ready
from tests.browser.test_explorer import item, number, press

LINK = "model=imm&c=5&a=0.5&s=2&kappa=10&b=1&n=4&spacing=0.5&simulate=0&trials=200&seed=1&v=1"
CARD_TOPS = """[...document.querySelectorAll('.bench :is(figure, section)')]
    .map(each => each.getBoundingClientRect().top)"""
SPARE_WIDTH = """select => {
    const pen = document.createElement("canvas").getContext("2d"), arrow = 26;
    const {fontSize, fontFamily} = getComputedStyle(select);
    pen.font = `${fontSize} ${fontFamily}`;
    const widths = [...select.options].map(option => pen.measureText(option.text).width);
    return select.clientWidth - arrow - Math.max(...widths);
}"""


def retype(page, name, text):
    number(page, name).select_text()
    number(page, name).press_sequentially(text, delay=60)


def test_a_link_that_stalls_and_then_typed_values_and_small_screens(visit, host, axe_violations):
    held = threading.Event()
    host.intercept = lambda handler: handler.path.endswith("/core.js") and not held.wait(90)
    page = visit("THIRD-PARTY-NOTICES.txt", wait=False)
    page.clock.install()
    page.goto(f"{host.url}#{LINK}", wait_until="commit")
    page.wait_for_function("document.getElementById('loading-bar')?.value > 0.849")
    assert "31.0%" in page.locator("#explore-app").text_content()
    assert not re.search(r"\d", page.locator("#explore-app").inner_text())
    page.clock.fast_forward(31_000)
    retry = page.get_by_role("button", name="Retry")
    expect(retry).to_be_visible()
    host.intercept = lambda handler: False
    retry.click(no_wait_after=True)
    held.set()
    wait_until_ready(page)
    expect(number(page, "c")).to_have_value("5")

    before = item(page, 4)
    retype(page, "set size", "10")
    assert item(page, 4) == before
    model = page.get_by_label("model", exact=True)
    assert model.evaluate(SPARE_WIDTH) >= 0
    model.select_option("mixture3p")
    number(page, "p_nt").fill("0.2")
    retype(page, "p_mem", "0.9")
    expect(number(page, "p_mem")).to_have_attribute("aria-invalid", "true")
    retype(page, "p_nt", "0.05")
    expect(page).to_have_url(re.compile("p_mem=0.9&p_nt=0.05"))
    expect(page.locator("#explore-app [aria-invalid]")).to_have_count(0)

    model.select_option("cdm")
    listing = page.locator("#explore-app .code")
    expect(listing).to_have_count(1)
    listing.scroll_into_view_if_needed()
    assert listing.bounding_box()["width"] > 1000

    page.set_viewport_size({"width": 360, "height": 640})
    page.locator("#only").wait_for()
    page.evaluate("scrollTo(0, 0)")
    assert (tops := page.evaluate(CARD_TOPS)) == sorted(tops)
    number(page, "drift").focus()
    expect(page.locator("#times")).to_be_in_viewport(ratio=0.95)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert axe_violations(page) == []
    model.select_option("imm")
    press(page, "Try a trial")
    for part in (".prompt", "#stage"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    press(page, "Stop")

    # As in a frame that is taller than the phone, held sideways, that shows it.
    page.set_viewport_size({"width": 600, "height": 720})
    number(page, "set size").focus()
    settle(page)
    expect(page.locator("#errors")).not_to_be_in_viewport()
