"""`imm describe`: errors and times by person and condition, without a model."""

import inspect
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer import Option

from imm.cli.fit_command import fit
from imm.writing import RunFolder

_FILES = ["description.csv", "description-means.csv"]


def describe(
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A condition. Repeatable. By default the set size."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A folder for CSV tables.")] = None,
    **given: Any,
) -> None:
    """Describe files of trials without a model: over people, and for each person."""
    from imm.cli.terminal import show
    from imm.data.reader import read
    from imm.export.spreadsheets import table_csv
    from imm.results.description import description_tables, usual_conditions

    files = given.pop("files")
    if out:
        RunFolder(out, "describe").check(_FILES, files)
    trials = read(files, **given)
    tables = description_tables(trials, by or usual_conditions(trials))
    if out:
        RunFolder(out, "describe").write({f"{t.name}.csv": table_csv(t) for t in tables})
        typer.echo(f"Wrote the tables to {out}.", err=True)
    show([str(trials.report), *tables])


def _with_reading_options() -> None:
    """Typer reads a command's options from its signature, and these are those of `imm fit`."""
    files, *others = list(inspect.signature(fit).parameters.values())[1:]
    reading = [
        each
        for each in others
        if get_args(each.annotation)[1].rich_help_panel in ("Columns", "Reading")
    ]
    parameters = [files, *list(inspect.signature(describe).parameters.values())[:-1], *reading]
    vars(describe)["__signature__"] = inspect.Signature(parameters)
    describe.__annotations__ = {each.name: each.annotation for each in parameters}


_with_reading_options()
