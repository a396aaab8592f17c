"""The `imm` command. Each command imports what it needs when it runs, so help is instant."""

import typer

from imm.cli import fit, plan, site
from imm.errors import InputError

app = typer.Typer(
    help="Explore and fit models of continuous-report working memory.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(plan.plan)
app.command()(fit.fit)
app.command()(site.serve)
app.command()(site.build)


def main() -> None:
    try:
        app()
    except InputError as error:
        typer.echo(f"imm: {error}", err=True)
        raise SystemExit(2) from None
