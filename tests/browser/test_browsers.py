"""The whole job in each browser: alone, in another site's frame, and with storage refused."""

import json

import pytest

from tests.browser.firefox import firefox
from tests.browser.harness import PATIENCE_MS, chromium_options, hosted
from tests.browser.webkit import webkit

_HELPERS = f"""
const until = async (what, found) => {{
    for (const end = Date.now() + {PATIENCE_MS}; Date.now() < end;) {{
        const result = found();
        if (result) return result;
        await new Promise(resolve => setTimeout(resolve, 50));
    }}
    throw new Error(`Never saw ${{what}} in: ${{document.body.innerText.slice(0, 1500)}}`);
}};
const see = text => until(text, () => document.body.innerText.includes(text));
const press = async label => (await until(label, () => [...document.querySelectorAll("button")]
    .find(button => button.innerText == label && button.matches(":enabled")))).click();
await until("the controls", () => document.documentElement.dataset.ready);
"""

_EXPLORE_AND_FIT = """
const field = document.getElementById("number-c"), before = errors.toDataURL();
field.value = "2.718";
field.dispatchEvent(new Event("input", {bubbles: true}));
await see("The target has weight 0.4147");
await until("new pixels", () => errors.toDataURL() != before);
location.hash = "fit";
await press("Simulated trials");
(await until("a way to fit", () => document.querySelector("#fit-start:enabled"))).click();
await see("Estimates as CSV");
return document.querySelector("#page-fit").innerText.includes("kappa");
"""

_UNTIL_STORED = """
await until("storage", () => dispatchEvent(new Event("beforeunload", {cancelable: true})));
"""


def run(tab, steps):
    return tab.evaluate(f"(async () => {{ {_HELPERS} {steps} }})()")


class Chromium:
    """A Playwright page that acts as `Firefox` does."""

    def __init__(self, page):
        self._page, self.goto = page, page.goto

    def evaluate(self, expression):
        return self._page.frames[-1].evaluate(expression)


@pytest.fixture
def chromium_with(browser, tmp_path):
    """An ordinary profile, since a private one treats frames' storage differently."""
    contexts = []

    def launch(preferences):
        (tmp_path / "profile/Default").mkdir(parents=True)
        (tmp_path / "profile/Default/Preferences").write_text(json.dumps(preferences))
        profile = tmp_path / "profile"
        contexts.append(
            browser.browser_type.launch_persistent_context(profile, **chromium_options())
        )
        return Chromium(contexts[0].new_page())

    yield launch
    for context in contexts:
        context.close()


@pytest.fixture
def tab(request, tmp_path):
    if request.param == "chromium":
        # Debian's build refuses storage to other sites' frames unless this is set.
        allowed = {"profile": {"block_third_party_cookies": False, "cookie_controls_mode": 0}}
        yield request.getfixturevalue("chromium_with")(allowed)
    else:
        (tmp_path / "profile").mkdir()
        with {"firefox": firefox, "webkit": webkit}[request.param](tmp_path / "profile") as running:
            yield running


@pytest.mark.parametrize(
    ("tab", "framed"),
    [("firefox", False), ("firefox", True), ("chromium", True), ("webkit", False)],
    indirect=["tab"],
)
def test_explore_and_fit_after_an_offline_reload(tab, framed, host, tmp_path):
    (tmp_path / "index.html").write_text(f'<iframe src="{host.url}" width=900 height=700></iframe>')
    with hosted(tmp_path) as article:
        address = article.url.replace("127.0.0.1", "localhost") if framed else host.url
        tab.goto(address)
        run(tab, 'await see("Ready offline")')
        host.stop()
        tab.goto("about:blank")
        tab.goto(address)
        assert run(tab, "return self != top") is framed
        assert run(tab, _EXPLORE_AND_FIT)
        if not framed:
            run(tab, _UNTIL_STORED)
            tab.goto("about:blank")
            tab.goto(address + "#fit")
            run(tab, 'await see("Estimates as CSV")')


def test_with_all_storage_refused_the_site_works_online_and_says_so(chromium_with, host):
    tab = chromium_with({"profile": {"default_content_setting_values": {"cookies": 2}}})
    tab.goto(host.url)
    run(tab, 'await see("this browser refuses storage")')
    assert run(tab, _EXPLORE_AND_FIT)
    run(tab, 'await see("cannot be kept through a reload")')
