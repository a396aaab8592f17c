"""Just enough WebDriver to drive WebKitGTK, the engine of Safari, on a virtual screen."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from tests.browser.harness import PATIENCE_MS


class WebKit:
    def __init__(self, port):
        self._port = port
        browser = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"))
        wanted = {
            "webkitgtk:browserOptions": {"binary": str(browser), "args": ["--automation"]},
            "timeouts": {"script": 2 * PATIENCE_MS},
        }
        started = self._send("/session", capabilities={"alwaysMatch": wanted})
        self._session = f"/session/{started['sessionId']}"

    def _send(self, path, **body):
        with closing(HTTPConnection("127.0.0.1", self._port, 3 * PATIENCE_MS / 1000)) as driver:
            driver.request("POST", path, json.dumps(body))
            reply = driver.getresponse()
            value = json.load(reply)["value"]
        assert reply.status == 200, value
        return value

    def goto(self, url):
        self._send(f"{self._session}/url", url=url)

    def evaluate(self, expression):
        return self._send(f"{self._session}/execute/sync", script=f"return {expression}", args=[])


def _wait_for(port):
    for _ in range(PATIENCE_MS // 100):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)


@contextmanager
def webkit(profile):
    assert shutil.which("WebKitWebDriver"), "These tests need WebKitGTK's driver."
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["xvfb-run", "-a", "dbus-run-session", "WebKitWebDriver", f"--port={port}"]
    settings = dict.fromkeys(("XDG_DATA_HOME", "XDG_CACHE_HOME", "TMPDIR"), str(profile))
    settings["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"
    with subprocess.Popen(command, env=os.environ | settings, start_new_session=True) as process:
        try:
            _wait_for(port)
            yield WebKit(port)
        finally:
            os.killpg(process.pid, signal.SIGTERM)
