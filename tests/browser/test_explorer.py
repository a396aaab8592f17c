import math
import re

import pytest
from playwright.sync_api import expect

from imm.models.registry import MODELS
from tests.browser.harness import settle, wait_until_ready


def number(page, name):
    return page.get_by_role("spinbutton", name=name, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def item(page, row):
    """An item's colour, distance and weight, as the table has them."""
    settle(page)
    return (
        page.get_by_role("table", name="Weights")
        .get_by_role("row")
        .nth(row)
        .locator("td")
        .all_inner_texts()
    )


def pixels(page, name="errors"):
    settle(page)
    return page.evaluate("id => document.getElementById(id).toDataURL()", name)


def point(page, surface, x, y):
    """The screen position of a place, in radii from a drawing's centre."""
    to_screen = """([id, x, y]) => {
        const at = new DOMPoint(x, y).matrixTransform(document.getElementById(id).getScreenCTM());
        return [at.x, at.y];
    }"""
    return page.evaluate(to_screen, [surface, 100 * x, -100 * y])


def drag(page, surface, start, end):
    page.mouse.move(*point(page, surface, *start))
    page.mouse.down()
    page.mouse.move(*point(page, surface, *end), steps=4)
    page.mouse.up()


def test_typing_and_sliding_change_the_numbers_and_the_pixels(visit):
    page = visit(device_scale_factor=2)
    assert item(page, 1) == ["0°", "0.00", "0.3096"]
    assert page.evaluate("errors.width / errors.clientWidth") == 2
    start, across = pixels(page), pixels(page, "across")

    number(page, "c").fill("2.718")
    assert item(page, 1)[2] == "0.4147"
    assert pixels(page) != start and pixels(page, "across") != across
    expect(page.get_by_role("group", name="In bmm")).to_contain_text("c = 2.718")

    good = pixels(page)
    number(page, "c").fill("-3")
    expect(page.get_by_role("alert").filter(has_text="c must be")).to_be_visible()
    assert pixels(page) == good

    page.get_by_role("slider", name="c slider").press("End")
    expect(number(page, "c")).to_have_value("20.09")
    press(page, "Reset")
    expect(number(page, "c")).to_have_value("1")
    assert float(page.get_by_role("slider", name="c slider").input_value()) == pytest.approx(0)
    assert pixels(page) == start

    number(page, "set size").fill("8")
    assert item(page, 1)[2] == "0.1730"
    expect(number(page, "spacing")).to_have_value("0.7854")
    page.get_by_role("radio", name="abc").check()
    expect(number(page, "s")).to_have_count(0)
    assert item(page, 1)[2] == "0.2000"  # (c + a) / (c + 8 a + b)


def test_items_move_by_mouse_and_by_keys(visit):
    page = visit()
    drag(page, "display", (1, 0), (0.7, 0.7))
    assert float(item(page, 2)[1]) == pytest.approx(math.pi / 4, abs=0.02)
    expect(number(page, "spacing")).to_be_disabled()

    weight = item(page, 2)[2]
    drag(page, "wheel", (1, 0), (-0.7, 0.7))
    assert item(page, 2)[::2] == ["−45°", weight]
    page.get_by_role("slider", name="Item 2 colour").press("ArrowRight")
    page.keyboard.press("Shift+ArrowRight")
    assert item(page, 2)[0] == "−39°"

    press(page, "Equidistant")
    page.get_by_role("slider", name="Item 2 place").press("ArrowLeft")
    assert item(page, 2)[1] == f"{math.radians(85):.2f}"

    page.get_by_role("radio", name="square").check()
    assert item(page, 3)[1] == "2.00"
    drag(page, "display", (0, 1), (0, 0))
    assert float(item(page, 3)[1]) == pytest.approx(1, abs=0.02)


def test_a_finger_drags_an_item_without_scrolling_a_phone(visit, axe_violations):
    page = visit(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.evaluate("display.scrollIntoView({block: 'center'})")
    scrolled, session = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for kind, place in (("Start", (1, 0)), ("Move", (0.9, 0.6)), ("Move", (0.5, 0.866))):
        x, y = point(page, "display", *place)
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y}]}
        session.send("Input.dispatchTouchEvent", touch)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert float(item(page, 2)[1]) == pytest.approx(math.pi / 6, abs=0.03)
    assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [scrolled, 360]
    assert axe_violations(page) == []


