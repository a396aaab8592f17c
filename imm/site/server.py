"""A static file server on loopback."""

import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from imm.errors import InputError


class SiteHandler(SimpleHTTPRequestHandler):
    # Browsers refuse modules and WebAssembly under any other type, and systems' tables differ.
    extensions_map = {  # noqa: RUF012
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: a page load is dozens of requests."""


class _Server(ThreadingHTTPServer):
    # On Windows this option lets a second server bind a port that is in use.
    allow_reuse_address = os.name != "nt"


def site_server(
    folder: Path, port: int, handler: type[SiteHandler] = SiteHandler
) -> ThreadingHTTPServer:
    try:
        return _Server(("127.0.0.1", port), partial(handler, directory=str(folder)))
    except OSError as error:
        raise InputError(
            f"Cannot serve on port {port} ({error.strerror}). Choose another with --port."
        ) from error
