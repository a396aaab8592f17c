"""A second worker shares a long job, and changes no number."""

from playwright.sync_api import expect

from benchmarks.explorer import run_python
from tests.browser.harness import PATIENCE_MS

TWO_CORES = """
for (const [name, value] of [["hardwareConcurrency", 2], ["deviceMemory", 8]]) {
    Object.defineProperty(navigator, name, {value});
}"""
COUNT_PIECES_HANDED_IN = """
from imm.app.browser.process import Process
result, ask = [], Process.ask
def counted(self, verb, *rest):
    if verb == "exchange":
        result.extend(rest[0])
    return ask(self, verb, *rest)
Process.ask = counted
"""


def test_a_plan_is_the_same_however_it_is_shared(visit):
    page = visit()
    page.evaluate(TWO_CORES)
    page.get_by_role("link", name="Plan", exact=True).click()
    page.get_by_label("Experiments").fill("4")

    def estimates():
        page.locator("#plan-run").click()
        cancel = page.get_by_role("button", name="Cancel")
        expect(cancel).to_be_visible()
        expect(cancel).to_be_hidden(timeout=2 * PATIENCE_MS)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download all estimates").click()
        return download.value.path().read_bytes()

    # The helper joins the first run late, and is there from the start of the second.
    first = estimates()
    expect(page.locator("script[worker]")).to_have_count(2)
    run_python(page, COUNT_PIECES_HANDED_IN)
    assert estimates() == first
    assert run_python(page, "")