def test_a_copied_link_restores_the_picture_and_a_damaged_one_says_so(visit):
    page = visit()
    start = pixels(page)
    page.get_by_label("Simulate").check()
    for name in ("New sample", "Pin this curve", "Scatter"):
        press(page, name)
    drag(page, "wheel", (1, 0), (0.3, 0.9))
    number(page, "b").fill("0")
    press(page, "Copy link")
    link = page.evaluate("navigator.clipboard.readText()")
    expect(page).to_have_url(link)

    other = page.context.new_page()
    other.goto(link)
    wait_until_ready(other)
    assert pixels(other) == pixels(page)
    expect(number(other, "b")).to_have_value("0")

    other.goto(link[:-9])
    expect(other.get_by_text("This link is damaged")).to_be_visible()
    assert pixels(other) == start


def test_every_model_draws_and_its_figures_download(visit, axe_violations):
    page = visit(color_scheme="dark")
    page.get_by_label("Simulate").check()
    for name, model in MODELS.items():
        page.get_by_label("model", exact=True).select_option(name)
        panels = ["errors", *(("paths", "times", "joint") if model.uses_times else ())]
        before = [pixels(page, panel) for panel in panels]
        precision = next(each for each in ("drift", "kappa", "J1") if each in model.names)
        number(page, precision).press("ArrowUp")
        assert all(pixels(page, panel) != old for panel, old in zip(panels, before, strict=True))
    assert axe_violations(page) == []
    for kind, signature in (("PNG", b"\x89PNG"), ("SVG", b"<?xml")):
        with page.expect_download() as download:
            press(page, f"Download Error distribution as {kind}")
        assert download.value.path().read_bytes().startswith(signature)
    dark = pixels(page)
    page.emulate_media(color_scheme="light")
    settle(page)
    assert pixels(page) != dark
    assert axe_violations(page) == []


def test_the_visitor_tries_a_trial_and_sends_it_to_fit(visit, axe_violations):
    page = visit()
    page.get_by_role("button", name="Try a trial").press("Enter")
    expect(page.get_by_text("Which colour was in the frame?")).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    told = page.get_by_text(re.compile(r"You were \d+°")).inner_text()
    mean_error = page.get_by_role("row", name="Mean |error|").locator("td").nth(1).inner_text()
    assert float(mean_error[:-1]) == pytest.approx(int(re.search(r"\d+", told)[0]), abs=0.51)
    assert axe_violations(page) == []

    page.keyboard.press("Enter")
    expect(page.get_by_text("Which colour was in the frame?")).to_be_visible()
    page.mouse.click(*point(page, "stage", 1.24, 0))
    expect(page.get_by_text("Trials at set size 4: 2.")).to_be_visible()
    press(page, "Send to Fit")
    expect(page.locator("#page-fit")).to_contain_text("my-trials.csv")


def test_tab_reaches_every_control_and_each_pages_controls_fit_a_laptop(visit):
    page = visit()
    controls = (
        "#explore-app :is(button, select, input:not([type=radio]), :checked:not(option), .handle)"
    )
    page.evaluate("addEventListener('focusin', event => event.target.dataset.reached = '')")
    for _ in range(page.locator(controls).count() + 15):
        page.keyboard.press("Tab")
    assert page.locator(f"{controls}:not([data-reached])").count() == 0
    page.evaluate("scrollTo(0, 0)")
    for selector in ("#errors", "#across", "#display", "[name=b]", "[name=simulate]"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)


def test_the_embedded_view_is_compact_and_leads_to_the_same_state(visit, axe_violations):
    page = visit("?embed", viewport={"width": 800, "height": 720})
    expect(page.get_by_role("navigation")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollHeight") <= 720
    number(page, "s").fill("4")
    way_out = page.get_by_role("link", name="Open the full explorer")
    expect(way_out).to_have_attribute("href", re.compile(r"/imm/#model=imm&c=1&a=1&s=4&"))
    assert axe_violations(page) == []
