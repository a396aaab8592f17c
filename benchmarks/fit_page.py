"""The Fit and Plan pages by clicks, in new browsers: time, processor time and the tab's memory.

The busiest thread's time is close to what an idle machine would take, even on a busy one.

python -m benchmarks.fit_page DATA [JOB ...] [--beside SITE] [--one-worker] [--runs N]

SITE is a folder that `imm build` wrote, such as another release's. It takes turns with
this checkout, as does this checkout without helpers if --one-worker is given.
"""

import argparse
import statistics
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from imm.app.fit.choices import control_name
from imm.site.build import built_site
from tests.browser.harness import hosted, launch_chromium, wait_until_ready

CHOOSING_SECONDS = 3


class Tab:
    """A page, and the processes that run it and its workers."""

    def __init__(self, page, url, data):
        self.page, self.url, self.data = page, url, data
        self.figures = {}

    def processes(self):
        started = psutil.Process().children(recursive=True)
        return [each for each in started if "--type=renderer" in " ".join(each.cmdline())]

    def processor_seconds(self):
        """By thread."""
        threads = (thread for each in self.processes() for thread in each.threads())
        return Counter({thread.id: thread.user_time + thread.system_time for thread in threads})

    @contextmanager
    def timed(self):
        running, ended, peak = self.processes(), threading.Event(), [0]

        def watch_memory():
            while not ended.wait(0.1):
                peak.extend(map(resident, running))

        threading.Thread(target=watch_memory, daemon=True).start()
        began, used = time.perf_counter(), self.processor_seconds()
        yield
        ended.set()
        used = self.processor_seconds() - used
        self.figures = {
            "s": time.perf_counter() - began,
            "processor s": used.total(),
            "s in the busiest thread": max(used.values()),
            "peak MB": max(peak),
        }

    def open(self, address):
        self.page.goto(self.url + address)
        wait_until_ready(self.page)

    def choose(self, name):
        self.page.locator("input[type=file]").set_input_files(self.data / name)
        self.page.locator("#fit-start:enabled").wait_for()

    def fit(self):
        self.page.locator("#fit-start").click()
        self.page.get_by_role("button", name="Save fit").wait_for()
        self.page.locator("#fit-start").wait_for()


def resident(process):
    with suppress(psutil.NoSuchProcess):
        return process.memory_info().rss / 1e6
    return 0


def start_up(tab):
    with tab.timed():
        tab.open("")


def first_table(tab, choosing=0):
    """The file is chosen the moment that the controls answer."""
    tab.open("#fit")
    time.sleep(choosing)
    with tab.timed():
        tab.choose("bays_2009.csv")
        tab.fit()


def first_table_after_choosing(tab):
    first_table(tab, CHOOSING_SECONDS)


def hierarchy(tab):
    tab.open("#fit")
    tab.choose("oberauer_lin_2017.csv")
    tab.page.get_by_role("radio", name="Bayesian").check()
    with tab.timed():
        tab.fit()


def posteriors(tab):
    """One for each participant."""
    tab.open("#fit")
    tab.choose("oberauer_lin_2017.csv")
    tab.page.get_by_role("radio", name="Bayesian").check()
    tab.page.get_by_label("Participant effects").uncheck()
    tab.page.locator(f"[name='{control_name('by', 'ID')}']").check()
    with tab.timed():
        tab.fit()


def compare_all(tab):
    tab.open("#fit")
    tab.choose("oberauer_lin_2017.csv")
    with tab.timed():
        tab.page.get_by_role("button", name="Compare all models").click()
        tab.page.get_by_role("button", name="Cancel").wait_for()
        tab.page.locator("#fit-start").wait_for()


def plan(tab):
    tab.open("#plan")
    tab.page.get_by_label("Experiments").fill("60")
    time.sleep(CHOOSING_SECONDS)
    with tab.timed():
        tab.page.locator("#plan-run").click()
        tab.page.get_by_role("button", name="Cancel").wait_for()
        tab.page.get_by_role("button", name="Cancel").wait_for(state="detached")


def first_table_from_the_explorer(tab):
    tab.open("")
    tab.page.get_by_role("link", name="Fit", exact=True).click()
    with tab.timed():
        tab.choose("bays_2009.csv")
        tab.fit()


FIRST_TABLES = (first_table, first_table_after_choosing, first_table_from_the_explorer)
JOBS = {f.__name__: f for f in (start_up, *FIRST_TABLES, hierarchy, posteriors, compare_all, plan)}
ONE_CORE = "Object.defineProperty(navigator, 'hardwareConcurrency', {value: 1})"


def measure(playwright, site, script, job, data):
    with hosted(site) as host, launch_chromium(playwright) as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.add_init_script(script)
        page.set_default_timeout(600_000)
        page.wait_for_timeout(2000)  # the browser is still starting itself
        tab = Tab(page, host.url, data)
        job(tab)
        return tab.figures


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--beside", type=Path, action="append", default=[])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--one-worker", action="store_true")
    asked = parser.parse_args()
    sites = {"this": (built_site(), "")}
    sites |= {site.name: (site, "") for site in asked.beside}
    if asked.one_worker:
        sites["one worker"] = built_site(), ONE_CORE
    with sync_playwright() as playwright:
        for name in asked.jobs:
            runs = {label: [] for label in sites}
            for _ in range(asked.runs):
                for label, site in sites.items():
                    runs[label].append(measure(playwright, *site, JOBS[name], asked.data))
            for label, found in runs.items():
                medians = (f"{statistics.median(r[u] for r in found):.1f} {u}" for u in found[0])
                print(f"{name:31}{label:11}", ", ".join(medians), flush=True)


if __name__ == "__main__":
    main()
