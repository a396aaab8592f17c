"""`imm show`: what a project or a saved fit holds."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def show(
    file: Annotated[Path, Argument(metavar="FILE", help="A project (.imm) or a saved fit.")],
) -> None:
    """Print the trials and fits of a project, or a saved fit, without fitting again."""
    from imm.cli import terminal
    from imm.data.project_file import is_project
    from imm.results.project import load_project
    from imm.results.result import load

    trials, fits = load_project(file) if is_project(file) else (None, {file.name: load(file)})
    if trials is not None:
        terminal.show([str(trials.report)])
    for name, result in fits.items():
        terminal.show([f"Fit: {name}", *result.heading, *result.tables.values()])
