"""Chromium and a server for the built site. The tests and the benchmarks share these."""

import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

from imm.site.server import SiteHandler, site_server

SUB_PATH = "/lab/imm/"
# Both cores may be busy with other tests.
PATIENCE_MS = 90_000


def chromium_options():
    """The system's Chromium, or else Playwright's own."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = os.environ.get("IMM_CHROMIUM") or next(filter(None, found), None)
    return {"executable_path": path, "args": ["--disable-quic"]}


def launch_chromium(playwright):
    return playwright.chromium.launch(**chromium_options())


class Host:
    """Serves a folder under a sub-path, as GitHub Pages does. It can stop, and start again.

    `intercept(handler)` may answer a request itself, and then returns true.
    """

    def __init__(self, folder):
        self.folder = Path(folder)
        self.intercept = lambda handler: False
        self.requested = []
        self.port = 0
        self._server = None
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}{SUB_PATH}"

    def start(self):
        host = self

        class Handler(SiteHandler):
            def do_GET(self):
                host.requested.append(self.path)
                if host.intercept(self):
                    return
                if not self.path.startswith(SUB_PATH):
                    self.send_error(404)
                    return
                self.directory = str(host.folder)
                self.path = self.path[len(SUB_PATH) - 1 :]
                del self.headers["If-Modified-Since"]
                super().do_GET()

        self._server = site_server(self.folder, self.port, Handler)
        self._server.handle_error = lambda *_: None  # a closed tab drops its connections
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None


@contextmanager
def hosted(folder):
    host = Host(folder)
    try:
        yield host
    finally:
        host.stop()


def wait_until_ready(page):
    page.wait_for_selector("html[data-ready=true]", state="attached", timeout=PATIENCE_MS)


def settle(page):
    """Wait until the events so far have been drawn."""
    page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")
