"""The `imm` command. Each command imports what it needs when it runs, so help is instant."""

import codecs
import io
import sys
import unicodedata
from typing import cast

import typer

from imm.cli import describe_command, fit_command, plan_command, show_command, site_commands
from imm.errors import InputError

_NEAREST = {"\N{MINUS SIGN}": "-", "≤": "<=", "≥": ">=", "∞": "inf", "±": "+/-", "°": " deg"}

app = typer.Typer(
    help="Explore and fit models of continuous-report working memory.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(plan_command.plan)
app.command()(describe_command.describe)
app.command()(fit_command.fit)
app.command()(show_command.show)
app.command()(site_commands.serve)
app.command()(site_commands.build)


def _spelled(error: UnicodeError) -> tuple[str, int]:
    """For output whose encoding lacks a character: a Greek letter's name, or its nearest sign."""
    error = cast(UnicodeEncodeError, error)
    sign = error.object[error.start]
    name = unicodedata.name(sign, "")
    plain = unicodedata.normalize("NFKD", sign).encode("ascii", "ignore").decode()
    near = name.split()[-1].lower() if name.startswith("GREEK") else _NEAREST.get(sign, plain)
    return near or "?", error.start + 1


def main() -> None:
    codecs.register_error("spelled", _spelled)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spelled")
    try:
        app()
    except InputError as error:
        typer.echo(f"imm: {error}", err=True)
        raise SystemExit(2) from None
