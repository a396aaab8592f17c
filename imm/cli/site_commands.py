"""`imm serve` and `imm build`."""

import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer


def build(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the self-contained site to DIR."""
    from imm.site.build import export_site

    export_site(folder)
    typer.echo(f"The site is in {folder}")


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8360,
    open_browser: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
) -> None:
    """Build the site if needed, then serve it on this machine only."""
    from imm.site.build import built_site
    from imm.site.server import site_server

    with site_server(built_site(), port) as server, suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{server.server_port}/"
        typer.echo(f"imm is at {address} (Ctrl-C stops it)")
        if open_browser:
            webbrowser.open(address)
        server.serve_forever()
