"""Running benchmark code in Chromium, in the site's own worker."""

import json
import shutil
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from imm.site.build import built_site
from tests.browser.harness import hosted, launch_chromium, wait_until_ready

_START = """config => {
    const script = Object.assign(document.createElement("script"), {type: "py", src: "bench.py"});
    script.setAttribute("worker", "");
    script.setAttribute("config", JSON.stringify(config));
    document.body.append(script);
    window.bench = new Promise(resolve => setTimeout(() => resolve(script.xworker.ready), 100));
}"""

_WORKER = """
import importlib, json, os, sys
import archives, pyodide_js
sys.path.insert(0, "/bench")
os.chdir("/bench")

def call(request):
    task, arguments = json.loads(request)
    module, function = task.split(":")
    return json.dumps(getattr(importlib.import_module(module), function)(*arguments))

def heap():
    return pyodide_js._module.HEAPU8.length

__export__ = ["call", "heap"]
"""


class BrowserWorker:
    def __init__(self, page):
        self._page = page

    def call(self, task, *arguments):
        """Run "benchmarks.module:function" there. Arguments and result travel as JSON."""
        request = json.dumps([task, arguments])
        return json.loads(self._page.evaluate("async r => (await bench).sync.call(r)", request))

    def peak_megabytes(self):
        """The size of Python's heap, which never shrinks."""
        return self._page.evaluate("async () => (await bench).sync.heap()") / 1e6


@contextmanager
def chromium_worker(*files):
    """A worker that has `benchmarks`, and each of `files` by its bare name in its folder."""
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(shutil.copytree(built_site(), Path(scratch) / "site"))
        (site / "bench.py").write_text(_WORKER)
        with zipfile.ZipFile(site / "bench.zip", "w") as archive:
            for path in Path(__file__).parent.glob("*.py"):
                archive.write(path, f"benchmarks/{path.name}")
            for path in map(Path, files):
                archive.write(path, path.name)
        with hosted(site) as host, sync_playwright() as playwright:
            page = launch_chromium(playwright).new_page()
            page.add_init_script("delete Navigator.prototype.serviceWorker")
            page.goto(host.url)
            wait_until_ready(page)
            config = json.loads(page.get_attribute("script[config]", "config"))
            config["files"] |= config["worker"]["files"] | {"./bench.zip": "/bench/*"}
            page.evaluate(_START, config)
            yield BrowserWorker(page)
