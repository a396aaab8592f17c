"""The explorer in Chromium: start-up beside a stock PyScript page, frame times and memory.

python -m benchmarks.explorer [MODEL ...]
"""

import gzip
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from imm.models.registry import MODELS
from imm.site import pins
from imm.site.build import built_site
from imm.site.downloads import npm_package, pyodide_wheels
from tests.browser.harness import SUB_PATH, hosted, launch_chromium, settle, wait_until_ready

STOCK_PAGE = """<!doctype html><script type="module" src="pyscript/core.js"></script>
<script type="py" config='{"interpreter": "./pyodide/pyodide.mjs",
                           "packages": ["numpy", "matplotlib"]}'>
import matplotlib.pyplot as plt
import numpy as np
from pyscript import display, document
figure, axes = plt.subplots()
x = np.linspace(-np.pi, np.pi, 361)
axes.plot(x, np.exp(np.cos(x)))
display(figure)
document.documentElement.dataset.ready = "true"
</script>"""

NOTE_READY = """delete Navigator.prototype.serviceWorker;
new MutationObserver(() => window.readyAt ??= performance.now())
    .observe(document, {subtree: true, attributeFilter: ["data-ready"]})"""

# A frame's work is the event handlers, the frame callback, and the style and layout that follow.
SWEEP = """async ([slider, frames]) => {
    const input = document.querySelector(`[name="${slider} slider"]`), work = [];
    const nextFrame = () => new Promise(requestAnimationFrame);
    await nextFrame();
    const started = performance.now();
    for (let i = 0; i < frames; i++) {
        const position = 0.5 - 0.5 * Math.cos(2 * Math.PI * i / 100);
        input.value = +input.min + position * (input.max - input.min);
        let began;
        requestAnimationFrame(() => began = performance.now());
        const before = performance.now();
        input.dispatchEvent(new Event("input", {bubbles: true}));
        const handler = performance.now() - before;
        await nextFrame();
        document.body.offsetHeight;
        work.push(handler + performance.now() - began);
    }
    return [work, 1000 * frames / (performance.now() - started)];
}"""

# One in each animation frame, so that it competes with the compositor as the sweep's frames do.
FULL_REDRAW = """
import time, js
from imm.app.explore.canvases import put_pixels
result = []
for _ in range(25):
    await js.eval("new Promise(requestAnimationFrame)")
    began = time.perf_counter()
    for canvas in shell.current._canvases._canvases.values():
        canvas.panel.figure.canvas.draw()
        put_pixels(canvas.panel.figure.canvas.buffer_rgba(), canvas.context)
    result.append(1000 * (time.perf_counter() - began))
"""

MEMORY = """
import gc, sys, pyodide_js
gc.collect()
result = [pyodide_js._module.HEAPU8.length / 1e6, sys.getallocatedblocks() or len(gc.get_objects())]
"""

DRAG = """async events => {
    const box = document.getElementById("display").getBoundingClientRect();
    for (let i = 0; i < events; i++) {
        document.getElementById("display").dispatchEvent(new PointerEvent("pointermove", {
            bubbles: true,
            clientX: box.x + box.width * (0.5 + 0.4 * Math.sin(i / 37)),
            clientY: box.y + box.height * (0.5 + 0.4 * Math.cos(i / 53)),
        }));
        if (i % 2) await new Promise(requestAnimationFrame);
    }
}"""


def run_python(page, code):
    """Run code in the page's own interpreter, and give its `result`."""
    report = "\nimport js, json\njs.done(js.JSON.parse(json.dumps(result)))"
    return page.evaluate(
        """code => new Promise(done => {
            window.done = done;
            const script = document.createElement("script");
            document.body.append(Object.assign(script, {type: "py", textContent: code}));
        })""",
        code + report,
    )


def write_stock_site(folder):
    shutil.copytree(npm_package(pins.PYSCRIPT) / "dist", folder / "pyscript")
    shutil.copytree(npm_package(pins.PYODIDE), folder / "pyodide")
    for wheel in pyodide_wheels([*pins.PAGE_WHEELS, "fonttools", "micropip", "pytz"]).values():
        shutil.copy(wheel, folder / "pyodide")
    (folder / "index.html").write_text(STOCK_PAGE)


def first_visit(playwright, host):
    """Seconds until the controls answer, in a new browser."""
    with launch_chromium(playwright) as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.add_init_script(NOTE_READY)
        page.wait_for_timeout(2000)  # the browser is still starting itself
        host.requested.clear()
        page.goto(host.url)
        wait_until_ready(page)
        return page.evaluate("readyAt") / 1000


def start_up(playwright, host):
    with tempfile.TemporaryDirectory() as scratch, hosted(scratch) as stock:
        write_stock_site(Path(scratch))
        runs = [(first_visit(playwright, stock), first_visit(playwright, host)) for _ in range(5)]
    theirs, ours = map(statistics.median, zip(*runs, strict=True))
    files = [host.folder / (path.removeprefix(SUB_PATH) or "index.html") for path in host.requested]
    size = sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) / 1e6
    print(f"Controls answer: {ours:.2f} s; stock page {theirs:.2f} s; {theirs / ours:.1f} times")
    print(f"Downloaded by then: {size:.1f} MB gzipped")


def frames(page, name):
    page.get_by_label("model", exact=True).select_option(name)
    settle(page)
    slider = next(each for each in ("kappa", "J1", "threshold") if each in MODELS[name].names)
    work, rate = page.evaluate(SWEEP, [slider, 400])
    full = statistics.median(run_python(page, FULL_REDRAW))
    median, slow = np.percentile(work, [50, 95])
    print(f"{name:16}{median:8.1f}{slow:8.1f}{full:13.1f}{slow / full:12.2f}{rate:10.0f}")


def memory(page):
    page.get_by_label("model", exact=True).select_option("imm")
    page.get_by_role("slider", name="Item 2 place").hover()
    page.mouse.down()
    session = page.context.new_cdp_session(page)
    for label, events in (("after 500 drag events", 500), ("after 5,000 more", 5000)):
        page.evaluate(DRAG, events)
        heap, blocks = run_python(page, MEMORY)
        session.send("HeapProfiler.collectGarbage")
        scripts = session.send("Runtime.getHeapUsage")["usedSize"] / 1e6
        print(f"{label}: Python heap {heap:.1f} MB, {blocks:,} objects; JS heap {scripts:.1f} MB")


def main(names):
    with hosted(built_site()) as host, sync_playwright() as playwright:
        if not names:
            start_up(playwright, host)
        browser = launch_chromium(playwright)
        page = browser.new_page(viewport={"width": 1366, "height": 768}, device_scale_factor=2)
        page.add_init_script(NOTE_READY)
        page.goto(host.url)
        wait_until_ready(page)
        page.get_by_label("Simulate").check()
        page.get_by_label("trials", exact=True).fill("1000")
        page.get_by_label("set size", exact=True).fill("8")
        print("Frame (ms)        median     95%  full redraw  95% / full  frames/s")
        for name in names or MODELS:
            frames(page, name)
        if not names:
            memory(page)


if __name__ == "__main__":
    main(sys.argv[1:])
